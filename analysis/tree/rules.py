"""Splits and nodes as conditions, in the user's names and units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import listed, rounded
from analysis.data.table import Kind, date_text
from analysis.prepare.encoding import Predictor, from_days
from analysis.tree.kernels.records import Record
from analysis.tree.nodes import MOST_LISTED_LEVELS, Tree

EVERY_LEVEL = 10**9


def cut_text(predictor: Predictor, cut: float) -> str:
    if predictor.kind is Kind.DATE:
        # Between whole days, "before noon on the 1st" says the same as "before the 2nd".
        return date_text(from_days(math.ceil(cut) if (2 * cut).is_integer() else cut))
    return rounded(cut, max(6, len(f"{abs(cut):.0f}") + 1))


@dataclass(frozen=True)
class Condition:
    """Some levels of a category, or else the values from `low` up to but not including `high`."""

    predictor: Predictor
    levels: tuple[int, ...] | None = None
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def left_of(cls, predictor: Predictor, cut: float, levels: tuple[int, ...]) -> "Condition":
        """The left side of a split by a cut or, if that is NaN, by levels."""
        if predictor.ordered:
            return cls(predictor, tuple(range(math.ceil(cut))))
        return cls(predictor, levels) if math.isnan(cut) else cls(predictor, high=cut)

    def __and__(self, other: "Condition") -> "Condition":
        if self.levels is not None and other.levels is not None:
            return Condition(self.predictor, tuple(sorted({*self.levels} & {*other.levels})))
        return Condition(self.predictor, None, max(self.low, other.low), min(self.high, other.high))

    @property
    def labels(self) -> list[str]:
        return [self.predictor.levels[code] for code in self.levels or ()]

    def values_text(self, most_levels: int = EVERY_LEVEL) -> str:
        """Without the name, for the branch under a node that shows it: '< 4.5' or 'A, B'."""
        if self.levels is not None:
            labels = self.labels
            if self.predictor.ordered and len(labels) > 2:
                return f"{labels[0]} to {labels[-1]}"
            return listed(labels, most_levels, "or")
        if self.low == math.inf:  # an ensemble's member may part missing values from the rest
            return "is missing"
        dated = self.predictor.kind is Kind.DATE
        ends = ((self.low, "from" if dated else "≥"), (self.high, "before" if dated else "<"))
        parts = [f"{sign} {cut_text(self.predictor, at)}" for at, sign in ends if math.isfinite(at)]
        return " and ".join(parts) or "has a value"

    def text(self, most_levels: int = EVERY_LEVEL) -> str:
        name = self.predictor.name
        if self.levels is not None:
            return f"{name} is {self.values_text(most_levels) or 'missing'}"
        if self.predictor.kind is Kind.NUMBER and math.isfinite(self.high - self.low):
            low, high = (cut_text(self.predictor, cut) for cut in (self.low, self.high))
            return f"{low} ≤ {name} < {high}"
        return f"{name} {self.values_text()}"

    def shorter(self) -> list[str]:
        """For ever smaller spaces. The name gives way before the values do."""
        name = self.predictor.name
        if self.levels is None:
            stubs = [f"{name[:kept]}… " for kept in (16, 12, 9, 6, 4, 2) if kept < len(name)]
            return [stub + self.values_text() for stub in (*stubs, "")]
        if len(self.levels) > 2:
            count = f"{len(self.levels):,} levels"
            return [self.text(3), self.text(2), f"{name}: {count}", self.values_text(2), count]
        return [f"{name}: {', '.join(self.labels)}", ", ".join(self.labels)]


def condition(tree: Tree, predictors: Sequence[Predictor], split: Record, side: int) -> Condition:
    """What sends a row to that side of a split, a rival or a surrogate."""
    predictor = predictors[split["column"]]
    if split["level_count"]:
        own = tree.levels_going(split, side)
        if not len(own) and len(predictor.levels) > MOST_LISTED_LEVELS:
            own = np.setdiff1d(np.arange(len(predictor.levels)), tree.levels_going(split, 1 - side))
        return Condition(predictor, tuple(own.tolist()))
    cut, below = float(split["cut"]), split["below"] == side
    if predictor.ordered:
        codes = np.arange(len(predictor.levels))
        return Condition(predictor, tuple(codes[(codes < cut) == below].tolist()))
    return Condition(predictor, high=cut) if below else Condition(predictor, low=cut)


def branch_condition(tree: Tree, predictors: Sequence[Predictor], node: int) -> Condition:
    """What leads from a node's parent to the node."""
    return condition(tree, predictors, tree.split(tree.parent[node]), tree.side(node))


def rule(tree: Tree, predictors: Sequence[Predictor], node: int) -> list[Condition]:
    """The way from the root, with the conditions on each predictor merged into one."""
    merged: dict[str, Condition] = {}
    for step in tree.lineage(node)[1:]:
        new = branch_condition(tree, predictors, step)
        name = new.predictor.name
        merged[name] = merged[name] & new if name in merged else new
    return list(merged.values())


def rule_text(conditions: Sequence[Condition], most_levels: int = EVERY_LEVEL) -> str:
    """A list of alternatives is bracketed, so that 'and' and 'or' cannot be misread."""
    texts = (each.text(most_levels) for each in conditions)
    bracketed = (f"({text})" if " or " in text and len(conditions) > 1 else text for text in texts)
    return " and ".join(bracketed) or "all rows"
