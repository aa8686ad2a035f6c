"""Moving a node's rows to its two children.

Rows are renumbered as they move, so a node's data is contiguous and soon fits the CPU's cache.
The moves are stable, so sorted columns stay sorted, and free of branches, which would miss.
A node and its children take turns between two copies of the rows, so nothing is copied back.
"""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.records import ROW_MASK, Predictors, Rows, Scratch, widen


@kernel
def select_entries(predictors: Predictors, chosen: np.ndarray) -> np.ndarray:
    """The sorted columns of the `chosen` rows alone, which are numbered anew."""
    count = len(chosen)
    place = np.full(predictors.values.shape[1], -1, np.int32)
    for row in range(count):
        place[chosen[row]] = row
    # The spare entry takes the writes for rows that are left out after the last one kept.
    entries = np.empty((len(predictors.entries), count + 1), np.uint64)
    for slot in range(len(entries)):
        kept = 0
        for entry in predictors.entries[slot]:
            own = place[entry & ROW_MASK]
            entries[slot, kept] = entry & ~ROW_MASK | np.uint64(own) & ROW_MASK
            kept += own >= 0
    return entries


@borrowing
def move_words(words: np.ndarray, moved: np.ndarray, places: np.ndarray) -> None:
    """Three to a pass, since a loop over a row's few words would cost more than moving them."""
    width = words.shape[1]
    for first in range(0, width, 3):
        a, b, c = (
            np.uint64(first),
            np.uint64(min(first + 1, width - 1)),
            np.uint64(min(first + 2, width - 1)),
        )
        for row in range(len(places)):
            at = places[row]
            moved[at, a], moved[at, b], moved[at, c] = words[row, a], words[row, b], words[row, c]


@borrowing
def move_entries(
    entries: np.ndarray, spare: np.ndarray, destination: np.ndarray, middle: int
) -> None:
    left = np.uint64(0)
    for position in range(len(entries)):
        entry = entries[position]
        row = destination[entry & ROW_MASK]
        entries[left] = spare[np.uint64(position) - left] = entry & ~ROW_MASK | np.uint64(row)
        left += np.uint64(row < middle)
    tail = entries[left:]
    for at in range(len(tail)):
        tail[at] = spare[at]


@borrowing
def partition(rows: Rows, moved: Rows, scratch: Scratch, start: int, stop: int) -> int:
    """Into `moved`, by `scratch.side`. Returns where the right child starts."""
    side, places = scratch.side[start:stop], scratch.destination[start:stop]
    origin, target = rows.origin[start:stop], rows.target[start:stop]
    middle = stop
    for row in range(len(side)):
        middle -= side[row]
    rights = 0
    for row in range(len(side)):
        left, right = start + row - rights, middle + rights
        places[row] = place = np.uint64(left + ((right - left) & -widen(side[row])))
        rights += side[row]
        moved.origin[place] = origin[row]
        for k in range(3):
            moved.target[place, k] = target[row, k]
    move_words(rows.words[start:stop], moved.words, places)
    for slot in range(len(rows.entries)):
        entries = rows.entries[slot, start:stop]
        move_entries(entries, scratch.spare_entries, scratch.destination, middle)
    return middle
