"""Growing a tree and its folds side by side, and scoring each subtree on the held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.data.target import Target
from analysis.prepare.folds import Folds
from analysis.tree.growing import Limits, grow_tree, working_bytes
from analysis.tree.held_out import node_losses, root_loss, subtree_losses
from analysis.tree.kernels.records import HeldOut, Predictors
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Objective
from analysis.tree.pruning import TIE, Sequence, complexities, prune, pruning_sequence, unsplit_at

# Trees grown at once share this much working memory, so that many cores do not exhaust it.
MEMORY_BUDGET = 2 << 30


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Per subtree of the pruning sequence, relative to the root's risk."""

    error: np.ndarray
    standard_error: np.ndarray

    @property
    def minimum(self) -> int:
        return int(np.argmax(self.error <= self.error.min() + TIE))

    @property
    def one_standard_error(self) -> int:
        """The smallest subtree within one standard error of the best."""
        bar = self.error[self.minimum] + self.standard_error[self.minimum]
        return int(np.argmax(self.error <= bar + TIE))


class Fold(NamedTuple):
    predictors: Predictors
    rows: np.ndarray
    target: Target
    held_values: np.ndarray
    held_rows: np.ndarray
    held_target: Target
    # Per class, the share of the rows that under-sampling left in training, but not in held-out.
    shares_kept: np.ndarray | float = 1.0


# Made on the thread that grows it, so that only a few folds are in memory at once.
FoldMaker = Callable[[], Fold]


def shared_folds(predictors: Predictors, target: Target, folds: Folds) -> list[FoldMaker]:
    """Folds that are subsets of rows which are already ranked."""

    def make(fold: int) -> Fold:
        rows, held = folds.split(fold)
        return Fold(predictors, rows, target.take(rows), predictors.values, held, target.take(held))

    return [partial(make, fold) for fold in range(len(folds))]


@dataclass(frozen=True, eq=False)
class _Scored:
    tree: Tree
    losses: np.ndarray
    weight: float
    root_loss: float  # of the whole tree's root, on the held-out rows

    def at(self, sequence: Sequence) -> np.ndarray:
        entry_step = np.searchsorted(-sequence.typical_cp, TIE - complexities(self.tree), "right")
        return subtree_losses(self.tree, self.losses, entry_step, len(sequence))


def _score_fold(
    make: FoldMaker,
    objective: Objective,
    root_totals: np.ndarray,
    limits: Limits,
    progress: Progress,
    rows_done: np.ndarray,
) -> _Scored | None:
    predictors, rows, target, held_values, held_rows, held_target, shares_kept = make()
    if not target.weight.any():  # as in a tiny table, some of whose rows weigh nothing
        return None
    own = objective.spec.learn(target)
    # A table that is just large enough to split must be so in its folds too, or they tell nothing.
    minsplit, minbucket = (
        min(limits.minsplit, len(rows)),
        min(limits.minbucket, len(rows) // 2 or 1),
    )
    limits = replace(limits, rivals=0, minsplit=minsplit, minbucket=minbucket)
    kernel_target = own.kernel_target(target)
    del target
    held = HeldOut(held_values, held_rows, np.empty(held_values.shape[1], np.int32))
    tree = grow_tree(
        predictors,
        rows,
        kernel_target,
        own,
        limits,
        progress,
        held_out=held,
        rows_done=rows_done,
    )
    collapse = unsplit_at(tree, limits.cp)
    # In preorder, the last node that remains before a pruned one is the leaf that it became.
    home = np.searchsorted(tree.surviving(collapse), np.arange(len(tree)), "right") - 1
    tree, leaves = tree.collapsed(collapse), home[held.leaves[held_rows]]
    scale = objective.class_scale * shares_kept
    return _Scored(
        tree,
        node_losses(tree, own, leaves, held_target, scale),
        float(held_target.weight.sum()),
        root_loss(objective, root_totals, held_target, scale),
    )


def grow_and_validate(
    predictors: Predictors,
    target: Target,
    objective: Objective,
    limits: Limits,
    folds: list[FoldMaker],
    progress: Progress,
) -> tuple[Tree, float, CrossValidation | None]:
    """The tree pruned at cp, the cp that its first split needs, and its cross-validation."""
    count, totals = len(target.response), objective.totals(target)
    rows_done = np.zeros((len(folds) + 1, 1), np.int64)

    def grow_one(fold: int) -> Tree | _Scored | None:
        if fold >= 0:
            return _score_fold(folds[fold], objective, totals, limits, progress, rows_done[fold])
        rows, kernel_target = np.arange(count), objective.kernel_target(target)
        return grow_tree(
            predictors, rows, kernel_target, objective, limits, progress, rows_done=rows_done[-1]
        )

    def watch() -> None:
        share = min(float(rows_done.sum()) / (count * max(len(folds), 1)), 1.0)
        progress.report(share, f"the tree and {len(folds)} folds" if folds else "growing")

    most_threads = max(1, MEMORY_BUDGET // working_bytes(predictors))
    grown, *rest = map_on_threads(grow_one, range(-1, len(folds)), progress, watch, most_threads)
    assert isinstance(grown, Tree)
    tree, first_cp = prune(grown, limits.cp), max(float(complexities(grown)[0]), 0.0)
    scored = [each for each in rest if isinstance(each, _Scored)]
    if not scored:
        return tree, first_cp, None
    sequence, weight = pruning_sequence(tree, limits.cp), sum(each.weight for each in scored)
    total, squares = np.sum([each.at(sequence) for each in scored], axis=0).T
    spread = np.sqrt(np.maximum(squares - total**2 / weight, 0))
    # The root's risk is taken on the rows that were held out. Those are the training rows, unless
    # the recipe has dropped some from training, or folds in time order skip the first period.
    root_risk = sum(each.root_loss for each in scored) or 1.0
    return tree, first_cp, CrossValidation(total / root_risk, spread / root_risk)
