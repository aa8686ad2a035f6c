"""Moving a node's rows to its two children.

Rows are renumbered as they move, so a node's data is contiguous and soon fits the CPU's cache.
The moves are stable, so sorted columns stay sorted, and free of branches, which would miss.
"""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import LEFT, ROW_MASK, Predictors, Rows, Scratch


@kernel
def select_rows(predictors: Predictors, chosen: np.ndarray, target: np.ndarray) -> Rows:
    """A tree's own copy of the `chosen` rows. `target` has one row for each, and is kept."""
    count = len(chosen)
    place = np.full(predictors.values.shape[1], -1, np.int32)
    bins = np.empty((count, predictors.bins.shape[1]), np.uint16)
    origin = np.empty(count, np.int32)
    for row in range(count):
        place[chosen[row]] = row
        origin[row] = chosen[row]
        for slot in range(bins.shape[1]):
            bins[row, slot] = predictors.bins[chosen[row], slot]
    # The spare entry takes the writes for rows that are left out after the last one kept.
    entries = np.empty((len(predictors.entries), count + 1), np.uint64)
    for slot in range(len(entries)):
        kept = 0
        for entry in predictors.entries[slot]:
            own = place[entry & ROW_MASK]
            entries[slot, kept] = entry & ~ROW_MASK | np.uint64(own) & ROW_MASK
            kept += own >= 0
    return Rows(origin, target, entries, bins)


@kernel
def move_rows(table: np.ndarray, spare: np.ndarray, destination: np.ndarray, start: int) -> None:
    for row in range(len(table)):
        at = np.uint64(destination[row] - start)
        for k in range(table.shape[1]):
            spare[at, k] = table[row, k]
    flat, source = table.reshape(-1), spare.reshape(-1)
    for cell in range(len(flat)):
        flat[cell] = source[cell]


@kernel
def move_entries(
    entries: np.ndarray, spare: np.ndarray, destination: np.ndarray, middle: int
) -> None:
    left = right = np.uint64(0)
    for position in range(len(entries)):
        entry = entries[position]
        row = destination[entry & ROW_MASK]
        moved = entry & ~ROW_MASK | np.uint64(row)
        entries[left] = moved
        spare[right] = moved
        left += np.uint64(row < middle)
        right += np.uint64(row >= middle)
    tail = entries[left:]
    for at in range(len(tail)):
        tail[at] = spare[at]


@kernel
def partition(rows: Rows, scratch: Scratch, start: int, stop: int) -> int:
    """Reorder by `scratch.side`, and return where the right child starts."""
    side, destination, spare = scratch.side[start:stop], scratch.destination, scratch.spare
    places, origin = destination[start:stop], rows.origin[start:stop]
    middle = start
    for row in range(len(side)):
        middle += side[row] == LEFT
    left, right = start, middle
    for row in range(len(side)):
        goes_left = side[row] == LEFT
        place = right + (left - right) * goes_left
        places[row] = place
        spare.origin[np.uint64(place - start)] = origin[row]
        left += goes_left
        right += not goes_left
    for row in range(len(side)):
        origin[row] = spare.origin[row]
    move_rows(rows.target[start:stop], spare.target, places, start)
    move_rows(rows.bins[start:stop], spare.bins, places, start)
    for slot in range(len(rows.entries)):
        move_entries(rows.entries[slot, start:stop], spare.entries[0], destination, middle)
    return middle
