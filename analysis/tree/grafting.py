"""Putting new branches in place of a tree's nodes."""

from collections.abc import Mapping

import numpy as np

from analysis.tree.kernels.records import NO_CHILD
from analysis.tree.nodes import Tree


def graft(tree: Tree, branches: Mapping[int, Tree]) -> Tree:
    """Each branch replaces a node and all below it. None of the nodes is under another."""
    sizes = np.ones(len(tree), int)
    for node, branch in branches.items():
        sizes[node : tree.ends[node]] = 0
        sizes[node] = len(branch)
    place = np.cumsum(sizes) - sizes
    source = np.repeat(np.arange(len(tree)), sizes)
    nodes, totals = tree.nodes[source], tree.totals[source]
    nodes["right"] = np.where(nodes["right"] == NO_CHILD, NO_CHILD, place[nodes["right"]])
    marks = np.zeros(len(nodes), np.uint8) if tree.marks is None else tree.marks[source]
    splits, levels = [tree.splits], [tree.levels]
    split_count, level_count = len(tree.splits), len(tree.levels)
    for node, branch in branches.items():
        own = slice(place[node], place[node] + len(branch))
        nodes[own], totals[own] = branch.nodes, branch.totals
        nodes["right"][own] = np.where(branch.is_leaf, NO_CHILD, branch.right + place[node])
        nodes["first_split"][own] += split_count
        marks[own][1:] = 0 if branch.marks is None else branch.marks[1:]
        splits.append(branch.splits.copy())
        splits[-1]["first_level"] += level_count
        levels.append(branch.levels)
        split_count, level_count = (
            split_count + len(branch.splits),
            level_count + len(branch.levels),
        )
    arrays = (nodes, totals, np.concatenate(splits), np.concatenate(levels))
    joined = Tree(*arrays, marks if marks.any() else None)
    return joined.collapsed(joined.is_leaf)  # drops the splits of the replaced branches
