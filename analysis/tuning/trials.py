"""Fitting one candidate in every fold, and what comes of a series of them."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.core.wording import counted
from analysis.evaluate.measures import loss_sign, measures
from analysis.models.admission import check_variation
from analysis.models.fitting import fit_on
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import TrainingData
from analysis.prepare.folds import Folds
from analysis.prepare.partition import SplitBy
from analysis.tuning.candidates import complexities

MOST_TRAINING_ROWS_SCORED = 20_000
Group = TypeVar("Group")


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds, which are the same for every candidate."""

    repeats: tuple[Folds, ...]
    kind: str

    @classmethod
    def of(cls, data: TrainingData, folds: int, repeats: int) -> "Plan":
        """Periods can be dealt in only one way, so they are not repeated."""
        by = data.partition.by
        kind = {SplitBy.TIME: "time-ordered", SplitBy.GROUP: "grouped"}.get(by, "stratified")
        seeds = range(data.seed, data.seed + (1 if by is SplitBy.TIME else repeats))
        return cls(tuple(data.folds(folds, seed) for seed in seeds), kind)

    def __str__(self) -> str:
        count, repeats = len(self.repeats[0]), len(self.repeats)
        again = f", dealt {repeats} times" if repeats > 1 else ""
        return counted(count, f"{self.kind} fold") + again


@dataclass(frozen=True, eq=False)
class Trial:
    settings: Values  # those that vary
    train: dict[str, np.ndarray] = field(default_factory=dict)  # per measure, each fold's figure
    held: dict[str, np.ndarray] = field(default_factory=dict)
    seconds: float = 0.0  # per fit
    out_of_bag: bool = False  # its training figures are
    fault: str = ""  # why it could not be fitted


def mean_and_error(figures: np.ndarray, folds: int) -> tuple[float, float]:
    """Repeats use the same rows, so they steady the mean but do not shrink its standard error."""
    known = figures[~np.isnan(figures)]
    if len(known) < 2:
        return float(known[0]) if len(known) else math.nan, math.nan
    return float(known.mean()), float(known.std(ddof=1) / math.sqrt(min(folds, len(known))))


@dataclass(frozen=True, eq=False)
class Trials:
    plan: Plan
    planned: int
    fixed: Values  # the settings that do not vary
    done: tuple[Trial, ...] = ()

    @property
    def measures(self) -> list[str]:
        return list(next((each.held for each in self.done if each.held), ()))

    @property
    def train_label(self) -> str:
        return "Out-of-bag" if any(each.out_of_bag for each in self.done) else "Train"

    def figures(self, measure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per trial: the training mean, the cross-validated mean, and its standard error."""
        folds, none = len(self.plan.repeats[0]), np.zeros(0)
        train, held = (
            np.reshape([mean_and_error(each.get(measure, none), folds) for each in side], (-1, 2))
            for side in ([t.train for t in self.done], [t.held for t in self.done])
        )
        return train[:, 0], held[:, 0], held[:, 1]

    def choices(self, kind: str, measure: str) -> tuple[int, int] | None:
        """The best trial, and the simplest within one standard error of it."""
        _, held, error = self.figures(measure)
        if np.isnan(held).all():
            return None
        loss = loss_sign(measure) * held
        complexity = complexities(family_of(kind), [each.settings for each in self.done])
        best = int(np.lexsort((complexity, loss))[0])
        near = np.flatnonzero(loss <= loss[best] + np.nan_to_num(error[best]))
        return best, int(near[np.lexsort((loss[near], complexity[near]))[0]])

    def one_error_from(self, trial: int, measure: str) -> float:
        """The cross-validated figure that is one standard error worse than its own."""
        _, held, error = self.figures(measure)
        return float(held[trial] + loss_sign(measure) * error[trial])

    def best_of_each(self, groups: Sequence[Group], measure: str) -> dict[Group, int]:
        """`groups` has each trial's."""
        order = np.argsort(loss_sign(measure) * self.figures(measure)[1], kind="stable")
        return {groups[at]: at for at in reversed(order.tolist())}

    def settings_of(self, trial: int) -> dict[str, Value]:
        return {**self.fixed, **self.done[trial].settings}


def _on_training_rows(
    model: Model, data: TrainingData
) -> tuple[dict[str, float], dict[str, float] | None]:
    """On the rows as they were before any resampling; and out-of-bag, if the model has that."""
    rng, rows = np.random.default_rng([12, data.seed]), data.pool
    rows = rng.choice(rows, min(len(rows), MOST_TRAINING_ROWS_SCORED), replace=False)
    predicted, target = model.predict(data.values(rows)), data.target_at(rows)
    seen = measures(model, predicted, target)
    if (unseen := model.fitted.out_of_bag) is None:
        return seen, None
    _, scored, grown = np.intersect1d(rows, model.rows, return_indices=True)
    predicted[scored] = unseen[grown]
    return seen, measures(model, predicted, target)


def run_trial(
    data: TrainingData,
    kind: str,
    trials: Trials,
    varied: Values,
    progress: Progress,
    thin: Callable[[np.ndarray], np.ndarray] = lambda positions: positions,
) -> Trial:
    """The recipe is learned again in each fold. `thin` chooses among a fold's training rows."""
    settings = {**trials.fixed, **varied}
    if settings.get("prune") == "none":
        settings["folds"] = 0  # the tree's own cross-validation would choose nothing
    splits = [(folds, at) for folds in trials.plan.repeats for at in range(len(folds))]
    train, bagged, held, seconds = [], [], [], 0.0
    for done, (folds, at) in enumerate(splits):
        stage, (trains, tests) = progress.stage(done, len(splits), ""), folds.split(at)
        started, rows = time.perf_counter(), data.pool[tests]
        try:
            own = data.on(data.pool[thin(trains)])
            check_variation(own.table, own.roles, own.target, own.rows)
            model = fit_on(own, kind, settings, stage)
        except InputError as error:
            return Trial(varied, fault=str(error))
        seconds += time.perf_counter() - started
        seen, unseen = _on_training_rows(model, own)
        train.append(seen)
        bagged += [unseen] if unseen else []
        held.append(measures(model, model.predict(own.values(rows)), own.target_at(rows)))

    def by_measure(by_fold: list[dict[str, float]]) -> dict[str, np.ndarray]:
        return {name: np.array([each[name] for each in by_fold]) for name in by_fold[0]}

    out_of_bag = len(bagged) == len(splits)  # the two kinds of figure are never averaged
    training = by_measure(bagged if out_of_bag else train)
    return Trial(varied, training, by_measure(held), seconds / len(splits), out_of_bag)
