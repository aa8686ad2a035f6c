"""Random forests, bagging and pasting: the average of trees grown on samples of the rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values, number_rows
from analysis.core.threads import map_on_threads, thread_count
from analysis.core.wording import counted, listed, quoted
from analysis.models.ensembles.forest_settings import BAGGING_SETTINGS, FOREST_SETTINGS
from analysis.models.ensembles.rows import distinct_rows
from analysis.models.ensembles.tree_ensemble import Curve, History, TreeEnsemble, level_counts
from analysis.models.protocol import Family, Fit, correct
from analysis.models.training import Outcome, Task, TrainingData
from analysis.prepare.encoding import Predictor
from analysis.tree.grove import Grove, add_outputs
from analysis.tree.growing import Limits, best_first, grow_member
from analysis.tree.held_out import poisson_deviances
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Aim, Method, Objective, Target
from analysis.tree.ranking import bin_predictors

MOST_BYTES = 4 << 30
CURVE_POINTS = 40
# An automatic leaf of a Poisson forest expects this many events.
LEAF_EVENTS = 5


def _estimates(objective: Objective, totals: np.ndarray) -> np.ndarray:
    return objective.estimates(totals).reshape(len(totals), -1)


def _mean(sums: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """NaN where there is no vote."""
    means = sums / np.where(votes > 0, votes, np.nan)[:, None]
    return means if sums.shape[1] > 1 else means[:, 0]


@dataclass(frozen=True, eq=False)
class FittedForest(TreeEnsemble):
    tag = "forest"
    in_bag: np.ndarray  # [tree, row of Fit.rows], in packed bits
    out_of_bag_predictions: np.ndarray | None

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        return self.grove.per_tree(_estimates(self.objective, self.grove.totals) / len(self.grove))

    @property
    def scale(self) -> str:
        return "identity"

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        return np.minimum(scores, 1) if scores.shape[1] > 1 else scores[:, 0]

    @property
    def out_of_bag(self) -> np.ndarray | None:
        return self.out_of_bag_predictions

    def unseen_by(self, positions: np.ndarray) -> np.ndarray:
        """[tree, row], for those positions in Fit.rows. No tree saw a row whose position is -1."""
        return (self.in_bag[:, positions >> 3] >> (7 - (positions & 7)) & 1 == 0) | (positions < 0)

    def predict_by(self, voters: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each row by the trees that `voters[tree, row]` marks."""
        sums = np.zeros((values.shape[1], self.outputs[0].shape[1]))
        for tree, outputs, votes in zip(self.grove.trees, self.outputs, voters, strict=True):
            add_outputs(tree, outputs, values, np.flatnonzero(votes), sums)
        return _mean(sums * len(self.grove), voters.sum(axis=0))

    def member_caption(self, index: int) -> str:
        return (
            f"Tree {index + 1:,} of {self.member_count:,}, on its own sample of the training rows. "
            "A row that was drawn twice weighs double. The forest averages its trees' leaves."
        )

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        classes, predictions = len(outcome.classes), self.out_of_bag
        if not (
            self.objective.aim.class_count == classes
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


def _objective(settings: Values, outcome: Outcome, target: Target) -> Objective:
    classes, asked = outcome.classes, settings["class_weights"]
    if not classes:
        return Aim(Method.RATE if outcome.counts else Method.MEAN).learn(target)
    priors: tuple[float, ...] = (1.0,) * len(classes) if asked == "balanced" else ()
    for weights in number_rows(asked):
        if len(weights) != len(classes):
            raise InputError(
                f"The setting class_weights is for {len(weights)} classes, but the target has "
                f"{len(classes)}: {listed([quoted(label) for label in classes])}."
            )
        totals = np.bincount(target.response.astype(int), target.weight, len(classes))
        priors = tuple((totals * weights).tolist())
    entropy = settings["criterion"] == "entropy"
    return Aim(Method.CLASSES, len(classes), entropy, True, priors).learn(target)


def _smallest_leaf(settings: Values, outcome: Outcome, target: Target) -> int:
    """Automatic leaves grow with the table: they stay less noisy, and the forest fits in memory."""
    if settings["minbucket"] != "auto":
        return settings["minbucket"]
    rows = len(target.response)
    leaf = math.sqrt(rows) / (10 if outcome.classes else 25)
    if outcome.counts:
        leaf = max(leaf, min(LEAF_EVENTS * rows / max(target.response.sum(), 1), rows / 20))
    return max(round(leaf), 1)


def _columns_per_split(settings: Values, outcome: Outcome, count: int) -> int:
    asked = settings.get("mtry", count)
    if asked == "auto":
        return max(1, math.isqrt(count), 0 if outcome.classes else count // 3)
    return min(asked, count)


def _refuse_if_too_large(settings: Values, limits: Limits, rows: int, width: int) -> None:
    leaves = min(0.7 * rows / limits.minbucket, 2.0**limits.maxdepth, settings["leaves"] or np.inf)
    needed = settings["trees"] * (leaves * (115 + 32 * width) + rows / 8 + 1000)
    if needed > MOST_BYTES:
        raise InputError(
            f"{counted(settings['trees'], 'tree')} with leaves of "
            f"{counted(limits.minbucket, 'row')} would take about {needed / 2**30:,.0f} GB, and "
            f"the limit is {MOST_BYTES >> 30} GB. Use fewer trees or a larger smallest leaf."
        )


class _OutOfBag:
    """Running sums of the predictions for the rows that each tree left out."""

    def __init__(self, data: TrainingData, target: Target) -> None:
        self._outcome, self._correction = data.outcome, data.correction
        if data.correction is not None:
            scale = data.correction[target.response.astype(int)]
            target = target._replace(weight=target.weight * scale)
        self._target = target
        self._sums = np.zeros((len(target.response), max(len(data.outcome.classes), 1)))
        self._votes = np.zeros(len(target.response))
        self._points: list[tuple[int, float]] = []

    def add(self, outputs: np.ndarray, left_out: np.ndarray) -> None:
        self._sums += outputs
        self._votes += left_out

    @property
    def predictions(self) -> np.ndarray | None:
        return _mean(self._sums, self._votes) if self._votes.any() else None

    def measure(self, trees: int) -> None:
        if not len(known := np.flatnonzero(self._votes)):
            return
        predicted = _mean(self._sums[known], self._votes[known])
        actual, weight, exposure = self._target.take(known)
        if self._outcome.classes:
            predicted = correct(predicted, self._correction)
            own = predicted[np.arange(len(known)), actual.astype(int)]
            losses = (np.einsum("ij,ij->i", predicted, predicted) - 2 * own + 1) / 2
        elif self._outcome.counts:
            losses = poisson_deviances(actual, predicted * exposure)
        else:
            losses = (actual - predicted) ** 2
        self._points.append((trees, float(np.average(losses, weights=weight))))

    def history(self, kept: int) -> History:
        outcome = self._outcome
        name = "Mean Poisson deviance" if outcome.counts else "Mean squared error"
        curves = (Curve("Out-of-bag", *np.array(self._points).T),) if self._points else ()
        return History("Trees", "Brier score" if outcome.classes else name, curves, kept)


def fit_forest(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    progress.report(None, "sorting the predictors")
    (rows, target), outcome, count = distinct_rows(data), data.outcome, settings["trees"]
    objective, most_leaves = _objective(settings, outcome, target), settings["leaves"]
    depth = min(settings["maxdepth"], most_leaves - 1) if most_leaves else settings["maxdepth"]
    limits = Limits(settings["minsplit"], _smallest_leaf(settings, outcome, target), depth, 0)
    width = max(len(outcome.classes), 1)
    _refuse_if_too_large(settings, limits, len(rows), width)
    values = data.values(rows)
    binned = bin_predictors(values, level_counts(data.predictors), progress)
    mtry = _columns_per_split(settings, outcome, len(values))
    share = settings["sample"]
    share = (1.0 if settings["replace"] else 0.632) if share == "auto" else share
    draws, kernel_target = max(round(share * len(rows)), 1), objective.kernel_target(target)

    def grow(index: int) -> tuple[Tree, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([6, data.seed, index])
        drawn = rng.choice(len(rows), draws, replace=settings["replace"], shuffle=False)
        copies = np.bincount(drawn, minlength=len(rows))
        left_out = copies == 0
        bag = np.flatnonzero(~left_out).astype(np.int32)
        own = kernel_target.take(bag, axis=0)
        for weighted in range(2):
            own[:, weighted] *= copies[bag]
        tree = grow_member(binned, bag, own, objective, limits, mtry, rng, progress)
        tree = best_first(tree, most_leaves) if most_leaves else tree
        outputs = np.zeros((len(rows), width))
        estimates = _estimates(objective, tree.totals)
        add_outputs(tree, estimates, values, np.flatnonzero(left_out), outputs)
        return tree, outputs, left_out

    trees: list[Tree] = []
    in_bag, out_of_bag = [], _OutOfBag(data, target)
    marks = set(np.ceil(count * np.linspace(0, 1, CURVE_POINTS) ** 2).astype(int).tolist())
    # Trees are added up in order, whichever thread grew them. Batches bound what waits in memory.
    batch = thread_count() * min(max(2_000_000 // (len(rows) * width), 1), 10)
    for start in range(0, count, batch):
        progress.report(start / count, f"{start:,} of {counted(count, 'tree')}")
        for tree, outputs, left_out in map_on_threads(
            grow, range(start, min(start + batch, count)), progress
        ):
            trees.append(tree)
            in_bag.append(np.packbits(~left_out))
            out_of_bag.add(outputs, left_out)
            if len(trees) in marks:
                out_of_bag.measure(len(trees))
        progress.partial = out_of_bag.history(0)
    fitted = FittedForest(
        Grove.of(trees),
        objective,
        out_of_bag.history(count),
        np.array(in_bag),
        out_of_bag.predictions,
    )
    return Fit(fitted, rows, _notices(fitted, mtry, len(values), limits))


def _notices(fitted: FittedForest, mtry: int, columns: int, limits: Limits) -> tuple[str, ...]:
    notices = [
        f"Each split chose among {mtry:,} of {counted(columns, 'predictor')}, and each leaf "
        f"holds at least {counted(limits.minbucket, 'row')}."
    ]
    if fitted.out_of_bag is None:
        notices.append("Every tree saw every row, so there are no out-of-bag figures.")
    elif seen := int(np.isnan(fitted.out_of_bag).reshape(len(fitted.out_of_bag), -1)[:, 0].sum()):
        notices.append(
            f"No tree left out {seen:,} of the training rows, which flatters the out-of-bag "
            "figures. Grow more trees."
        )
    else:
        notices.append("Training figures are out-of-bag: each row by the trees that never saw it.")
    return tuple(notices)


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
    pane="Ensemble",
)

BAGGING = replace(
    FOREST,
    kind="bagging",
    title="Bagging or pasting",
    short_title="Bagging",
    summary="Averages many deep trees, each on its own sample of the rows and with every "
    "variable. Without replacement it is called pasting.",
    settings=BAGGING_SETTINGS,
)
