"""What each column is for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from analysis.core.weak_cache import weak_cache
from analysis.data.identifiers import LEAST_ROWS_TO_JUDGE, is_identifier, subject_rank
from analysis.data.table import Column, Kind, Table


class Role(StrEnum):
    TARGET = "target"
    PREDICTOR = "predictor"
    WEIGHTS = "weights"
    EXPOSURE = "exposure"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Roles:
    """The columns of one model."""

    target: str
    predictors: tuple[str, ...]
    weights: str | None = None
    exposure: str | None = None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        named = (self.target, self.weights, self.exposure, *self.predictors)
        return tuple(name for name in named if name is not None)


@weak_cache
def unsuitability(column: Column) -> str:
    """Why a column is no predictor unless the user asks for it; empty if it is one."""
    if column.distinct_count < 2:
        return "constant" if column.distinct_count else "empty"
    if is_identifier(column) or subject_rank(column):
        return "identifier"
    if column.kind is Kind.TEXT:
        return "identifier" if column.distinct_count == len(column) else "free text"
    present = len(column) - column.missing_count
    if column.coded and column.distinct_count > max(present / 2, LEAST_ROWS_TO_JUDGE):
        return "nearly an identifier"  # most of its levels have one row
    return ""


@dataclass(frozen=True)
class RoleChoices:
    """What the user has said about roles. Columns that they have not mentioned get a default."""

    target: str | None = None
    weights: str | None = None
    exposure: str | None = None
    predicts: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, roles: Roles, names: Iterable[str]) -> "RoleChoices":
        predicts = {name: name in roles.predictors for name in names}
        return cls(roles.target, roles.weights, roles.exposure, predicts)

    def role(self, column: Column, withheld: Mapping[str, str]) -> tuple[Role, str]:
        """The role, and for a column that is ignored by default, why."""
        for role in (Role.TARGET, Role.WEIGHTS, Role.EXPOSURE):
            if getattr(self, role) == column.name:
                return role, ""
        if column.name in self.predicts:
            return Role.PREDICTOR if self.predicts[column.name] else Role.IGNORED, ""
        reason = withheld.get(column.name) or unsuitability(column)
        return Role.IGNORED if reason else Role.PREDICTOR, reason

    def assign(self, name: str, role: Role) -> "RoleChoices":
        def holder(of: Role, current: str | None) -> str | None:
            return name if role is of else None if current == name else current

        predicts = dict(self.predicts)
        if role is Role.TARGET and self.target not in (None, name):
            # A column that was asked for may give the new target away, so it is judged afresh.
            predicts = {column: used for column, used in predicts.items() if not used}
            # Weights and an exposure belong to their target: a severity has no time at risk.
            spent = {each: False for each in (self.weights, self.exposure) if each is not None}
            return RoleChoices(name, predicts=predicts | spent)
        if role in (Role.PREDICTOR, Role.IGNORED):
            predicts[name] = role is Role.PREDICTOR
        return RoleChoices(
            holder(Role.TARGET, self.target),
            holder(Role.WEIGHTS, self.weights),
            holder(Role.EXPOSURE, self.exposure),
            predicts,
        )

    def predictors(self, table: Table, withheld: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(
            column.name
            for column in table.columns
            if self.role(column, withheld)[0] is Role.PREDICTOR
        )
