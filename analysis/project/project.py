"""The project: one immutable value. An edit makes a new one that shares its arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted
from analysis.data.roles import Role, RoleChoices, Roles
from analysis.data.table import Table
from analysis.models.protocol import Model
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import Recipe, relatives, trace_back

# Per source, the tables after its latest recipes, so that an edit or an undo repeats no work.
_prepared: WeakKeyDictionary[Table, dict[Recipe, Table]] = WeakKeyDictionary()
_RECIPES_KEPT = 8


def _prepare(source: Table, recipe: Recipe) -> Table:
    if not recipe:
        return source
    known = _prepared.get(source, {})
    if recipe in known:
        return known[recipe]
    table = recipe[-1].apply(_prepare(source, recipe[:-1]))
    _prepared[source] = dict([*_prepared.get(source, {}).items(), (recipe, table)][-_RECIPES_KEPT:])
    return table


@dataclass(frozen=True, eq=False)
class Project:
    title: str  # where the table came from
    source: Table  # as it was read; never changed
    recipe: Recipe = ()
    choices: RoleChoices = field(default_factory=RoleChoices)  # the roles for the next model
    partition: Partition = field(default_factory=Partition)
    events: Mapping[str, str] = field(default_factory=dict)  # target: the class that is flagged
    models: tuple[Model, ...] = ()
    selected: str | None = None

    @property
    def table(self) -> Table:
        return _prepare(self.source, self.recipe)

    def _target_relatives(self) -> set[str]:
        target = self.choices.target
        return set() if target is None else relatives(self.recipe, target)

    def role(self, name: str) -> tuple[Role, str]:
        return self.choices.role(self.table[name], self._target_relatives())

    def roles(self) -> Roles:
        choices = self.choices
        if choices.target is None:
            raise InputError("Choose the target: the column that you want to predict.")
        predictors = choices.predictors(self.table, self._target_relatives())
        return Roles(choices.target, predictors, choices.weights, choices.exposure)

    @property
    def selected_model(self) -> Model | None:
        return next((model for model in self.models if model.name == self.selected), None)

    def model(self, name: str) -> Model:
        for model in self.models:
            if model.name == name:
                return model
        known = listed([quoted(model.name) for model in self.models], 20) or "none"
        raise InputError(f"The project has no model {quoted(name)}. It has {known}.")

    def staleness(self, model: Model) -> str:
        """What has changed since the model was fitted; empty if it is current."""
        if model.partition != self.partition:
            return "the split has changed"
        if trace_back(self.recipe, model.roles.columns)[0] != model.recipe:
            return "one of its columns has changed"
        return ""
