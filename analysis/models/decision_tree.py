"""The single decision tree: grown, cross-validated and pruned."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, listed, quoted
from analysis.models.protocol import Family, Fit, Fitted
from analysis.models.training import Outcome, TrainingData, check_variation
from analysis.models.tree_settings import SETTINGS, aim_of, limits_of
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import deal_folds, strata
from analysis.tree.cross_validation import CrossValidation, grow_and_validate
from analysis.tree.growing import Limits
from analysis.tree.importance import importance
from analysis.tree.kernels.records import Predictors
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective, Target
from analysis.tree.pruning import Sequence, pruning_sequence
from analysis.tree.ranking import MOST_LEVELS, rank_predictors


@dataclass(frozen=True, eq=False)
class GrownTree:
    """The whole tree at cp. Every pruning of it shares this value."""

    tree: Tree
    objective: Objective
    limits: Limits
    first_cp: float  # what the first split is worth, even if cp has removed it
    cross_validation: CrossValidation | None
    by_hand: bool = False

    @cached_property
    def sequence(self) -> Sequence:
        return pruning_sequence(self.tree, 0.0 if self.by_hand else self.limits.cp)

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.objective.estimates(self.tree.totals)


@dataclass(frozen=True, eq=False)
class FittedTree(Fitted):
    tag = "tree"
    grown: GrownTree
    step: int  # the subtree in use, in the pruning sequence

    @cached_property
    def is_leaf(self) -> np.ndarray:
        """Per node of the grown tree: whether this pruning leaves it unsplit."""
        return self.grown.sequence.entry_step > self.step

    @cached_property
    def tree(self) -> Tree:
        return self.grown.tree.collapsed(self.is_leaf)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The grown tree's nodes that this pruning keeps."""
        return self.grown.tree.surviving(self.is_leaf)

    @cached_property
    def home(self) -> np.ndarray:
        """Per node of the grown tree: itself if kept, else the leaf that it was pruned into."""
        return self.nodes[np.searchsorted(self.nodes, np.arange(len(self.is_leaf)), "right") - 1]

    def pruned_to(self, step: int) -> "FittedTree":
        return replace(self, step=step)

    def with_at_most(self, leaves: int) -> "FittedTree":
        return self.pruned_to(max(int(np.searchsorted(self.grown.sequence.splits, leaves)) - 1, 0))

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.grown.estimates[self.nodes[self.tree.leaves_of(values)]]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return self.grown.objective.decisions(probabilities)

    def default_cutoff(self, event: int) -> float:
        """Flagging costs less than not flagging from this probability on."""
        loss = self.grown.objective.loss
        return float(loss[1 - event, event] / loss.sum())

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        grown, classes = self.grown, len(outcome.classes)
        grown.tree.check([len(each.levels) if each.splits_by_subset else 0 for each in predictors])
        validation = grown.cross_validation
        columns = [validation.error, validation.standard_error] if validation else []
        if not (
            grown.tree.totals.shape[1] == max(classes, 2)
            and grown.objective.aim.class_count == classes
            and grown.objective.class_scale.shape == (classes,)
            and grown.objective.loss.shape == (classes, classes)
            and 0 <= self.step < len(grown.sequence)
            and all(column.shape == (len(grown.sequence),) for column in columns)
        ):
            raise ValueError("the tree does not fit its target or its pruning table")

    def cp_table(self) -> list[dict[str, Any]]:
        sequence, validation = self.grown.sequence, self.grown.cross_validation
        return [
            {
                "cp": float(sequence.cp[step]),
                "splits": int(sequence.splits[step]),
                "rel_error": float(sequence.rel_error[step]),
                "cv_error": float(validation.error[step]) if validation else None,
                "cv_se": float(validation.standard_error[step]) if validation else None,
            }
            for step in range(len(sequence))
        ]

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        scores = importance(self.tree, len(predictors))
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        return {
            "leaves": self.tree.leaf_count,
            "pruned_on": self.grown.objective.risk_name,
            "cp_table": self.cp_table(),
            "importance": {predictors[at].name: float(scores[at]) for at in ranked},
        }


def rank(predictors: tuple[Predictor, ...], values: np.ndarray, progress: Progress) -> Predictors:
    level_counts = [len(each.levels) if each.splits_by_subset else 0 for each in predictors]
    for predictor, count in zip(predictors, level_counts, strict=True):
        if count > MOST_LEVELS:
            raise InputError(
                f"{quoted(predictor.name)} has {count:,} levels, and a tree takes at most "
                f"{MOST_LEVELS:,}. Leave it out of the predictors."
            )
    return rank_predictors(values, level_counts, progress)


def informed_rows(values: np.ndarray) -> np.ndarray:
    """A tree trains on the rows that have at least one predictor."""
    informed = np.zeros(values.shape[1], bool)
    for column in values:
        informed |= ~np.isnan(column)
        if informed.all():
            break
    return informed


def tree_folds(target: Target, objective: Objective, count: int, seed: int) -> np.ndarray | None:
    """Rows without weight form their own stratum, so every fold's tree has some that weigh."""
    if count == 0:
        return None
    groups = strata(target.response, objective.aim.method is Method.CLASSES)
    weighed = target.weight > 0
    return deal_folds(np.where(weighed, groups + 1, 0), min(count, int(weighed.sum())), seed)


def _fold_notices(data: TrainingData, target: Target, settings: Values) -> list[str]:
    folds, name = settings["folds"], quoted(data.roles.target)
    if folds == 0:
        unpruned = "With no folds there is no cross-validation, so the tree stays whole at cp."
        return [] if settings["prune"] == "none" else [unpruned]
    if folds > len(target.response):
        return [f"There are fewer rows than {folds} folds, so each row is a fold."]
    counts = np.bincount(target.response.astype(int)) if data.outcome.classes else np.zeros(0)
    small = [
        f"{quoted(data.outcome.classes[code])} ({counted(int(counts[code]), 'row')})"
        for code in np.flatnonzero((counts > 0) & (counts < folds))
    ]
    if not small:
        return []
    return [
        f"In {name}, {listed(small)} {'has' if len(small) == 1 else 'have'} fewer training rows "
        f"than the {folds} folds, so some folds hold none."
    ]


def fit_tree(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    if settings["folds"] == 1:
        raise InputError("The setting folds must be at least 2, or 0 to skip cross-validation.")
    progress.report(None, "sorting the predictors")
    values, target, notices = data.values(), data.target, []
    informed = informed_rows(values)
    if not informed.any():
        names = listed([quoted(name) for name in data.roles.predictors])
        raise InputError(f"No training row has a value for any predictor ({names}).")
    if not informed.all():
        values, target = values.compress(informed, axis=1), target.take(np.flatnonzero(informed))
        check_variation(data, target, data.rows[informed])
        count = counted(int(np.sum(~informed)), "training row")
        notices.append(f"The tree was grown without {count} in which every predictor is missing.")
    objective, limits = aim_of(settings, data.outcome, target).learn(target), limits_of(settings)
    tree, first_cp, validation = grow_and_validate(
        rank(data.predictors, values, progress),
        target,
        objective,
        limits,
        tree_folds(target, objective, settings["folds"], data.seed),
        progress,
    )
    grown = GrownTree(tree, objective, limits, first_cp, validation)
    step = len(grown.sequence) - 1
    if validation and settings["prune"] != "none":
        step = (
            validation.minimum if settings["prune"] == "cv_min" else validation.one_standard_error
        )
    notices += _fold_notices(data, target, settings)
    return Fit(FittedTree(grown, step), len(target.response), tuple(notices))


TREE = Family(
    "tree",
    "Decision tree",
    "Tree",
    "Splits the rows again and again, then prunes back to what cross-validation supports.",
    SETTINGS,
    fit_tree,
    FittedTree,
    models_counts=lambda settings: settings["objective"] == "poisson",
)
