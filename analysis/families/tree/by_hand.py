"""Building and changing a tree by hand. Nodes are named by their place in the grown tree."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.table import Table
from analysis.families.tree.fitted import FittedTree, tree_of
from analysis.families.tree.study import NodeRows, TreeStudy, study_tree
from analysis.models.protocol import Model, Splits, Splitting
from analysis.tree.grafting import graft
from analysis.tree.growing import NO_SPLIT, Limits, grow_tree
from analysis.tree.kernels.records import LEFT, RIGHT, SPLIT, WEIGHT, Record
from analysis.tree.nodes import Tree
from analysis.tree.profile import Division, Profile, profile
from analysis.tree.pruning import prune

GREATEST_DEPTH = 60


@dataclass(frozen=True)
class Candidate:
    division: Division
    gain: float


def division_of(tree: Tree, split: Record) -> Division:
    left, right = (tuple(tree.levels_going(split, side).tolist()) for side in (LEFT, RIGHT))
    return Division(int(split["column"]), float(split["cut"]), left, right)


def one_split(limits: Limits, rivals: int, surrogates: int = 0) -> Limits:
    """Limits under which a node is split once if it can be at all."""
    return replace(limits, minsplit=1, maxdepth=1, cp=-1.0, rivals=rivals, surrogates=surrogates)


def _grow(
    study: TreeStudy,
    rows: NodeRows,
    limits: Limits,
    progress: Progress,
    root_split: tuple[np.ndarray, np.ndarray] = NO_SPLIT,
) -> Tree:
    ranked, every = study.ranked(rows, progress), np.arange(len(rows.target))
    objective = study.grown.objective
    return grow_tree(ranked, every, rows.target, objective, limits, progress, root_split=root_split)


def candidates(study: TreeStudy, node: int, progress: Progress) -> list[Candidate]:
    """Every predictor's best split of the node, best first."""
    limits = one_split(study.grown.limits, rivals=len(study.predictors))
    stump = _grow(study, study.training_rows(node), limits, progress)
    return [Candidate(division_of(stump, split), float(split["score"])) for split in stump.splits]


def node_profile(study: TreeStudy, node: int, column: int, kept_cuts: list[float]) -> Profile:
    rows, by_level = study.training_rows(node), study.predictors[column].splits_by_subset
    objective = study.grown.objective
    return profile(column, rows.values[column], rows.target, objective, by_level, kept_cuts)


def _edited(fitted: FittedTree, tree: Tree) -> FittedTree:
    """Cross-validation repeats the automatic search, so it says nothing about this tree."""
    grown = fitted.grown
    cp = grown.limits.cp
    if not grown.by_hand and 0 < fitted.step < len(grown.sequence) - 1:
        cp = float(grown.sequence.typical_cp[fitted.step])  # later growth matches the chosen size
    edited = replace(
        grown, tree=tree, limits=replace(grown.limits, cp=cp), cross_validation=None, by_hand=True
    )
    return FittedTree(edited, len(edited.sequence) - 1)


def prune_here(fitted: FittedTree, node: int) -> FittedTree:
    closed = fitted.is_leaf.copy()
    closed[node] = True
    return _edited(fitted, fitted.grown.tree.collapsed(closed))


def _grafted(fitted: FittedTree, branches: dict[int, Tree]) -> FittedTree:
    placed = {int(np.searchsorted(fitted.nodes, node)): tree for node, tree in branches.items()}
    return _edited(fitted, graft(fitted.tree, placed))


def split_by_hand(
    study: TreeStudy, fitted: FittedTree, node: int, division: Division, progress: Progress
) -> FittedTree:
    """The node gets two leaves in place of whatever was below it."""
    if study.tree.depth[node] >= GREATEST_DEPTH:
        raise InputError(f"A tree can be at most {GREATEST_DEPTH} levels deep.")
    rows, predictor = study.training_rows(node), study.predictors[division.column]
    values = rows.values[division.column]
    if predictor.splits_by_subset:
        sides = [np.isin(values, division.left), np.isin(values, division.right)]
    else:
        sides = [values < division.cut, values >= division.cut]
    if not all(rows.target[side, WEIGHT].sum() > 0 for side in sides):
        raise InputError(f"That split on {quoted(predictor.name)} leaves one side without rows.")
    coded = [2 * level + LEFT for level in division.left]
    levels = np.array(sorted(coded + [2 * level + RIGHT for level in division.right]), np.int32)
    split = np.zeros(1, SPLIT)
    split["column"], split["cut"], split["level_count"] = division.column, division.cut, len(levels)
    split["score"] = node_profile(study, node, division.column, [division.cut]).gain_of(division)
    limits = study.grown.limits
    limits = one_split(limits, limits.rivals, limits.surrogates)
    return _grafted(fitted, {node: _grow(study, rows, limits, progress, (split, levels))})


def split_on_best(
    study: TreeStudy, fitted: FittedTree, node: int, progress: Progress
) -> FittedTree:
    found = candidates(study, node, progress)
    if not found:
        raise InputError(
            "No split improves this node while leaving "
            f"{study.grown.limits.minbucket:,} rows (minbucket) on each side."
        )
    return split_by_hand(study, fitted, node, found[0].division, progress)


def grow_the_rest(
    study: TreeStudy, fitted: FittedTree, node: int, progress: Progress
) -> FittedTree:
    """Grow every leaf at or under the node, keeping the splits above them."""
    tree, limits = study.tree, _edited(fitted, fitted.tree).grown.limits
    under = fitted.nodes[(fitted.nodes >= node) & (fitted.nodes < tree.ends[node])]
    leaves, risk = under[fitted.is_leaf[under]], tree.nodes["risk"]
    branches = {}
    for done, leaf in enumerate(leaves):
        progress.report(done / len(leaves))
        if risk[leaf] > limits.cp * risk[0]:
            cp = limits.cp * risk[0] / risk[leaf]  # the same price per leaf, relative to this node
            own = replace(limits, cp=cp, maxdepth=limits.maxdepth - int(tree.depth[leaf]))
            branches[int(leaf)] = prune(_grow(study, study.training_rows(leaf), own, progress), cp)
    if all(len(branch) == 1 for branch in branches.values()):
        raise InputError(
            f"No further split here is worth its place at cp {limits.cp:.3g}. "
            "You can still split a leaf by hand."
        )
    return _grafted(fitted, branches)


def _splits_of(model: Model) -> Splits:
    tree = tree_of(model).tree
    return [
        (tree.number(node), division_of(tree, tree.split(node)))
        for node in np.flatnonzero(~tree.is_leaf).tolist()
    ]


def _cleared(model: Model, like: Model) -> Model:
    fitted = tree_of(model)
    grown = replace(fitted.grown, limits=tree_of(like).grown.limits)
    return replace(model, fitted=prune_here(replace(fitted, grown=grown), 0))


def _split(
    model: Model, source: Table, number: int, division: Division, progress: Progress
) -> Model:
    fitted, study = tree_of(model), study_tree(model, source, with_checks=False)
    node = fitted.grown.tree.find(number)
    return replace(model, fitted=split_by_hand(study, fitted, node, division, progress))


SPLITTING = Splitting({"maxdepth": 0, "folds": 0, "prune": "none"}, _splits_of, _cleared, _split)
