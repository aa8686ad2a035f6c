"""Where each node of a drawing goes."""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import NO_CHILD


@kernel
def tidy_positions(right: np.ndarray, depth: int) -> np.ndarray:
    """Each node's place along its level, in node widths from the root (Reingold and Tilford).

    A parent is centred over its children, whose branches sit as close as their outlines allow.
    """
    offset = np.zeros(len(right))
    # A stack of finished branches: their height, and their two outlines relative to their top.
    heights = np.zeros(depth + 2, np.int64)
    lows, highs = np.zeros((depth + 2, depth + 1)), np.zeros((depth + 2, depth + 1))
    top = -1
    for node in range(len(right) - 1, -1, -1):
        if right[node] == NO_CHILD:
            top += 1
            heights[top] = 1
            continue
        left, top = top, top - 1
        half = 0.0
        for level in range(min(heights[left], heights[top])):
            half = max(half, (highs[left, level] - lows[top, level] + 1) / 2)
        offset[node + 1], offset[right[node]] = -half, half
        height = max(heights[left], heights[top])
        for level in range(height - 1, -1, -1):
            low = lows[left, level] - half if level < heights[left] else lows[top, level] + half
            high = highs[top, level] + half if level < heights[top] else highs[left, level] - half
            lows[top, level + 1], highs[top, level + 1] = low, high
        heights[top] = height + 1
    for node in range(len(right)):
        if right[node] != NO_CHILD:
            offset[node + 1] += offset[node]
            offset[right[node]] += offset[node]
    return offset
