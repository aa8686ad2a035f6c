"""Which way a row goes. Growing and scoring share this rule."""

import math

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.records import LEFT, NO_CHILD, UNDECIDED, Record


@inlined
def midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    # Between adjacent doubles there is none, and values under the cut must include `low`.
    return middle if middle > low else high


@inlined
def side_of(split: Record, levels: np.ndarray, value: float) -> int:
    """UNDECIDED for a missing value, or for a level that the node never saw."""
    if math.isnan(value):
        return UNDECIDED
    if split["level_count"] == 0:
        return split["below"] ^ (value >= split["cut"])
    code = int(value)
    at, width = np.int64(split["first_level"]), np.int64(split["level_count"])
    while width > 1:
        half = width >> 1
        at += half * (levels[at + half] >> 1 <= code)
        width -= half
    return levels[at] & 1 if levels[at] >> 1 == code else UNDECIDED


@inlined
def choose_side(
    node: Record, splits: np.ndarray, levels: np.ndarray, values: np.ndarray, row: int
) -> tuple[int, int]:
    """The side, and what chose it: 0 the split, n its nth surrogate, -1 the majority."""
    for rank in range(node["surrogates"] + 1):
        split = splits[node["first_split"] + (node["rivals"] + rank if rank else 0)]
        side = side_of(split, levels, values[split["column"], row])
        if side != UNDECIDED:
            return side, rank
    return node["majority"], -1


@kernel
def find_leaves(
    nodes: np.ndarray, splits: np.ndarray, levels: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    leaves = np.empty(len(rows), np.int32)
    for position in range(len(rows)):
        at = 0
        while nodes[at]["right"] != NO_CHILD:
            side, _ = choose_side(nodes[at], splits, levels, values, rows[position])
            at = at + 1 if side == LEFT else nodes[at]["right"]
        leaves[position] = at
    return leaves


@kernel
def trace_row(
    nodes: np.ndarray, splits: np.ndarray, levels: np.ndarray, values: np.ndarray, row: int
) -> list[tuple[int, int]]:
    """Each node on a row's path, with what chose the way on from it."""
    path = []
    at = 0
    while nodes[at]["right"] != NO_CHILD:
        side, rank = choose_side(nodes[at], splits, levels, values, row)
        path.append((at, rank))
        at = at + 1 if side == LEFT else nodes[at]["right"]
    path.append((at, 0))
    return path


@kernel
def find_neighbours(
    nodes: np.ndarray, splits: np.ndarray, levels: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """[2, node]: of the rows that reach it, the values just under its cut and from it up."""
    nearest = np.full((2, len(nodes)), np.inf)
    nearest[0] = -np.inf
    for row in rows:
        at = 0
        while nodes[at]["right"] != NO_CHILD:
            split = splits[nodes[at]["first_split"]]
            value = values[split["column"], row]
            if value < split["cut"]:
                nearest[0, at] = max(nearest[0, at], value)
            elif value >= split["cut"]:
                nearest[1, at] = min(nearest[1, at], value)
            side, _ = choose_side(nodes[at], splits, levels, values, row)
            at = at + 1 if side == LEFT else nodes[at]["right"]
    return nearest
