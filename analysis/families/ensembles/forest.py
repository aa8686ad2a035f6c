"""Random forests, bagging and pasting: the average of trees grown on samples of the rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.threads import map_on_threads, thread_count
from analysis.core.wording import counted
from analysis.data.target import Target
from analysis.families.ensembles.code import forest_predictions
from analysis.families.ensembles.forest_growing import Grower, leaf_estimates
from analysis.families.ensembles.forest_settings import BAGGING_SETTINGS, FOREST_SETTINGS
from analysis.families.ensembles.forest_trials import Trials, best_leaf
from analysis.families.ensembles.tree_ensemble import Curve, History, TreeEnsemble, class_shares
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.warm_up import warm_up
from analysis.metrics.errors import probability_errors, tweedie_deviance
from analysis.models.calibration import Calibration, calibrate_classes
from analysis.models.protocol import Family, Fit, Shuffling, Variant
from analysis.models.training import AMOUNTS_POWER, Outcome, Task, TrainingData
from analysis.models.weighted_rows import reweighted
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import SplitBy
from analysis.prepare.steps.outliers import RemoveOutliers
from analysis.prepare.steps.selection import KeepBest
from analysis.tree.grove import Grove, add_outputs
from analysis.tree.nodes import Tree
from analysis.tree.shuffling import ShuffledSums

MOST_BYTES = 4 << 30
CURVE_POINTS = 40
# Out-of-bag figures are given if no more than this share of the rows is in every tree's sample.
MOST_NEVER_LEFT_OUT = 0.05
# Where a calibration has no out-of-bag rows to go by, this many trees vote on each held-out row.
CALIBRATION_VOTES = 50
# Before their logs are taken, probabilities are raised by this part of their class's share.
_CUSHION = 0.02


def _mean(sums: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """NaN where there is no vote."""
    return sums / np.where(votes > 0, votes, np.nan)[:, None]


def _log_scores(shares: np.ndarray, cushion: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(shares, 0) + cushion)
    return np.diff(logs) if len(cushion) == 2 else logs


@dataclass(frozen=True, eq=False)
class Rescaling:
    """From the mean of the leaves' shares to probabilities, after resampling or class weights."""

    cushion: np.ndarray  # per class
    calibration: Calibration
    correction: np.ndarray  # what a tree needs by itself; see TrainingData.correction

    def apply(self, shares: np.ndarray) -> np.ndarray:
        return class_shares(self.calibration.apply(_log_scores(shares, self.cushion)))

    def check(self, classes: int) -> None:
        self.calibration.check(1 if classes == 2 else classes)
        if not classes or not self.cushion.shape == self.correction.shape == (classes,):
            raise ValueError("the forest's calibration does not fit its classes")


@dataclass(frozen=True, eq=False)
class FittedForest(TreeEnsemble):
    tag, interpolates = "forest", True
    in_bag: np.ndarray  # [tree, row of Fit.rows], in packed bits
    out_of_bag_predictions: np.ndarray | None
    rescaling: Rescaling | None = None

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        estimates = leaf_estimates(self.objective, self.grove.totals)
        return self.grove.per_tree(estimates / len(self.grove))

    @property
    def scale(self) -> str:
        return "identity"

    @property
    def scale_name(self) -> str:
        return "Probability before calibration" if self.rescaling else ""

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        if self.rescaling:
            return self.rescaling.apply(scores)
        return np.minimum(scores, 1) if scores.shape[1] > 1 else scores[:, 0]

    def member(self, index: int) -> FittedTree:
        tree = super().member(index)
        return tree.corrected(self.rescaling.correction) if self.rescaling else tree

    @property
    def out_of_bag(self) -> np.ndarray | None:
        return self.out_of_bag_predictions

    def unseen_by(self, positions: np.ndarray) -> np.ndarray:
        """[tree, row], for those positions in Fit.rows. No tree saw a row whose position is -1."""
        return (self.in_bag[:, positions >> 3] >> (7 - (positions & 7)) & 1 == 0) | (positions < 0)

    def shuffling(self, values: np.ndarray, positions: np.ndarray | None) -> Shuffling | None:
        if positions is None:
            return super().shuffling(values, positions)
        voters = self.unseen_by(positions)
        scores = np.zeros((len(positions), self.outputs[0].shape[1]))
        for tree, outputs, votes in zip(self.grove.trees, self.outputs, voters, strict=True):
            add_outputs(tree, outputs, values, np.flatnonzero(votes), scores)
        sums, count = ShuffledSums(self.grove, self.outputs, values, voters), voters.sum(axis=0)
        return Shuffling(
            _mean(scores * len(self.grove), count),
            lambda columns, orders: _mean(sums.changes(columns, orders) * len(self.grove), count),
            self.from_scores,
        )

    def member_caption(self, index: int) -> str:
        return (
            f"Tree {index + 1:,} of {self.member_count:,}, on its own sample of the training rows. "
            "A row that was drawn twice weighs double. The forest averages its trees' leaves."
        )

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        classes, predictions = len(outcome.classes), self.out_of_bag
        if not (
            self.objective.spec.class_count == classes
            and (self.in_bag.dtype, self.in_bag.shape[:-1]) == (np.uint8, (len(self.grove),))
            and (
                predictions is None
                or (
                    predictions.shape[1:] == ((classes,) if classes else ())
                    and self.in_bag.shape[1] == math.ceil(len(predictions) / 8)
                )
            )
        ):
            raise ValueError("the forest does not fit its rows")
        if self.rescaling:
            self.rescaling.check(classes)


def _refuse_if_too_large(first: Tree, trees: int, leaf: int, rows: int) -> None:
    """By its first tree, since a tree stops where its rows are pure, however small its leaves."""
    needed = trees * (first.leaf_count * (115 + 32 * first.totals.shape[1]) + rows / 8 + 1000)
    if needed > MOST_BYTES:
        raise InputError(
            f"{counted(trees, 'tree')} with leaves of "
            f"{counted(leaf, 'row')} would take about {needed / 2**30:,.0f} GB, and "
            f"the limit is {MOST_BYTES >> 30} GB. Use fewer trees or a larger smallest leaf."
        )


class _OutOfBag:
    """Running sums of the predictions for the rows that each tree left out, and their loss."""

    def __init__(self, grower: Grower, rescaling: Rescaling | None) -> None:
        self._rescaling, self._target = rescaling, grower.target
        self._outcome, count = grower.data.outcome, grower.settings["trees"]
        if rescaling:
            self._target = reweighted(grower.target, rescaling.correction)
        self.sums = np.zeros((len(grower.rows), max(len(self._outcome.classes), 1)))
        self.votes = np.zeros(len(grower.rows))
        self._marks = set(np.ceil(count * np.linspace(0, 1, CURVE_POINTS) ** 2).tolist())
        self._trees = 0
        self._points: list[tuple[int, float]] = []
        self._error_rates: list[tuple[int, float]] = []

    def add(self, outputs: np.ndarray, left_out: np.ndarray) -> None:
        self.sums += outputs
        self.votes += left_out
        self._trees += 1
        if self._trees in self._marks and len(known := np.flatnonzero(self.votes)):
            predicted, target = self._predictions(known), self._target.take(known)
            self._points.append((self._trees, self._loss(predicted, target)))
            if self._outcome.classes:
                wrong = predicted.argmax(axis=1) != target.response
                self._error_rates.append((self._trees, np.average(wrong, weights=target.weight)))

    def _predictions(self, rows: np.ndarray) -> np.ndarray:
        means = _mean(self.sums[rows], self.votes[rows])
        if self._rescaling:
            return self._rescaling.apply(means)
        return means if self._outcome.classes else means[:, 0]

    def _loss(self, predicted: np.ndarray, target: Target) -> float:
        actual, weight, exposure = target
        if self._outcome.classes:
            return probability_errors(actual.astype(int), predicted, weight).brier
        if self._outcome.amounts:
            rates, weight, _ = target.as_rates()
            return tweedie_deviance(rates, predicted, weight, AMOUNTS_POWER) / float(weight.sum())
        if self._outcome.counts:
            return tweedie_deviance(actual, predicted * exposure, weight, 1) / float(weight.sum())
        return float(np.average((actual - predicted) ** 2, weights=weight))

    @property
    def predictions(self) -> np.ndarray:
        """A row that every tree saw gets the others' mean, which knows nothing of it."""
        predicted, known = self._predictions(np.arange(len(self.votes))), self.votes > 0
        predicted[~known] = np.average(predicted[known], 0, self._target.weight[known])
        return predicted

    def history(self, kept: int) -> History:
        outcome, name = self._outcome, "Mean squared error"
        if outcome.classes:
            name = "Brier score"
        elif outcome.counts:
            name = "Mean Tweedie deviance" if outcome.amounts else "Mean Poisson deviance"
        curves, rates = (
            (Curve("Out-of-bag", *np.array(points).T),) if points else ()
            for points in (self._points, self._error_rates)
        )
        return History("Trees", name, curves, kept, rates)


def _grow_all(
    grower: Grower, grow: Callable[[int], tuple[Tree, np.ndarray]], out_of_bag: _OutOfBag | None
) -> tuple[list[Tree], np.ndarray]:
    """The trees, and which rows each one saw, in packed bits."""
    count, progress, width = grower.settings["trees"], grower.progress, grower.width

    def judged(index: int) -> tuple[Tree, np.ndarray, np.ndarray | None]:
        tree, left_out = grow(index)
        return tree, left_out, grower.outputs(tree, grower.values, left_out) if out_of_bag else None

    trees, in_bag = [], []
    # Trees are added up in order, whichever thread grew them. Batches bound what waits in memory.
    batch = thread_count() * min(max(2_000_000 // (len(grower.rows) * width), 1), 10)
    for start in range(0, count, batch):
        progress.report(start / count, f"{start:,} of {counted(count, 'tree')}")
        for tree, left_out, outputs in map_on_threads(
            judged, range(start, min(start + batch, count)), progress
        ):
            trees.append(tree)
            in_bag.append(np.packbits(~left_out))
            if out_of_bag and outputs is not None:
                out_of_bag.add(outputs, left_out)
        if out_of_bag and not grower.hidden_leak:
            progress.partial = out_of_bag.history(0)
    return trees, np.array(in_bag)


def _prior_odds(grower: Grower) -> Rescaling:
    """What the leaves' shares need if they can be taken at their word."""
    target, classes = grower.target, len(grower.data.outcome.classes)
    totals, correction = target.class_weights(classes), grower.data.correction_of(target)
    shift = _log_scores(correction[None], np.zeros(classes))[0]
    cushion = _CUSHION * np.maximum(totals, target.weight.min()) / totals.sum()
    return Rescaling(cushion, Calibration(1.0, shift), correction)


def _calibrated(
    rough: Rescaling, grower: Grower, leaf: int, out_of_bag: _OutOfBag | None
) -> Rescaling:
    """Deep trees do not take on the shares of their rows, so no formula undoes those."""
    if out_of_bag:
        tallies, targets = [(out_of_bag.sums, out_of_bag.votes)], [grower.target]
    else:
        trials = Trials(grower)
        found = trials.tallies(leaf, min(CALIBRATION_VOTES, grower.settings["trees"]))
        tallies, targets = [(each.sums, each.votes) for each in found], trials.targets
    scores = [_log_scores(_mean(sums, votes), rough.cushion) for sums, votes in tallies]
    return replace(rough, calibration=calibrate_classes(grower.data, scores, targets))


def fit_forest(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    progress.report(None, "sorting the predictors")
    grower, count, leaf = Grower(data, settings, progress), settings["trees"], settings["minbucket"]
    leaf, grown = best_leaf(grower) if leaf == "auto" else (leaf, {})
    grown[0] = grown.get(0) or grower.grow(0, leaf)
    _refuse_if_too_large(grown[0][0], count, leaf, len(grower.rows))
    rescaling = _prior_odds(grower) if grower.is_steered else None
    out_of_bag = None if grower.leak else _OutOfBag(grower, rescaling)
    trees, in_bag = _grow_all(
        grower, lambda index: grown.get(index) or grower.grow(index, leaf), out_of_bag
    )
    withheld = grower.leak or grower.hidden_leak
    if out_of_bag and np.mean(out_of_bag.votes == 0) > MOST_NEVER_LEFT_OUT:
        out_of_bag, withheld = None, "too many rows are in every tree's sample"
    if rescaling:
        rescaling = _calibrated(rescaling, grower, leaf, out_of_bag)
    if withheld:
        out_of_bag = None
    elif rescaling:  # the curve is drawn again, of the probabilities as they now are
        out_of_bag, rows = _OutOfBag(grower, rescaling), len(grower.rows)
        _grow_all(
            grower, lambda at: (trees[at], np.unpackbits(in_bag[at], count=rows) == 0), out_of_bag
        )
    fitted = FittedForest(
        Grove.of(trees),
        grower.objective,
        out_of_bag.history(count) if out_of_bag else History("Trees", "", (), count),
        in_bag,
        out_of_bag.predictions if out_of_bag else None,
        rescaling,
    )
    return Fit(fitted, grower.rows, tuple(_notices(grower, leaf, withheld)))


def _notices(grower: Grower, leaf: int, withheld: str) -> Iterator[Notice]:
    yield Notice(
        "forest_shape",
        f"Each split chose among {grower.mtry:,} of {counted(len(grower.values), 'predictor')}, "
        f"and each leaf holds at least {counted(leaf, 'row')}.",
        figures={"mtry": grower.mtry, "minbucket": leaf},
    )
    if grower.unit_count < len(grower.rows):
        yield Notice("drawn_by_group", "Rows that belong together are drawn together.")
    if grower.is_steered:
        text = "Probabilities are calibrated on rows that the trees did not see."
        yield Notice("calibrated", text)
    if withheld:
        yield Notice("no_out_of_bag", f"There are no out-of-bag figures, because {withheld}.")
    else:
        text = "Training figures are out-of-bag: each row by the trees that never saw it."
        yield Notice("out_of_bag", text)


def _withhold_leaky_figures(model: dict[str, Any]) -> None:
    """Its forests drew single rows, whatever groups, periods or chosen predictors tied them."""
    fitted, target = model["fitted"], model["roles"]["target"]
    has_seen_target = any(
        step["type"] == KeepBest.tag
        or (step["type"] == RemoveOutliers.tag and target in step["columns"])
        for step in model["recipe"]
    )
    if has_seen_target or model["partition"].get("by") in (SplitBy.GROUP, SplitBy.TIME):
        fitted["out_of_bag_predictions"], fitted["history"]["curves"] = None, []
    elif len(model["outcome"]["classes"]) > 2:
        fitted["history"]["loss_name"] = "Half the Brier score"


FOREST = Family(
    "forest",
    "Random forest",
    "Forest",
    "Averages many deep trees, each on its own sample of the rows, with a few variables drawn "
    "for each split. It needs little tuning.",
    FOREST_SETTINGS,
    fit_forest,
    FittedForest,
    task=lambda settings: Task.COUNT if settings["objective"] == "poisson" else Task.AUTO,
    pane="ensemble",
    warm_up=warm_up,
    code=forest_predictions,
    from_format_1=_withhold_leaky_figures,
)

BAGGING = replace(
    FOREST,
    kind="bagging",
    title="Bagging or pasting",
    short_title="Bagging",
    summary="Averages many deep trees, each on its own sample of the rows and with every "
    "variable. Without replacement it is called pasting.",
    settings=BAGGING_SETTINGS,
    variants=(
        Variant(
            "Bagging",
            "Bagging",
            "Averages many deep trees, each on rows drawn with replacement with every variable.",
            {"replace": True},
        ),
        Variant(
            "Pasting",
            "Pasting",
            "As bagging, but each tree's rows are drawn without replacement.",
            {"replace": False},
        ),
    ),
)
