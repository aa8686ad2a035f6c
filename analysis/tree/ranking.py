"""Ranking the predictors once, so that no tree or fold sorts again."""

import math
from collections.abc import Sequence

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.tree.kernels.records import (
    BINS_AT_ONCE,
    COLUMN,
    MISSING_RANK,
    RANK_SHIFT,
    Binned,
    Predictors,
)

# Up to this many distinct values, counting a column into bins is cheaper than keeping it sorted.
MOST_BINS = 256
MOST_LEVELS = np.iinfo(np.uint16).max


def _bin(column: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """NaN sorts last, so it lands in the bin after the values."""
    whole = len(distinct) and distinct[-1] - distinct[0] < 1e5 and np.all(distinct % 1 == 0)
    if not whole:
        return np.searchsorted(distinct, column).astype(np.uint16)
    span = np.arange(distinct[0], distinct[-1] + 1)
    look_up = np.append(np.searchsorted(distinct, span), len(distinct)).astype(np.uint16)
    return look_up[np.fmin(column - distinct[0], len(span)).astype(np.intp)]


def _sorted_entries(column: np.ndarray) -> np.ndarray:
    missing = np.isnan(column)
    # numpy's vectorised sort is several times slower on an array that holds NaN.
    order = np.argsort(np.where(missing, np.inf, column))
    ordered = column[order]
    ranks = np.zeros(len(column), np.uint64)
    np.cumsum(ordered[1:] != ordered[:-1], out=ranks[1:])
    ranks[len(column) - missing.sum() :] = MISSING_RANK
    entries = ranks << RANK_SHIFT | order.astype(np.uint64)
    # Equal values in row order, so that sums do not depend on the processor's sort.
    entries.sort()
    return entries


def _distinct(column: np.ndarray) -> np.ndarray | None:
    """The column's values, or None if they are too many to bin."""
    for part in (column[: 8 * MOST_BINS], column):
        distinct = np.unique(part[~np.isnan(part)])
        if len(distinct) > MOST_BINS:
            return None
    return distinct


def rank_predictors(
    values: np.ndarray, level_counts: Sequence[int], progress: Progress
) -> Predictors:
    """`values` is [column, row], finite or NaN. A level count of 0 marks a column split by cuts."""

    def bin_values(index: int) -> np.ndarray | None:
        if level_counts[index]:
            return np.arange(level_counts[index], dtype=float)
        return _distinct(values[index])

    distinct = map_on_threads(bin_values, range(len(values)), progress)
    columns = np.zeros(len(values), COLUMN)
    columns["sorted"] = is_sorted = np.array([each is None for each in distinct], bool)
    columns["subsets"] = np.array(level_counts) > 0
    columns["slot"] = np.where(is_sorted, np.cumsum(is_sorted), np.cumsum(~is_sorted)) - 1
    columns["bin_count"] = [0 if each is None else len(each) for each in distinct]
    widths = np.where(is_sorted, 0, columns["bin_count"] + 1)
    columns["first_bin"] = np.cumsum(widths) - widths
    entries = np.empty((is_sorted.sum(), values.shape[1]), np.uint64)
    slots = BINS_AT_ONCE * math.ceil((~is_sorted).sum() / BINS_AT_ONCE)
    bins = np.zeros((slots, values.shape[1]), np.uint16)

    def rank(index: int) -> None:
        column, slot, own = values[index], columns["slot"][index], distinct[index]
        if own is None:
            entries[slot] = _sorted_entries(column)
        else:
            bins[slot] = _bin(column, own)

    map_on_threads(rank, range(len(values)), progress)
    padded = [np.append(each, np.nan) for each in distinct if each is not None]
    return Predictors(
        values,
        columns,
        entries,
        np.ascontiguousarray(bins.T),
        columns["first_bin"][~is_sorted].astype(np.int64),
        np.concatenate([np.empty(0), *padded]),
    )


def _bin_edges(column: np.ndarray) -> np.ndarray:
    """[bin, (least, greatest)]: a bin for each value, or else for each run of them.

    Half the edges are spaced evenly by rows and half by value, so long tails keep their detail.
    """
    ordered = np.sort(column[~np.isnan(column)])
    if not len(ordered):
        return np.zeros((0, 2))
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if len(starts) > MOST_BINS:
        steps = np.arange(MOST_BINS // 2) / (MOST_BINS // 2)
        by_rows = ordered[(steps * len(ordered)).astype(int)]
        by_value = np.minimum(ordered[0] * (1 - steps) + ordered[-1] * steps, ordered[-1])
        starts = np.unique(np.searchsorted(ordered, np.append(by_rows, by_value)))
    return np.column_stack([ordered[starts], ordered[np.append(starts[1:], len(ordered)) - 1]])


def bin_predictors(values: np.ndarray, level_counts: Sequence[int], progress: Progress) -> Binned:
    """As `rank_predictors`, for the members of an ensemble."""
    bins = np.empty(values.shape, np.uint16)
    counts, edges = np.array(level_counts, np.int64), np.zeros((len(values), MOST_BINS, 2))

    def count_into_bins(index: int) -> None:
        column = values[index]
        if level_counts[index]:
            bins[index] = np.fmin(column, level_counts[index])
            return
        own = _bin_edges(column)
        counts[index], edges[index, : len(own)] = len(own), own
        bins[index] = np.searchsorted(own[:, 1], column)

    map_on_threads(count_into_bins, range(len(values)), progress)
    return Binned(bins, counts, np.array(level_counts) > 0, edges)
