"""A gains table by leaf or by segment, and any other column's figure in each node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column
from analysis.evaluate.assessment import Scored, ScoredPart
from analysis.families.tree.fitted import FittedTree, tree_of
from analysis.metrics.curves import Curve
from analysis.metrics.cutoffs import Costs
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.tree.nodes import Tree


def _ratio(top: np.ndarray, bottom: np.ndarray | float) -> np.ndarray:
    return top / np.where(bottom != 0, bottom, np.nan)


@dataclass(frozen=True)
class OtherColumn:
    """A number that the tree need not use. Case weights count, and missing values do not."""

    column: Column
    is_total: bool

    @property
    def title(self) -> str:
        return f"{'total' if self.is_total else 'mean'} {self.column.name}"

    def per_group(self, part: ScoredPart, group: np.ndarray, count: int) -> np.ndarray:
        return self._figure(self._sums(part, group, count))

    def per_node(self, tree: Tree, part: ScoredPart) -> np.ndarray:
        return self._figure(tree.branch_sums(self._sums(part, part.scores, len(tree))))

    def _sums(self, part: ScoredPart, group: np.ndarray, count: int) -> np.ndarray:
        values = self.column.values[part.rows]
        weight = np.where(np.isfinite(values), part.target.weight, 0)
        amounts = (weight, weight * np.where(weight > 0, values, 0))
        return np.column_stack([np.bincount(group, each, count) for each in amounts])

    def _figure(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 1] if self.is_total else _ratio(sums[:, 1], sums[:, 0])


@dataclass(frozen=True, eq=False)
class Gains:
    """One part's rows, with an entry for each line of the table."""

    rows: np.ndarray
    mass: np.ndarray  # weight × exposure
    events: np.ndarray  # or the total of a number
    other: np.ndarray | None

    @property
    def rate(self) -> np.ndarray:
        return _ratio(self.events, self.mass)

    @property
    def index(self) -> np.ndarray:
        """The rate as a multiple of the whole part's."""
        return _ratio(self.rate, self.events.sum() / (self.mass.sum() or 1))

    @property
    def cumulative_share(self) -> np.ndarray:
        return _ratio(np.cumsum(self.mass), self.mass.sum())

    @property
    def cumulative_gain(self) -> np.ndarray:
        return _ratio(np.cumsum(self.events), self.events.sum())

    @property
    def curve(self) -> Curve:
        return Curve(np.append(0, self.cumulative_share), np.append(0, self.cumulative_gain))

    def profit(self, costs: Costs) -> np.ndarray:
        """What flagging a line's rows saves, against leaving them."""
        return costs.saved * self.events - costs.risked * (self.mass - self.events)

    def cumulative_profit(self, costs: Costs) -> np.ndarray:
        return np.cumsum(self.profit(costs))


@dataclass(frozen=True, eq=False)
class GainsTable:
    """From the highest rate on the training rows down, so that held-out rows choose nothing."""

    titles: list[str]
    leaves: list[np.ndarray]  # of each line
    parts: dict[Part, Gains]

    def line_of(self, node: int | None) -> int | None:
        return next((at for at, own in enumerate(self.leaves) if node in own.tolist()), None)


def _lines(fitted: FittedTree, by_segment: bool) -> tuple[Sequence[str], np.ndarray]:
    """Their titles, and each leaf's line. A leaf in no segment has a line of its own."""
    labels = list(map(fitted.label, fitted.leaves.tolist()))
    keys = [
        (each.segment, 0) if by_segment and each.segment else (each.title, each.number)
        for each in labels
    ]
    line = {key: at for at, key in enumerate(dict.fromkeys(keys))}
    return [title for title, _ in line], np.array([line[key] for key in keys])


def gains_table(
    model: Model, scored: Scored, code: int, by_segment: bool, other: OtherColumn | None
) -> GainsTable:
    """Of the rows as they are, before any resampling. `code` is the class that counts as events."""
    fitted = tree_of(model)
    titles, line_of_leaf = _lines(fitted, by_segment)
    count = len(titles)

    def gains(part: ScoredPart, line_of: np.ndarray) -> Gains:
        line = line_of[np.searchsorted(fitted.leaves, fitted.home[part.scores])]
        response, weight, exposure = part.target
        events = response == code if model.outcome.classes else response
        sums = (
            np.bincount(line, each, count) for each in (None, weight * exposure, weight * events)
        )
        rows, mass, total = sums
        return Gains(rows, mass, total, other.per_group(part, line, count) if other else None)

    order = np.argsort(-gains(scored[Part.TRAIN], line_of_leaf).rate, kind="stable")
    ranked = np.argsort(order)[line_of_leaf]
    by_line = np.argsort(ranked, kind="stable")
    return GainsTable(
        [titles[at] for at in order],
        np.split(fitted.leaves[by_line], np.cumsum(np.bincount(ranked))[:-1]),
        {part: gains(rows, ranked) for part, rows in scored.items()},
    )
