"""Steps that an expression defines, so that they compute exactly what they export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted
from analysis.data.table import Column, Kind, Table
from analysis.prepare.encoding import dates_of
from analysis.prepare.evaluation import evaluate, numbers_of
from analysis.prepare.expression import Expression, Ref
from analysis.prepare.step import ColumnStep, TrainingSet

LABELS = (Kind.CATEGORY, Kind.TEXT)
_HOLDS = {Kind.NUMBER: "numbers", Kind.CATEGORY: "levels", Kind.DATE: "dates", Kind.TEXT: "text"}


def check_kind(column: Column, kinds: Sequence[Kind]) -> None:
    if column.kind not in kinds:
        raise InputError(
            f"{quoted(column.name)} holds {_HOLDS[column.kind]}, but this step needs "
            f"{listed([_HOLDS[kind] for kind in kinds], last='or')}."
        )


def training_numbers(training: TrainingSet, name: str) -> np.ndarray:
    """Those that are present and finite. Dates come as days."""
    values = numbers_of(evaluate(Ref(name), Table((training.table[name].take(training.rows),))))
    return values[~np.isnan(values)]


@dataclass(frozen=True)
class ComputedStep(ColumnStep):
    kinds: ClassVar[tuple[Kind, ...]] = tuple(Kind)  # of the columns that it can read

    def expressions(self, table: Table) -> Mapping[str, Expression] | None:
        raise NotImplementedError

    def check(self, table: Table, kept: np.ndarray) -> None:
        for name in self.reads:
            check_kind(table[name], self.kinds)
        for name in self.writes:
            if not name or name != name.strip():
                raise InputError("A column needs a name, with no space at either end.")
            if name in table and name not in self.reads:
                raise InputError(f"There is already a column {quoted(name)}.")

    def make(self, table: Table) -> Sequence[Column]:
        made = self.expressions(table) or {}
        return [evaluate(expression, table, name) for name, expression in made.items()]


@dataclass(frozen=True)
class OneColumnStep(ComputedStep):
    """Replaces its column, unless `writes` names another."""

    column: str

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.column,)

    def expression(self, column: Column) -> Expression:
        return Ref(self.column)

    def expressions(self, table: Table) -> Mapping[str, Expression] | None:
        return {self.writes[0]: self.expression(table[self.column])}

    def make(self, table: Table) -> Sequence[Column]:
        old, made = table[self.column], super().make(table)
        if self.writes != self.reads or old.coded != (new := made[0]).coded:
            return made
        if old.kind is Kind.DATE:
            return [replace(old, values=dates_of(new.values))]
        ordered = old.ordered and set(new.levels) <= set(old.levels)  # a new level has no rank
        base = old.base if old.base in new.levels else None
        return [replace(new, kind=old.kind, ordered=ordered, base=base)]
