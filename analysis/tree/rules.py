"""Splits and nodes as conditions, in the user's names and units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from analysis.core.wording import exact, listed, rounded
from analysis.data.table import Kind, date_text
from analysis.prepare.encoding import Predictor, from_days
from analysis.tree.kernels.records import Record
from analysis.tree.nodes import MOST_LISTED_LEVELS, Tree
from analysis.tree.profile import Division

EVERY_LEVEL = 10**9
_ANY_VALUE = "has a value"


def cut_text(predictor: Predictor, cut: float) -> str:
    if predictor.kind is Kind.DATE:
        # Between whole days, "before noon on the 1st" says the same as "before the 2nd".
        return date_text(from_days(math.ceil(cut) if (2 * cut).is_integer() else cut))
    is_short = float(f"{cut:.10g}") == cut  # as one that was typed or shortened is
    return rounded(cut, max(10 if is_short else 6, len(f"{abs(cut):.0f}") + 1))


@dataclass(frozen=True)
class Condition:
    """Some levels of a category, or else the values from `low` up to but not including `high`."""

    predictor: Predictor
    levels: tuple[int, ...] | None = None
    low: float = -math.inf
    high: float = math.inf
    or_missing: bool = False

    def __and__(self, other: "Condition") -> "Condition":
        missing = all(each.or_missing or each.is_missing for each in (self, other))
        if self.levels is not None and other.levels is not None:
            levels = tuple(sorted({*self.levels} & {*other.levels}))
            return Condition(self.predictor, levels, or_missing=missing)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Condition(self.predictor, None, low if low < high else math.inf, high, missing)

    @property
    def is_missing(self) -> bool:
        """Whether no value meets it, so that it is for missing ones alone."""
        return self.levels == () or self.low == math.inf

    @property
    def holds_always(self) -> bool:
        """For any value that is there."""
        if self.levels is not None:
            return len(self.levels) == len(self.predictor.levels)
        return (self.low, self.high) == (-math.inf, math.inf)

    @property
    def labels(self) -> list[str]:
        return [self.predictor.levels[code] for code in self.levels or ()]

    @property
    def items(self) -> list[str]:
        """The alternatives that meet it, as a branch shows them: ['< 4.5'] or ['A', 'B']."""
        if self.is_missing:
            return ["missing"]
        return [*self._values(), *(["missing"] if self.or_missing else [])]

    def _values(self) -> list[str]:
        predictor, labels = self.predictor, self.labels
        if labels:
            if self.holds_always and len(labels) > 2:
                return [_ANY_VALUE]
            is_run = predictor.ordered and len(labels) > 2
            return [f"{labels[0]} to {labels[-1]}"] if is_run else labels
        if predictor.two_valued and predictor.span:
            met = [value for value in predictor.span if self.low <= value < self.high]
            if len(met) == 1:
                return [f"is {exact(met[0])}"]
        if predictor.whole and math.isfinite(self.high - self.low):
            first, last = math.ceil(self.low), math.ceil(self.high) - 1
            if first <= last:
                return [" to ".join(rounded(each, 16) for each in dict.fromkeys((first, last)))]
        dated = predictor.kind is Kind.DATE
        ends = ((self.low, "from" if dated else "≥"), (self.high, "before" if dated else "<"))
        parts = [f"{sign} {cut_text(predictor, at)}" for at, sign in ends if math.isfinite(at)]
        return [" and ".join(parts) or _ANY_VALUE]

    def values_text(self, most_levels: int = EVERY_LEVEL) -> str:
        """Without the name, for the branch under a node that shows it."""
        return listed(self.items, most_levels, "or")

    def text(self, most_levels: int = EVERY_LEVEL) -> str:
        name = self.predictor.name
        if self.is_missing or (self.levels is not None and self.items[0] != _ANY_VALUE):
            return f"{name} is {self.values_text(most_levels)}"
        if self.predictor.kind is Kind.NUMBER and math.isfinite(self.high - self.low):
            low, high = (cut_text(self.predictor, cut) for cut in (self.low, self.high))
            return " or ".join([f"{low} ≤ {name} < {high}", *self.items[1:]])
        return f"{name} {self.values_text()}"


def conditions_of(predictor: Predictor, division: Division) -> list[Condition]:
    """One for each branch."""
    ends = (-math.inf, *division.cuts, math.inf)
    found = [Condition(predictor, group) for group in division.groups]
    found = found or [_between(predictor, low, high) for low, high in pairwise(ends)]
    found.append(_between(predictor, math.inf, math.inf))
    marked = (replace(each, or_missing=at == division.missing) for at, each in enumerate(found))
    return list(marked)[: division.branch_count]


def _between(predictor: Predictor, low: float, high: float) -> Condition:
    if not predictor.levels:
        return Condition(predictor, None, low, high)
    return Condition(predictor, tuple(x for x in range(len(predictor.levels)) if low <= x < high))


def condition(tree: Tree, predictors: Sequence[Predictor], split: Record, side: int) -> Condition:
    """What sends a row to that side of a split, a rival or a surrogate."""
    predictor = predictors[split["column"]]
    if split["level_count"]:
        own = tree.levels_going(split, side)
        if not len(own) and len(predictor.levels) > MOST_LISTED_LEVELS:
            own = np.setdiff1d(np.arange(len(predictor.levels)), tree.levels_going(split, 1 - side))
        return Condition(predictor, tuple(own.tolist()))
    cut, below = float(split["cut"]), split["below"] == side
    return _between(predictor, -math.inf, cut) if below else _between(predictor, cut, math.inf)


def branch_condition(tree: Tree, predictors: Sequence[Predictor], node: int) -> Condition:
    """What leads to a node from its parent, as a reader sees them."""
    parent = tree.parent[node]
    met = condition(tree, predictors, tree.split(parent), tree.side(node))
    if tree.is_link[parent]:
        met &= branch_condition(tree, predictors, parent)
    return replace(met, or_missing=True) if tree.takes_missing[node] else met


def rule(tree: Tree, predictors: Sequence[Predictor], node: int) -> list[Condition]:
    """The way from the root, with the conditions on each predictor merged into one."""
    merged: dict[str, Condition] = {}
    for step in tree.lineage(node)[1:]:
        if tree.is_link[step] and step != node:
            continue
        new = branch_condition(tree, predictors, step)
        name = new.predictor.name
        merged[name] = merged[name] & new if name in merged else new
    return list(merged.values())


def rule_text(conditions: Sequence[Condition], most_levels: int = EVERY_LEVEL) -> str:
    """A list of alternatives is bracketed, so that 'and' and 'or' cannot be misread."""
    form = "({})" if len(conditions) > 1 else "{}"
    texts = (
        (form if each.items[1:] else "{}").format(each.text(most_levels)) for each in conditions
    )
    return " and ".join(texts) or "all rows"
