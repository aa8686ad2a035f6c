"""Many trees in one set of arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.tree.kernels.summing import add_leaf_outputs
from analysis.tree.nodes import Tree

BLOCK_ROWS = 32_768


def add_outputs(
    tree: Tree, outputs: np.ndarray, values: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    """To `sums[row]` add `outputs[leaf]`, for each of `rows`. The tree has no surrogates."""
    rows = rows.astype(np.int32, copy=False)
    add_leaf_outputs(tree.nodes, tree.splits, tree.levels, outputs, values, rows, sums)


def by_blocks(predict: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Predict a block of rows at a time, so that they stay in the cache from tree to tree."""

    def block(start: int) -> np.ndarray:
        return predict(np.array(values[:, start : start + BLOCK_ROWS], float, order="C"))

    if values.shape[1] <= BLOCK_ROWS:
        return block(0)
    return np.concatenate(map_on_threads(block, range(0, values.shape[1], BLOCK_ROWS), Progress()))


@dataclass(frozen=True, eq=False)
class Grove:
    """The arrays of each Tree, end to end. Its indices count from its own start."""

    nodes: np.ndarray
    totals: np.ndarray
    splits: np.ndarray
    levels: np.ndarray
    sizes: np.ndarray  # [tree, (nodes, splits, levels)]

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Grove":
        nodes, totals, splits, levels = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("nodes", "totals", "splits", "levels")
        )
        sizes = [(len(tree), len(tree.splits), len(tree.levels)) for tree in trees]
        return cls(nodes, totals, splits, levels, np.array(sizes, np.int64))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def trees(self) -> list[Tree]:
        arrays = (self.nodes, self.totals, self.splits, self.levels)
        return list(map(Tree, *map(self._pieces, arrays, (0, 0, 1, 2))))

    def _pieces(self, array: np.ndarray, kind: int) -> list[np.ndarray]:
        return np.split(array, np.cumsum(self.sizes[:-1, kind]))

    def per_tree(self, per_node: np.ndarray) -> list[np.ndarray]:
        return self._pieces(per_node, 0)

    @property
    def leaves_per_tree(self) -> np.ndarray:
        return (self.sizes[:, 0] + 1) // 2

    @property
    def leaf_count(self) -> int:
        return (len(self.nodes) + len(self)) // 2

    def gains(self, column_count: int, weights: np.ndarray | None = None) -> np.ndarray:
        """Per column, the gain of all splits on it. `weights` are the trees'."""
        scale = 1 if weights is None else np.repeat(weights, self.sizes[:, 1])
        return np.bincount(self.splits["column"], self.splits["score"] * scale, column_count)

    def check(self, level_counts: list[int], width: int) -> None:
        lengths = [len(self.nodes), len(self.splits), len(self.levels)]
        if not (
            self.sizes.dtype == np.int64
            and self.sizes.shape[1:] == (3,)
            and self.sizes.min(initial=0) == 0 < len(self)
            and self.sizes.sum(axis=0).tolist() == lengths
            and self.totals.shape == (len(self.nodes), width)
            and self.totals.dtype == np.float64
        ):
            raise ValueError("an ensemble's arrays do not fit together")
        for tree in self.trees:
            Tree(tree.nodes, tree.totals, tree.splits, tree.levels).check(level_counts)
        if np.any(self.nodes["majority"] >> 1) or np.any(self.nodes["surrogates"]):
            raise ValueError("a member of an ensemble sends rows nowhere")
