"""Each other column's best imitation of a node's split.

Agreement is the weight that a column sends the same way as the split, among the rows that the
split places. A row that lacks the column counts against it.
"""

import numpy as np

from analysis.core.compiled import inlined
from analysis.tree.kernels.cuts import present_count, value_changes
from analysis.tree.kernels.machine import add_four, borrowing
from analysis.tree.kernels.records import (
    LEFT,
    RIGHT,
    ROW_MASK,
    UNDECIDED,
    WEIGHT,
    Predictors,
    Rows,
    Scratch,
)
from analysis.tree.kernels.routing import midpoint
from analysis.tree.kernels.search import cut_after

# A cut that trims one row off an end would often beat the majority by chance.
LEAST_PER_SIDE = 2

# The columns of the histogram here. Lean is the weight that goes left, less the rest.
ROWS, PLACED_WEIGHT, LEAN, PLACED_ROWS = range(4)
# By side. Looked up, since a branch would be mispredicted for every other row.
_IS_PLACED, _LEANS = np.array([1.0, 1.0, 0.0]), np.array([1.0, -1.0, 0.0])


@inlined
def better_cut(
    lean_below: float, lean: float, weight: float, best: float, slack: float
) -> tuple[float, int]:
    """The agreement of a cut and the side for values under it, or UNDECIDED if it is no better."""
    margin = lean_below - lean / 2
    agreement = weight / 2 + abs(margin)
    if agreement > best + slack:
        return agreement, LEFT if margin > 0 else RIGHT
    return best, UNDECIDED


@borrowing
def imitate_sorted(
    entries: np.ndarray, pairs: np.ndarray, totals: tuple[float, ...], best: float, slack: float
) -> tuple[float, int, int]:
    present = present_count(entries)
    weight, lean, placed = totals[PLACED_WEIGHT], totals[LEAN], totals[PLACED_ROWS]
    for position in range(present, len(entries)):
        row = entries[position] & ROW_MASK
        placed -= pairs[row, 0]
        lean -= pairs[row, 1]
        weight -= abs(pairs[row, 1])
    winner, below = -1, UNDECIDED
    count = lean_below = 0.0
    for position in range(present - 1):
        row = entries[np.uint64(position)] & ROW_MASK
        count += pairs[row, 0]
        lean_below += pairs[row, 1]
        agreement, side = better_cut(lean_below, lean, weight, best, slack)
        if (
            side != UNDECIDED
            and LEAST_PER_SIDE <= count <= placed - LEAST_PER_SIDE
            and value_changes(entries, position)
        ):
            best, winner, below = agreement, position, side
    return best, winner, below


@borrowing
def imitate_binned(
    histogram: np.ndarray, bin_values: np.ndarray, best: float, slack: float
) -> tuple[float, float, int]:
    weight = lean = placed = 0.0
    for at in range(len(histogram)):
        weight += histogram[at, PLACED_WEIGHT]
        lean += histogram[at, LEAN]
        placed += histogram[at, PLACED_ROWS]
    cut, below, previous = np.nan, UNDECIDED, 0
    count = lean_below = 0.0
    for at in range(len(histogram)):
        if histogram[at, ROWS] == 0:
            continue
        if LEAST_PER_SIDE <= count <= placed - LEAST_PER_SIDE:
            best, side = better_cut(lean_below, lean, weight, best, slack)
            if side != UNDECIDED:
                cut, below = midpoint(bin_values[previous], bin_values[at]), side
        count += histogram[at, PLACED_ROWS]
        lean_below += histogram[at, LEAN]
        previous = at
    return best, cut, below


@borrowing
def imitate_levels(
    histogram: np.ndarray, level_side: np.ndarray, majority: int, slack: float
) -> float:
    """Each level goes where most of its rows go."""
    agreement = 0.0
    for at in range(len(histogram)):
        lean = histogram[at, LEAN]
        agreement += (histogram[at, PLACED_WEIGHT] + abs(lean)) / 2
        if histogram[at, PLACED_ROWS] == 0:
            level_side[at] = UNDECIDED
        else:
            level_side[at] = majority if abs(lean) <= slack else LEFT if lean > 0 else RIGHT
    return agreement


@borrowing
def search_surrogates(
    predictors: Predictors,
    rows: Rows,
    scratch: Scratch,
    start: int,
    stop: int,
    primary: int,
    majority: int,
) -> None:
    """Fill `scratch.found`. A score of 0 means that the column does not beat the majority."""
    pairs, histogram = scratch.pairs, scratch.histogram
    bins, first_bins = rows.bins[start:stop], predictors.first_bins
    cells, width = histogram.reshape(-1), histogram.shape[1]
    cells[:] = 0
    all_weight = all_lean = all_placed = 0.0
    sides, target, own_pairs = scratch.side[start:stop], rows.target[start:stop], pairs[start:stop]
    for row in range(len(sides)):
        weight = target[row, WEIGHT] * _IS_PLACED[sides[row]]
        placed, lean = 1.0 * (weight > 0), weight * _LEANS[sides[row]]
        own_pairs[row, 0], own_pairs[row, 1] = placed, lean
        all_weight += weight
        all_lean += lean
        all_placed += placed
        for slot in range(len(first_bins)):
            add_four(
                cells, width * (first_bins[slot] + bins[row, slot]), (1.0, weight, lean, placed)
            )
    totals, weight = (0.0, all_weight, all_lean, all_placed), all_weight
    blind = (weight + abs(totals[LEAN])) / 2
    slack = 1e-11 * weight
    for index in range(len(predictors.columns)):
        column, split = predictors.columns[index], scratch.found[index]
        first, end = column["first_bin"], column["first_bin"] + column["bin_count"]
        agreement, cut, below = 0.0, np.nan, LEFT
        if index == primary:
            pass
        elif column["sorted"]:
            entries = rows.entries[column["slot"], start:stop]
            agreement, last, below = imitate_sorted(entries, pairs, totals, blind, slack)
            if last >= 0:
                cut = cut_after(entries, last, rows.origin, predictors.values[index])
        elif column["subsets"]:
            level_side = scratch.level_side[first:end]
            agreement = imitate_levels(histogram[first:end], level_side, majority, slack)
        else:
            bin_values = predictors.bin_values[first:end]
            agreement, cut, below = imitate_binned(histogram[first:end], bin_values, blind, slack)
        split["column"], split["cut"], split["below"] = index, cut, below
        split["score"] = agreement / weight if agreement > blind + slack else 0.0
        split["adjusted"] = (agreement - blind) / (weight - blind)
