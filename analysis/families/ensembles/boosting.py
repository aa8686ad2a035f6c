"""Gradient boosting. LightGBM grows the trees, and they are kept as our own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.core.threads import map_on_threads, thread_count
from analysis.core.wording import counted, quoted
from analysis.families.ensembles.boosted_trees import TreeConverter
from analysis.families.ensembles.boosting_loss import Loss, loss_of
from analysis.families.ensembles.boosting_settings import SETTINGS
from analysis.families.ensembles.code import boosting_predictions
from analysis.families.ensembles.tree_ensemble import Curve, History, TreeEnsemble, class_shares
from analysis.families.tree.fitted import level_counts
from analysis.families.tree.warm_up import warm_up
from analysis.models.calibration import Calibration, calibrate_classes, calibration_folds
from analysis.models.monotone import directions
from analysis.models.protocol import Family, Fit
from analysis.models.training import Outcome, Task, TrainingData
from analysis.models.weighted_rows import (
    HeldOut,
    distinct_rows,
    held_out,
    held_out_folds,
    reweighted,
)
from analysis.prepare.encoding import Predictor
from analysis.tree.grove import Grove
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective, ObjectiveSpec

# Once the folds have held out this many rows, more of them would not change the choice.
ENOUGH_HELD_OUT = 50_000
# Below this many cells a tree is too little work to share, so each fold takes a thread instead.
_CELLS_FOR_THREADS = 500_000
_ROUNDS_PER_STEP = 10
_ROUNDS_PER_DUMP = 50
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
        return {"rounds": self.history.kept, "early_stopping": False}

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


class _Run:
    """One booster, and its losses so far."""

    def __init__(
        self, data: TrainingData, held: HeldOut | None, loss: Loss, settings: Values, threads: int
    ) -> None:
        import lightgbm

        self.rows, target = distinct_rows(data)
        self.values, self.level_counts = data.values(self.rows), level_counts(data.predictors)
        self.target = target = loss.view(target)
        self.start, self.unit = loss.start(target)
        few = max(len(self.rows) // 10, 1)
        parameters: dict[str, Any] = loss.parameters | {
            "learning_rate": settings["learning_rate"],
            "num_leaves": settings["leaves"],
            "max_depth": settings["maxdepth"],
            "min_data_in_leaf": min(settings["minbucket"], few),
            "min_data_per_group": min(100, few),
            "min_data_in_bin": min(3, few),
            "bagging_fraction": max(settings["subsample"], min(2 / len(self.rows), 1)),
            "bagging_freq": int(settings["subsample"] < 1),
            "feature_fraction": settings["colsample"],
            "lambda_l2": settings["l2"],
            "seed": data.seed % 2**31,
            "num_threads": threads,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
            "verbosity": -1,
        }
        if loss.scale != "identity":
            # A Newton step divides by the hessian, which is next to nothing for a rare event.
            parameters["max_delta_step"] = settings["max_step"] / settings["learning_rate"]
        if any(signs := directions(data, settings["monotone"])):
            parameters["monotone_constraints"] = signs
        train = lightgbm.Dataset(
            self.values.T,
            categorical_feature=np.flatnonzero(self.level_counts).tolist(),
            params=parameters,
            **loss.labels(target, self.start, self.unit),
        )
        self.booster = lightgbm.Booster(parameters, train)
        self._quiet = {name: parameters[name] for name in ("verbosity", "num_threads")}
        self._readings = [loss.reading(target, self.unit)]
        self.held, self.held_weight = held, 0.0
        if held is not None:
            judged = loss.view(held.target)
            if data.correction is not None:
                judged = reweighted(judged, 1 / data.correction)
            self.held_weight = float(judged.weight.sum())
            labels = loss.labels(judged, self.start, self.unit)
            valid = train.create_valid(held.values.T, params=parameters, **labels)
            self.booster.add_valid(valid, "held out")
            self._readings.append(loss.reading(judged, self.unit))
        self.losses: list[list[float]] = []  # [round, (training, held out)]

    def measure(self) -> None:
        found = [*self.booster.eval_train(), *self.booster.eval_valid()]
        pairs = zip(found, self._readings, strict=True)
        self.losses.append([(each[2] - offset) * factor for each, (offset, factor) in pairs])

    def scores(self, values: np.ndarray, rounds: int) -> np.ndarray:
        """[row, score] after that many rounds, for classes."""
        added = self.booster.predict(values.T, num_iteration=rounds, raw_score=True, **self._quiet)
        return self.start + np.reshape(added, (values.shape[1], -1))

    def trees(self, rounds: int, unit: float, progress: Progress) -> list[Tree]:
        """A few rounds at a time, since reading a long dump would stall the window."""
        converter = TreeConverter(self.values, self.level_counts, unit)
        trees, rounds = [], min(rounds, self.booster.current_iteration())
        for start in range(0, max(rounds, 1), _ROUNDS_PER_DUMP):
            progress.check()
            dump = self.booster.dump_model(min(_ROUNDS_PER_DUMP, rounds - start), start)
            trees += [converter.convert(each["tree_structure"]) for each in dump["tree_info"]]
        return trees

    def advance_elsewhere(self, rounds: int, progress: Progress) -> None:
        """LightGBM's verbosity is per thread, and is set by reading parameters on that thread."""
        import lightgbm

        lightgbm.Dataset(np.zeros((1, 1)), params=self._quiet).construct()
        self.advance(rounds, progress)

    def advance(self, rounds: int, progress: Progress, measured: bool = True) -> None:
        for _ in range(rounds):
            progress.check()
            self.booster.update()
            if measured:
                self.measure()


def _stop_early(
    runs: list[_Run], name: str, loss: Loss, settings: Values, threads: int, progress: Progress
) -> History:
    """Advance the runs in step until their mean held-out loss has stopped falling."""
    most, done = settings["rounds"], 0
    while True:
        step = min(_ROUNDS_PER_STEP, most - done)
        map_on_threads(
            partial(_Run.advance_elsewhere, rounds=step, progress=progress),
            runs,
            progress,
            most_threads=1 if threads > 1 else None,
        )
        done += step
        weights = [run.held_weight for run in runs]
        train, held = np.average([run.losses for run in runs], axis=0, weights=weights).T
        rounds, best = np.arange(1, done + 1), int(np.argmin(np.nan_to_num(held, nan=np.inf))) + 1
        curves = (Curve(Curve.TRAINING, rounds, train.copy()), Curve(name, rounds, held.copy()))
        progress.partial = History("Rounds", loss.title, curves, 0)
        progress.report(None, f"round {done:,}, best so far {best:,}")
        if done == most or done - best >= settings["patience"]:
            return History("Rounds", loss.title, curves, best)


def _run_through(run: _Run, rounds: int, loss: Loss, progress: Progress) -> History:
    """A loss costs a good part of a round, so on a large table only some are measured."""
    points = min(rounds, _CURVE_POINTS * (1 if run.values.size > _CELLS_FOR_THREADS else 20))
    marks = np.unique(np.ceil(rounds * np.linspace(0, 1, points + 1)[1:] ** 2).astype(int))
    live = progress.partial is None
    for at, step in enumerate(np.diff(marks, prepend=0)):
        for done in range(marks[at] - step, marks[at]):
            progress.report(done / rounds, f"{done:,} of {counted(rounds, 'round')}")
            run.advance(1, progress, measured=done + 1 == marks[at])
        named = zip((Curve.TRAINING, "Validation"), np.array(run.losses).T, strict=False)
        curves = tuple(Curve(name, marks[: at + 1], losses.copy()) for name, losses in named)
        if live:
            progress.partial = History("Rounds", loss.title, curves, 0)
    return History("Rounds", loss.title, curves, rounds)


@contextmanager
def _taking_turns(progress: Progress) -> Iterator[None]:
    while not _TURN.acquire(timeout=0.05):
        progress.report(None, "waiting for another boosted model")
    try:
        yield
    finally:
        _TURN.release()


def _calibration(data: TrainingData, runs: list[_Run], rounds: int) -> Calibration:
    """Trees learn the repeated or remaining rows by heart, and not just their shares."""
    pairs = [(run.scores(run.held.values, rounds), run.held.target) for run in runs if run.held]
    return calibrate_classes(data, [each for each, _ in pairs], [each for _, each in pairs])


def _boost(
    data: TrainingData, loss: Loss, settings: Values, progress: Progress
) -> tuple[_Run, History, str, Calibration | None]:
    """The final run, its curves, what it was stopped on, and the line that undoes resampling."""
    threads = thread_count() if len(data.rows) * len(data.predictors) > _CELLS_FOR_THREADS else 1

    def begin(own: TrainingData, held: HeldOut | None) -> _Run:
        progress.report(None, "sorting the predictors")
        return _Run(own, held, loss, settings, threads)

    weighs = data.target_at(data.validation_rows).weight.any()
    validation, run, basis = held_out(data, data.validation_rows) if weighs else None, None, ""
    if not settings["early_stopping"]:
        run = begin(data, validation)
        history, runs = _run_through(run, settings["rounds"], loss, progress), [run]
        if loss.resampled and not validation:
            runs = [begin(fold.data, fold) for fold in calibration_folds(data, settings["folds"])]
            for each in runs:
                each.advance(history.kept, progress, measured=False)
    elif validation:
        run, basis = begin(data, validation), "on the validation rows"
        history, runs = _stop_early([run], "Validation", loss, settings, threads, progress), [run]
    else:
        folds = held_out_folds(data, data.folds(settings["folds"]), ENOUGH_HELD_OUT)
        runs = [begin(fold.data, fold) for fold in folds if loss.can_learn(fold.data.target)]
        if not runs:
            raise InputError(
                "There are too few training rows to stop early. Turn that setting off."
            )
        history = _stop_early(runs, "Cross-validated", loss, settings, threads, progress)
        basis = f"on {counted(len(runs), 'held-out fold')} of the training rows"
    calibration = _calibration(data, runs, history.kept) if loss.resampled else None
    runs.clear()
    if run is None:
        run = begin(data, None)
        _run_through(run, history.kept, loss, progress)
    return run, history, basis, calibration


def _balanced(fitted: FittedBoosting, run: _Run) -> FittedBoosting:
    """Only the Poisson loss keeps the total under the log link. Tweedie's and Gamma's run low."""
    rates, weight, _ = run.target
    ratio = np.sum(weight * rates) / np.sum(weight * fitted.predict(run.values))
    return replace(fitted, start=fitted.start + np.log(ratio))


def _stopping_notices(kept: int, best: int, most: int, basis: str) -> Iterator[Notice]:
    if basis:
        text = f"Early stopping kept {counted(kept, 'round')}, the best {basis}."
        yield Notice("early_stopping", text, figures={"rounds": kept})
    if basis and kept == most:
        advice = "Allow more rounds, or a higher learning rate."
        yield Notice("too_few_rounds", "The loss was still falling.", advice=advice)
    if kept < best:
        yield Notice("stopped_early", f"After {counted(kept, 'round')} no split was left to make.")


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
        start, unit = run.start, 1.0 if loss.power else run.unit
        if calibration:
            start, unit = calibration.apply(start), calibration.slope
        trees = run.trees(history.kept, unit, progress)
    kept = len(trees) // len(run.start)
    notices = list(_stopping_notices(kept, history.kept, settings["rounds"], basis))
    fitted = FittedBoosting(
        Grove.of(trees),
        Objective(ObjectiveSpec(Method.MEAN)),
        replace(history, kept=kept),
        loss.scale,
        start,
        loss.power,
        data.outcome.classes,
    )
    if loss.of_rates and loss.power:
        fitted = _balanced(fitted, run)
        notices.append(
            Notice(
                "balanced",
                f"It models {quoted(data.roles.target)} per {quoted(str(data.roles.exposure))}, "
                "and is scaled so that the training rows' predictions add up to their total.",
            )
        )
    return Fit(fitted, run.rows, tuple(notices))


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
