"""A table with its recipe, its partition and its models, as a program sees it."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Literal, Self, Unpack

import pandas as pd

from analysis.api.arguments import column_names, label, several, typed
from analysis.api.model import Model
from analysis.api.notices import DoubtWarning, warn
from analysis.api.splits import Split, divisions
from analysis.api.tables import Data, Options, as_frame, opened, read_options
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.core.wording import counted, listed, quoted
from analysis.data.reading.frames import column_name
from analysis.data.roles import RoleChoices, Roles
from analysis.data.samples import SAMPLES
from analysis.evaluate import refitting
from analysis.metrics.cutoffs import Costs
from analysis.models import protocol
from analysis.models.admission import StrayCodes
from analysis.models.composition import Chosen, ModelsSetting, components_named
from analysis.models.fitting import Request, fit_model, for_event
from analysis.models.registry import KINDS, family_of
from analysis.models.training import Task
from analysis.prepare.partition import Partition
from analysis.prepare.step import Step
from analysis.project import edits, recipe_edits, unattended
from analysis.project.combining import add_with_roles, combine
from analysis.project.overview import give_aways
from analysis.project.project import Project as State
from analysis.project.severity import with_severity
from analysis.project.storage import load_project, save_project

Names = Iterable[Hashable]
_TASKS = {None: Task.AUTO, "number": Task.NUMBER, "count": Task.COUNT}


def read(data: Data, **options: Unpack[Options]) -> "Project":
    """A new project on a DataFrame, on a file in any format, or on a saved project's table."""
    found = opened(data, read_options(options))
    warn(found.notices)
    warn(found.doubts, DoubtWarning)
    state = State(found.title, found.table, read_options=found.options)
    return Project(state, found.index, found.notices + found.doubts)


def load(path: str | os.PathLike[str]) -> "Project":
    """A saved project, with its models."""
    return Project(load_project(Path(path).expanduser()))


def sample(title: str) -> "Project":
    """A new project on one of the start page's samples, with its roles set."""
    for each in SAMPLES:
        if title.casefold() in (each.title.casefold(), each.title.casefold().partition(" (")[0]):
            return Project(State(each.title, each.make(), choices=each.roles))
    known = listed([quoted(each.title) for each in SAMPLES], len(SAMPLES))
    raise InputError(f"There is no sample {quoted(title)}. The samples are {known}.")


def _typed_steps(steps: Iterable[Step]) -> list[Step]:
    given = several(steps)
    for step in given:
        if not isinstance(step, Step):
            raise InputError(f"{step!r} is not a step, such as steps.Impute('age').")
    return list(map(typed, given))


def _with_roles(
    state: State,
    target: Hashable,
    predictors: Names | None,
    exclude: Names,
    weights: Hashable,
    exposure: Hashable,
) -> tuple[State, Roles]:
    """A target starts the roles afresh. Without one, what is given amends them."""
    given = {"target": target, "weights": weights, "exposure": exposure}
    named: dict[str, Any] = {use: column_name(x) for use, x in given.items() if x is not None}
    choices = replace(state.choices if target is None else RoleChoices(), **named)
    state = replace(state, choices=choices)
    chosen = None if predictors is None else column_names(predictors)
    return unattended.with_predictors(state, chosen, column_names(exclude))


def _with_event(state: State, target: str, event: object) -> State:
    levels = state.table[target].levels
    return state if event is None else edits.set_event(state, target, label(event, levels))


class Project:
    """What the window has open. Get one from `read`, `load` or `sample`.

    Its methods change it in place, and one that raises leaves it as it was.
    """

    __slots__ = ("_index", "_state", "notices")

    def __init__(
        self, state: State, index: pd.Index | None = None, notices: tuple[Notice, ...] = ()
    ) -> None:
        self._state, self._index = state, index
        self.notices = notices  # from the reading of its table

    def __repr__(self) -> str:
        state = self._state
        sizes = {"row": state.source.row_count, "column": len(state.source.columns)}
        sizes |= {"step": len(state.recipe), "model": len(state.models)}
        return f"<Project {state.title!r}: {', '.join(counted(n, x) for x, n in sizes.items())}>"

    def __getitem__(self, name: str) -> Model:
        return Model(self, self._state.model(name).name)

    def __delitem__(self, name: str) -> None:
        self._state = edits.remove_model(self._state, self._state.model(name).name)

    def __contains__(self, name: object) -> bool:
        return name in self.models

    __iter__ = None  # or Python would try project[0]

    @property
    def models(self) -> dict[str, Model]:
        return {model.name: Model(self, model.name) for model in self._state.models}

    @property
    def selected(self) -> Model | None:
        """The one that the window shows and `leafwise score` uses. Each fit selects itself."""
        return None if self._state.selected is None else self[self._state.selected]

    @selected.setter
    def selected(self, model: Model | str) -> None:
        self._state = edits.select(self._state, model if isinstance(model, str) else model.name)

    @property
    def table(self) -> pd.DataFrame:
        """A copy of every row, with the columns that the recipe gives."""
        return as_frame(self._state.table, self._index)

    @property
    def partition(self) -> Partition:
        """How the rows are dealt into training, validation and test parts for the next fit."""
        return self._state.partition

    @partition.setter
    def partition(self, partition: Partition) -> None:
        if not isinstance(partition, Partition):
            raise InputError(
                f"{partition!r} is not a Partition, such as Partition(test_share=0.2)."
            )
        self._state = replace(self._state, partition=typed(partition))

    @property
    def steps(self) -> tuple[Step, ...]:
        """The recipe for the next fit. One that is assigned is taken as it stands, unchecked."""
        return self._state.recipe

    @steps.setter
    def steps(self, steps: Iterable[Step]) -> None:
        self._state = replace(self._state, recipe=tuple(_typed_steps(steps)))

    def add_steps(self, *steps: Step) -> Self:
        """Check these against the table and add them to the recipe, as the window does."""
        self._state = recipe_edits.add_steps(self._state, _typed_steps(steps))
        return self

    def set_roles(
        self,
        target: Hashable = None,
        *,
        predictors: Names | None = None,
        exclude: Names = (),
        weights: Hashable = None,
        exposure: Hashable = None,
    ) -> Self:
        """For the fits that name no target."""
        self._state = _with_roles(self._state, target, predictors, exclude, weights, exposure)[0]
        return self

    def fit(
        self,
        kind: str,
        target: Hashable = None,
        *,
        predictors: Names | None = None,
        exclude: Names = (),
        weights: Hashable = None,
        exposure: Hashable = None,
        event: object = None,
        task: Literal["number", "count"] | None = None,
        splits: Iterable[Split] | None = None,
        all_rows: bool = False,
        baseline: bool = True,
        name: str | None = None,
        **settings: Any,
    ) -> Model:
        """Fit a model and add it, after a baseline if there is none yet on its rows.

        Without a target, the roles are those of the last fit or `set_roles`. By default the
        predictors are all but identifiers, text and constants, and the event is the rarer class.
        `task` takes a numeric target as a number or a count, whatever it looks like. `splits` are
        a tree's, in place of those that it would choose. `all_rows` holds no row out.
        `settings(kind)` lists the rest. Write `lambda_` for lambda. A setting that names models
        takes a Model, its name or a kind; several go in a list, or in a dict with their weights.
        """
        family = family_of(kind)
        settings = {key.removesuffix("_"): value for key, value in settings.items()}
        for each in family.settings:
            if isinstance(each, ModelsSetting) and not isinstance(settings.get(each.name, ""), str):
                settings[each.name] = each.written(self._chosen(settings[each.name]))
        for key, value in settings.items():
            if not pd.api.types.is_scalar(value) or value is None:
                raise InputError(f"The setting {key} must be a number or a text, not {value!r}.")
        named = family.named_levels(complete(family.settings, settings))
        if components := components_named(family, settings):
            unused = (target, predictors, weights, exposure, event, task, splits)
            if any(each is not None for each in unused) or column_names(exclude) or all_rows:
                raise InputError(
                    f"{family.title} has the roles and rows of its models, so give just those."
                )
            models = combine(self._state, kind, components, Progress(), baseline)
            warn(models[-1].notices)
            return self._keep(add_with_roles(self._state, models), name)
        if task not in _TASKS:
            raise InputError(f"task must be number or count, not {task!r}.")
        state, roles = _with_roles(self._state, target, predictors, exclude, weights, exposure)
        unattended.check_columns(state, named)
        if family.uses_predictors:
            warn(unattended.ignored_notices(state))
            warn(filter(None, [give_aways(state, Progress())]), DoubtWarning)
        state = _with_event(state, roles.target, event)
        flagged = state.events.get(roles.target)
        model = _fitted(
            state, for_event(Request(kind, roles, settings, _TASKS[task]), flagged), all_rows
        )
        unattended.check_event(model, None if event is None else flagged, "event")
        if splits is not None:
            model = refitting.with_splits(model, state.source, divisions(splits, model), Progress())
        models = edits.with_baseline(state, model, Progress()) if baseline else [model]
        warn(model.notices)
        return self._keep(edits.add_models(state, models), name)

    def fit_severity(
        self,
        amount: Hashable,
        claims: Hashable = None,
        *,
        predictors: Names | None = None,
        name: str | None = None,
    ) -> Model:
        """A Gamma GLM of the average claim, weighted by the claims, on the rows that have some.

        It adds the steps that this takes. Without `claims`, each row with an amount is one claim.
        By default the predictors are those of the last fit.
        """
        table = self._state.table
        count = None if claims is None else column_name(claims)
        chosen = None if predictors is None else [table[x].name for x in column_names(predictors)]
        state = with_severity(self._state, column_name(amount), count, chosen, Progress())
        warn(state.model(str(state.selected)).notices)
        return self._keep(state, name)

    def _chosen(self, given: Any) -> Chosen:
        def found(each: object) -> protocol.Model | str:
            if isinstance(each, Model):
                if each._project is not self:
                    raise InputError(f"{each.name} is a model of another project.")
                return each._model
            if not isinstance(each, str):
                raise InputError(f"{each!r} is not a model, a model's name or a kind of model.")
            return each if each in KINDS and each not in self else self._state.model(each)

        pairs = given.items() if isinstance(given, Mapping) else [(x, 1) for x in several(given)]
        for _, weight in pairs:
            if not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
                raise InputError(f"A model's weight must be a number above zero, not {weight!r}.")
        return [(found(each), float(weight)) for each, weight in pairs]

    def _keep(self, state: State, name: str | None) -> Model:
        """The model that was just added."""
        self._state = (
            state if name is None else edits.rename_model(state, str(state.selected), name)
        )
        return self[str(self._state.selected)]

    def _binary_model(self, target: Hashable) -> protocol.Model:
        name = column_name(target)
        for model in reversed(self._state.models):
            if model.roles.target == name and model.outcome.binary:
                return model
        raise InputError(f"No model yet predicts two classes of {quoted(name)}. Fit one first.")

    def set_event(self, target: Hashable, event: object) -> Self:
        """Have the target's models flag that class. Their cutoffs and costs are mirrored."""
        model = self._binary_model(target)
        unattended.check_event(model, flagged := label(event, model.outcome.classes), "event")
        self._state = edits.set_event(self._state, model.roles.target, flagged)
        return self

    def set_costs(
        self,
        target: Hashable,
        *,
        caught: float = Costs.caught,
        false_alarm: float = Costs.false_alarm,
        missed: float = Costs.missed,
        cleared: float = Costs.cleared,
    ) -> Self:
        """What each outcome costs per row, for all the target's models. A gain is negative."""
        costs = typed(Costs(caught, false_alarm, missed, cleared))
        if not all(map(math.isfinite, vars(costs).values())):
            raise InputError("Every cost must be a finite number.")
        self._state = edits.set_costs(self._state, self._binary_model(target).roles.target, costs)
        return self

    def figures(self) -> pd.DataFrame:
        """Those of every model, by model and part."""
        found = {x.name: self[x.name].figures() for x in self._state.models if x.source is not None}
        return pd.concat(found, names=["model"]) if found else pd.DataFrame()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """As a .leafwise file. To replace one that the window saved takes `overwrite`."""
        file = Path(path).expanduser()
        file = file if file.suffix.lower() == ".leafwise" else Path(f"{file}.leafwise")
        save_project(self._state, file, saved_from="python" if overwrite else "script")
        return file


def _fitted(state: State, request: Request, all_rows: bool) -> protocol.Model:
    partition = state.partition.with_none_held_out if all_rows else state.partition
    try:
        model = fit_model(state.source, state.recipe, partition, request, Progress())
    except StrayCodes as error:
        raise InputError(f"{error} Read the table with missing={error.codes}.") from None
    return replace(model, final=all_rows)
