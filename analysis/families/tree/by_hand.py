"""Building and changing a tree by hand. Nodes are named by their place in the grown tree."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted
from analysis.data.table import Table
from analysis.families.tree import chaid
from analysis.families.tree.fitted import FittedTree, tree_of
from analysis.families.tree.study import NodeRows, TreeStudy, study_tree
from analysis.models.protocol import Model, Splits, Splitting
from analysis.tree.grafting import graft
from analysis.tree.growing import NO_SPLIT, Limits, grow_tree
from analysis.tree.labels import Label
from analysis.tree.many_way import division_at, division_of, stump
from analysis.tree.nodes import Tree
from analysis.tree.profile import Division, Profile, profile
from analysis.tree.pruning import prune

GREATEST_DEPTH = 60
MOST_BRANCHES = 100


@dataclass(frozen=True)
class Candidate:
    division: Division
    gain: float  # or CHAID's test statistic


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
    if chaid.is_chaid(study.model):
        found = chaid.node_tests(study, node, progress)
        return [Candidate(each.division, each.statistic) for each in found]
    limits = one_split(study.grown.limits, rivals=len(study.predictors))
    once = _grow(study, study.training_rows(node), limits, progress)
    return [Candidate(division_of(once, split), float(split["score"])) for split in once.splits]


def node_profile(study: TreeStudy, node: int, column: int, kept_cuts: Sequence[float]) -> Profile:
    rows, by_level = study.training_rows(node), study.predictors[column].splits_by_subset
    objective = study.grown.objective
    return profile(column, rows.values[column], rows.target, objective, by_level, list(kept_cuts))


def _edited(fitted: FittedTree, tree: Tree, redone: Collection[int] = ()) -> FittedTree:
    """Cross-validation repeats the automatic search, so it says nothing about this tree.

    Labels go with the nodes that go, since their numbers may come to mean other rows.
    """
    grown = fitted.grown
    cp = grown.limits.cp
    if not grown.by_hand and 0 < fitted.step < len(grown.sequence) - 1:
        cp = float(grown.sequence.typical_cp[fitted.step])  # later growth matches the chosen size
    edited = replace(
        grown, tree=tree, limits=replace(grown.limits, cp=cp), cross_validation=None, by_hand=True
    )

    def stays(label: Label) -> bool:
        above = grown.tree.lineage(fitted.find(label.number))[:-1]
        return fitted.has(label.number) and not set(above) & set(redone)

    return FittedTree(edited, len(edited.sequence) - 1, tuple(filter(stays, fitted.labels)))


def prune_here(fitted: FittedTree, node: int) -> FittedTree:
    closed = fitted.is_leaf.copy()
    closed[node] = True
    return _edited(fitted, fitted.grown.tree.collapsed(closed), [node])


def _grafted(fitted: FittedTree, branches: dict[int, Tree]) -> FittedTree:
    placed = {int(np.searchsorted(fitted.nodes, node)): tree for node, tree in branches.items()}
    return _edited(fitted, graft(fitted.tree, placed), branches)


def split_by_hand(
    study: TreeStudy, fitted: FittedTree, node: int, division: Division, progress: Progress
) -> FittedTree:
    """The node gets new leaves in place of whatever was below it."""
    if study.tree.generation[node] >= GREATEST_DEPTH:
        raise InputError(f"A tree can be at most {GREATEST_DEPTH} levels deep.")
    if division.branch_count > MOST_BRANCHES:
        raise InputError(f"A split can have at most {MOST_BRANCHES} branches.")
    rows, grown = study.training_rows(node), study.grown
    values = rows.values[division.column]
    made = stump(division, values, rows.observed, grown.objective, study.tree.totals[0])
    if made is None:
        name = quoted(study.predictors[division.column].name)
        raise InputError(f"That split on {name} leaves a branch without rows.")
    if len(made) == 3 and division.missing is None and not chaid.is_chaid(study.model):
        # The kernels find its rivals, and the surrogates that missing values follow.
        split = made.splits.copy()
        split["score"] = node_profile(study, node, division.column, division.cuts).gain_of(division)
        limits = one_split(grown.limits, grown.limits.rivals, grown.limits.surrogates)
        made = _grow(study, rows, limits, progress, (split, made.levels))
    made.nodes["by_hand"][0] = True
    return _grafted(fitted, {node: made})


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
    leaves, risk, branches = fitted.leaves_under(node), tree.nodes["risk"], {}
    for done, leaf in enumerate(leaves.tolist()):
        progress.report(done / len(leaves))
        if risk[leaf] > limits.cp * risk[0]:
            cp = limits.cp * risk[0] / risk[leaf]  # the same price per leaf, relative to this node
            own = replace(limits, cp=cp, maxdepth=limits.maxdepth - int(tree.generation[leaf]))
            if chaid.is_chaid(study.model):
                branches[leaf] = prune(chaid.grow_under(study, leaf, own, progress), cp)
            else:
                branches[leaf] = prune(_grow(study, study.training_rows(leaf), own, progress), cp)
    if all(len(branch) == 1 for branch in branches.values()):
        why = f"is worth its place at cp {limits.cp:.3g}"
        if chaid.is_chaid(study.model):
            why = f"is significant within a depth of {limits.maxdepth}"
        raise InputError(f"No further split here {why}. You can still split a leaf by hand.")
    return _grafted(fitted, branches)


def _numbered(model: Model, number: int) -> int:
    fitted = tree_of(model)
    if number < 1 or not fitted.has(number):
        leaves = listed([str(fitted.grown.tree.number(each)) for each in fitted.leaves], 12)
        raise InputError(f"There is no node {number}. The leaves are {leaves}.")
    return fitted.find(number)


def _labels_of(model: Model) -> list[Label]:
    return [each for each in tree_of(model).labels if tree_of(model).has(each.number)]


def _label(model: Model, number: int, texts: Mapping[str, Any]) -> FittedTree:
    fitted = tree_of(model)
    return fitted.labelled(replace(fitted.own_label(_numbered(model, number)), **texts))


def _splits_of(model: Model) -> Splits:
    fitted = tree_of(model)
    tree = fitted.grown.tree
    return [(tree.number(node), division_at(tree, node)) for node in fitted.split_nodes.tolist()]


def _cleared(model: Model, like: Model) -> Model:
    fitted = tree_of(model)
    grown = replace(fitted.grown, limits=tree_of(like).grown.limits)
    root = prune_here(replace(fitted, grown=grown), 0)
    return replace(model, fitted=root if like is model else root.labelled(*tree_of(like).labels))


def _split(
    model: Model, source: Table, number: int, division: Division, progress: Progress
) -> Model:
    fitted, study = tree_of(model), study_tree(model, source, with_checks=False)
    made = split_by_hand(study, fitted, _numbered(model, number), division, progress)
    return replace(model, fitted=made.labelled(*fitted.labels))


_BARE = {"maxdepth": 0, "folds": 0, "prune": "none"}
SPLITTING = Splitting(_BARE, _splits_of, _cleared, _split, _labels_of, _label)
