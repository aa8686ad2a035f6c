"""AdaBoost: SAMME for classes (Zhu and others 2009), AdaBoost.R2 for numbers (Drucker 1997)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import AUTOMATIC, Integer, Real, RealOrChoice, Values
from analysis.core.threads import map_on_threads
from analysis.core.wording import counted, rounded
from analysis.data.target import Target
from analysis.families.ensembles.code import adaboost_predictions
from analysis.families.ensembles.forest_settings import MINBUCKET
from analysis.families.ensembles.tree_ensemble import Curve, History, TreeEnsemble, class_shares
from analysis.families.tree.fitted import level_counts
from analysis.families.tree.warm_up import warm_up
from analysis.models.calibration import (
    CALIBRATE,
    Calibration,
    calibrate_classes,
    calibrate_numbers,
    calibration_folds,
)
from analysis.models.protocol import Family, Fit
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor
from analysis.tree.grove import Grove, add_outputs, by_blocks
from analysis.tree.growing import Limits, grow_member
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective, ObjectiveSpec
from analysis.tree.ranking import bin_predictors

# A tree without error would get an infinite vote, and a row long since right a weight of zero.
_LEAST_ERROR, LEAST_WEIGHT = 1e-10, 1e-30
_CURVE_ROWS = 5000
CALIBRATION_FOLDS = 3
_CALIBRATED = "Predictions are calibrated on held-out folds of the training rows."

SETTINGS = (
    Integer(
        "rounds",
        "Rounds",
        100,
        "The number of trees.",
        1,
        2000,
        search=(30, 100, 300),
        restrains="lower",
    ),
    Real(
        "learning_rate",
        "Learning rate",
        0.5,
        "Shrinks each tree's vote, and how far the rows are reweighted after it.",
        0.001,
        2,
        search=(0.1, 0.5, 1.0),
        restrains="lower",
    ),
    RealOrChoice(
        "maxdepth",
        "Depth of each tree (maxdepth)",
        "auto",
        "1 gives stumps. Automatic is 2 for two classes, more for more, and 5 for numbers.",
        1,
        12,
        AUTOMATIC,
        whole=True,
        search=(1, 2, 4),
        restrains="lower",
    ),
    replace(
        MINBUCKET,
        help="The fewest rows that a leaf may hold. Automatic is 1, and more for a number with a "
        "long tail.",
        advanced=True,
        search=(),
    ),
    CALIBRATE,
)


def _per_node(objective: Objective, tree: Tree) -> np.ndarray:
    """Per node, its class or its mean."""
    estimates = objective.estimates(tree.totals)
    return objective.decisions(estimates) if objective.spec.class_count else estimates


def per_row(objective: Objective, tree: Tree, values: np.ndarray) -> np.ndarray:
    per_node, found = _per_node(objective, tree), np.zeros((values.shape[1], 1))
    add_outputs(tree, per_node.astype(float).reshape(-1, 1), values, np.arange(len(found)), found)
    return found[:, 0]


def losses_of(predicted: np.ndarray, response: np.ndarray, classes: int) -> np.ndarray:
    """Per row, from 0 to 1."""
    losses = np.abs(predicted - response)
    return np.sign(losses) if classes else losses / (losses.max() or 1)


def _weighted_median(predicted: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """`predicted` is [row, tree]."""
    order, rows = np.argsort(predicted, axis=1), np.arange(len(predicted))
    middle = np.argmax(np.cumsum(votes[order], axis=1) >= votes.sum() / 2, axis=1)
    return predicted[rows, order[rows, middle]]


class RunningError:
    """Of the trees so far, on some of the rows. A median is slow, so it is taken now and then."""

    def __init__(self, target: Target, classes: int) -> None:
        count = len(target.response)
        self._rows = np.linspace(0, count - 1, min(count, _CURVE_ROWS)).astype(int)
        self._target, self._tally = target.take(self._rows), np.zeros((len(self._rows), classes))
        self._predicted: list[np.ndarray] = []
        self._points: list[tuple[int, float]] = []

    def add(self, predicted: np.ndarray, votes: list[float], is_last: bool) -> None:
        (actual, weight, _), predicted = self._target, predicted[self._rows]
        if self._tally.size:
            self._tally[np.arange(len(predicted)), predicted.astype(int)] += votes[-1]
            losses = self._tally.argmax(axis=1) != actual
        else:
            self._predicted.append(predicted)
            if self._points and not is_last and len(votes) < 1.2 * self._points[-1][0]:
                return
            losses = (
                _weighted_median(np.column_stack(self._predicted), np.array(votes)) - actual
            ) ** 2
        self._points.append((len(votes), float(np.average(losses, weights=weight))))

    def history(self, kept: int) -> History:
        name = "Error rate" if self._tally.size else "Mean squared error"
        return History(
            "Rounds", name, (Curve(Curve.TRAINING, *np.array(self._points).T.copy()),), kept
        )


@dataclass(frozen=True, eq=False)
class FittedAdaBoost(TreeEnsemble):
    tag = "adaboost"
    votes: np.ndarray  # per tree
    calibration: Calibration | None = None  # of the summed votes, or of the median

    @property
    def line(self) -> Calibration:
        return self.calibration or Calibration(1.0, np.zeros(1))

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        count = self.objective.spec.class_count
        places = np.array([[-1.0], [1.0]]) if count == 2 else np.eye(count)
        pairs = zip(self.grove.trees, self.line.slope * self.votes, strict=True)
        return [vote * places[_per_node(self.objective, tree)] for tree, vote in pairs]

    @property
    def scale(self) -> str | None:
        return {0: None, 2: "logit"}.get(self.objective.spec.class_count, "softmax")

    def scores(self, values: np.ndarray) -> np.ndarray:
        if self.scale:
            return self.line.shift + super().scores(values)
        return self.line.apply(by_blocks(self._median, values)[:, None])

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        """The exponential loss is least where the votes are the log-probabilities."""
        return class_shares(scores) if self.scale else scores[:, 0]

    def corrected(self, correction: np.ndarray) -> "FittedAdaBoost | None":
        return self if self.calibration else None

    def _median(self, values: np.ndarray) -> np.ndarray:
        predicted = np.column_stack([per_row(self.objective, t, values) for t in self.grove.trees])
        return _weighted_median(predicted, self.votes)

    def gains(self, column_count: int) -> np.ndarray:
        return self.grove.gains(column_count, self.votes)

    def member_caption(self, index: int) -> str:
        use = (
            "A leaf votes for its heaviest class"
            if self.scale
            else "A leaf's mean enters a weighted median"
        )
        return (
            f"Round {index + 1:,} of {self.member_count:,}, on rows weighted towards earlier "
            f"mistakes. {use}, with weight {rounded(float(self.votes[index]))}."
        )

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        one_each = (self.votes.shape, self.votes.dtype) == ((len(self.grove),), np.float64)
        if not one_each or self.objective.spec.class_count != len(outcome.classes):
            raise ValueError("AdaBoost's votes do not fit its trees")
        if self.calibration:
            self.calibration.check(len(outcome.classes) if len(outcome.classes) > 2 else 1)


def _smallest_leaf(settings: Values, outcome: Outcome, target: Target) -> int:
    """The reweighting seeks out outliers, which must not get leaves of their own.

    The mean of as many rows as their excess kurtosis has a tail that is nearly normal.
    """
    if settings["minbucket"] != "auto":
        return settings["minbucket"]
    response, weight, _ = target
    if outcome.classes or not np.ptp(response):
        return 1
    squares = ((response - np.average(response, weights=weight)) / np.ptp(response)) ** 2
    kurtosis = np.average(squares**2, weights=weight) / np.average(squares, weights=weight) ** 2
    return max(round(min(kurtosis - 3, len(response) / 10)), 1)


def _boost(
    data: TrainingData, settings: Values, progress: Progress, is_watched: bool
) -> tuple[FittedAdaBoost, list[Notice]]:
    (rows, target), classes = distinct_rows(data), len(data.outcome.classes)
    values, rate, rounds = data.values(rows), settings["learning_rate"], settings["rounds"]
    binned = bin_predictors(values, level_counts(data.predictors), progress)
    objective = ObjectiveSpec(
        Method.CLASSES if classes else Method.MEAN, classes, brier=True
    ).learn(target)
    depth = settings["maxdepth"]
    depth = (classes.bit_length() or 5) if depth == "auto" else depth
    limits = Limits(2, _smallest_leaf(settings, data.outcome, target), depth, 0)
    rng = np.random.default_rng([7, data.seed])
    others, weight = max(classes - 1, 1), target.weight
    overall = RunningError(target, classes)
    trees: list[Tree] = []
    votes, notices = [], []
    for done in range(rounds):
        if is_watched:
            progress.report(done / rounds, f"{done:,} of {counted(rounds, 'round')}")
        weight = np.maximum(weight / weight.mean(), LEAST_WEIGHT)
        own = objective.kernel_target(target._replace(weight=weight))
        bag = np.arange(len(rows), dtype=np.int32)
        tree = grow_member(binned, bag, own, objective, limits, len(values), rng, progress)
        predicted = per_row(objective, tree, values)
        losses = losses_of(predicted, target.response, classes)
        error = float(np.average(losses, weights=weight))
        alpha = math.log(max(1 - error, _LEAST_ERROR) / max(error, _LEAST_ERROR) * others)
        if alpha > 0 or not trees:
            trees.append(tree)
            votes.append(rate * max(alpha, _LEAST_ERROR))
            if is_watched or not done:
                overall.add(predicted, votes, done + 1 == rounds)
            if is_watched:
                progress.partial = overall.history(0)
        if alpha <= 0 or error == 0:
            why = "a tree made no mistake" if error == 0 else "a tree did no better than chance"
            text = f"It stopped after {counted(len(trees), 'round')}, because {why}."
            notices.append(Notice("stopped_early", text))
            break
        weight = weight * np.exp(votes[-1] * losses)
    fitted = FittedAdaBoost(
        Grove.of(trees), objective, overall.history(len(trees)), np.array(votes)
    )
    return fitted, notices


def fit_adaboost(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    """Its votes grow ever surer, and its median chases outliers, so both are calibrated."""
    progress.report(None, "sorting the predictors")
    folds = calibration_folds(data, CALIBRATION_FOLDS) if settings["calibrate"] else []
    (fitted, notices), *others = map_on_threads(
        lambda own: _boost(own, settings, progress, own is data),
        [data, *(fold.data for fold in folds)],
        progress,
    )
    if folds:
        scores = [each.scores(fold.values) for (each, _), fold in zip(others, folds, strict=True)]
        targets = [fold.target for fold in folds]
        if data.outcome.classes:
            calibration = calibrate_classes(data, scores, targets)
        else:
            calibration = calibrate_numbers(data, scores, targets, fitted.scores(data.values()))
        history = replace(fitted.history, loss_name=f"{fitted.history.loss_name}, uncalibrated")
        fitted = replace(fitted, history=history, calibration=calibration)
        notices.append(Notice("calibrated", _CALIBRATED))
    return Fit(fitted, distinct_rows(data)[0], tuple(notices))


ADABOOST = Family(
    "adaboost",
    "AdaBoost",
    "AdaBoost",
    "Grows small trees in turn, each with more weight on the rows that the last got wrong, and "
    "lets them vote.",
    SETTINGS,
    fit_adaboost,
    FittedAdaBoost,
    suits=lambda outcome: not outcome.counts,
    pane="ensemble",
    warm_up=warm_up,
    code=adaboost_predictions,
)
