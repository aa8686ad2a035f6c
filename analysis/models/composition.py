"""Settings that name other models. The Python API and exported scripts know only this of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.core.errors import InputError
from analysis.core.settings import Structured, Values
from analysis.models.protocol import Family, Model

Chosen = list[tuple[Model | str, float]]  # each a model or a kind, with its weight


@dataclass(frozen=True)
class ModelsSetting(Structured):
    def written(self, chosen: Chosen) -> str:
        """Its value for those models."""
        raise NotImplementedError

    def chosen(self, value: str, among: Sequence[Model]) -> Chosen:
        """What `written` would take to give that value. Empty if `among` lacks one of them."""
        return []


@dataclass(frozen=True)
class Component(ModelsSetting):
    """The name of a fitted model that `Family.combining` takes as it stands."""

    def written(self, chosen: Chosen) -> str:
        if len(chosen) != 1 or isinstance(model := chosen[0][0], str):
            raise InputError(f"The setting {self.name} takes one of the project's models.")
        return model.name


def component_settings(family: Family) -> list[str]:
    """In the order of `Fitted.components`."""
    return [each.name for each in family.settings if isinstance(each, Component)]


def components_named(family: Family, settings: Values) -> list[str]:
    """Empty if the model is to be fitted from its roles, like any other."""
    keys = component_settings(family)
    names = [str(settings[key]) for key in keys if settings.get(key)]
    if 0 < len(names) < len(keys):
        raise InputError(f"{family.title} needs a model for each of {' and '.join(keys)}.")
    return names
