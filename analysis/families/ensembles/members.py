"""The models that vote or are stacked: how they are written in a setting, and fitted."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cattrs
import numpy as np
from cattrs.preconf.json import make_converter

from analysis.core.errors import InputError
from analysis.core.settings import Value, Values, complete
from analysis.core.wording import quoted
from analysis.evaluate.refitting import has_folds
from analysis.models.composition import Chosen, ModelsSetting
from analysis.models.protocol import Family, Fitted, Model, correct
from analysis.models.registry import family_of
from analysis.models.training import Outcome, Task, TrainingData
from analysis.prepare.encoding import Predictor

DEFAULT_KINDS = ("tree", "forest", "boosting")
AUTO = "auto"


@dataclass(frozen=True)
class Member:
    """How to fit one. It is fitted anew, so it never knows rows that its ensemble must not."""

    name: str
    kind: str
    settings: dict[str, Value] = field(default_factory=dict)
    predictors: tuple[str, ...] | None = None  # None: all of the ensemble's
    weight: float = 1.0

    @classmethod
    def like(cls, model: Model) -> "Member":
        """With its settings, and not what they chose: that would know the ensemble's folds."""
        return cls(model.name, model.kind, dict(model.settings), model.roles.predictors)

    @property
    def family(self) -> Family:
        return family_of(self.kind)

    @property
    def all_settings(self) -> Values:
        return complete(self.family.settings, self.settings)

    def data_from(self, data: TrainingData) -> TrainingData:
        """The same rows, with its own predictors and its own view of the target."""
        family, wanted = self.family, self.predictors
        names = tuple(name for name in data.roles.predictors if wanted is None or name in wanted)
        task = family.task(self.all_settings)
        counts = task is Task.COUNT or data.roles.exposure is not None
        own = replace(
            data,
            roles=replace(data.roles, predictors=names if family.uses_predictors else ()),
            outcome=replace(data.outcome, counts=counts),
        )
        if not family.suits(own.outcome):
            raise InputError(f"The member {self.name} cannot model {quoted(data.roles.target)}.")
        if family.uses_predictors and not own.predictors:
            raise InputError(f"None of the predictors of the member {self.name} is chosen.")
        return own


def _short_form(text: str) -> Member:
    kind, _, weight = text.strip().partition(":")
    return Member(family_of(kind).short_title, kind, weight=float(weight or 1))


def read_members(text: str) -> list[Member]:
    """From kinds with optional weights, or from the JSON that `write_members` gives."""
    if text == AUTO:
        return []
    try:
        if text.lstrip().startswith("["):
            members = make_converter().loads(text, list[Member])
        else:
            members = [_short_form(each) for each in text.split(",") if each.strip()]
    except (ValueError, RecursionError, cattrs.BaseValidationError) as error:
        raise InputError(
            f"The setting members must list models, as in tree,glm:2,forest, not {quoted(text)}."
        ) from error
    for member in members:
        if not (math.isfinite(member.weight) and member.weight > 0):
            raise InputError(f"The weight of the member {member.name} must be above zero.")
    return members


def write_members(members: Sequence[Member]) -> str:
    return json.dumps(make_converter().unstructure(members), ensure_ascii=False) if members else ""


def can_be_member(model: Model) -> bool:
    """Not if it was made by hand or of fitted models, since settings would not give it again."""
    return has_folds(model) and not model.fitted.components


@dataclass(frozen=True)
class _Members(ModelsSetting):
    def written(self, chosen: Chosen) -> str:
        members = []
        for each, weight in chosen:
            if isinstance(each, Model) and not can_be_member(each):
                raise InputError(
                    f"{each.name} cannot be a member, since its settings would not give it again."
                )
            member = Member.like(each) if isinstance(each, Model) else _short_form(each)
            members.append(replace(member, weight=weight * member.weight))
        return write_members(members)

    def chosen(self, value: str, among: Sequence[Model]) -> Chosen:
        found: Chosen = []
        for member in read_members(value):
            plain = replace(member, weight=1.0)
            alike = [x for x in among if replace(Member.like(x), name=plain.name) == plain]
            if plain == _short_form(member.kind):
                found.append((member.kind, member.weight))
            elif alike := list(filter(can_be_member, alike)):
                found.append((min(alike, key=lambda x: x.name != plain.name), member.weight))
            else:
                return []
        return found

    def shown(self, value: Value) -> Value:
        if not (members := read_members(str(value))):
            return value
        return ", ".join(x.name if x.weight == 1 else f"{x.name} × {x.weight:g}" for x in members)


MEMBERS = _Members(
    "members",
    "Members",
    "",
    "The models to combine, each with an optional weight: tree,glm:2,forest.",
)


STACKED_MEMBERS = replace(
    MEMBERS,
    default=AUTO,
    help="The models to combine, such as tree,glm,forest. Automatic is an additive model and "
    "boosting, or for three or more classes a GLM, a forest and boosting.",
    formerly="",
)


def automatic_kinds(class_count: int) -> tuple[str, ...]:
    """One is smooth where boosting's trees are rough, so that they err in different ways."""
    return ("glm", "forest", "boosting") if class_count > 2 else ("additive", "boosting")


def members_of(settings: Values, outcome: Outcome) -> list[Member]:
    if settings["members"] == AUTO:
        return [_short_form(kind) for kind in automatic_kinds(len(outcome.classes))]
    members = read_members(settings["members"] or ",".join(DEFAULT_KINDS))
    if len(members) < 2:
        raise InputError("It takes at least two members to combine. Choose more, or none.")
    return members


def task_of(settings: Values) -> Task:
    """Counts if every member models counts, and a number if any does."""
    members = members_of(settings, Outcome())
    tasks = {member.family.task(member.all_settings) for member in members}
    return tasks.pop() if len(tasks) == 1 else Task.NUMBER


@dataclass(frozen=True, eq=False)
class FittedMember:
    name: str
    columns: tuple[int, ...]  # of the ensemble's predictors
    outcome: Outcome
    fitted: Fitted
    correction: np.ndarray | None = None  # as Model.correction

    def predict(self, values: np.ndarray) -> np.ndarray:
        return correct(self.fitted.predict(values[list(self.columns)]), self.correction)

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        if self.outcome.classes != outcome.classes:
            raise ValueError("a member has other classes than its ensemble")
        if self.correction is not None and self.correction.shape != (len(outcome.classes),):
            raise ValueError("a member's correction does not fit its classes")
        self.fitted.check(tuple(predictors[at] for at in self.columns), self.outcome)
