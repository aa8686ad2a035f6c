"""The best cut of a column that is kept sorted.

Each scan returns the gain, and the position of the last row under the cut (-1 if no cut beats
`best`). A cut must win by `slack`, so rounding never settles a tie: the earlier one stays.
"""

import numpy as np

from analysis.core.compiled import inlined
from analysis.tree.kernels.criteria import class_term, gain_bound, mean_gain, purity
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.records import MISSING_RANK, RANK_SHIFT, ROW_MASK


@inlined
def present_count(entries: np.ndarray) -> int:
    count = len(entries)
    while count > 0 and entries[count - 1] >> RANK_SHIFT == MISSING_RANK:
        count -= 1
    return count


@inlined
def value_changes(entries: np.ndarray, position: int) -> bool:
    return entries[position] >> RANK_SHIFT != entries[position + 1] >> RANK_SHIFT


@borrowing
def scan_means(
    entries: np.ndarray,
    pairs: np.ndarray,
    criterion: int,
    minbucket: int,
    mass: float,
    mean: float,
    best: float,
    slack: float,
) -> tuple[float, int]:
    present = present_count(entries)
    if present < 2 * minbucket:
        return best, -1
    deviation = 0.0
    for position in range(present, len(entries)):
        row = entries[position] & ROW_MASK
        mass -= pairs[row, 0]
        deviation -= pairs[row, 1]
    shift = deviation / mass  # from the node's mean to that of the rows with a value
    mean += shift
    scale = 1 / (abs(gain_bound(criterion, mean)) * mass)
    bar = (best + slack) * scale
    left = total = 0.0
    for position in range(minbucket - 1):
        row = entries[position] & ROW_MASK
        left += pairs[row, 0]
        total += pairs[row, 1]
    winner, cells = -1, pairs.reshape(-1)  # flat, which spares a multiplication for each row
    for position in range(minbucket - 1, present - minbucket):
        first = np.uint64(2) * (entries[np.uint64(position)] & ROW_MASK)
        left += cells[first]
        total += cells[first + np.uint64(1)]
        excess = total - shift * left
        if excess * excess > bar * left * (mass - left) and value_changes(entries, position):
            gain = mean_gain(criterion, left, excess, mass, mean)
            if gain > best + slack:
                best, winner = gain, position
                bar = (best + slack) * scale
    return best, winner


@borrowing
def scan_classes(
    entries: np.ndarray,
    pairs: np.ndarray,
    criterion: int,
    minbucket: int,
    sums: np.ndarray,
    best: float,
    slack: float,
) -> tuple[float, int]:
    """A row changes one class's term on each side, so a step costs the same for any number."""
    present = present_count(entries)
    sums[:] = 0
    mass = 0.0
    for position in range(present):
        row = entries[position] & ROW_MASK
        sums[1, int(pairs[row, 1])] += pairs[row, 0]
        mass += pairs[row, 0]
    left = left_terms = right_terms = 0.0
    for k in range(sums.shape[1]):
        right_terms += class_term(criterion, sums[1, k])
    before = purity(criterion, right_terms, mass)
    winner = -1
    for position in range(present - minbucket):
        row = entries[position] & ROW_MASK
        step, k = pairs[row, 0], int(pairs[row, 1])
        left_terms += class_term(criterion, sums[0, k] + step) - class_term(criterion, sums[0, k])
        right_terms += class_term(criterion, sums[1, k] - step) - class_term(criterion, sums[1, k])
        sums[0, k] += step
        sums[1, k] -= step
        left += step
        right = mass - left
        # Without mass on the right, what remains of its terms is rounding, divided by rounding.
        weighed = left > 0 and right > 1e-9 * mass
        if position + 1 >= minbucket and weighed and value_changes(entries, position):
            after = purity(criterion, left_terms, left) + purity(criterion, right_terms, right)
            if after - before > best + slack:
                best, winner = after - before, position
    return best, winner
