"""Scoring as a list of assignments, in few enough functions that each language can spell them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

from analysis.core.wording import exact
from analysis.data.table import ColumnType, Kind, Spelling
from analysis.prepare.encoding import MILLISECONDS_PER_DAY
from analysis.prepare.expression import (
    Apply,
    Bands,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    Scalar,
    call,
    columns_in,
    mapped,
    nodes,
)

MISSING = Constant(None)
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
# Every language spells these with each argument once. The others get variables as arguments.
_READ_ONCE = ("+", "-", "*", "abs", "coalesce", "is_missing", *COMPARISONS)
_LONG_NUMERAL = re.compile(r"-?(\d+\.\d{12,}|[\d.]+e[+-]\d+|(?=[\d.]{16})\d+\.\d+)")
_LONGEST_RUN = 40  # SQLite limits both the depth of a sum and the number of arguments


@dataclass(frozen=True)
class Input:
    variable: str
    column: str
    kind: Kind


@dataclass(frozen=True)
class Assignment:
    variable: str
    title: str
    expression: Expression

    @cached_property
    def reads(self) -> tuple[str, ...]:
        return columns_in(self.expression)


@dataclass(frozen=True)
class Walk(Assignment):
    """The sum of trees that are given as data. Its expression only lists the values that they read.

    A table is a JSON list: the way in, and then a [place, test, operand, way if so, way if not] for
    each split. A way is a position in the list or, if it is a float, the leaf's value. The test is
    `<`, `>=` or `marked_in`, of the value at that place, and a missing value never passes it.
    A level's code, from 0, is marked in a text of 0s and 1s that has a 1 there.
    """

    tables: tuple[str, ...]


@dataclass
class Program:
    inputs: list[Input] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    outputs: dict[str, Ref] = field(default_factory=dict)
    labelled: set[str] = field(default_factory=set)  # the variables that hold labels
    splits: float = 0  # of all its ensembles so far

    def _variable(self, title: str, is_label: bool) -> str:
        letters = "".join(c if f"_{c}".isidentifier() else " " for c in title.lower())
        number = len(self.inputs) + len(self.assignments) + 1
        name = "_".join([f"v{number}", *letters.split()])[:40]
        if is_label:
            self.labelled.add(name)
        return name

    def read(self, column: str, kind: Kind) -> Ref:
        variable = self._variable(column, kind in (Kind.CATEGORY, Kind.TEXT))
        self.inputs.append(Input(variable, column, kind))
        return Ref(variable)

    def assign(self, title: str, expression: Expression) -> Ref:
        return self.assign_lowered(title, self._lowered(expression, title))

    def assign_lowered(self, title: str, lowered: Expression) -> Ref:
        """For an expression that every language can print as it is."""
        if isinstance(lowered, Ref):
            return lowered
        variable = self._variable(title, self.is_label(lowered))
        self.assignments.append(Assignment(variable, title, lowered))
        return Ref(variable)

    def walk(self, title: str, values: Sequence[Ref], tables: Sequence[str]) -> Ref:
        variable = self._variable(title, False)
        self.assignments.append(Walk(variable, title, call("walk", *values), tuple(tables)))
        return Ref(variable)

    def is_label(self, node: Expression) -> bool:
        match node:
            case Ref():
                return node.column in self.labelled
            case Constant():
                return isinstance(node.value, str)
            case Apply(function="coalesce"):
                return any(map(self.is_label, node.arguments))
            case Apply():
                return node.function in ("label", "concat")
            case IfElse():
                return self.is_label(node.then) or self.is_label(node.otherwise)
            case Lookup():
                kept = self.is_label(node.otherwise or node.subject)
                return kept or any(isinstance(value, str) for _, value in node.cases)
        return isinstance(node.values[0], str)

    def as_label(self, node: Expression) -> Expression:
        return node if self.is_label(node) or node == MISSING else call("label", node)

    def _lowered(self, node: Expression, title: str) -> Expression:
        def named(part: Expression) -> Expression:
            return part if isinstance(part, Constant) else self.assign(f"part of {title}", part)

        if isinstance(node, Lookup | Bands):
            return replace(node, subject=named(node.subject))
        if not isinstance(node, Apply):
            return mapped(node, lambda child: self._lowered(child, title))
        if node.function in _READ_ONCE:
            return mapped(node, lambda child: self._lowered(child, title))
        arguments = [named(each) for each in node.arguments]
        match node.function:
            case "label":
                return self.as_label(arguments[0])
            case "number":
                return call("number", *arguments) if self.is_label(arguments[0]) else arguments[0]
            case "concat":
                return joined("concat", [named(self.as_label(each)) for each in arguments])
            case "min" | "max":
                keeps = "<=" if node.function == "min" else ">="
                return reduce(lambda a, b: named(IfElse(call(keeps, a, b), a, b)), arguments)
            case name if name in _REWRITES:
                return self._lowered(_REWRITES[name](*arguments), title)
        return Apply(node.function, tuple(arguments))

    @cached_property
    def long_numerals(self) -> list[str]:
        """Labels made from numbers that a database or a spreadsheet would print otherwise."""
        found: set[Scalar] = set()
        for assignment in self.assignments:
            for node, _ in nodes(assignment.expression):
                if isinstance(node, Lookup | Constant):
                    found.update([node.value] if isinstance(node, Constant) else dict(node.cases))
        return sorted(t for t in found if isinstance(t, str) and _LONG_NUMERAL.fullmatch(t))

    def in_pieces(self, size: Callable[[Expression], int], most: int) -> "Program":
        """With the operands of any expression over that size assigned on their own, before it."""
        assignments: list[Assignment] = []
        labelled = set(self.labelled)

        def cut(node: Expression, whole: Assignment) -> Expression:
            def named(part: Expression) -> Expression:
                if isinstance(part, Ref | Constant):
                    return part
                variable = f"{whole.variable}_{len(assignments)}"
                if replace(self, labelled=labelled).is_label(part):
                    labelled.add(variable)
                assignments.append(Assignment(variable, f"part of {whole.title}", part))
                return Ref(variable)

            node = mapped(node, lambda part: cut(part, whole))
            return mapped(node, named) if size(node) > most else node

        for each in self.assignments:
            assignments.append(replace(each, expression=cut(each.expression, each)))
        return replace(self, assignments=assignments, labelled=labelled)

    def needed(self) -> "Program":
        """Without what no output depends on."""
        wanted, kept = {each.column for each in self.outputs.values()}, []
        for assignment in reversed(self.assignments):
            if assignment.variable in wanted:
                wanted.update(assignment.reads)
                kept.append(assignment)
        inputs = [each for each in self.inputs if each.variable in wanted]
        return replace(self, inputs=inputs, assignments=kept[::-1])


def respellings(type_: ColumnType) -> dict[str, str]:
    """What a database or pandas makes of labels that pass for truths or numbers, and each label."""
    from analysis.data.reading.levels import matched_levels
    from analysis.data.reading.numerals import numbers_in

    if any(code != label and code in type_.levels for code, label in type_.spelling.codes):
        type_ = replace(type_, spelling=Spelling())  # one row cannot tell a code from a label
    codes = [code for code, _ in type_.spelling.codes]
    numbers = numbers_in(codes or list(type_.levels)).tolist()
    all_numbers = all(map(math.isfinite, numbers))  # or a column of them would stay text
    spelled = [text for x in numbers for text in (exact(x), repr(x))] if all_numbers else []
    truths = ["true", "false", "True", "False", "1", "0", "1.0", "0.0"]
    return matched_levels(spelled + codes, type_) | matched_levels(truths, type_)


def joined(function: str, parts: Sequence[Expression]) -> Expression:
    """A sum, a product, a concatenation or a coalescence of any number of parts."""
    if len(parts) > _LONGEST_RUN:
        starts = range(0, len(parts), _LONGEST_RUN)
        return joined(function, [joined(function, parts[at : at + _LONGEST_RUN]) for at in starts])
    if function == "coalesce" and len(parts) > 1:
        return call(function, *parts)
    return reduce(lambda left, right: call(function, left, right), parts)


def run_of(node: Apply) -> Iterator[Expression]:
    """The operands of a + b + c, from left to right."""
    left, *others = node.arguments
    yield from (
        run_of(left) if isinstance(left, Apply) and left.function == node.function else [left]
    )
    yield from others


def is_never_missing(node: Expression) -> bool:
    if isinstance(node, Apply) and node.function in COMPARISONS:
        return all(map(is_never_missing, node.arguments))
    if isinstance(node, Apply):
        return node.function == "is_missing" or (
            node.function == "coalesce" and is_never_missing(node.arguments[-1])
        )
    return isinstance(node, Constant) and node.value is not None


def keys_by_value(node: Lookup) -> dict[Scalar, list[float | str]]:
    groups: dict[Scalar, list[float | str]] = {}
    for key, value in dict(node.cases).items():
        groups.setdefault(value, []).append(key)
    return groups


def _round(x: Expression, digits: Expression | None = None) -> Expression:
    scale = call("^", 10.0, digits) if digits else Constant(1.0)
    whole = call("floor", call("+", call("*", call("abs", x), scale), 0.5))
    return call("/", call("*", call("sign", x), whole), scale)


def _hour(days: Expression) -> Expression:
    milliseconds = call("floor", call("+", call("*", days, float(MILLISECONDS_PER_DAY)), 0.5))
    return call("mod", call("floor", call("/", milliseconds, 3_600_000.0)), 24.0)


_REWRITES: dict[str, Callable[..., Expression]] = {
    "not": lambda x: call("=", x, 0.0),
    "ceiling": lambda x: call("-", 0.0, call("floor", call("-", 0.0, x))),
    "round": _round,
    "quarter": lambda days: call("floor", call("/", call("+", call("month", days), 2.0), 3.0)),
    "weekday": lambda days: call("+", call("mod", call("+", call("floor", days), 3.0), 7.0), 1.0),
    "hour": _hour,
}


@dataclass(frozen=True, eq=False)
class Rating:
    """One term's table. Each row has a label under every heading."""

    title: str
    headings: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    values: tuple[float, ...]
    multiplies: bool  # the values are relativities, not coefficients
    in_points: bool = False  # or else a scorecard's points
    # By heading, columns whose product is the values. It is these that a workbook lets one change.
    factors: Mapping[str, tuple[float, ...]] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Rated(Lookup):
    """A look-up in a Rating, by a level's name or by the row's number from 1."""

    rating: Rating


class Style(NamedTuple):
    """What the language that will print a program asks of it."""

    deepest: int = 1000  # nesting of conditions
    as_relativities: bool = False  # factors to multiply, where the model allows
    has_loops: bool = False  # so that it can take a `Walk`
    is_wide: bool = False  # it holds any number of variables, so each tree can have its own
    most_splits: float = math.inf  # in an ensemble
    language: str = ""  # as a refusal names it
    alternative: str = ""  # what a refusal ends with
    check: Callable[[], None] = lambda: None  # raises if the code is no longer wanted


class Predictions(NamedTuple):
    """A family's part of a program."""

    values: list[Expression]  # a number, or each class's probability
    chosen: Expression | None = None  # as `Fitted.decide`, if that is not simply the likeliest
    effects: Sequence[Ref] = ()  # the variables that hold each Rating's part
    description: str = ""
    labels: Mapping[str, Expression] = {}  # further outputs, such as a leaf's name
