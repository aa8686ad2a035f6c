"""Each column's best split of one node."""

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.cuts import scan_classes, scan_means
from analysis.tree.kernels.histograms import (
    EXHAUSTIVE_LEVELS,
    best_subset,
    fill_histogram,
    gather_bins,
    scan_in_order,
)
from analysis.tree.kernels.records import (
    BIN_MASS,
    COUNT,
    GINI,
    LEFT,
    ROW_MASK,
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


@kernel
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
    mass = 0.0
    for row in range(start, stop):
        mass += pairs[row, 0]
    fill_histogram(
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
