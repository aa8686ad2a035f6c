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
def collapse_points(right: np.ndarray, risk: np.ndarray, is_link: np.ndarray) -> np.ndarray:
    """For each split, the price of a leaf at which it leaves the best subtree; -inf for a leaf.

    A branch is worth keeping up to the highest mean saving per split among its own subtrees.
    From the leaves up, each pass takes in the descendants that are worth more than the last
    pass's mean, which raises the mean until it is that maximum (Dinkelbach's iteration).
    A link is always taken in, so a many-way split stands or falls as one.
    """
    ends = branch_ends(right)
    complexity, saving = np.full(len(right), -np.inf), np.zeros(len(right))
    for top in range(len(right) - 1, -1, -1):
        if right[top] == NO_CHILD:
            continue
        saving[top] = risk[top] - risk[top + 1] - risk[right[top]]
        if is_link[top]:
            complexity[top] = np.inf
            continue
        bar = np.inf
        while True:
            total, count, at = saving[top], 1, top + 1
            while at < ends[top]:
                if is_link[at] or complexity[at] > bar:
                    total += saving[at]
                    count += 1
                    at += 1
                else:
                    at = ends[at]
            bar = total / count
            if not bar > complexity[top]:
                break
            complexity[top] = bar
    # A split cannot outlast its parent.
    for at in range(len(right)):
        if right[at] != NO_CHILD:
            complexity[at + 1] = min(complexity[at + 1], complexity[at])
            complexity[right[at]] = min(complexity[right[at]], complexity[at])
    return complexity
