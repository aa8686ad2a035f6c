"""A search or a learning curve as a project keeps it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.data.table import Table
from analysis.models.fitting import Request, training_data
from analysis.models.registry import family_of
from analysis.models.training import TrainingData, own_recipe
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import Recipe
from analysis.tuning.search import ROWS
from analysis.tuning.trials import Trials


class Method(StrEnum):
    GRID = "grid"
    RANDOM = "random"
    LEARNING_CURVE = "learning curve"


@dataclass(frozen=True, eq=False)
class Run:
    method: Method
    request: Request
    partition: Partition
    recipe: Recipe
    trials: Trials  # fewer than were planned, if it was stopped
    earlier_table: str = ""  # the title of its table, once that has been replaced

    @property
    def is_curve(self) -> bool:
        return self.method is Method.LEARNING_CURVE

    def describe(self) -> str:
        done, planned = self.trials.finished, self.trials.planned
        size = f"{done:,} of {planned:,}" if done < planned else f"{done:,}"
        return (
            f"{family_of(self.request.kind).title} for {self.request.roles.target}"
            f"{self.earlier_table and f' in {self.earlier_table}'}, "
            f"{size} {'sizes' if self.is_curve else 'candidates'}"
        )

    def is_untuned(self, trial: int) -> bool:
        """Whether it has the settings from which the search started."""
        present = complete(family_of(self.request.kind).settings, self.request.settings)
        return self.trials.settings_of(trial) == present

    def request_for(self, trial: int) -> Request:
        return replace(self.request, settings=self.trials.settings_of(trial))

    def check(self) -> None:
        """Raises an error of any kind if one from a file could not be shown."""
        declared, trials = family_of(self.request.kind).settings, self.trials
        for trial in trials.done:
            if self.is_curve:
                int(trial.settings[ROWS])
            elif not trial.fault:
                complete(declared, {**trials.fixed, **trial.settings})
        for measure in trials.measures:
            trials.choices(self.request.kind, measure)


TrialRunner = Callable[[TrainingData, Request, Progress], Iterator[Trials]]


def make_run(
    method: Method,
    source: Table,
    recipe: Recipe,
    partition: Partition,
    request: Request,
    run_trials: TrialRunner,
    progress: Progress,
) -> Run:
    """`progress.partial` is the run so far."""
    if not family_of(request.kind).repeats_in_folds(request.settings):
        raise InputError(
            "These terms were picked by hand from a tree. No fold can repeat that, so the folds "
            "would flatter them. Judge the model on the test rows."
        )
    data = training_data(source, recipe, partition, request)
    steps = own_recipe(recipe, request.roles, partition)
    for trials in run_trials(data, request, progress):
        progress.partial = run = Run(method, request, partition, steps, trials)
    return run
