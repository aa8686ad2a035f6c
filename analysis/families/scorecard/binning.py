"""A characteristic's coarse bins: large enough, different enough, and for a number monotone."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from analysis.families.regression.tables import Axis, by_level, round_cuts
from analysis.prepare.encoding import Predictor

FINE_BINS = 40
_FEW_LEVELS = 6  # so many stay apart, unless they are small
_MANY_LEVELS = 32
_DIFFERENT = 3.84  # χ² at 5%
_SMALLEST_GAP = 30  # rows. Fewer missing values join a bin


@dataclass(frozen=True)
class Limits:
    most_bins: int
    least_share: float
    monotone: bool


def _likeness(sums: np.ndarray) -> np.ndarray:
    """Pearson's χ² of each bin against the next. `sums` are [bin, weight and bads]."""
    size, rate = sums[:, 0], sums[:, 1] / sums[:, 0]
    both = sums[:-1] + sums[1:]
    pooled = both[:, 1] / both[:, 0]
    spread = np.maximum(pooled * (1 - pooled), 1e-12) * (1 / size[:-1] + 1 / size[1:])
    return np.diff(rate) ** 2 / spread


def fit_of(sums: np.ndarray) -> float:
    """The likelihood-ratio statistic against one bad rate."""
    from scipy.special import xlogy

    def log_likelihood(size: np.ndarray, bads: np.ndarray) -> float:
        goods = np.maximum(size - bads, 0)
        return float(np.sum(xlogy(bads, bads / size) + xlogy(goods, goods / size)))

    sums = sums[sums[:, 0] > 0]
    return 2 * (log_likelihood(*sums.T) - log_likelihood(*sums.sum(0, keepdims=True).T))


def _monotone_starts(sums: np.ndarray, rises: bool) -> np.ndarray:
    from scipy.optimize import isotonic_regression

    rates = sums[:, 1] / sums[:, 0]
    return isotonic_regression(rates, weights=sums[:, 0], increasing=rises).blocks[:-1]


def _merged(
    sums: np.ndarray, starts: np.ndarray, limits: Limits, whole: float, least: float
) -> np.ndarray:
    """Small bins join the neighbour most like them. Then the most alike join, down to `least`."""
    while len(starts) > 1:
        bins = np.add.reduceat(sums, starts)
        likeness, small = _likeness(bins), int(bins[:, 0].argmin())
        # A small bin may stand if it is sure to differ, as a few rows of arrears do.
        is_sure = (
            bins[small, 0] >= _SMALLEST_GAP and likeness[max(small - 1, 0) : small + 1].min() > 30
        )
        if bins[small, 0] < limits.least_share * whole and not is_sure:
            at = max(small - 1, 0) + likeness[max(small - 1, 0) : small + 1].argmin()
        elif len(starts) > limits.most_bins or likeness.min() < least:
            at = likeness.argmin()
        else:
            break
        starts = np.delete(starts, at + 1)
    return starts


def _starts(sums: np.ndarray, limits: Limits, whole: float, is_ordered: bool) -> np.ndarray:
    least = _DIFFERENT if len(sums) > _FEW_LEVELS or is_ordered else 0.0
    if not (is_ordered and limits.monotone):
        return _merged(sums, np.arange(len(sums)), limits, whole, least)
    ways = (
        _merged(sums, _monotone_starts(sums, way), limits, whole, least) for way in (True, False)
    )
    return max(ways, key=lambda starts: fit_of(np.add.reduceat(sums, starts)))


def sums_of(axis: Axis, x: np.ndarray, weight: np.ndarray, bad: np.ndarray) -> np.ndarray:
    cells = axis.cells(x)
    return np.column_stack([np.bincount(cells, each, axis.size) for each in (weight, weight * bad)])


def _fine_axis(at: int, predictor: Predictor, x: np.ndarray) -> Axis:
    if predictor.splits_by_subset and len(predictor.levels) > _MANY_LEVELS:
        # Sorted by their own few rows, thin levels would seem to tell much.
        is_thin = (
            np.bincount(x[~np.isnan(x)].astype(int), None, len(predictor.levels)) < _SMALLEST_GAP
        )
        groups = [*np.flatnonzero(~is_thin)[:, None].tolist(), np.flatnonzero(is_thin).tolist()]
        return Axis(at, groups=tuple(map(tuple, filter(None, groups))))
    if predictor.levels:
        return by_level(at, predictor)
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    return Axis(at, round_cuts(predictor, values, counts, FINE_BINS))


def binned(
    at: int,
    predictor: Predictor,
    x: np.ndarray,
    weight: np.ndarray,
    bad: np.ndarray,
    limits: Limits,
) -> tuple[Axis, int]:
    """Also the degrees of freedom that choosing the bins has used. Weights average 1."""
    fine = _fine_axis(at, predictor, x)
    sums = sums_of(fine, x, weight, bad)
    gap, order = sums[-1], np.flatnonzero(sums[:-1, 0])
    if not len(order):
        return fine, 0
    if predictor.splits_by_subset:  # by their bad rates, shrunk so that thin levels gather midway
        mean = np.average(bad, weights=weight)
        order = order[
            np.argsort((sums[order, 1] + 10 * mean) / (sums[order, 0] + 10), kind="stable")
        ]
    starts = _starts(sums[order], limits, weight.sum(), not predictor.splits_by_subset)
    if predictor.splits_by_subset:
        cells = np.split(order, starts[1:])
        groups = sorted(
            tuple(sorted(x for cell in own for x in fine.groups[cell])) for own in cells
        )
        axis = Axis(at, groups=tuple(groups))
    elif predictor.levels:
        ends = itertools.pairwise([0, *order[starts[1:]].tolist(), len(predictor.levels)])
        axis = Axis(at, groups=tuple(tuple(range(*each)) for each in ends))
    else:
        axis = Axis(at, tuple(fine.cuts[cell - 1] for cell in order[starts[1:]]))
    # Sorting levels uses the freedom of all, and a monotone search about the log of its bins.
    is_free = predictor.splits_by_subset or not limits.monotone
    used = len(order) - 1 if is_free else max(len(starts) - 1, round(np.log(len(order))), 1)
    if 0 < gap[0] < _SMALLEST_GAP:
        bins = sums_of(axis, x, weight, bad)[:-1]
        rate = (gap[1] + 10 * np.average(bad, weights=weight)) / (gap[0] + 10)
        return replace(axis, missing=int(np.abs(bins[:, 1] / bins[:, 0] - rate).argmin())), used
    return axis, used + bool(gap[0])
