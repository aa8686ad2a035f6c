"""Each column's best split of one node."""

import numpy as np

from analysis.core.compiled import inlined
from analysis.tree.kernels.cuts import scan_classes, scan_means
from analysis.tree.kernels.histograms import (
    EXHAUSTIVE_LEVELS,
    best_subset,
    gather_bins,
    scan_in_order,
)
from analysis.tree.kernels.machine import add_four, borrowing
from analysis.tree.kernels.records import (
    BIN_MASS,
    COUNT,
    GINI,
    LEFT,
    ROW_MASK,
    SUMS,
    Predictors,
    Rows,
    Rules,
    Scratch,
    widen,
)
from analysis.tree.kernels.routing import midpoint


@inlined
def cut_after(entries: np.ndarray, position: int, origin: np.ndarray, values: np.ndarray) -> float:
    low, high = entries[position] & ROW_MASK, entries[position + 1] & ROW_MASK
    return midpoint(values[origin[low]], values[origin[high]])


@borrowing
def count_into_bins(
    bins: np.ndarray,
    first_bins: np.ndarray,
    pairs: np.ndarray,
    by_class: bool,
    histogram: np.ndarray,
) -> float:
    """Fill the histograms of all binned columns. Returns the rows' mass."""
    cells, total = histogram.reshape(-1), 0.0
    cells[:] = 0
    for row in range(len(bins)):
        mass = pairs[row, 0]
        total += mass
        if by_class:
            column = np.uint64(SUMS + int(pairs[row, 1]))
            for slot in range(len(first_bins)):
                at = np.uint64(first_bins[slot] + bins[row, slot])
                histogram[at, COUNT] += 1
                histogram[at, BIN_MASS] += mass
                histogram[at, column] += mass
        else:  # the histogram is then four wide
            amounts = (1.0, mass, pairs[row, 1], 0.0)
            for slot in range(len(first_bins)):
                add_four(cells, 4 * (first_bins[slot] + bins[row, slot]), amounts)
    return total


@borrowing
def search_splits(
    predictors: Predictors,
    rows: Rows,
    scratch: Scratch,
    rules: Rules,
    start: int,
    stop: int,
    mean: float,
    slack: float,
) -> None:
    """Fill `scratch.found`. A score of 0 means that the column offers no split."""
    criterion, minbucket = rules.criterion, rules.minbucket
    pairs, sums, order = scratch.pairs, scratch.sums, scratch.level_order
    mass = count_into_bins(
        rows.bins[start:stop],
        predictors.first_bins,
        pairs[start:stop],
        criterion >= GINI,
        scratch.histogram,
    )
    to_beat = 0.0
    for index in range(len(predictors.columns)):
        column, split = predictors.columns[index], scratch.found[index]
        first, end = column["first_bin"], column["first_bin"] + column["bin_count"]
        gain, cut = 0.0, np.nan
        if column["sorted"]:
            entries = rows.entries[column["slot"], start:stop]
            if criterion >= GINI:
                best, last = scan_classes(
                    entries, pairs, criterion, minbucket, sums, to_beat, slack
                )
            else:
                best, last = scan_means(
                    entries, pairs, criterion, minbucket, mass, mean, to_beat, slack
                )
            if last >= 0:
                gain, cut = best, cut_after(entries, last, rows.origin, predictors.values[index])
        elif column["subsets"]:
            histogram = scratch.histogram[first:end]
            gain = best_subset(
                histogram,
                order[: gather_bins(histogram, BIN_MASS, order, sums)],
                scratch.level_key,
                sums,
                scratch.level_side[first:end],
                widen(EXHAUSTIVE_LEVELS),
                criterion,
                minbucket,
                mean,
                to_beat,
                slack,
            )
        else:
            histogram = scratch.histogram[first:end]
            count = gather_bins(histogram, COUNT, order, sums)
            best, last = scan_in_order(
                histogram, order[:count], sums, criterion, minbucket, mean, to_beat, slack
            )
            if last >= 0:
                low, high = first + order[last], first + order[last + 1]
                gain, cut = best, midpoint(predictors.bin_values[low], predictors.bin_values[high])
        split["column"], split["cut"], split["below"] = index, cut, LEFT
        split["score"], split["adjusted"] = gain, 0.0
        if rules.max_rivals == 0:
            to_beat = max(to_beat, gain)
