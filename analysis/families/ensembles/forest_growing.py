"""Growing a forest's trees, each on its own sample of the rows or of their groups."""

import math
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.typed_numbers import number_rows
from analysis.core.wording import named
from analysis.data.target import Target
from analysis.families.tree.fitted import level_counts
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows, reweighted
from analysis.prepare.partition import SplitBy
from analysis.tree.grove import add_outputs
from analysis.tree.growing import Limits, best_first, grow_member
from analysis.tree.kernels.records import MASS, WEIGHT
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective, ObjectiveSpec
from analysis.tree.ranking import bin_predictors

# Samples of fewer groups are too much alike to average, and too coarse to judge a forest by.
FEWEST_GROUPS = 20


def leaf_estimates(objective: Objective, totals: np.ndarray) -> np.ndarray:
    return objective.estimates(totals).reshape(len(totals), -1)


def _spec(settings: Values, outcome: Outcome) -> ObjectiveSpec:
    if outcome.classes:
        return ObjectiveSpec(
            Method.CLASSES, len(outcome.classes), settings["criterion"] == "entropy", True
        )
    amounts = outcome.amounts and settings["objective"] != "poisson"
    return ObjectiveSpec(Method.RATE if outcome.counts else Method.MEAN, amounts=amounts)


def _class_weights(asked: str, classes: tuple[str, ...], target: Target) -> np.ndarray:
    if asked == "balanced":
        totals = target.class_weights(len(classes))
        return totals.mean() / np.where(totals > 0, totals, np.inf)
    (weights,) = number_rows(asked)
    if len(weights) != len(classes):
        raise InputError(
            f"The setting class_weights is for {len(weights)} classes, but the target has "
            f"{len(classes)}: {named(classes)}."
        )
    return np.array(weights)


def _columns_per_split(settings: Values, outcome: Outcome, count: int) -> int:
    asked = settings.get("mtry", count)
    if asked == "auto":
        return max(1, math.isqrt(count), 0 if outcome.classes else count // 3)
    return min(asked, count)


class Grower:
    """Over-sampling and class weights steer the splits. In a leaf each row counts as itself."""

    def __init__(self, data: TrainingData, settings: Values, progress: Progress) -> None:
        self.data, self.settings, self.progress = data, settings, progress
        (self.rows, steering), classes = distinct_rows(data), data.outcome.classes
        self.target = data.target_at(self.rows)
        self.objective = _spec(settings, data.outcome).learn(self.target)
        self._kernel_target = self.objective.kernel_target(self.target)
        weighted = bool(classes) and settings["class_weights"] != "none"
        if weighted:
            weights = _class_weights(settings["class_weights"], classes, steering)
            steering = reweighted(steering, weights)
        self.is_steered = weighted or data.correction is not None
        if self.is_steered:
            self._kernel_target[:, MASS] = steering.weight
        self.width = max(len(classes), 1)
        self.values = data.values(self.rows)
        self._binned = bin_predictors(self.values, level_counts(data.predictors), progress)
        self.mtry = _columns_per_split(settings, data.outcome, len(self.values))
        self._units = np.arange(len(self.rows))  # what is drawn: each row, or else its group
        self._parts_groups = False
        if data.groups is not None:
            units = np.unique(data.groups[self.rows], return_inverse=True)[1]
            self._parts_groups = units.max() + 1 < min(FEWEST_GROUPS, len(self.rows))
            self._units = self._units if self._parts_groups else units
        self.unit_count = int(self._units.max()) + 1

    @property
    def leak(self) -> str:
        """What a tree knows of the rows that it leaves out; empty if nothing."""
        if self.data.partition.by is SplitBy.TIME:
            return "a tree would predict earlier rows from later ones"
        if self.data.learns_from_target:
            return "the recipe has seen the target of every training row"
        return "the groups are too few to sample" if self._parts_groups else ""

    @cached_property
    def hidden_leak(self) -> str:
        """As `leak`, for training rows that the recipe dropped, which the whole forest predicts."""
        groups = self.data.groups
        if groups is None:
            return ""
        dropped = np.setdiff1d(self.data.pool, self.data.rows)
        shared = np.isin(groups[dropped], groups[self.rows]).any()
        return "the recipe drops rows from groups that the trees have seen" if shared else ""

    def grow(self, index: int, leaf: int) -> tuple[Tree, np.ndarray]:
        """That tree, and which of `rows` it left out. Its sample does not depend on `leaf`."""
        settings, rng = self.settings, np.random.default_rng([6, self.data.seed, index])
        share, most_leaves = settings["sample"], settings["leaves"]
        share = (1.0 if settings["replace"] else 0.632) if share == "auto" else share
        draws = max(round(share * self.unit_count), 1)
        drawn = rng.choice(self.unit_count, draws, replace=settings["replace"], shuffle=False)
        copies = np.bincount(drawn, minlength=self.unit_count)
        if self.unit_count < len(self.rows):
            copies = copies[self._units]
        bag = np.flatnonzero(copies).astype(np.int32)
        own = self._kernel_target.take(bag, axis=0)
        for weighted in (WEIGHT, MASS):
            own[:, weighted] *= copies[bag]
        depth = min(settings["maxdepth"], most_leaves - 1) if most_leaves else settings["maxdepth"]
        limits = Limits(settings["minsplit"], leaf, depth, 0)
        tree = grow_member(
            self._binned, bag, own, self.objective, limits, self.mtry, rng, self.progress
        )
        return best_first(tree, most_leaves) if most_leaves else tree, copies == 0

    def outputs(self, tree: Tree, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """[row, output]: what the tree says of the rows that `wanted` marks, and 0 elsewhere."""
        estimates = leaf_estimates(self.objective, tree.totals)
        outputs = np.zeros((len(wanted), estimates.shape[1]))
        add_outputs(tree, estimates, values, np.flatnonzero(wanted), outputs)
        return outputs
