"""Cost-complexity pruning: the exact weakest-link sequence of a tree."""

from dataclasses import dataclass

import numpy as np

from analysis.tree.kernels.weakest_link import collapse_points
from analysis.tree.nodes import Tree

# Complexities closer than this are one pruning step: they differ only by rounding.
TIE = 1e-11


def complexities(tree: Tree) -> np.ndarray:
    """For each split, the cp at which it is pruned; -inf for a leaf."""
    risk = np.ascontiguousarray(tree.nodes["risk"])
    return collapse_points(tree.right, risk, tree.is_link) / (risk[0] or 1.0)


def unsplit_at(tree: Tree, cp: float) -> np.ndarray:
    """Per node, whether pruning at cp leaves it unsplit."""
    return complexities(tree) <= cp + TIE


def prune(tree: Tree, cp: float) -> Tree:
    """The smallest subtree with the least relative risk + cp × leaves."""
    return tree.collapsed(unsplit_at(tree, cp))


@dataclass(frozen=True, eq=False)
class Sequence:
    """One entry per subtree, from the root alone to the whole tree.

    A subtree is the best from its own cp up to that of the entry before it.
    """

    cp: np.ndarray
    splits: np.ndarray
    rel_error: np.ndarray
    entry_step: np.ndarray  # per node: the first subtree in which it is split

    def __len__(self) -> int:
        return len(self.cp)

    @property
    def typical_cp(self) -> np.ndarray:
        """The geometric middle of each subtree's range."""
        cp = np.maximum(self.cp, 0)
        return np.concatenate([[np.inf], np.sqrt(cp[1:] * cp[:-1])])


def pruning_sequence(tree: Tree, last_cp: float) -> Sequence:
    inner = np.flatnonzero(~tree.is_leaf)
    complexity = complexities(tree)[inner]
    order = np.argsort(-complexity, kind="stable")
    inner, complexity = inner[order], complexity[order]
    opens_step = np.diff(complexity, prepend=np.inf) < -TIE
    steps = np.cumsum(opens_step)
    risk = tree.nodes["risk"]
    saving = risk[inner] - risk[inner + 1] - risk[tree.right[inner]]
    saved = np.cumsum(np.bincount(steps, saving, minlength=1))
    entry_step = np.full(len(tree), len(saved))
    entry_step[inner] = steps
    return Sequence(
        cp=np.append(complexity[opens_step], last_cp),
        splits=np.cumsum(np.bincount(steps, minlength=1)),
        rel_error=np.maximum(1 - saved / (risk[0] or 1.0), 0),
        entry_step=entry_step,
    )
