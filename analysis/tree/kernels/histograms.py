"""The best cut or subset of a column that is counted into bins."""

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.criteria import gain_bound, mean_gain, sums_gain
from analysis.tree.kernels.records import (
    BIN_MASS,
    COUNT,
    GINI,
    LEFT,
    RIGHT,
    SUMS,
    UNDECIDED,
)

# With three or more classes, every subset is tried up to this many levels in the node.
EXHAUSTIVE_LEVELS = 15
# Beyond it the levels are ordered by their share of each of this many largest classes in turn.
ORDERING_CLASSES = 8


@inlined
def gather_bins(histogram: np.ndarray, needed: int, order: np.ndarray, sums: np.ndarray) -> int:
    """List the bins that have some of `needed` in `order`, and add them up in `sums[1]`."""
    count = 0
    for at in range(len(histogram)):
        order[np.uint64(count)] = at
        count += histogram[at, needed] > 0
    rows = mass = first = 0.0  # side by side, since each addition waits for the one before
    for position in range(count):
        at = order[position]
        rows += histogram[np.uint64(at), COUNT]
        mass += histogram[np.uint64(at), BIN_MASS]
        first += histogram[np.uint64(at), SUMS]
    sums[1, COUNT], sums[1, BIN_MASS], sums[1, SUMS] = rows, mass, first
    sums[0, COUNT] = sums[0, BIN_MASS] = sums[0, SUMS] = 0.0
    for k in range(SUMS + 1, sums.shape[1]):
        total = 0.0
        for position in range(count):
            total += histogram[np.uint64(order[position]), k]
        sums[0, k], sums[1, k] = 0.0, total
    return count


@kernel
def scan_in_order(
    histogram: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    criterion: int,
    minbucket: int,
    mean: float,
    best: float,
    slack: float,
) -> tuple[float, int]:
    """The gain, and the last position in `order` that goes left (-1 if none beats `best`)."""
    winner = -1
    if criterion < GINI:  # as scan_means: most cuts are ruled out without a division
        mass, shift = sums[1, BIN_MASS], sums[1, SUMS] / sums[1, BIN_MASS]
        scale = 1 / (abs(gain_bound(criterion, mean + shift)) * mass)
        bar, most = (best + slack) * scale, sums[1, COUNT] - minbucket
        count = left = total = 0.0
        for position in range(len(order) - 1):
            at = np.uint64(order[position])
            count += histogram[at, COUNT]
            left += histogram[at, BIN_MASS]
            total += histogram[at, SUMS]
            excess = total - shift * left
            if (excess * excess > bar * left * (mass - left)) & (minbucket <= count <= most):
                gain = mean_gain(criterion, left, excess, mass, mean + shift)
                if gain > best + slack:
                    best, winner = gain, position
                    bar = (best + slack) * scale
        return best, winner
    sums[0, :] = 0
    for position in range(len(order) - 1):
        for k in range(sums.shape[1]):
            sums[0, k] += histogram[order[position], k]
        if sums[1, COUNT] - sums[0, COUNT] < minbucket:
            break
        if sums[0, COUNT] >= minbucket:
            gain = sums_gain(criterion, sums)
            if gain > best + slack:
                best, winner = gain, position
    return best, winner


@kernel
def sort_levels(order: np.ndarray, key: np.ndarray) -> None:
    """Shell sort by key, then by level. It allocates nothing, and most lists are short."""
    gap = 1
    while gap < len(order) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for position in range(gap, len(order)):
            level, at = order[position], position
            while at >= gap and (key[order[at - gap]], order[at - gap]) > (key[level], level):
                order[at] = order[at - gap]
                at -= gap
            order[at] = level
        gap //= 3


@kernel
def scan_every_subset(
    histogram: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    criterion: int,
    minbucket: int,
    best: float,
    slack: float,
) -> tuple[float, int]:
    """In Gray code order one level changes sides at each step. Returns the left ones as bits."""
    members = winner = 0
    for step in range(1, 1 << (len(order) - 1)):
        moved = 0
        while not step >> moved & 1:
            moved += 1
        members ^= 1 << moved
        sign = 1.0 if members >> moved & 1 else -1.0
        for k in range(sums.shape[1]):
            sums[0, k] += sign * histogram[order[moved], k]
        if minbucket <= sums[0, COUNT] <= sums[1, COUNT] - minbucket:
            gain = sums_gain(criterion, sums)
            if gain > best + slack:
                best, winner = gain, members
    return best, winner


@kernel
def best_subset(
    histogram: np.ndarray,
    order: np.ndarray,
    key: np.ndarray,
    sums: np.ndarray,
    level_side: np.ndarray,
    exhaustive_levels: int,
    criterion: int,
    minbucket: int,
    mean: float,
    best: float,
    slack: float,
) -> float:
    """If a subset beats `best`, write it to `level_side` and return its gain; else return 0.

    `order` and `sums` are as `gather_bins` leaves them.
    """
    if len(order) < 2:
        return 0.0
    if criterion >= GINI and len(order) <= exhaustive_levels:
        gain, members = scan_every_subset(histogram, order, sums, criterion, minbucket, best, slack)
        if not members:
            return 0.0
        level_side[:] = UNDECIDED
        for position in range(len(order)):
            level_side[order[position]] = LEFT if members >> position & 1 else RIGHT
        return gain
    # Ordering by the mean finds the best subset for one number per row (Fisher 1958).
    # Keys are rounded, so that levels with equal means keep their order whatever the weights.
    unit = 1e-10 if criterion >= GINI else 1e-4 * np.sqrt(slack / sums[1, BIN_MASS])
    found = 0.0
    for k in range(SUMS, sums.shape[1]):
        larger = 0
        for other in range(SUMS, sums.shape[1]):
            larger += (sums[1, other], -other) > (sums[1, k], -k)
        if larger >= ORDERING_CLASSES:
            continue
        for level in order:
            key[level] = np.rint(histogram[level, k] / histogram[level, BIN_MASS] / unit)
        sort_levels(order, key)
        best, last = scan_in_order(histogram, order, sums, criterion, minbucket, mean, best, slack)
        if last >= 0:
            found = best
            level_side[:] = UNDECIDED
            for position in range(len(order)):
                level_side[order[position]] = LEFT if position <= last else RIGHT
    return found
