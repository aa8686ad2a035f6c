"""Gradient boosting. LightGBM grows the trees, and they are kept as our own."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.core.threads import thread_count
from analysis.core.wording import counted, exact, quoted
from analysis.families.ensembles.boosting_loss import Loss, loss_of
from analysis.families.ensembles.boosting_run import BinnedRows, Run
from analysis.families.ensembles.boosting_settings import AUTO, SETTINGS, sizes_to_try
from analysis.families.ensembles.boosting_trials import best_trial
from analysis.families.ensembles.code import boosting_predictions
from analysis.families.ensembles.tree_ensemble import Curve, History, TreeEnsemble, class_shares
from analysis.families.tree.warm_up import warm_up
from analysis.models.calibration import Calibration, calibrate_classes, calibration_folds
from analysis.models.protocol import Family, Fit
from analysis.models.training import Outcome, Task, TrainingData
from analysis.models.weighted_rows import HeldOut, held_out, held_out_folds
from analysis.prepare.encoding import Predictor
from analysis.tree.grove import Grove
from analysis.tree.objectives import Method, Objective, ObjectiveSpec

# Once the folds have held out this many rows, more of them would not change the rounds, or
# the size of tree. A row counts once for each tree of a round.
ENOUGH_HELD_OUT = 50_000
_ENOUGH_FOR_A_SIZE = 2500
# Below this many cells a tree is too little work to share, so each fold takes a thread instead.
_CELLS_FOR_THREADS = 500_000
_CURVE_POINTS = 10
# LightGBM's number of threads is global to the process, so fits take turns.
_TURN = threading.Lock()


@dataclass(frozen=True, eq=False)
class FittedBoosting(TreeEnsemble):
    """With three or more classes, each round has a tree for every class in turn."""

    tag = "boosting"
    link: str
    start: np.ndarray  # the scores before any tree
    power: float | None
    classes: tuple[str, ...]
    # As they were used. None in a project from before they could be automatic.
    leaves: int | None = None
    learning_rate: float | None = None

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        places = np.eye(len(self.start))
        amounts = self.grove.per_tree(self.objective.estimates(self.grove.totals))
        return [np.outer(own, places[at % len(places)]) for at, own in enumerate(amounts)]

    @property
    def scale(self) -> str:
        return self.link

    @property
    def deviance_power(self) -> float | None:
        return self.power

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.start + super().scores(values)

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        if self.classes:
            return class_shares(scores)
        return np.exp(scores[:, 0]) if self.link == "log" else scores[:, 0]

    def chosen_settings(self) -> dict[str, Value]:
        used = {"leaves": self.leaves, "learning_rate": self.learning_rate}
        known = {name: value for name, value in used.items() if value is not None}
        return {"rounds": self.history.kept, "early_stopping": False, **known}

    def member_caption(self, index: int) -> str:
        round_, code = divmod(index, len(self.start))
        if self.link == "softmax":
            score = f"the score of {quoted(self.classes[code])}"
        elif self.link == "logit":
            score = f"the log-odds of {quoted(self.classes[1])}"
        else:
            score = "the log of the prediction" if self.link == "log" else "the prediction"
        return (
            f"Round {round_ + 1:,} of {self.history.kept:,}. A leaf's figure is what this tree "
            f"adds to {score}, after the learning rate."
        )

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        super().check(predictors, outcome)
        count = len(outcome.classes)
        links = ("softmax",) if count > 2 else ("logit",) if count else ("identity", "log")
        if not (
            self.start.shape == (count if count > 2 else 1,)
            and self.classes == outcome.classes
            and self.link in links
            and self.objective.spec == ObjectiveSpec(Method.MEAN)
        ):
            raise ValueError("the boosted model does not fit its target")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, object]:
        return {"rounds": self.history.kept} | super().report(predictors)


def _run_through(run: Run, rounds: int, progress: Progress) -> History:
    """A loss costs a good part of a round, so on a large table only some are measured."""
    is_large = run.binned.values.size * len(run.binned.start) > _CELLS_FOR_THREADS
    points = min(rounds, _CURVE_POINTS * (1 if is_large else 20))
    marks = np.unique(np.ceil(rounds * np.linspace(0, 1, points + 1)[1:] ** 2).astype(int))
    live, title = progress.partial is None, run.binned.loss.title
    for at, mark in enumerate(marks):
        _advance_to(run, mark, rounds, progress)
        run.measure_training()
        if run.binned.held is not None:
            run.measure_held()
        named = ((Curve.TRAINING, run.training_losses), ("Validation", run.held_losses))
        curves = tuple(Curve(name, marks[: at + 1], np.array(own)) for name, own in named if own)
        if live:
            progress.partial = History("Rounds", title, curves, 0)
    return History("Rounds", title, curves, rounds)


def _advance_to(run: Run, goal: int, rounds: int, progress: Progress) -> None:
    while run.rounds < goal:
        progress.report(run.rounds / rounds, f"{run.rounds:,} of {counted(rounds, 'round')}")
        run.advance(1, progress)


@contextmanager
def _taking_turns(progress: Progress) -> Iterator[None]:
    while not _TURN.acquire(timeout=0.05):
        progress.report(None, "waiting for another boosted model")
    try:
        yield
    finally:
        _TURN.release()


def _calibration(data: TrainingData, runs: list[Run], rounds: int) -> Calibration:
    """Trees learn the repeated or remaining rows by heart, and not just their shares."""
    pairs = [(run.scores(x.values, rounds), x.target) for run in runs if (x := run.binned.held)]
    return calibrate_classes(data, [each for each, _ in pairs], [each for _, each in pairs])


def _boost(
    data: TrainingData, loss: Loss, settings: Values, progress: Progress
) -> tuple[Run, History, str, Calibration | None]:
    """The final run, its curves, what it was stopped on, and the line that undoes resampling."""
    rows, columns, trees = len(data.rows), len(data.predictors), loss.trees_per_round
    threads = thread_count() if rows * columns > _CELLS_FOR_THREADS else 1
    sizes = sizes_to_try(settings, rows, columns, trees)

    def binned(own: TrainingData, held: HeldOut | None) -> BinnedRows:
        progress.report(None, "sorting the predictors")
        return BinnedRows(own, held, loss, sizes[0], threads, progress)

    weighs = data.target_at(data.validation_rows).weight.any()
    validation, run, basis = held_out(data, data.validation_rows) if weighs else None, None, ""
    if not settings["early_stopping"]:
        run = Run(binned(data, validation), sizes[0])
        history, runs = _run_through(run, settings["rounds"], progress), [run]
        if loss.resampled and not validation:
            folds = calibration_folds(data, settings["folds"])
            runs = [Run(binned(fold.data, fold), sizes[0]) for fold in folds]
            for each in runs:
                each.advance(history.kept, progress)
    elif validation:
        trial = best_trial(sizes, [binned(data, validation)], 1, "Validation", progress)
        runs, history = trial.runs, trial.history("Validation")
        run, basis = runs[0], "on the validation rows"
    else:
        dealt = held_out_folds(data, data.folds(settings["folds"]), ENOUGH_HELD_OUT // trees)
        if not (folds := [fold for fold in dealt if loss.can_learn(fold.data.target)]):
            raise InputError(
                "There are too few training rows to stop early. Turn that setting off."
            )
        tried_on = math.ceil(_ENOUGH_FOR_A_SIZE / trees / len(folds[0].rows))
        name = "Cross-validated"
        basis = f"on {counted(len(folds), 'held-out fold')} of the training rows"
        trial = best_trial(sizes, [binned(x.data, x) for x in folds], tried_on, name, progress)
        history, runs = trial.history(name), trial.runs
    calibration = _calibration(data, runs, history.kept) if loss.resampled else None
    if run is None:
        chosen = runs[0].settings
        runs.clear()
        folds.clear()
        run = Run(binned(data, None), chosen)
        _advance_to(run, history.kept, history.kept, progress)
    return run, history, basis, calibration


def _balanced(fitted: FittedBoosting, binned: BinnedRows) -> FittedBoosting:
    """Only the Poisson loss keeps the total under the log link. Tweedie's and Gamma's run low."""
    rates, weight, _ = binned.target
    ratio = np.sum(weight * rates) / np.sum(weight * fitted.predict(binned.values))
    return replace(fitted, start=fitted.start + np.log(ratio))


def _stopping_notices(kept: int, best: int, most: int, basis: str) -> Iterator[Notice]:
    if basis:
        text = f"Early stopping kept {counted(kept, 'round')}, the best {basis}."
        yield Notice("early_stopping", text, figures={"rounds": kept})
    if basis and kept == most:
        advice = "Allow more rounds, or a higher learning rate."
        yield Notice("too_few_rounds", "The loss was still falling.", advice=advice)
    if kept < best:
        text = f"Of {counted(best, 'round')}, {best - kept:,} found no split to make."
        yield Notice("stopped_early", text)


def _choice_notices(asked: Values, run: Run) -> Iterator[Notice]:
    used, columns = run.settings, run.binned.is_used
    if not columns.all():
        text = (
            f"It was grown on the {columns.sum():,} most promising of {len(columns):,} predictors."
        )
        yield Notice("screened", text)
    if AUTO in (asked["leaves"], asked["learning_rate"]):
        leaves, rate = used["leaves"], used["learning_rate"]
        text = f"Its trees have up to {leaves:,} leaves, and its learning rate is {exact(rate)}."
        yield Notice("tree_size", text, figures={"leaves": leaves, "learning_rate": rate})


def fit_boosting(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    loss = loss_of(data, settings)
    if not loss.can_learn(data.target):
        raise InputError(
            f"{quoted(data.roles.target)} is zero in all the training rows of a fold. It is above "
            "zero too seldom to cross-validate a boosted model."
        )
    try:
        import lightgbm  # noqa: F401
    except OSError as error:
        raise InputError(
            "Boosting needs the OpenMP library, which this computer lacks. Install libgomp on "
            "Linux, or libomp on macOS."
        ) from error
    with _taking_turns(progress):
        run, history, basis, calibration = _boost(data, loss, settings, progress)
        start, unit = run.binned.start, 1.0 if loss.power else run.binned.unit
        if calibration:
            start, unit = calibration.apply(start), calibration.slope
        trees = run.trees(history.kept, unit, progress)
    kept = len(trees) // loss.trees_per_round
    notices = list(_stopping_notices(kept, history.kept, settings["rounds"], basis))
    notices += _choice_notices(settings, run)
    fitted = FittedBoosting(
        Grove.of(trees),
        Objective(ObjectiveSpec(Method.MEAN)),
        replace(history, kept=kept),
        loss.scale,
        start,
        loss.power,
        data.outcome.classes,
        run.settings["leaves"],
        run.settings["learning_rate"],
    )
    if loss.of_rates and loss.power:
        fitted = _balanced(fitted, run.binned)
        notices.append(
            Notice(
                "balanced",
                f"It models {quoted(data.roles.target)} per {quoted(str(data.roles.exposure))}, "
                "and is scaled so that the training rows' predictions add up to their total.",
            )
        )
    return Fit(fitted, run.binned.rows, tuple(notices))


BOOSTING = Family(
    "boosting",
    "Gradient boosting",
    "Boosting",
    "Adds small trees one at a time, each correcting the errors of those before it. Often the "
    "most accurate model.",
    SETTINGS,
    fit_boosting,
    FittedBoosting,
    task=lambda settings: {"auto": Task.AUTO, "poisson": Task.COUNT}.get(
        settings["loss"], Task.NUMBER
    ),
    pane="ensemble",
    warm_up=warm_up,
    code=boosting_predictions,
)
