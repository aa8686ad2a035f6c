"""What forests, boosting and AdaBoost share: member trees that each add something to a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from analysis.core.progress import Progress
from analysis.explain import shapley
from analysis.families.tree.fitted import FittedTree, GrownTree, level_counts, ranked_gains
from analysis.metrics.errors import softmax
from analysis.models.protocol import Decomposition, Fitted, Shuffling
from analysis.models.training import Outcome
from analysis.prepare.encoding import Predictor
from analysis.tree.grove import Grove, add_outputs, by_blocks
from analysis.tree.growing import Limits
from analysis.tree.objectives import Objective
from analysis.tree.shuffling import ShuffledSums


@dataclass(frozen=True, eq=False)
class Curve:
    """A loss against the number of members."""

    TRAINING: ClassVar = "Train"  # saved projects hold this name

    name: str
    members: np.ndarray
    loss: np.ndarray


@dataclass(frozen=True, eq=False)
class History:
    member_name: str  # what the curves count
    loss_name: str
    curves: tuple[Curve, ...]
    kept: int  # how many members the model has; 0 while it grows
    error_rates: tuple[Curve, ...] = ()  # the same curves by that, if the loss is another


@dataclass(frozen=True, eq=False)
class TreeEnsemble(Fitted):
    grove: Grove
    objective: Objective  # of a member
    history: History

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        """Per member, [node, output]: what it adds to the score of a row that ends there."""
        raise NotImplementedError

    @property
    def scale(self) -> str | None:
        """Of the scores: identity, log, logit or softmax. None if members do not add up."""
        raise NotImplementedError

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.from_scores(self.scores(values))

    def corrected(self, correction: np.ndarray) -> "TreeEnsemble | None":
        """It is calibrated to the true shares."""
        return self

    def member_caption(self, index: int) -> str:
        """What the figures in that member's nodes mean."""
        raise NotImplementedError

    @property
    def member_count(self) -> int:
        return len(self.grove)

    def member(self, index: int) -> FittedTree:
        limits = Limits(cp=0, surrogates=0, rivals=0)
        grown = GrownTree(self.grove.trees[index], self.objective, limits, 0.0, None)
        return FittedTree(grown, len(grown.sequence) - 1)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """[row, output]: the sum over the members."""
        trees, outputs = self.grove.trees, self.outputs

        def add_up(block: np.ndarray) -> np.ndarray:
            rows = np.arange(block.shape[1], dtype=np.int32)
            sums = np.zeros((len(rows), outputs[0].shape[1]))
            for tree, own in zip(trees, outputs, strict=True):
                add_outputs(tree, own, block, rows, sums)
            return sums

        return by_blocks(add_up, values)

    def shuffling(self, values: np.ndarray, positions: np.ndarray | None) -> Shuffling | None:
        if not self.scale:
            return None
        sums = ShuffledSums(self.grove, self.outputs, values)
        return Shuffling(self.scores(values), sums.changes, self.from_scores)

    def gains(self, column_count: int) -> np.ndarray:
        return self.grove.gains(column_count)

    def reads(self, column_count: int) -> np.ndarray:
        return self.gains(column_count) > 0

    @property
    def scale_name(self) -> str:
        return shapley.SCALE_NAMES.get(self.scale or "", "")

    def decompose(
        self, background: np.ndarray, case: np.ndarray, progress: Progress
    ) -> Decomposition | None:
        if not self.scale:
            return None
        parts = shapley.of_trees(self.grove.trees, self.outputs, background, case, progress)
        scores = self.scores(case[:, None].copy())[0]
        return Decomposition(scores, parts, self.from_scores, self.scale_name)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        classes, curves = (
            self.objective.spec.class_count,
            self.history.curves + self.history.error_rates,
        )
        self.grove.check(level_counts(predictors), max(classes, 2))
        if not (
            classes in (0, len(outcome.classes))
            and self.objective.class_scale.shape == (classes,)
            and self.objective.class_scale.dtype == np.float64
            and all(each.members.shape == each.loss.shape for each in curves)
        ):
            raise ValueError("the ensemble does not fit its target")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, object]:
        importance = ranked_gains(self.gains(len(predictors)), predictors)
        return {"trees": self.member_count, "importance": importance}


def class_shares(scores: np.ndarray) -> np.ndarray:
    """From a score for each class, or from the log-odds of the second of two."""
    return softmax(np.pad(scores, ((0, 0), (int(scores.shape[1] == 1), 0))))
