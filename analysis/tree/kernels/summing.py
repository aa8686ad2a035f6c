"""Adding up what many trees say about many rows."""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import NO_CHILD, UNDECIDED, widen
from analysis.tree.kernels.routing import side_of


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

    Rows go down together, a node at a time. A row alone would mispredict every other branch.
    """
    rows, spare = rows.copy(), np.empty(len(rows), np.int32)
    pending = [(0, 0, len(rows))]
    while pending:
        at, start, stop = pending.pop()
        while nodes[at]["right"] != NO_CHILD and start < stop:
            split, majority = splits[nodes[at]["first_split"]], nodes[at]["majority"]
            column = np.uint64(split["column"])
            left, right = np.uint64(start), np.uint64(0)
            for position in range(start, stop):
                row = rows[np.uint64(position)]
                side = side_of(split, levels, values[column, np.uint64(row)])
                step = np.uint64(majority if side == UNDECIDED else side)
                rows[left] = spare[right] = row
                left += np.uint64(1) - step
                right += step
            for position in range(right):
                rows[left + np.uint64(position)] = spare[position]
            if right:
                pending.append((widen(nodes[at]["right"]), widen(left), stop))
            at, stop = at + 1, widen(left)
        for position in range(start, stop):
            for k in range(outputs.shape[1]):
                sums[np.uint64(rows[position]), k] += outputs[at, k]
