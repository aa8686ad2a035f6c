"""Which branches of a tree are open, and a tidy place for each node on show."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from analysis.tree.nodes import Tree

Branches = Callable[[int], Sequence[int]]  # of a node; none for a leaf
_MOST_REFUSALS = 12  # once so many branches have not fitted, the view is full
_FEWEST_CARDS = 3  # of a many-way split that opens by itself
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

    That is Reingold and Tilford's drawing, for nodes of any width and any number of children. Of
    three or more siblings, the outer ones have their children further in, where the room is.
    """
    nodes, parent, depth, offset = list[int](), list[int](), list[int](), list[float]()

    def place(node: int, above: int, level: int, lean: float) -> tuple[list[float], list[float]]:
        """The two outlines of its branch, relative to itself."""
        entry, half = len(nodes), width(node) / 2
        for each, value in ((nodes, node), (parent, above), (depth, level)):
            each.append(value)
        offset.append(0.0)
        lows, highs, own = list[float](), list[float](), []
        for at, child in enumerate(children := opened.get(node, ())):
            own.append(len(nodes))
            inward = at / (len(children) - 1) if len(children) > 2 else 0.5
            low, high = place(child, entry, level + 1, inward)
            shift = max((a - b for a, b in zip(highs, low, strict=False)), default=0.0)
            offset[own[-1]] = shift
            lows += [each + shift for each in low[len(lows) :]]
            highs[: len(high)] = [each + shift for each in high]
        middle = offset[own[-1]] * lean if own else 0.0
        for child in own:
            offset[child] -= middle
        return [-half, *(x - middle for x in lows)], [half, *(x - middle for x in highs)]

    lows, highs = place(top, -1, 0, 0.5)
    offset[0] = -min(lows)
    for entry in range(1, len(nodes)):
        offset[entry] += offset[parent[entry]]
    return Layout(nodes, parent, np.array(depth), np.array(offset), max(highs) - min(lows))


def _bundle(
    tree: Tree,
    opened: dict[int, Sequence[int]],
    is_crowded: Callable[[], bool],
    keeping: Callable[[int], float],
) -> None:
    """Neighbouring branches of many-way splits fold into their link, the least kept first."""
    while is_crowded():
        pairs = (
            (keeping(link), link, node, at)
            for node, own in opened.items()
            for at, (one, other) in enumerate(pairwise(own))
            if (link := int(tree.parent[one])) == tree.parent[other] != node
        )
        worth, link, node, at = min(pairs, default=(math.inf, 0, 0, 0))
        if worth == math.inf:
            return
        opened[node] = [*opened[node][:at], link, *opened[node][at + 2 :]]


def unfold(
    tree: Tree,
    top: int,
    branches: Branches,
    priority: Callable[[int], float],
    required: Collection[int],
    overflows: Callable[[Mapping[int, Sequence[int]]], tuple[bool, bool]],
) -> dict[int, Sequence[int]]:
    """The open nodes with their branches: those required, then by priority as many as fit.

    `overflows` tells whether they would, across the tree and along it. None opens further down
    than one which matters more and has not fitted.
    """
    opened, reached = dict[int, Sequence[int]](), [top]
    while reached:
        if (node := reached.pop()) in required and (own := branches(node)):
            opened[node] = own
            reached += own
    if len(opened) > _CROWDED:
        return opened
    _bundle(
        tree,
        opened,
        lambda: overflows(opened)[0],
        lambda x: math.inf if x in required else priority(x),
    )
    waiting = list[tuple[float, int]]()

    def offer(nodes: Iterable[int]) -> None:
        for each in nodes:
            if each not in opened and not tree.is_link[each] and branches(each):
                heapq.heappush(waiting, (-priority(each), each))

    def is_too_wide(own: dict[int, Sequence[int]]) -> bool:
        return max(map(len, own.values())) > _FEWEST_CARDS and overflows(opened | own)[0]

    offer(chain(*opened.values()))
    refusals, deepest = 0, math.inf
    while waiting and refusals < _MOST_REFUSALS:
        if tree.generation[node := heapq.heappop(waiting)[1]] > deepest:
            continue
        more = {node: branches(node)}
        _bundle(tree, more, partial(is_too_wide, more), priority)
        if not any(overflows(opened | more)):
            opened |= more
            offer(opened[node])
        else:
            refusals, deepest = refusals + 1, min(deepest, tree.generation[node])
    return opened
