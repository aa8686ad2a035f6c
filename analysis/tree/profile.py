"""One predictor within one node: how the target varies along it, and what any split would gain."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analysis.tree.kernels.records import MASS, RESPONSE, WEIGHT
from analysis.tree.objectives import Method, Objective
from analysis.tree.short_cuts import shortest

MOST_CUTS = 1000


@dataclass(frozen=True)
class Division:
    """A split as a person gives it: cuts, or the levels of each branch."""

    column: int
    cut: float = np.nan
    left: tuple[int, ...] = ()
    right: tuple[int, ...] = ()
    later_cuts: tuple[float, ...] = ()
    later_groups: tuple[tuple[int, ...], ...] = ()
    # The branch that takes missing values, which is one of their own if it is `ways`. By default
    # they follow a two-way split's surrogates, or else the largest branch.
    missing: int | None = None

    @classmethod
    def at(cls, column: int, cuts: Iterable[float], missing: int | None = None) -> "Division":
        first, *later = sorted(set(map(float, cuts))) or [np.nan]
        return cls(column, first, later_cuts=tuple(later), missing=missing)

    @classmethod
    def into(
        cls, column: int, groups: Iterable[Iterable[int]], missing: int | None = None
    ) -> "Division":
        left, right, *later = *(tuple(sorted(map(int, each))) for each in groups), (), ()
        return cls(column, np.nan, left, right, (), tuple(filter(None, later)), missing)

    @property
    def cuts(self) -> tuple[float, ...]:
        return () if np.isnan(self.cut) else (self.cut, *self.later_cuts)

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        return tuple(filter(None, (self.left, self.right, *self.later_groups)))

    @property
    def ways(self) -> int:
        """Its branches, without one that is only for missing values."""
        return len(self.groups) or len(self.cuts) + 1

    @property
    def branch_count(self) -> int:
        return self.ways + (self.missing == self.ways)

    def same_as(self, other: "Division") -> bool:
        """Equality does not serve, since NaN differs from itself."""
        own, theirs = ((x.column, x.cuts, x.groups, x.missing) for x in (self, other))
        return own == theirs

    def branch_of(self, values: np.ndarray) -> np.ndarray:
        """−1 for a value that it does not place."""
        present, unplaced = ~np.isnan(values), -1 if self.missing is None else self.missing
        if not self.groups:
            return np.where(present, np.searchsorted(self.cuts, values, "right"), unplaced)
        codes = np.where(present, values, 0).astype(int)
        branches = np.full(max(codes.max(initial=0), *map(max, self.groups)) + 1, -1)
        for branch, levels in enumerate(self.groups):
            branches[list(levels)] = branch
        return np.where(present, branches[codes], unplaced)


def _x_log_ratio(amount: np.ndarray, base: np.ndarray) -> np.ndarray:
    positive = (amount > 0) & (base > 0)
    return amount * np.log(np.divide(amount, base, out=np.ones_like(amount), where=positive))


def purity(objective: Objective, sums: np.ndarray) -> np.ndarray:
    """Minus the impurity of each row of `sums`, up to a part that no split changes."""
    if objective.spec.method is Method.RATE:
        return 2 * _x_log_ratio(sums[..., 1], sums[..., 0])
    if objective.spec.method is Method.MEAN:
        mass, squares = sums[..., 0], sums[..., 1] ** 2
    elif objective.spec.entropy:
        return _x_log_ratio(sums, sums.sum(axis=-1, keepdims=True)).sum(axis=-1)
    else:
        mass, squares = sums.sum(axis=-1), np.sum(sums**2, axis=-1)
    return squares / np.where(mass > 0, mass, np.inf)


@dataclass(frozen=True, eq=False)
class Profile:
    """The node's rows in groups: one per level, or one between each two possible cuts."""

    column: int
    objective: Objective
    low: np.ndarray  # each group's least value, or its level
    high: np.ndarray
    rows: np.ndarray
    totals: np.ndarray  # as in a tree's node
    sums: np.ndarray  # the same, as the split search weighs and centres them
    missing: int
    missing_sums: np.ndarray

    @cached_property
    def cuts(self) -> np.ndarray:
        middle = self.high[:-1] / 2 + self.low[1:] / 2
        return np.where(middle > self.high[:-1], middle, self.low[1:])

    @cached_property
    def short_cuts(self) -> np.ndarray:
        return shortest(self.high[:-1], self.cuts, self.low[1:])

    def _gain(self, sums: np.ndarray) -> np.ndarray:
        """Of [branch, ...]."""
        after = purity(self.objective, sums).sum(axis=0)
        return np.maximum(after - purity(self.objective, sums.sum(axis=0)), 0)

    @cached_property
    def gains(self) -> np.ndarray:
        """Of each cut by itself."""
        left = np.cumsum(self.sums, axis=0)[:-1]
        return self._gain(np.stack([left, self.sums.sum(axis=0) - left]))

    def _per_branch(self, division: Division, own: np.ndarray, missing: Any) -> np.ndarray:
        sums = np.zeros((division.branch_count + 1, *own.shape[1:]))
        np.add.at(sums, division.branch_of(self.low), own)
        sums[-1 if division.missing is None else division.missing] += missing
        return sums[:-1]

    def gain_of(self, division: Division) -> float:
        return float(self._gain(self._per_branch(division, self.sums, self.missing_sums)))

    def rows_of(self, division: Division) -> list[int]:
        return self._per_branch(division, self.rows, self.missing).astype(int).tolist()

    def next_cut(self, division: Division, least_rows: int) -> int | None:
        """Among `cuts`, the one that would add most to the gain, in any of the branches."""
        branch, best = division.branch_of(self.low), (-1.0, 0)
        for start, count in zip(
            *np.unique(branch, return_index=True, return_counts=True)[1:], strict=True
        ):
            own = slice(start, start + count)
            if count > 1:
                left, rows = np.cumsum(self.sums[own], axis=0), np.cumsum(self.rows[own])
                gains = self._gain(np.stack([left, left[-1] - left]))[:-1]
                gains[np.minimum(rows, rows[-1] - rows)[:-1] < least_rows] = 0
                best = max(best, (gains.max(), int(start + gains.argmax())))
        return None if best[0] < 0 else best[1]

    def bands(self, most: int = 24) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A histogram: the edges, and the rows and totals between each two."""
        if len(self.low) <= most:
            step = np.diff(self.low).min() / 2 if len(self.low) > 1 else 0.5
            edges = np.union1d(self.low - 0.8 * step, self.high + 0.8 * step)
        else:
            edges = np.linspace(self.low[0], self.high[-1], most + 1)
            if np.all(self.low % 1 == 0):  # bands of whole numbers must each hold equally many
                width = np.ceil(edges[1] - edges[0])
                edges = np.arange(self.low[0] - 0.5, self.high[-1] + width, width)
        band = np.clip(np.searchsorted(edges, self.low, "right") - 1, 0, len(edges) - 2)
        totals = np.zeros((len(edges) - 1, self.totals.shape[1]))
        np.add.at(totals, band, self.totals)
        return edges, np.bincount(band, self.rows, len(totals)), totals


def rows_by_class(rows: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """[group, class]: each group's rows, shared out as its weight is."""
    return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-300) * rows[:, None]


def _group_starts(distinct: np.ndarray, counts: np.ndarray, kept_cuts: list[float]) -> np.ndarray:
    """Too many cuts are thinned, evenly by rows and by value, and `kept_cuts` stay among them."""
    if len(distinct) <= MOST_CUTS:
        return np.arange(len(distinct))
    shares = np.linspace(0, 1, MOST_CUTS // 2, endpoint=False)
    by_rows = np.searchsorted(np.cumsum(counts), shares * counts.sum())
    by_value = np.searchsorted(distinct, [*(distinct[0] + shares * np.ptp(distinct)), *kept_cuts])
    starts = np.union1d(by_rows, by_value)
    return starts[starts < len(distinct)]


def profile(
    column: int,
    values: np.ndarray,
    target: np.ndarray,
    objective: Objective,
    by_level: bool,
    kept_cuts: list[float],
) -> Profile:
    """`values` and the kernel `target` are those of the node's rows."""
    present = ~np.isnan(values)
    distinct, inverse, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    starts = np.arange(len(distinct)) if by_level else _group_starts(distinct, counts, kept_cuts)
    mass, response, count = target[:, MASS], target[:, RESPONSE], len(starts)
    group, size = np.full(len(values), count), count + 1  # missing values are a last group
    group[present] = (np.searchsorted(starts, np.arange(len(distinct)), "right") - 1)[inverse]
    if classes := objective.spec.class_count:
        cells = group * classes + response.astype(int)
        totals, sums = (
            np.bincount(cells, amount, size * classes).reshape(size, classes)
            for amount in (target[:, WEIGHT], mass)
        )
    else:
        centre = response.mean() if objective.spec.method is Method.MEAN and count else 0.0
        totals, sums = (
            np.column_stack([np.bincount(group, mass, size), np.bincount(group, amount, size)])
            for amount in (mass * response, mass * (response - centre))
        )
    high = distinct[np.append(starts[1:], len(distinct))[:count] - 1]
    *rows, missing = np.bincount(group, minlength=size).tolist()
    figures = (np.array(rows, int), totals[:-1], sums[:-1], missing, sums[-1])
    return Profile(column, objective, distinct[starts], high, *figures)
