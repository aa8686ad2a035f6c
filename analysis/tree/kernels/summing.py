"""Adding up what many trees say about many rows."""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import NO_CHILD, widen

LAST_CODE = np.iinfo(np.uint16).max


@kernel
def add_leaf_outputs(
    nodes: np.ndarray,
    splits: np.ndarray,
    levels: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> None:
    """To `sums[row]` add the `outputs` of the row's leaf, in a tree without surrogates.

    The rule is that of `choose_side`. But rows go down together, a node at a time and without
    branching, since a row alone would mispredict every other step.
    """
    rows, spare = rows.copy(), np.empty(len(rows), np.int32)
    departs = np.zeros(LAST_CODE + 1, np.uint8)  # per level: it does not go with the majority
    pending = [(0, 0, len(rows))]
    while pending:
        at, start, stop = pending.pop()
        while nodes[at]["right"] != NO_CHILD and start < stop:
            split, majority = splits[nodes[at]["first_split"]], nodes[at]["majority"]
            column, cut, below = np.uint64(split["column"]), split["cut"], split["below"]
            first, end = split["first_level"], split["first_level"] + split["level_count"]
            for entry in range(first, end):
                departs[levels[entry] >> 1] = levels[entry] & 1 != majority
            left, right = np.uint64(start), np.uint64(0)
            for position in range(start, stop):
                row = rows[np.uint64(position)]
                value = values[column, np.uint64(row)]
                if first < end:
                    code = np.uint16(value if value < LAST_CODE else LAST_CODE)
                    side = np.uint64(majority ^ departs[code])
                else:
                    side = np.uint64(majority if value != value else below ^ (value >= cut))
                rows[left] = spare[right] = row
                left += np.uint64(1) - side
                right += side
            for entry in range(first, end):
                departs[levels[entry] >> 1] = 0
            for position in range(right):
                rows[left + np.uint64(position)] = spare[position]
            if right:
                pending.append((widen(nodes[at]["right"]), widen(left), stop))
            at, stop = at + 1, widen(left)
        for k in range(outputs.shape[1]):
            if outputs[at, k]:
                for position in range(start, stop):
                    sums[np.uint64(rows[position]), k] += outputs[at, k]
