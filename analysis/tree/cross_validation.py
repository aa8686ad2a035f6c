"""Growing a tree and its folds side by side, and scoring each subtree on the held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads
from analysis.tree.growing import Limits, grow_tree, working_bytes
from analysis.tree.held_out import node_losses, subtree_losses
from analysis.tree.kernels.records import Predictors
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Objective, Target
from analysis.tree.pruning import TIE, Sequence, complexities, prune, pruning_sequence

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


@dataclass(frozen=True, eq=False)
class _Fold:
    tree: Tree
    losses: np.ndarray

    def at(self, sequence: Sequence) -> np.ndarray:
        entry_step = np.searchsorted(-sequence.typical_cp, TIE - complexities(self.tree), "right")
        return subtree_losses(self.tree, self.losses, entry_step, len(sequence))


def grow_and_validate(
    predictors: Predictors,
    target: Target,
    objective: Objective,
    limits: Limits,
    folds: np.ndarray | None,
    progress: Progress,
) -> tuple[Tree, float, CrossValidation | None]:
    """The tree pruned at cp, the cp that its first split needs, and its cross-validation.

    `folds` gives each row's fold, from 0.
    """
    row_count = len(target.response)
    fold_count = 0 if folds is None else int(folds.max()) + 1
    rows_done = np.zeros((fold_count + 1, 1), np.int64)

    def grow_one(fold: int) -> Tree | _Fold:
        if folds is None or fold < 0:
            rows, kernel_target = np.arange(row_count), objective.kernel_target(target)
            return grow_tree(
                predictors,
                rows,
                kernel_target,
                objective,
                limits,
                progress,
                rows_done=rows_done[-1],
            )
        rows, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        own = objective.aim.learn(target.take(rows))
        tree = grow_tree(
            predictors,
            rows,
            own.kernel_target(target.take(rows)),
            own,
            replace(limits, rivals=0),
            progress,
            every_surrogate=False,
            rows_done=rows_done[fold],
        )
        tree = prune(tree, limits.cp)
        leaves = tree.leaves_of(predictors.values, held_out)
        return _Fold(
            tree, node_losses(tree, own, leaves, target.take(held_out), objective.class_scale)
        )

    def watch() -> None:
        share = float(rows_done.sum()) / (row_count * max(fold_count, 1))
        progress.report(share, f"the tree and {fold_count} folds" if fold_count else "growing")

    most_threads = max(1, MEMORY_BUDGET // working_bytes(predictors))
    grown, *fitted = map_on_threads(grow_one, range(-1, fold_count), progress, watch, most_threads)
    assert isinstance(grown, Tree)
    tree, first_cp = prune(grown, limits.cp), max(float(complexities(grown)[0]), 0.0)
    if not fitted:
        return tree, first_cp, None
    sequence = pruning_sequence(tree, limits.cp)
    total, squares = np.sum([f.at(sequence) for f in fitted if isinstance(f, _Fold)], axis=0).T
    spread = np.sqrt(np.maximum(squares - total**2 / target.weight.sum(), 0))
    root_risk = tree.nodes["risk"][0] or 1.0
    return tree, first_cp, CrossValidation(total / root_risk, spread / root_risk)
