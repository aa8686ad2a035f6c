"""A split of any number of ways, as binary nodes, and back again."""

from dataclasses import replace

import numpy as np

from analysis.data.target import Target
from analysis.tree.held_out import node_losses, node_totals
from analysis.tree.kernels.records import LEFT, NO_CHILD, NODE, RIGHT, SPLIT, Record
from analysis.tree.nodes import LINK, TAKES_MISSING, Tree
from analysis.tree.objectives import Method, Objective
from analysis.tree.profile import Division, purity


def division_of(tree: Tree, split: Record) -> Division:
    """Of one binary split, or a rival."""
    left, right = (tuple(tree.levels_going(split, side).tolist()) for side in (LEFT, RIGHT))
    return Division(int(split["column"]), float(split["cut"]), left, right)


def division_at(tree: Tree, node: int) -> Division:
    """Of a node with all its branches."""
    column, branches = int(tree.split(node)["column"]), tree.branches(node)
    missing = next((at for at, each in enumerate(branches) if tree.takes_missing[each]), None)
    splits = [tree.split(fork) for fork in tree.forks(node)]
    if not any(each["level_count"] for each in splits):
        return Division.at(column, (s["cut"] for s in splits if np.isfinite(s["cut"])), missing)
    groups = (tree.levels_going(tree.split(tree.parent[b]), tree.side(b)) for b in branches)
    return Division.into(column, groups, missing)


def _forks(division: Division, fallback: int) -> tuple[Tree, np.ndarray]:
    """Without figures, and each branch's leaf. Halving the branches keeps the tree shallow."""
    count = division.branch_count
    nodes, splits = np.zeros(2 * count - 1, NODE), np.zeros(count - 1, SPLIT)
    levels, leaves = list[int](), np.zeros(count, int)

    def build(at: int, first: int, stop: int) -> None:
        node = nodes[at]
        if stop - first == 1:
            node["right"], leaves[first] = NO_CHILD, at
            return
        parts_missing = stop > division.ways
        middle = division.ways if parts_missing else (first + stop) // 2
        node["right"], node["first_split"] = at + 2 * (middle - first), middle - 1
        node["majority"] = RIGHT if parts_missing or fallback >= middle else LEFT
        split, coded = splits[middle - 1], []
        if parts_missing:
            split["cut"] = np.inf  # every value is under it
        elif division.groups:
            sides = ((division.groups[b], int(b >= middle)) for b in range(first, stop))
            split["cut"], coded = np.nan, sorted(2 * x + side for own, side in sides for x in own)
        else:
            split["cut"] = division.cuts[middle - 1]
        split["column"], split["first_level"] = division.column, len(levels)
        split["level_count"] = len(coded)
        levels.extend(coded)
        build(at + 1, first, middle)
        build(int(node["right"]), middle, stop)

    build(0, 0, count)
    marks = np.where(nodes["right"] == NO_CHILD, 0, LINK).astype(np.uint8)
    marks[0] = 0
    return Tree(nodes, np.zeros(0), splits, np.array(levels, np.int32), marks), leaves


def _with_figures(tree: Tree, reached: np.ndarray, target: Target, objective: Objective) -> Tree:
    tree = replace(tree, totals=node_totals(tree, objective, reached, target))
    for field, amounts in (("rows", None), ("weight", target.weight)):
        tree.nodes[field] = tree.branch_sums(np.bincount(reached, amounts, len(tree)))
    tree.nodes["risk"] = node_losses(tree, objective, reached, target, objective.class_scale)[:, 0]
    return tree


def root(target: Target, objective: Objective) -> Tree:
    bare = replace(_forks(Division(0), 0)[0], marks=None)
    return _with_figures(bare, np.zeros(len(target.weight), int), target, objective)


def stump(
    division: Division,
    values: np.ndarray,
    target: Target,
    objective: Objective,
    root_totals: np.ndarray,
) -> Tree | None:
    """A node's rows, split once. None if a branch would have no weight."""
    branch, count = division.branch_of(values), division.branch_count
    weights = np.bincount(branch + 1, target.weight, count + 1)[1:]
    if count < 2 or not weights.all():
        return None
    fallback = int(weights[: division.ways].argmax())
    if division.missing is not None and division.missing < division.ways:
        fallback = division.missing
    tree, leaves = _forks(division, fallback)
    assert tree.marks is not None
    if division.missing is not None or np.isnan(values).any():
        tree.marks[leaves[fallback if division.missing is None else division.missing]] = (
            TAKES_MISSING
        )
    tree = _with_figures(tree, leaves[np.where(branch < 0, fallback, branch)], target, objective)
    inner = np.flatnonzero(~tree.is_leaf)
    if objective.spec.method is Method.MEAN:
        pure = -tree.nodes["risk"]
    else:
        scale = objective.split_scale(root_totals) if objective.spec.class_count else 1
        pure = purity(objective, tree.totals * scale)
    gains = pure[inner + 1] + pure[tree.right[inner]] - pure[inner]
    tree.splits["score"][tree.nodes["first_split"][inner]] = np.maximum(gains, 0)
    return tree.collapsed(tree.is_leaf)  # puts the splits in the order of their nodes
