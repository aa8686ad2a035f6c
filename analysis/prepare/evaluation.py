"""Working out an expression for every row. Labels are handled level by level, not row by row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.prepare.conversion import as_category, numbers_or_missing, recoded
from analysis.prepare.encoding import MILLISECONDS_PER_DAY, as_days, dates_of
from analysis.prepare.expression import (
    Apply,
    Bands,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    Scalar,
    children,
)

MANY = 100


def _number(values: np.ndarray, name: str = "") -> Column:
    # Adding 0 turns -0 into 0.
    return Column(name, Kind.NUMBER, np.where(np.isfinite(values), values + 0.0, np.nan))


def _is_blank(value: Column) -> bool:
    """The constant `missing` has no levels, and passes for a number or a label."""
    return value.coded and not value.levels


def _subject(value: Column) -> str:
    return quoted(value.name or value.levels[0])


def numbers_of(value: Column) -> np.ndarray:
    if _is_blank(value):
        return np.full(len(value), np.nan)
    if value.coded:
        verb = "holds labels" if value.name else "is a label"
        raise InputError(f"{_subject(value)} {verb}, but a number is needed here.")
    return value.values


def _spread(values: Sequence[Scalar], positions: np.ndarray, are_numbers: bool) -> Column:
    """values[positions], where -1 stands for missing."""
    if are_numbers:
        return _number(np.array([*values, None], float)[positions])
    levels = tuple(dict.fromkeys(str(value) for value in values if value is not None))
    code: dict[Scalar, int] = {level: at for at, level in enumerate(levels)}
    codes = np.array([code.get(value, MISSING_CODE) for value in [*values, None]], np.int32)
    return Column("", Kind.CATEGORY, codes[positions], levels)


def _any_number(values: Sequence[Scalar]) -> bool:
    return any(isinstance(value, int | float) for value in values)


def _alike(values: Sequence[Column]) -> tuple[list[np.ndarray], Callable[[np.ndarray], Column]]:
    """Floats that can be compared and mixed, and the way from those back to a column."""
    labelled = [value for value in values if value.coded and value.levels]
    if not labelled and not all(value.coded for value in values):
        return [numbers_of(value) for value in values], _number
    if not all(value.coded for value in values):
        raise InputError(
            f"Labels such as {_subject(labelled[0])} cannot be compared or mixed with numbers."
        )
    levels = tuple(dict.fromkeys(level for value in labelled for level in value.levels))

    def back(codes: np.ndarray) -> Column:
        whole = np.nan_to_num(codes, nan=MISSING_CODE).astype(np.int32)
        return Column("", Kind.CATEGORY, whole, levels)

    return [np.where(value.missing, np.nan, recoded(value, levels)) for value in values], back


def _strictly(work: Callable[..., np.ndarray], arrays: Sequence[np.ndarray]) -> Column:
    unknown = reduce(np.logical_or, map(np.isnan, arrays))
    return _number(np.where(unknown, np.nan, work(*arrays)))


def _connect(left: Column, right: Column, decisive: bool) -> Column:
    """One side with the decisive truth settles it, even if the other is missing."""
    sides = numbers_of(left), numbers_of(right)
    decided = reduce(np.logical_or, (~np.isnan(x) & ((x != 0) == decisive) for x in sides))
    return _number(
        np.select([decided, left.missing | right.missing], [decisive, np.nan], 1 - decisive)
    )


def _coalesce(*values: Column) -> Column:
    arrays, back = _alike(values)
    return back(reduce(lambda first, later: np.where(np.isnan(first), later, first), arrays))


def _join(left: Column, right: Column) -> Column:
    left, right = as_category(left), as_category(right)
    known, width = ~(left.missing | right.missing), len(right.levels)
    pairs, found = np.unique(
        (left.values.astype(np.int64) * width + right.values)[known], return_inverse=True
    )
    positions = np.full(len(left), MISSING_CODE)
    positions[known] = found
    labels = [left.levels[pair // width] + right.levels[pair % width] for pair in pairs.tolist()]
    return _spread(labels, positions, False)


def _round(x: np.ndarray, digits: Any = 0.0) -> np.ndarray:
    scale = 10.0**digits
    return np.sign(x) * np.floor(np.abs(x) * scale + 0.5) / scale


def _normal_share(x: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return ndtr(x)


def _since_1970(days: np.ndarray, unit: str) -> np.ndarray:
    return dates_of(days).astype(f"datetime64[{unit}]").view(np.int64)


@dataclass(frozen=True)
class Function:
    work: Callable[..., Column]
    help: str = ""  # empty for an operator
    least: int = 1
    most: int = 1


def _numeric(work: Callable[..., Any], help_: str = "", least: int = 1, most: int = 1) -> Function:
    return Function(lambda *a: _strictly(work, [numbers_of(x) for x in a]), help_, least, most)


FUNCTIONS: dict[str, Function] = {
    "+": _numeric(np.add),
    "-": _numeric(np.subtract),
    "*": _numeric(np.multiply),
    "/": _numeric(np.divide),
    "^": _numeric(np.power),
    "<": _numeric(np.less),
    "<=": _numeric(np.less_equal),
    ">": _numeric(np.greater),
    ">=": _numeric(np.greater_equal),
    "=": Function(lambda *sides: _strictly(np.equal, _alike(sides)[0])),
    "!=": Function(lambda *sides: _strictly(np.not_equal, _alike(sides)[0])),
    "and": Function(lambda left, right: _connect(left, right, False)),
    "or": Function(lambda left, right: _connect(left, right, True)),
    "not": _numeric(lambda x: x == 0),
    "abs": _numeric(np.abs, "without its sign"),
    "sign": _numeric(np.sign, "−1, 0 or 1"),
    "sqrt": _numeric(np.sqrt, "square root"),
    "exp": _numeric(np.exp, "e to that power"),
    "log": _numeric(np.log, "natural logarithm"),
    "log10": _numeric(np.log10, "logarithm to base 10"),
    "sin": _numeric(np.sin, "sine, of radians"),
    "cos": _numeric(np.cos, "cosine, of radians"),
    "atan": _numeric(np.arctan, "arctangent, in radians"),
    "pnorm": _numeric(_normal_share, "the standard normal's share below that value"),
    "floor": _numeric(np.floor, "rounded down"),
    "ceiling": _numeric(np.ceil, "rounded up"),
    "round": _numeric(_round, "round(x, digits), with halves away from zero", 1, 2),
    "mod": _numeric(np.mod, "mod(x, divisor), with the divisor's sign", 2, 2),
    "min": _numeric(lambda *a: reduce(np.minimum, a), "the least of several", 2, MANY),
    "max": _numeric(lambda *a: reduce(np.maximum, a), "the greatest of several", 2, MANY),
    "is_missing": Function(lambda value: _number(value.missing), "1 if missing, else 0"),
    "coalesce": Function(_coalesce, "the first that is not missing", 2, MANY),
    "number": Function(lambda x: _number(numbers_or_missing(x).values), "a label as a number"),
    "label": Function(as_category, "a number as a label"),
    "concat": Function(lambda *a: reduce(_join, a), "labels joined together", 2, MANY),
    "year": _numeric(lambda days: _since_1970(days, "Y") + 1970, "of a date"),
    "quarter": _numeric(lambda days: _since_1970(days, "M") % 12 // 3 + 1, "of a date, 1 to 4"),
    "month": _numeric(lambda days: _since_1970(days, "M") % 12 + 1, "of a date, 1 to 12"),
    "day": _numeric(
        lambda days: np.floor(days) - as_days(dates_of(days).astype("datetime64[M]")) + 1,
        "of the month, 1 to 31",
    ),
    "weekday": _numeric(lambda days: (np.floor(days) + 3) % 7 + 1, "1 for Monday to 7"),
    "hour": _numeric(
        lambda days: np.rint(days * MILLISECONDS_PER_DAY) // 3_600_000 % 24, "of a date, 0 to 23"
    ),
}


def _look_up(node: Lookup, subject: Column) -> Column:
    cases = dict(node.cases)
    fallback = node.otherwise.value if node.otherwise else None
    are_numbers = _any_number([*cases.values(), fallback])
    if not _is_blank(subject) and any(isinstance(key, str) != subject.coded for key in cases):
        raise InputError("Labels cannot be compared with numbers.")
    if subject.coded:
        found = [cases.get(x, fallback if node.otherwise else x) for x in subject.levels]
        return _spread(found, subject.values, are_numbers)
    keys = np.array([*sorted(cases), math.nan])
    positions = np.searchsorted(keys[:-1], subject.values)
    others = keys[positions] != subject.values
    positions = np.select([subject.missing, others], [MISSING_CODE, len(cases)], positions)
    paired = [*(cases[key] for key in keys[:-1].tolist()), fallback]
    if node.otherwise:
        return _spread(paired, positions, are_numbers)
    return _number(np.where(others, subject.values, _spread(paired, positions, True).values))


def _value(node: Expression, table: Table) -> Column:
    parts = [_value(child, table) for child in children(node)]
    match node:
        case Ref():
            column = table[node.column]
            if column.coded:
                return column
            dated = column.kind is Kind.DATE
            return _number(as_days(column.values) if dated else column.values, column.name)
        case Constant():
            everywhere = np.zeros(table.row_count, np.intp)
            return _spread([node.value], everywhere, _any_number([node.value]))
        case Apply():
            return FUNCTIONS[node.function].work(*parts)
        case IfElse():
            condition, (branches, back) = numbers_of(parts[0]), _alike(parts[1:])
            return back(np.where(np.isnan(condition), np.nan, np.where(condition, *branches)))
        case Lookup():
            return _look_up(node, parts[0])
        case Bands():
            band = np.searchsorted(
                node.edges, numbers_of(parts[0]), "right" if node.starts else "left"
            )
            positions = np.where(parts[0].missing, MISSING_CODE, band)
            return _spread(node.values, positions, _any_number(node.values))


def evaluate(expression: Expression, table: Table, name: str = "") -> Column:
    """Only a mismatch of numbers and labels is an error, and that never depends on the rows."""
    with np.errstate(all="ignore"):
        return replace(_value(expression, table), name=name)
