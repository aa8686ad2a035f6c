"""The project: one immutable value. An edit makes a new one that shares its arrays."""

import threading
from collections import ChainMap, OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import counted, listed, quoted
from analysis.data.reading import ReadOptions
from analysis.data.roles import Role, RoleChoices, Roles
from analysis.data.sources import Relabelling, TableFile, TableStep
from analysis.data.table import Table
from analysis.evaluate.scoreboard import (
    Measure,
    Ranking,
    Results,
    Scoreboard,
    all_results,
    measure_for,
    scoreboard,
)
from analysis.models.fitting import Request, for_event
from analysis.models.protocol import Model
from analysis.models.training import own_recipe
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.preparing import Memo, Prepared, preview
from analysis.prepare.recipe import Recipe, followed, for_every_target, for_model, relatives
from analysis.project.report import Report
from analysis.tuning.runs import Run

# Per source, its latest previews, so that most edits and undos read no rows.
_previews: WeakKeyDictionary[Table, OrderedDict[Hashable, tuple[Prepared, np.ndarray, Memo]]]
_previews = WeakKeyDictionary()
# Per source, the steps' results when an edit was last tried, so that making it repeats none.
_tried: WeakKeyDictionary[Table, dict[Hashable, Any]] = WeakKeyDictionary()
_previews_lock = threading.Lock()
_PREVIEWS_KEPT = 6


@dataclass(frozen=True, eq=False)
class EarlierTable:
    """One that has been replaced. It is saved for as long as a model was fitted to it."""

    title: str
    source: Table
    by_steps: bool = False  # only joins and corrections lie between it and the present one


@dataclass(frozen=True, eq=False)
class NewData:
    """A later file, on which models are tested. Nothing learns from it."""

    file: TableFile
    labels: Relabelling = field(default_factory=dict)  # the earlier names of renamed levels


@dataclass(frozen=True, eq=False)
class Project:
    title: str  # where the table came from
    source: Table  # as it was read and combined; never changed
    recipe: Recipe = ()
    choices: RoleChoices = field(default_factory=RoleChoices)  # the roles for the next model
    partition: Partition = field(default_factory=Partition)
    events: Mapping[str, str] = field(default_factory=dict)  # target: the class that is flagged
    models: tuple[Model, ...] = ()
    selected: str | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)  # those that gave the source
    earlier: tuple[EarlierTable, ...] = ()
    measures: Mapping[str, Ranking] = field(default_factory=dict)  # per target, if one was chosen
    earlier_choices: tuple[RoleChoices, ...] = ()  # those of other targets, for a return to them
    tuning: tuple[Run, ...] = ()  # searches and learning curves
    file: TableFile | None = None  # the one that it was opened from, if that is known
    table_steps: tuple[TableStep, ...] = ()  # what makes the source of that file's table
    report: Report = field(default_factory=Report)
    versions: Mapping[str, str] = field(default_factory=dict)  # per model's name, the one before
    new_data: NewData | None = None

    @classmethod
    def of(cls, file: TableFile) -> "Project":
        return cls(file.title, file.table, read_options=file.options, file=file)

    @property
    def first_file(self) -> TableFile:
        return self.file or TableFile(self.title, self.source, self.read_options)

    @property
    def files(self) -> tuple[TableFile, ...]:
        return (self.first_file, *(file for step in self.table_steps for file in step.files))

    @property
    def reserved(self) -> dict[str, str]:
        """The columns that have a use other than predicting, each with that use."""
        choices = self.choices
        uses = {
            self.partition.column: "split column",
            choices.exposure: "exposure",
            choices.weights: "weights",
            choices.target: "target",
        }
        return {name: use for name, use in uses.items() if name is not None}

    @cached_property
    def applied(self) -> Recipe:
        """The steps that hold for the next model."""
        return for_model(self.recipe, self.choices.target, *self.reserved)

    @property
    def bare_roles(self) -> Roles | None:
        """Without the predictors, which only the finished table can give."""
        target, choices = self.choices.target, self.choices
        return None if target is None else Roles(target, (), choices.weights, choices.exposure)

    @property
    def _preview_key(self) -> tuple[Recipe, Partition, Roles | None]:
        split = self.partition.dealt_for_target(self.choices.target, self.recipe)
        return self.applied, split, self.bare_roles

    def memo(self, progress: Progress | None = None) -> Memo:
        """One that knows the steps' results in the latest previews."""
        with _previews_lock:
            known = list(_previews.get(self.source, OrderedDict()).values())
        results = ChainMap(_tried.get(self.source, {}), *(each.used for _, _, each in known))
        return Memo(results, progress=progress or Progress())

    def remember(self, memo: Memo) -> None:
        _tried[self.source] = memo.used

    @property
    def is_prepared(self) -> bool:
        """If not, the first use of `table` or `parts` runs the recipe, which takes time."""
        return self._preview_key in _previews.get(self.source, ())

    def run(self, recipe: Recipe, memo: Memo) -> tuple[Prepared, np.ndarray]:
        """What those steps give under this project's roles and split, and each row's Part."""
        return preview(self.source, recipe, self.partition, self.bare_roles, memo)

    def prepare(self, progress: Progress | None = None) -> tuple[Prepared, np.ndarray, Memo]:
        """Run the recipe unless that has been done, in a way that can be cancelled."""
        key = self._preview_key
        with _previews_lock:
            known = _previews.setdefault(self.source, OrderedDict())
            if (found := known.get(key)) is not None:
                known.move_to_end(key)
                return found
        memo = self.memo(progress)
        prepared, parts = self.run(self.applied, memo)
        # A copy, since a table that is its own key here would never be freed.
        made = (replace(prepared, table=Table(prepared.table.columns)), parts, Memo(used=memo.used))
        with _previews_lock:
            made = known.setdefault(key, made)
            if len(known) > _PREVIEWS_KEPT:
                known.popitem(last=False)
        return made

    @property
    def prepared(self) -> Prepared:
        """The recipe's result, as the next model will see it."""
        return self.prepare()[0]

    @property
    def table(self) -> Table:
        """It has every row of the source. `prepared.kept` marks those that filters leave."""
        return self.prepared.table

    @property
    def parts(self) -> np.ndarray:
        return self.prepare()[1]

    @cached_property
    def _withheld(self) -> dict[str, str]:
        """The columns that are no predictors by default because of their use elsewhere."""
        target, split = self.choices.target, self.partition
        related = () if target is None else relatives(self.recipe, target)
        reasons = dict.fromkeys(related, "gives the target away")
        if split.column is not None and split.by is not SplitBy.TIME:
            reasons[split.column] = "splits the rows"
        return reasons

    def role(self, name: str) -> tuple[Role, str]:
        return self.choices.role(self.table[name], self._withheld)

    def roles(self) -> Roles:
        choices = self.choices
        if choices.target is None:
            raise InputError("Choose the target: the column that you want to predict.")
        predictors = choices.predictors(self.table, self._withheld)
        return Roles(choices.target, predictors, choices.weights, choices.exposure)

    def request(self, kind: str, settings: Values) -> Request:
        roles = self.roles()
        return for_event(Request(kind, roles, settings), self.events.get(roles.target))

    @property
    def selected_model(self) -> Model | None:
        return next((model for model in self.models if model.name == self.selected), None)

    def model(self, name: str) -> Model:
        for model in self.models:
            if model.name == name:
                return model
        known = listed([quoted(model.name) for model in self.models], 20) or "none"
        raise InputError(f"The project has no model {quoted(name)}. It has {known}.")

    def current(self, model: Model) -> Model:
        """That fit under its present name, cutoff and costs."""
        return next(each for each in self.models if each.fitted is model.fitted)

    def version_after(self, model: Model) -> Model | None:
        later = (new for new, old in self.versions.items() if old == model.name)
        return next(map(self.model, later), None)

    def _models_of(self, target: str | None) -> list[Model]:
        return [each for each in self.models if each.roles.target == target]

    def measure(self, model: Model) -> Measure:
        """That of all the models of its target."""
        target = model.roles.target
        return measure_for(model, self._models_of(target), self.measures.get(target, Ranking()))

    def leading_model(self, target: str | None) -> Model | None:
        """Of that target, the one whose rows the lists go by: the latest that is up to date."""
        models = reversed(self._models_of(target))
        return min(models, key=lambda m: (bool(self.staleness(m)), m.final), default=None)

    def scoreboard(self, model: Model, results: Results = all_results) -> Scoreboard:
        """Of its target, on its rows."""
        return scoreboard(model, self._models_of(model.roles.target), self.measure(model), results)

    def without_unused_tables(self) -> "Project":
        used = {model.source for model in self.models}
        return replace(self, earlier=tuple(each for each in self.earlier if each.source in used))

    def title_of(self, model: Model) -> str:
        """Of the table that it was fitted to."""
        titles = {each.source: each.title for each in self.earlier} | {self.source: self.title}
        return titles.get(model.source, "other data") if model.source else "other data"

    def table_of(self, model: Model) -> Table:
        """The columns to show beside that model's rows."""
        return self.table if model.source is self.source else model.source or Table(())

    def staleness(self, model: Model) -> str:
        """How it differs from a fit made now, as words to follow "fitted". Empty if it does not."""
        if model.source is None:
            return "to other data"
        if components := model.fitted.components:
            return next(filter(None, map(self.staleness, components)), "")
        setup = (model.roles, model.partition, model.recipe, model.final)
        if model.source is self.source:
            return self._differences(*setup)
        title, rows = self.title_of(model), counted(model.source.row_count, "row")
        earlier = self.without_unused_tables().earlier  # as after saving
        if any(each.by_steps and each.source is model.source for each in earlier):
            how = "before the table was corrected or combined"
            return ", ".join(filter(None, [how, self._differences(*setup, False)]))
        namesakes = [each.source for each in earlier if each.title == title]
        if len(namesakes) > 1 and model.source in namesakes:
            title = f"reading {namesakes.index(model.source) + 1} of {title}"
        elif title == self.title:
            title = f"an earlier reading of {title}"
        return ", ".join(filter(None, [f"to {title} ({rows})", self._differences(*setup, False)]))

    def run_staleness(self, run: Run) -> str:
        roles = run.request.roles
        if run.earlier_table:
            return f"to another table, {run.earlier_table}"
        if self.choices.target is None or self.roles() != roles:
            return "with another target, predictors, weights or exposure"
        return self._differences(roles, run.partition, run.recipe)

    def _differences(
        self,
        roles: Roles,
        split: Partition,
        steps: Recipe,
        final: bool = False,
        same_table: bool = True,
    ) -> str:
        """Of that split and those steps from the project's own."""
        if followed(roles, self.recipe) != roles:
            return "before a column that it uses was renamed, recoded or dropped"
        found, then = [], split.dealt_for_target(roles.target, steps)
        if not final and split.describe() != self.partition.describe():
            found.append(f"on {split.describe()}")
        elif (
            not final
            and same_table
            and then != self.partition.dealt_for_target(roles.target, self.recipe)
        ):
            found.append("on another deal of the rows")
        steps = for_every_target(steps)
        now = for_every_target(own_recipe(self.recipe, roles, split))
        for word, these, others in (("with", steps, now), ("without", now, steps)):
            if named := [quoted(step.describe()) for step in these if step not in others]:
                found.append(f"{word} {listed(named, 2)}")
        return ", ".join(found) or ("" if now == steps else "with the steps in another order")
