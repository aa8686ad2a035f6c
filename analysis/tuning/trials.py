"""Fitting one candidate in every fold, and what comes of a series of them."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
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

    @property
    def splits(self) -> list[tuple[Folds, int]]:
        return [(folds, at) for folds in self.repeats for at in range(len(folds))]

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
    dropped: bool = False  # as a poor one, before it had met every fold

    @property
    def folds(self) -> int:
        """How many it has met. All trials meet them in the same order."""
        return len(next(iter(self.held.values()), ()))

    def joined(self, later: "Trial") -> "Trial":
        """With further folds. Out-of-bag figures are never averaged with those of own rows."""
        if later.fault:
            return later
        parts, bagged = (self, later), self.out_of_bag and later.out_of_bag
        train = {
            name: np.concatenate(
                [x.train[name] * (1 if x.out_of_bag == bagged else np.nan) for x in parts]
            )
            for name in self.train
        }
        held = {name: np.concatenate([x.held[name] for x in parts]) for name in self.held}
        seconds = sum(x.seconds * x.folds for x in parts) / sum(x.folds for x in parts)
        return Trial(self.settings, train, held, seconds, bagged)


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
    lightened: Values = field(default_factory=dict)  # in place of `fixed`, in the folds alone

    @property
    def finished(self) -> int:
        """How many have met every fold, been dropped, or failed."""
        folds = len(self.plan.splits)
        return sum(bool(each.fault) or each.dropped or each.folds == folds for each in self.done)

    @property
    def measures(self) -> list[str]:
        return list(next((each.held for each in self.done if each.held), ()))

    @property
    def train_label(self) -> str:
        return "Out-of-bag" if any(each.out_of_bag for each in self.done) else "Train"

    def _summaries(self, by_trial: list[np.ndarray]) -> np.ndarray:
        """[trial, (mean, standard error)]. Some folds are harder than others, so the mean of a
        trial that has met only the first is moved by as much as the rest moved the others'."""
        folds, most = len(self.plan.repeats[0]), max(map(len, by_trial), default=0)
        found = np.reshape([mean_and_error(each, folds) for each in by_trial], (-1, 2))
        furthest = np.array([each for each in by_trial if len(each) == most])
        for at, own in enumerate(by_trial):
            if 0 < len(own) < most:
                whole, first = (
                    mean_and_error(each.ravel(), folds)[0]
                    for each in (furthest, furthest[:, : len(own)])
                )
                found[at] = found[at, 0] + np.nan_to_num(whole - first), math.nan
        return found

    def figures(self, measure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per trial: the training mean, the cross-validated mean, and its standard error."""
        train, held = (
            self._summaries([each.get(measure, np.zeros(0)) for each in side])
            for side in ([t.train for t in self.done], [t.held for t in self.done])
        )
        return train[:, 0], held[:, 0], held[:, 1]

    def choices(
        self, kind: str, measure: str, with_dropped: bool = False
    ) -> tuple[int, int] | None:
        """The best trial, and the simplest within one standard error of it."""
        _, held, error = self.figures(measure)
        held[[each.dropped and not with_dropped for each in self.done]] = math.nan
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


def _on_training_rows(model: Model, data: TrainingData) -> dict[str, float]:
    """On the rows as they were before any resampling; out-of-bag, if the model has that."""
    rng, rows = np.random.default_rng([12, data.seed]), data.pool
    rows = rng.choice(rows, min(len(rows), MOST_TRAINING_ROWS_SCORED), replace=False)
    if (unseen := model.fitted.out_of_bag) is None:
        return measures(model, model.predict(data.values(rows)), data.target_at(rows))
    _, scored, grown = np.intersect1d(rows, model.rows, return_indices=True)
    predicted = np.empty((len(rows), *unseen.shape[1:]))
    predicted[scored] = unseen[grown]
    if len(others := np.delete(np.arange(len(rows)), scored)):
        predicted[others] = model.predict(data.values(rows[others]))
    return measures(model, predicted, data.target_at(rows))


def run_fold(
    data: TrainingData,
    kind: str,
    trials: Trials,
    varied: Values,
    split: tuple[Folds, int],
    progress: Progress,
    thin: Callable[[np.ndarray], np.ndarray] = lambda positions: positions,
) -> Trial:
    """The recipe is learned again. `thin` chooses among the fold's training rows."""
    settings = {**trials.fixed, **trials.lightened, **varied}
    if settings.get("prune") == "none":
        settings["folds"] = 0  # the tree's own cross-validation would choose nothing
    trains, tests = split[0].split(split[1])
    started, rows = time.perf_counter(), data.pool[tests]
    try:
        own = data.on(data.pool[thin(trains)])
        check_variation(own.table, own.roles, own.target, own.rows)
        model = fit_on(own, kind, settings, progress)
    except InputError as error:
        return Trial(varied, fault=str(error))
    seconds = time.perf_counter() - started
    unseen = measures(model, model.predict(own.values(rows)), own.target_at(rows))
    train, held = (
        {name: np.array([figure]) for name, figure in each.items()}
        for each in (_on_training_rows(model, own), unseen)
    )
    return Trial(varied, train, held, seconds, model.fitted.out_of_bag is not None)


def run_trial(
    data: TrainingData,
    kind: str,
    trials: Trials,
    varied: Values,
    progress: Progress,
    thin: Callable[[np.ndarray], np.ndarray] = lambda positions: positions,
) -> Trial:
    """In every fold."""
    splits, parts = trials.plan.splits, []
    for done, split in enumerate(splits):
        stage = progress.stage(done, len(splits), "")
        parts.append(run_fold(data, kind, trials, varied, split, stage, thin))
        if parts[-1].fault:
            break
    return reduce(Trial.joined, parts)
