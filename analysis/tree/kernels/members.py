"""Growing one member of an ensemble.

A node looks at a few columns only, so the shared bins stay where they are and just the row
numbers move. There are no surrogates: missing values go to the side where they gain most.
"""

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.criteria import summarise
from analysis.tree.kernels.grow import with_room
from analysis.tree.kernels.histograms import best_subset, gather_bins, scan_in_order
from analysis.tree.kernels.records import (
    BIN_MASS,
    COUNT,
    GINI,
    LEFT,
    NO_CHILD,
    NODE,
    RIGHT,
    SPLIT,
    SUMS,
    UNDECIDED,
    Binned,
    Rules,
    widen,
)
from analysis.tree.kernels.routing import midpoint

# Hundreds of trees cannot afford to try every subset of as many levels as a single tree does.
EXHAUSTIVE_LEVELS = 6


@inlined
def random_below(state: np.ndarray, count: int) -> int:
    """From the high bits of a linear congruential generator with Knuth's constants."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return widen(state[0] >> np.uint64(33)) * count >> 31


@inlined
def count_rows(
    bins: np.ndarray, rows: np.ndarray, pairs: np.ndarray, by_class: bool, histogram: np.ndarray
) -> None:
    for row in range(len(rows)):
        at, mass = bins[np.uint64(rows[row])], pairs[row, 0]
        histogram[at, COUNT] += 1
        histogram[at, BIN_MASS] += mass
        if by_class:
            histogram[at, np.uint64(SUMS + int(pairs[row, 1]))] += mass
        else:
            histogram[at, SUMS] += pairs[row, 1]


@inlined
def best_cut(
    histogram: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    bin_side: np.ndarray,
    criterion: int,
    minbucket: int,
    mean: float,
    best: float,
    slack: float,
) -> float:
    """As `best_subset`, for bins in order. Missing values are tried last, and then first."""
    found = 0.0
    for missing_first in range(1 + (order[-1] == len(histogram) - 1)):
        if missing_first:
            for position in range(len(order) - 1, 0, -1):
                order[position] = order[position - 1]
            order[0] = len(histogram) - 1
        best, last = scan_in_order(histogram, order, sums, criterion, minbucket, mean, best, slack)
        if last >= 0:
            found = best
            bin_side[:] = UNDECIDED
            for position in range(len(order)):
                bin_side[order[position]] = LEFT if position <= last else RIGHT
    return found


@inlined
def cut_between(bin_side: np.ndarray, edges: np.ndarray) -> float:
    """Infinite if the split parts the rows with a value from those without."""
    low = 0
    for at in range(len(bin_side) - 1):
        if bin_side[at] == RIGHT:
            return midpoint(edges[low, 1], edges[at, 0])
        if bin_side[at] == LEFT:
            low = at
    return np.inf


@kernel
def part_rows(
    bins: np.ndarray,
    bin_side: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    spare_rows: np.ndarray,
    spare_target: np.ndarray,
) -> int:
    """Move the left rows to the front, in order and without branching, and count them."""
    left = right = np.uint64(0)
    for row in range(len(rows)):
        origin = rows[row]
        side = np.uint64(bin_side[bins[np.uint64(origin)]])
        rows[left] = spare_rows[right] = origin
        for k in range(3):
            target[left, k] = spare_target[right, k] = target[row, k]
        left += np.uint64(1) - side
        right += side
    for row in range(right):
        rows[left + np.uint64(row)] = spare_rows[row]
        for k in range(3):
            target[left + np.uint64(row), k] = spare_target[row, k]
    return widen(left)


@kernel
def grow_binned(
    binned: Binned,
    rows: np.ndarray,
    target: np.ndarray,
    rules: Rules,
    mtry: int,
    random_state: np.ndarray,
    stop_flag: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns nodes, totals, splits and levels. A column constant in a node is drawn again."""
    criterion, minbucket, width = rules.criterion, rules.minbucket, max(len(rules.class_scale), 2)
    most_bins = binned.bin_counts.max() + 1
    histogram = np.zeros((most_bins, SUMS + (width if criterion >= GINI else 1)))
    sums, key = np.zeros((2, histogram.shape[1])), np.zeros(most_bins)
    order, bin_side = np.zeros(most_bins, np.int32), np.zeros(most_bins, np.uint8)
    pairs, spare_target = np.empty((len(rows), 2)), np.empty((len(rows), 3))
    spare_rows, columns = np.empty(len(rows), np.int32), np.arange(len(binned.bins))
    most_splits = len(rows) // minbucket
    if rules.maxdepth < 30:
        most_splits = min(most_splits, 1 << rules.maxdepth)
    nodes, totals = np.zeros(2 * most_splits + 1, NODE), np.zeros((2 * most_splits + 1) * width)
    splits, levels = np.zeros(most_splits, SPLIT), np.zeros(64, np.int32)
    node_count = split_count = level_count = 0
    pending = [(0, len(rows), 0, -1)]  # start, stop, depth, the parent of a right child
    while pending and not stop_flag[0]:
        start, stop, depth, parent = pending.pop()
        index, node = node_count, nodes[node_count]
        node_count += 1
        if parent >= 0:
            nodes[parent]["right"] = index
        own, own_target = rows[start:stop], target[start:stop]
        weight, risk, mean, slack = summarise(
            own_target, rules, pairs, totals[index * width : node_count * width]
        )
        node["right"], node["first_split"] = NO_CHILD, split_count
        node["rows"], node["weight"], node["risk"] = len(own), weight, risk
        if len(own) < max(rules.minsplit, 2 * minbucket) or depth >= rules.maxdepth or risk <= 0:
            continue

        best, winner, tried = 0.0, -1, 0
        for draw in range(len(columns)):
            other = draw + random_below(random_state, len(columns) - draw)
            columns[draw], columns[other] = columns[other], columns[draw]
            column = columns[draw]
            counts = histogram[: binned.bin_counts[column] + 1]
            count_rows(binned.bins[column], own, pairs, criterion >= GINI, counts)
            filled, sides = (
                order[: gather_bins(counts, COUNT, order, sums)],
                bin_side[: len(counts)],
            )
            if binned.subsets[column]:
                most = widen(EXHAUSTIVE_LEVELS)
                gain = best_subset(
                    counts, filled, key, sums, sides, most, criterion, minbucket, mean, best, slack
                )
            else:
                gain = best_cut(
                    counts, filled, sums, sides, criterion, minbucket, mean, best, slack
                )
            if gain > 0:
                best, winner = gain, column
            for k in range(counts.shape[1]):
                for position in range(len(filled)):
                    counts[np.uint64(filled[position]), k] = 0.0
            tried += len(filled) > 1
            if tried == mtry:
                break
        if winner < 0:
            continue

        sides, split = bin_side[: binned.bin_counts[winner] + 1], splits[split_count]
        split_count += 1
        split["column"], split["score"], split["first_level"] = winner, best, level_count
        if binned.subsets[winner]:
            levels = with_room(levels, level_count + len(sides))
            for level in range(len(sides) - 1):
                levels[level_count] = 2 * level + sides[level]
                level_count += sides[level] != UNDECIDED
            split["cut"], split["level_count"] = np.nan, level_count - split["first_level"]
        left = part_rows(binned.bins[winner], sides, own, own_target, spare_rows, spare_target)
        larger = RIGHT if 2 * left < len(own) else LEFT
        node["majority"] = larger if sides[-1] == UNDECIDED else sides[-1]
        if not binned.subsets[winner]:
            split["cut"] = cut_between(sides, binned.edges[winner])
        pending.append((start + left, stop, depth + 1, index))
        pending.append((start, start + left, depth + 1, -1))
    return (
        nodes[:node_count],
        totals[: node_count * width],
        splits[:split_count],
        levels[:level_count],
    )
