"""A tidy arrangement of the part of a tree that is on show."""

from dataclasses import dataclass

import numpy as np

from analysis.tree.kernels.layout import tidy_positions
from analysis.tree.kernels.records import NO_CHILD
from analysis.tree.nodes import Tree


@dataclass(frozen=True, eq=False)
class Layout:
    """One entry per node on show, in preorder."""

    nodes: np.ndarray  # its number in the tree's arrays
    parent: np.ndarray  # its parent's entry; -1 for the top
    breadth: np.ndarray  # in node widths, from 0
    depth: np.ndarray  # from the top

    def entry(self, node: int) -> int:
        """The node's entry or, if it is hidden, that of its nearest ancestor on show."""
        return max(int(np.searchsorted(self.nodes, node, "right")) - 1, 0)


def lay_out(tree: Tree, closed: np.ndarray, top: int = 0) -> Layout:
    """The branch under `top`, without what lies below the nodes marked in `closed`."""
    nodes = tree.surviving(closed)
    nodes = nodes[(nodes >= top) & (nodes < tree.ends[top])]
    is_tip = (closed | tree.is_leaf)[nodes]
    right = np.where(is_tip, NO_CHILD, np.searchsorted(nodes, tree.right[nodes])).astype(np.int32)
    depth = tree.depth[nodes] - tree.depth[top]
    breadth = tidy_positions(right, int(depth.max()))
    parent = np.searchsorted(nodes, tree.parent[nodes])
    parent[0] = -1
    return Layout(nodes, parent, breadth - breadth.min(), depth)
