"""Which branches of a tree are open, and a tidy place for each node on show."""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Branches = Callable[[int], Sequence[int]]  # of a node; none for a leaf
_MOST_REFUSALS = 12  # once so many branches have not fitted, the view is full
_CROWDED = 60  # required splits, beside which no others open by themselves


@dataclass(frozen=True, eq=False)
class Layout:
    """One entry per node on show, in preorder."""

    nodes: list[int]
    parent: list[int]  # its parent's entry; -1 for the top
    depth: np.ndarray  # from the top
    centre: np.ndarray  # across the tree, from its edge
    breadth: float


def lay_out(top: int, opened: Mapping[int, Sequence[int]], width: Callable[[int], float]) -> Layout:
    """A parent is centred over its children, whose branches sit as close as their outlines allow.

    That is Reingold and Tilford's drawing, for nodes of any width and any number of children.
    """
    nodes, parent, depth, offset = list[int](), list[int](), list[int](), list[float]()

    def place(node: int, above: int, level: int) -> tuple[list[float], list[float]]:
        """The two outlines of its branch, relative to itself."""
        entry, half = len(nodes), width(node) / 2
        for each, value in ((nodes, node), (parent, above), (depth, level)):
            each.append(value)
        offset.append(0.0)
        lows, highs, own = list[float](), list[float](), []
        for child in opened.get(node, ()):
            own.append(len(nodes))
            low, high = place(child, entry, level + 1)
            shift = max((a - b for a, b in zip(highs, low, strict=False)), default=0.0)
            offset[own[-1]] = shift
            lows += [each + shift for each in low[len(lows) :]]
            highs[: len(high)] = [each + shift for each in high]
        middle = offset[own[-1]] / 2 if own else 0.0
        for child in own:
            offset[child] -= middle
        return [-half, *(x - middle for x in lows)], [half, *(x - middle for x in highs)]

    lows, highs = place(top, -1, 0)
    offset[0] = -min(lows)
    for entry in range(1, len(nodes)):
        offset[entry] += offset[parent[entry]]
    return Layout(nodes, parent, np.array(depth), np.array(offset), max(highs) - min(lows))


def unfold(
    top: int,
    branches: Branches,
    priority: Callable[[int], float],
    required: Collection[int],
    extent: Callable[[Mapping[int, Sequence[int]]], Iterable[float]],
    room: Iterable[float],
) -> dict[int, Sequence[int]]:
    """The open nodes with their branches: those required, then by priority as many as fit.

    If the required ones overflow, the others may use the room that those take anyway.
    """
    opened, waiting, reached = dict[int, Sequence[int]](), list[tuple[float, int]](), [top]
    while reached:
        if own := branches(node := reached.pop()):
            if node in required:
                opened[node] = own
                reached += own
            else:
                heapq.heappush(waiting, (-priority(node), node))
    if not waiting or len(opened) > _CROWDED:
        return opened
    limits, refusals = list(map(max, room, extent(opened))), 0
    while waiting and refusals < _MOST_REFUSALS:
        node = heapq.heappop(waiting)[1]
        opened[node] = branches(node)
        if any(size > limit for size, limit in zip(extent(opened), limits, strict=True)):
            del opened[node]
            refusals += 1
            continue
        for child in filter(branches, opened[node]):
            heapq.heappush(waiting, (-priority(child), child))
    return opened
