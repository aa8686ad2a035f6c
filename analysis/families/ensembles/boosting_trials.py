"""Choosing a boosted model's rounds, and the size of its trees, on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.threads import map_on_threads
from analysis.families.ensembles.boosting_run import BinnedRows, Run
from analysis.families.ensembles.tree_ensemble import Curve, History

_ROUNDS_PER_STEP = 10
# A size is given up if it would still be behind after this many more rounds at its latest pace.
_ROUNDS_TO_CATCH_UP = 80
_PACE_ROUNDS = 20


def _measures_training(done: int, most: int) -> bool:
    """That loss costs a good part of a round, and chooses nothing."""
    return done in (1, 2, 3, 5, most) or done % _ROUNDS_PER_STEP == 0


class Trial:
    """One size of tree, with a run in each of some folds."""

    def __init__(self, settings: Values, folds: Sequence[BinnedRows]) -> None:
        self.settings = settings
        self.runs = [Run(fold, settings) for fold in folds]
        self.losses = np.zeros(0)  # per round, the folds' mean held-out loss

    def _mean(self, by_run: list[list[float]]) -> np.ndarray:
        weights = [run.binned.held_weight for run in self.runs]
        return np.asarray(np.average(by_run, axis=0, weights=weights))

    def update(self) -> None:
        self.losses = self._mean([run.held_losses for run in self.runs])

    @property
    def best_round(self) -> int:
        return int(np.argmin(np.nan_to_num(self.losses, nan=np.inf))) + 1

    @property
    def least_loss(self) -> float:
        return float(np.nan_to_num(self.losses[self.best_round - 1], nan=np.inf))

    @property
    def has_stopped(self) -> bool:
        done, settings = len(self.losses), self.settings
        return bool(done == settings["rounds"] or done - self.best_round >= settings["patience"])

    def could_reach(self, loss: float) -> bool:
        if len(self.losses) <= _PACE_ROUNDS:
            return True
        pace = (self.losses[:-_PACE_ROUNDS].min() - self.least_loss) / _PACE_ROUNDS
        return bool(self.least_loss - pace * _ROUNDS_TO_CATCH_UP <= loss)

    def history(self, name: str) -> History:
        rounds = np.arange(1, len(self.losses) + 1)
        measured = rounds[
            [_measures_training(at, self.settings["rounds"]) for at in rounds.tolist()]
        ]
        training = self._mean([run.training_losses for run in self.runs])
        curves = Curve(Curve.TRAINING, measured, training), Curve(name, rounds, self.losses)
        return History("Rounds", self.runs[0].binned.loss.title, curves, self.best_round)


def _advance(trials: Sequence[Trial], progress: Progress) -> None:
    """By a step. A run that has just joined its trial catches up with the others."""

    def work(task: tuple[Run, int]) -> None:
        run, goal = task
        run.binned.quieten_thread()
        while run.rounds < goal:
            run.advance(1, progress)
            run.measure_held()
            if _measures_training(run.rounds, run.settings["rounds"]):
                run.measure_training()

    tasks = [
        (run, min(len(trial.losses) + _ROUNDS_PER_STEP, trial.settings["rounds"]))
        for trial in trials
        for run in trial.runs
    ]
    has_own_threads = tasks[0][0].binned.quiet["num_threads"] > 1
    map_on_threads(work, tasks, progress, most_threads=1 if has_own_threads else None)
    for trial in trials:
        trial.update()


def _race(entering: list[Trial], best: Trial | None, name: str, progress: Progress) -> Trial:
    """Advance them until each has stopped or is out of reach. The best of them and `best`."""
    field = [*([best] if best else []), *entering]
    while True:
        _advance(entering, progress)
        best = min(field, key=lambda trial: trial.least_loss)
        progress.partial = replace(best.history(name), kept=0)
        latest = entering[-1]
        progress.report(
            None,
            f"{latest.settings['leaves']:,} leaves, round {len(latest.losses):,}, "
            f"best so far {latest.best_round:,}",
        )
        entering = [
            each
            for each in entering
            if not each.has_stopped and (each is best or each.could_reach(best.least_loss))
        ]
        if not entering:
            return best


def best_trial(
    sizes: Sequence[Values], folds: list[BinnedRows], tried_on: int, name: str, progress: Progress
) -> Trial:
    """The two smallest sizes are tried, and then each larger one while the largest does best.

    They are compared on the first `tried_on` folds, and the rounds are chosen on all of them.
    """
    first = folds if len(sizes) == 1 else folds[:tried_on]
    best = _race([Trial(each, first) for each in sizes[:2]], None, name, progress)
    for smaller, larger in pairwise(sizes[1:]):
        if best.settings is smaller:
            best = _race([Trial(larger, first)], best, name, progress)
    if rest := folds[len(first) :]:
        best.runs += [Run(fold, best.settings) for fold in rest]
        best = _race([best], None, name, progress)
    return best
