"""Which side of a node's split each of its rows takes, while the tree grows."""

import numpy as np

from analysis.tree.kernels.cuts import present_count
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.records import (
    LEFT,
    RIGHT,
    ROW_MASK,
    UNDECIDED,
    WEIGHT,
    Predictors,
    Record,
    Rows,
    Scratch,
    widen,
)
from analysis.tree.kernels.routing import choose_side, side_of

# By side. Looked up, since a branch would be mispredicted for every other row.
_IS_LEFT, _IS_RIGHT = np.array([1.0, 0.0, 0.0]), np.array([0.0, 1.0, 0.0])


@borrowing
def place_rows(
    split: Record,
    levels: np.ndarray,
    predictors: Predictors,
    rows: Rows,
    scratch: Scratch,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Fill `scratch.side` by the split alone. Returns the heavier side, and the rows undecided.

    It goes by a row's rank or bin, which is in the processor's cache, as its value is not.
    """
    column, side = predictors.columns[split["column"]], scratch.side[start:stop]
    if column["sorted"]:
        entries, values = (
            rows.entries[column["slot"], start:stop],
            predictors.values[split["column"]],
        )
        present = present_count(entries)
        under, over = 0, present
        while under < over:
            middle = (under + over) >> 1
            if values[rows.origin[entries[middle] & ROW_MASK]] < split["cut"]:
                under = middle + 1
            else:
                over = middle
        side[:] = 1 - split["below"]
        for entry in entries[:under]:
            scratch.side[entry & ROW_MASK] = split["below"]
        for entry in entries[present:]:
            scratch.side[entry & ROW_MASK] = UNDECIDED
    else:
        first, bins, slot = column["first_bin"], rows.bins[start:stop], np.uint64(column["slot"])
        bin_side = scratch.level_side[first : first + column["bin_count"] + 1]
        for at in range(len(bin_side)):
            bin_side[at] = side_of(split, levels, predictors.bin_values[first + at])
        for row in range(len(side)):
            side[row] = bin_side[bins[row, slot]]
    left = right = 0.0
    undecided, target = 0, rows.target[start:stop]
    for row in range(len(side)):
        left += target[row, WEIGHT] * _IS_LEFT[side[row]]
        right += target[row, WEIGHT] * _IS_RIGHT[side[row]]
        undecided += side[row] == UNDECIDED
    return RIGHT if right > left * (1 + 1e-11) else LEFT, undecided


@borrowing
def place_held_out(
    split: Record, levels: np.ndarray, values: np.ndarray, rows: np.ndarray, side: np.ndarray
) -> int:
    """As `place_rows`, by their values. Returns how many are undecided."""
    undecided = 0
    for position in range(len(rows)):
        side[position] = own = side_of(split, levels, values[np.uint64(rows[position])])
        undecided += own == UNDECIDED
    return undecided


@borrowing
def place_the_rest(
    node: Record,
    splits: np.ndarray,
    levels: np.ndarray,
    values: np.ndarray,
    origin: np.ndarray,
    side: np.ndarray,
) -> None:
    for row in range(len(side)):
        if side[row] == UNDECIDED:
            side[row], _ = choose_side(node, splits, levels, values, origin[row])


@borrowing
def part_held_out(rows: np.ndarray, side: np.ndarray) -> int:
    """Move those that go left to the front, and count them."""
    left = np.uint64(0)
    for position in range(len(rows)):
        rows[position], rows[left] = rows[left], rows[position]
        left += np.uint64(side[position] == LEFT)
    return widen(left)
