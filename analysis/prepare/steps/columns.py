"""Steps on one column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, quoted
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, as_number, recoded
from analysis.prepare.step import ColumnStep, Step


@dataclass(frozen=True)
class OneColumnStep(ColumnStep):
    column: str

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.column,)


@dataclass(frozen=True)
class ChangeKind(OneColumnStep):
    tag = "change_kind"
    kind: Kind

    def make(self, table: Table) -> Sequence[Column]:
        column = table[self.column]
        if self.kind is Kind.NUMBER:
            return [as_number(column)]
        return [replace(as_category(column), kind=self.kind, ordered=False)]

    def describe(self) -> str:
        return f"Treat {self.column} as {'text' if self.kind is Kind.TEXT else f'a {self.kind}'}"


@dataclass(frozen=True)
class OrderLevels(OneColumnStep):
    tag = "order_levels"
    levels: tuple[str, ...]

    def make(self, table: Table) -> Sequence[Column]:
        column = as_category(table[self.column])
        # Levels that only a new file has go last, so that scoring can flag them as unseen.
        levels = tuple(dict.fromkeys(self.levels + column.levels))
        return [replace(column, values=recoded(column, levels), levels=levels, ordered=True)]

    def describe(self) -> str:
        return f"Order {self.column}: {listed(self.levels)}"


@dataclass(frozen=True)
class AddLog(OneColumnStep):
    tag = "log"

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"log({self.column})",)

    def check(self, table: Table, kept: np.ndarray) -> None:
        if self.writes[0] in table:
            raise InputError(f"There is already a column {quoted(self.writes[0])}.")
        values = as_number(table[self.column]).values[kept]
        faults = {"zero": np.sum(values == 0), "negative value": np.sum(values < 0)}
        found = [counted(int(count), noun) for noun, count in faults.items() if count]
        if found:
            raise InputError(
                f"{quoted(self.column)} has {listed(found)}, and only positive numbers have a log."
            )

    def make(self, table: Table) -> Sequence[Column]:
        values = as_number(table[self.column]).values
        return [Column(self.writes[0], Kind.NUMBER, np.log(np.where(values > 0, values, np.nan)))]

    def describe(self) -> str:
        return f"Add {self.writes[0]}"


STEPS: tuple[type[Step], ...] = (ChangeKind, OrderLevels, AddLog)
