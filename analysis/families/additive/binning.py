"""Cutting a predictor into the cells of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.families.additive.kernels.histograms import cell_sums
from analysis.families.regression.tables import Axis, by_level, cuts_between
from analysis.prepare.encoding import Predictor

MOST_BANDS = 100
_BY_ROWS, _BY_VALUE = 76, 24
CELL = np.uint32  # unsigned, so that a kernel need not look for negative indices


@dataclass(frozen=True, eq=False)
class Binned:
    """The training rows on an axis."""

    axis: Axis
    cells: np.ndarray  # per row
    shares: np.ndarray  # of the weight, per cell
    centres: np.ndarray | None  # each band's typical value, if the cells have an order

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each band's place from 0 to 1. By the root of the shares, so that tails have room."""
        room = np.sqrt(self.shares[:-1] + 1e-9)
        return (np.cumsum(room) - room / 2) / room.sum()

    def joined(self, labels: np.ndarray) -> "Binned":
        """With the cells of one label as one. Labels count from 0, and rise along an order."""
        new = np.append(labels, labels.max() + 1).astype(CELL)
        shares, centres = np.bincount(new, self.shares), self.centres
        if centres is not None:
            weight = self.shares[:-1] + 1e-12
            centres = np.bincount(labels, weight * centres) / np.bincount(labels, weight)
        return Binned(joined_axis(self.axis, labels), new[self.cells], shares, centres)


def joined_axis(axis: Axis, labels: np.ndarray) -> Axis:
    if not axis.groups:
        return replace(axis, cuts=tuple(axis.cuts[at] for at in np.flatnonzero(np.diff(labels))))
    groups: list[list[int]] = [[] for _ in range(labels.max() + 1)]
    for label, group in zip(labels, axis.groups, strict=True):
        groups[label] += group
    return replace(axis, groups=tuple(map(tuple, groups)))


def binned(axis: Axis, predictor: Predictor, x: np.ndarray, weight: np.ndarray) -> Binned:
    cells = axis.cells(x).astype(CELL)
    totals = cell_sums(cells, weight, axis.size)
    shares, seen = totals / totals.sum(), np.flatnonzero(totals[:-1])
    # A user may have grouped ordered levels that are no neighbours. They have no order then.
    codes = [code for group in axis.groups for code in group]
    if predictor.splits_by_subset or codes != sorted(codes) or not len(seen):
        return Binned(axis, cells, shares, None)
    x = np.nan_to_num(x)
    means = cell_sums(cells, weight * (x / (np.abs(x).max() or 1)), axis.size)[seen] / totals[seen]
    return Binned(axis, cells, shares, np.interp(np.arange(axis.size - 1), seen, means))


def fine_axis(at: int, predictor: Predictor, x: np.ndarray) -> Axis:
    """A cell for each level or value, or else bands of like rows that are also cut by value."""
    if predictor.splits_by_subset:
        return by_level(at, predictor)
    distinct, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if len(distinct) > MOST_BANDS:
        cuts = _band_cuts(predictor, distinct, counts)
    else:
        cuts = cuts_between(predictor, distinct[:-1], distinct[1:])
    if not predictor.levels:
        return Axis(at, cuts)
    if len(predictor.levels) <= MOST_BANDS:
        return by_level(at, predictor)
    codes = np.arange(len(predictor.levels))
    return joined_axis(by_level(at, predictor), np.searchsorted(cuts, codes, "right"))


def _band_cuts(predictor: Predictor, distinct: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    # A value that many rows share, such as 0, takes up one band, and no more.
    heavy = counts >= counts.sum() / (_BY_ROWS / 2)
    mass = np.where(heavy, 0, counts).cumsum()
    bands = max(_BY_ROWS - 2 * int(heavy.sum()), 2)
    by_rows = np.searchsorted(mass, mass[-1] * np.arange(1, bands) / bands) + 1
    tail = len(distinct) // 1000
    by_value = np.searchsorted(
        distinct, np.linspace(distinct[tail], distinct[-1 - tail], _BY_VALUE)
    )
    exact = np.flatnonzero(heavy[1:] | heavy[:-1]) + 1
    starts = np.unique(np.concatenate([by_rows, by_value[1:-1], exact]).clip(1, len(distinct) - 1))
    # A cut may move by a third of a band, to where it is a round number.
    widths = np.diff([0, *starts, len(distinct)])
    slack = np.where(np.isin(starts, exact), 0, np.minimum(widths[1:], widths[:-1]) // 3)
    return cuts_between(predictor, distinct[starts - 1 - slack], distinct[starts + slack])


def coarse_labels(fine: Binned, effect: np.ndarray, bands: int, jumps: Sequence[int]) -> np.ndarray:
    """For a side of a pair: bands that part at the curve's jumps, or levels of like effect."""
    count = len(effect) - 1
    if count <= 1.5 * bands:  # such as the hours of a day, which lose much if they are joined
        return np.arange(count)
    if fine.centres is None:
        order, labels = np.argsort(effect[:-1], kind="stable"), np.empty(count, int)
        shares = fine.shares[order]
        labels[order] = (np.cumsum(shares) - shares / 2) * bands
        return np.unique(labels, return_inverse=True)[1]
    jumps = jumps[: bands // 4]
    parts = np.diff(np.floor(fine.ranks * (bands - len(jumps))), prepend=0) > 0
    parts[list(jumps)], parts[0] = True, False
    return np.cumsum(parts)
