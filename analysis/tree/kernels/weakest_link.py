"""The complexity at which each split is pruned away."""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import NO_CHILD


@kernel
def branch_ends(right: np.ndarray) -> np.ndarray:
    """For each node, the position just past its last descendant."""
    ends = np.empty(len(right), np.int64)
    for at in range(len(right) - 1, -1, -1):
        ends[at] = at + 1 if right[at] == NO_CHILD else ends[right[at]]
    return ends


@kernel
def collapse_points(right: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """For each split, the price of a leaf at which it leaves the best subtree; -inf for a leaf.

    A branch is worth keeping up to the highest mean saving per split among its own subtrees.
    From the leaves up, each pass takes in the descendants that are worth more than the last
    pass's mean, which raises the mean until it is that maximum (Dinkelbach's iteration).
    """
    ends = branch_ends(right)
    complexity, saving = np.full(len(right), -np.inf), np.zeros(len(right))
    for top in range(len(right) - 1, -1, -1):
        if right[top] == NO_CHILD:
            continue
        saving[top] = mean = risk[top] - risk[top + 1] - risk[right[top]]
        while mean > complexity[top]:
            complexity[top] = mean
            total, count, at = saving[top], 1, top + 1
            while at < ends[top]:
                if complexity[at] > mean:
                    total += saving[at]
                    count += 1
                    at += 1
                else:
                    at = ends[at]
            mean = total / count
    # A split cannot outlast its parent.
    for at in range(len(right)):
        if right[at] != NO_CHILD:
            complexity[at + 1] = min(complexity[at + 1], complexity[at])
            complexity[right[at]] = min(complexity[right[at]], complexity[at])
    return complexity
