"""The steps between a file and a model. They travel with the model, so it scores raw rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, quoted
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, as_number, recoded


@dataclass(frozen=True)
class Step:
    tag: ClassVar[str]  # its name in a project file
    column: str

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.column,)

    def check(self, table: Table) -> None:
        """Refuse a step that makes no sense on the table to which it is being added."""

    def apply(self, table: Table) -> Table:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class ChangeKind(Step):
    tag = "change_kind"
    kind: Kind

    def apply(self, table: Table) -> Table:
        column = table[self.column]
        if self.kind is Kind.NUMBER:
            return table.with_column(as_number(column))
        return table.with_column(replace(as_category(column), kind=self.kind, ordered=False))

    def describe(self) -> str:
        return f"Treat {self.column} as {'text' if self.kind is Kind.TEXT else f'a {self.kind}'}"


@dataclass(frozen=True)
class OrderLevels(Step):
    tag = "order_levels"
    levels: tuple[str, ...]

    def apply(self, table: Table) -> Table:
        column = as_category(table[self.column])
        # Levels that only a new file has go last, so that scoring can flag them as unseen.
        levels = tuple(dict.fromkeys(self.levels + column.levels))
        return table.with_column(
            Column(self.column, Kind.CATEGORY, recoded(column, levels), levels, ordered=True)
        )

    def describe(self) -> str:
        return f"Order {self.column}: {listed(self.levels)}"


@dataclass(frozen=True)
class AddLog(Step):
    tag = "log"

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"log({self.column})",)

    def check(self, table: Table) -> None:
        if self.writes[0] in table:
            raise InputError(f"There is already a column {quoted(self.writes[0])}.")
        values = as_number(table[self.column]).values
        faults = {"zero": np.sum(values == 0), "negative value": np.sum(values < 0)}
        found = [counted(int(count), noun) for noun, count in faults.items() if count]
        if found:
            raise InputError(
                f"{quoted(self.column)} has {listed(found)}, and only positive numbers have a log."
            )

    def apply(self, table: Table) -> Table:
        values = as_number(table[self.column]).values
        logs = np.log(np.where(values > 0, values, np.nan))
        return table.with_column(Column(self.writes[0], Kind.NUMBER, logs))

    def describe(self) -> str:
        return f"Add {self.writes[0]}"


STEPS: dict[str, type[Step]] = {step.tag: step for step in (ChangeKind, OrderLevels, AddLog)}
Recipe = tuple[Step, ...]


def apply_recipe(recipe: Recipe, table: Table) -> Table:
    for step in recipe:
        table = step.apply(table)
    return table


def trace_back(recipe: Recipe, columns: Iterable[str]) -> tuple[Recipe, set[str]]:
    """The steps that shape these columns, and the raw columns that they start from."""
    needed, steps = set(columns), []
    for step in reversed(recipe):
        if needed.intersection(step.writes):
            needed = needed.difference(step.writes).union(step.reads)
            steps.append(step)
    return tuple(reversed(steps)), needed


def relatives(recipe: Recipe, column: str) -> set[str]:
    """The columns that one is made from, and those made from any of them."""
    related = trace_back(recipe, [column])[1] | {column}
    for step in recipe:
        if related.intersection(step.reads):
            related.update(step.writes)
    return related - {column}
