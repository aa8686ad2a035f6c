"""Sorting and filtering the rows that a grid shows. Neither changes a table."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact
from analysis.data.reading.grid import as_numpy, text_array
from analysis.data.reading.levels import in_natural_order
from analysis.data.table import Column, Kind, Table
from analysis.prepare.evaluation import evaluate
from analysis.prepare.formula import bound, literal, parse, reference
from analysis.prepare.steps.rows import FilterRows

_MOST_NATURAL_LEVELS = 50_000


def _ranks(column: Column, progress: Progress) -> np.ndarray:
    """Of its levels: their own order if they have one, or else the alphabet's."""
    levels = column.levels
    if column.ordered:
        return np.arange(len(levels))
    if len(levels) > _MOST_NATURAL_LEVELS:  # putting A9 before A10 is slow
        return as_numpy(pc.rank(pc.utf8_lower(text_array(list(levels))), tiebreaker="first"))
    rank = {level: at for at, level in enumerate(in_natural_order(levels, progress))}
    return np.array([rank[level] for level in levels])


def sort_order(column: Column, descending: bool, progress: Progress) -> np.ndarray:
    """Equal values stay in their order, and missing ones come last either way."""
    missing = column.missing
    present = np.flatnonzero(~missing)
    keys = column.values[present]
    if column.coded and len(present):
        keys = _ranks(column, progress).astype(np.int64)[keys]
    elif column.kind is Kind.DATE:
        keys = keys.view(np.int64)
    order = np.argsort(-keys if descending else keys, kind="stable")
    return np.concatenate([present[order], np.flatnonzero(missing)])


def check_condition(condition: str, table: Table) -> None:
    met = evaluate(bound(parse(condition), table, checking=True), table)
    if met.coded or not np.isin(met.values[~met.missing], (0, 1)).all():
        raise InputError('A condition must be true or false, as in Age < 18 or Sex = "M".')


def meeting(condition: str, table: Table) -> np.ndarray:
    """By the recipe's own filter, so that making it a step keeps just the rows on show."""
    return FilterRows(condition, keep=True).keeps(table, np.ones(table.row_count, bool))


def all_of(conditions: Sequence[str]) -> str:
    def part(condition: str) -> str:
        is_loose = re.search(r"(?i)(?<![a-z])(or|else)(?![a-z])|\|", condition)  # than "and"
        return f"({condition})" if is_loose and len(conditions) > 1 else condition

    return " and ".join(map(part, conditions))


def missing_conditions(column: Column) -> dict[str, str]:
    """Each under the words that follow "Show"."""
    test = f"is_missing({reference(column.name)})"
    return {"only missing": test, "all but missing": f"not {test}"}


def cell_conditions(column: Column, row: int) -> dict[str, str]:
    """Those that one cell suggests, each under the words that follow "Show"."""
    name, text, gaps = reference(column.name), column.text(row), missing_conditions(column)
    is_number = column.kind is Kind.NUMBER
    if not text or (is_number and np.isinf(column.values[row])):  # missing too, to a formula
        return gaps
    value = exact(column.values[row]) if is_number else literal(text)
    or_missing = f" or is_missing({name})" if column.missing_count else ""
    found = {
        "only this value": f"{name} = {value}",
        "all but this value": f"{name} != {value}{or_missing}",
    }
    if column.ordered:
        at, labels = int(column.values[row]), [literal(level) for level in column.levels]
        found["at least this"] = f"{name} in ({', '.join(labels[at:])})"
        found["at most this"] = f"{name} in ({', '.join(labels[: at + 1])})"
    elif not column.coded:
        found |= {"at least this": f"{name} >= {value}", "at most this": f"{name} <= {value}"}
    return found | gaps
