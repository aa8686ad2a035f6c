"""A factor as a table: a value for each band or group of levels, of one predictor or of a pair."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import listed
from analysis.data.table import Kind
from analysis.explore.bands import MISSING_LABEL
from analysis.prepare.encoding import Predictor
from analysis.tree.rules import Condition
from analysis.tree.short_cuts import shortest

Key = tuple[int, ...]  # a factor's predictors, in rising order


@dataclass(frozen=True)
class Axis:
    """How a predictor's values fall into cells. The last cell is for missing and unseen values."""

    predictor: int
    cuts: tuple[float, ...] = ()  # of a number or a date: each is the least value of a band
    groups: tuple[tuple[int, ...], ...] = ()  # of a category: each cell's level codes
    missing: int | None = None  # another cell that takes them, which leaves the last empty

    @property
    def size(self) -> int:
        return (len(self.groups) or len(self.cuts) + 1) + 1

    @property
    def gap(self) -> int:
        """The cell of a missing value."""
        return self.size - 1 if self.missing is None else self.missing

    def cells(self, x: np.ndarray) -> np.ndarray:
        if self.groups:
            cell_of = np.full(max(itertools.chain([0], *self.groups)) + 2, self.gap)
            for cell, group in enumerate(self.groups):
                cell_of[list(group)] = cell
            return cell_of[np.fmin(x, len(cell_of) - 1).astype(np.intp)]
        cells = np.searchsorted([*self.cuts, math.inf], x, "right")  # NaN sorts after infinity
        return cells if self.missing is None else np.where(np.isnan(x), self.missing, cells)

    def conditions(self, predictor: Predictor) -> list[Condition]:
        """Of each cell but the last."""
        if self.groups:
            return [Condition(predictor, group) for group in self.groups]
        ends = itertools.pairwise((-math.inf, *self.cuts, math.inf))
        return [Condition(predictor, None, low, high) for low, high in ends]

    def labels(self, predictor: Predictor, most_levels: int = 4) -> list[str]:
        items = [x.labels if self.groups else x.items for x in self.conditions(predictor)]
        texts = [listed(each, most_levels, "or") or "(no level)" for each in items]
        if self.missing is not None:
            texts[self.missing] += ", or missing"
        return [*texts, MISSING_LABEL]

    def fits(self, predictors: Sequence[Predictor]) -> bool:
        if not 0 <= self.predictor < len(predictors):
            return False
        predictor, codes = predictors[self.predictor], list(itertools.chain(*self.groups))
        return (
            bool(self.groups) == bool(predictor.levels)
            and self.missing in (None, *range(self.size - 1))
            and len(codes) == len({*codes} & {*range(len(predictor.levels))})
            and bool(np.all(np.diff([-math.inf, *self.cuts, math.inf]) > 0))
        )


def by_level(at: int, predictor: Predictor) -> Axis:
    return Axis(at, groups=tuple((code,) for code in range(len(predictor.levels))))


def cuts_between(predictor: Predictor, low: np.ndarray, high: np.ndarray) -> tuple[float, ...]:
    """The shortest numbers that part each value in `low` from its neighbour in `high`."""
    cuts = high if predictor.kind is Kind.DATE else shortest(low, low / 2 + high / 2, high)
    return tuple(np.where(cuts > low, cuts, high).tolist())


def round_cuts(
    predictor: Predictor, values: np.ndarray, volume: np.ndarray, bands: int
) -> tuple[float, ...]:
    """Round numbers that part those distinct values into about equal volumes, or all if few."""
    if len(values) <= bands:
        return cuts_between(predictor, values[:-1], values[1:])
    below, step = np.cumsum(volume), volume.sum() / bands
    wanted = step * np.arange(1, bands)
    # Equal values stay together, so each cut moves to the nearest gap between two values.
    starts = np.searchsorted((below[:-2] + below[1:-1]) / 2, wanted) + 1
    first, last = (np.searchsorted(below, below[starts - 1] + x * step) for x in (-0.4, 0.4))
    low = values[np.minimum(first, starts - 1)]
    high = values[np.clip(last, starts, len(values) - 1)]
    cut = values[starts - 1] / 2 + values[starts] / 2
    cuts = values[starts] if predictor.kind is Kind.DATE else shortest(low, cut, high)
    cuts = np.where(cuts > low, cuts, high)
    return tuple(cuts[np.unique(np.searchsorted(values, cuts), return_index=True)[1]].tolist())


@dataclass(frozen=True, eq=False)
class FactorTable:
    """What a factor adds to the linear predictor."""

    axes: tuple[Axis, ...]  # one, or two for a pair
    values: np.ndarray  # with a dimension for each axis
    errors: np.ndarray | None = None  # standard errors, if the values were estimated

    @property
    def key(self) -> Key:
        return tuple(axis.predictor for axis in self.axes)

    def at(self, values: np.ndarray) -> np.ndarray:
        """Per row, from [predictor, row]."""
        return self.values[tuple(axis.cells(values[axis.predictor]) for axis in self.axes)]

    def fits(self, predictors: Sequence[Predictor]) -> bool:
        return (
            len(self.axes) in (1, 2)
            and list(self.key) == sorted(set(self.key))
            and all(axis.fits(predictors) for axis in self.axes)
            and self.values.shape == tuple(axis.size for axis in self.axes)
            and (self.errors is None or self.errors.shape == self.values.shape)
            and self.values.dtype == float
            and bool(np.isfinite(self.values).all())
        )


def columns_named(key: Key, predictors: Sequence[Predictor]) -> frozenset[str]:
    return frozenset(predictors[at].name for at in key)


def factor_name(key: Key, predictors: Sequence[Predictor]) -> str:
    return " × ".join(predictors[at].name for at in key)


@dataclass(frozen=True, eq=False)
class Totals:
    """Per cell. The actual and expected totals are of events, or of the target."""

    rows: np.ndarray
    volume: np.ndarray  # weight × exposure
    actual: np.ndarray
    expected: np.ndarray

    def per_unit(self, totals: np.ndarray) -> np.ndarray:
        return totals / np.where(self.volume > 0, self.volume, np.nan)

    @property
    def ratio(self) -> np.ndarray:
        return self.actual / np.where(self.expected != 0, self.expected, np.nan)

    def merged(self, cells: np.ndarray, count: int) -> "Totals":
        sums = (self.rows, self.volume, self.actual, self.expected)
        return Totals(*(np.bincount(cells, each, count) for each in sums))
