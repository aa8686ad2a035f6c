"""One predictor within one node: how the target varies along it, and what any split would gain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.tree.kernels.records import MASS, RESPONSE, WEIGHT
from analysis.tree.objectives import Method, Objective

MOST_CUTS = 1000


@dataclass(frozen=True)
class Division:
    """A split as a person gives it: a cut, or the levels of each side."""

    column: int
    cut: float = np.nan
    left: tuple[int, ...] = ()
    right: tuple[int, ...] = ()


def _x_log_ratio(amount: np.ndarray, base: np.ndarray) -> np.ndarray:
    positive = (amount > 0) & (base > 0)
    return amount * np.log(np.divide(amount, base, out=np.ones_like(amount), where=positive))


def _fit(objective: Objective, sums: np.ndarray) -> np.ndarray:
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

    @cached_property
    def cuts(self) -> np.ndarray:
        middle = self.high[:-1] / 2 + self.low[1:] / 2
        return np.where(middle > self.high[:-1], middle, self.low[1:])

    def _gain(self, left: np.ndarray) -> np.ndarray:
        whole = self.sums.sum(axis=0)
        after = _fit(self.objective, left) + _fit(self.objective, whole - left)
        return np.maximum(after - _fit(self.objective, whole), 0)

    @cached_property
    def gains(self) -> np.ndarray:
        """Of each cut."""
        return self._gain(np.cumsum(self.sums, axis=0)[:-1])

    def goes_left(self, division: Division) -> np.ndarray:
        """Per group."""
        if np.isnan(division.cut):
            return np.isin(self.low, division.left)
        return self.low < division.cut

    def gain_of(self, division: Division) -> float:
        return float(self._gain(self.sums[self.goes_left(division)].sum(axis=0)))

    def rows_of(self, division: Division) -> tuple[int, int]:
        left = self.goes_left(division)
        return int(self.rows[left].sum()), int(self.rows[~left].sum())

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
    target = target[present]
    distinct, group, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    starts = np.arange(len(distinct)) if by_level else _group_starts(distinct, counts, kept_cuts)
    group = (np.searchsorted(starts, np.arange(len(distinct)), "right") - 1)[group]
    mass, response, count = target[:, MASS], target[:, RESPONSE], len(starts)
    if classes := objective.spec.class_count:
        cells = group * classes + response.astype(int)
        totals, sums = (
            np.bincount(cells, amount, count * classes).reshape(count, classes)
            for amount in (target[:, WEIGHT], mass)
        )
    else:
        centre = response.mean() if objective.spec.method is Method.MEAN and count else 0.0
        totals, sums = (
            np.column_stack([np.bincount(group, mass, count), np.bincount(group, amount, count)])
            for amount in (mass * response, mass * (response - centre))
        )
    high = distinct[np.append(starts[1:], len(distinct))[:count] - 1]
    rows = np.bincount(group, minlength=count)
    return Profile(
        column, objective, distinct[starts], high, rows, totals, sums, int((~present).sum())
    )
