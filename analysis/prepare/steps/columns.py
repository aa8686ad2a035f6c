"""Steps that settle what the columns are: their kinds and names, logs, date parts and formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.wording import counted, exact, listed, quoted
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, as_number, numbers_or_missing, recoded
from analysis.prepare.evaluation import evaluate
from analysis.prepare.expression import Expression, Ref, call, columns_in, corrected_column
from analysis.prepare.flags import Flags
from analysis.prepare.formula import bound, check_level, parse
from analysis.prepare.step import ManyColumnsStep, Step
from analysis.prepare.steps.computed import ComputedStep, OneColumnStep


@dataclass(frozen=True)
class KindStep(OneColumnStep):
    """Changes how a column's values are taken, and not the values."""

    def expression(self, column: Column) -> Expression:
        return Ref(self.column) if column.coded else call("label", Ref(self.column))

    def expressions(self, table: Table) -> Mapping[str, Expression] | None:
        return None if table[self.column].kind is Kind.DATE else super().expressions(table)


@dataclass(frozen=True)
class ChangeKind(KindStep):
    tag = "change_kind"
    kind: Kind

    def check(self, table: Table, kept: np.ndarray) -> None:
        column = table[self.column]
        if self.kind is Kind.DATE:
            raise InputError(
                f"To read {quoted(self.column)} as dates, choose Import settings in the File menu."
            )
        if self.kind is Kind.NUMBER:
            used = np.unique(column.values[kept & ~column.missing]) if column.coded else ()
            names = tuple(column.levels[code] for code in used)
            as_number(replace(column, values=column.values[:0], levels=names))

    def expression(self, column: Column) -> Expression:
        if self.kind is Kind.NUMBER:
            return call("number", Ref(self.column)) if column.coded else Ref(self.column)
        return super().expression(column)

    def make(self, table: Table) -> Sequence[Column]:
        column = table[self.column]
        if self.kind is Kind.NUMBER:
            return [numbers_or_missing(column)]
        return [replace(as_category(column), kind=self.kind, ordered=False)]

    def unseen(self, table: Table) -> Flags:
        if self.kind is not Kind.NUMBER:
            return {}
        lost = self.make(table)[0].missing & ~table[self.column].missing
        text = f"{self.column} is no number, taken as missing"
        return {Notice("no_number", text, (self.column,)): lost}

    def describe(self) -> str:
        return f"Treat {self.column} as {'text' if self.kind is Kind.TEXT else f'a {self.kind}'}"


@dataclass(frozen=True)
class OrderLevels(KindStep):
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
class SetBase(KindStep):
    """Also makes the column a category, if it is not one."""

    tag = "set_base"
    level: str | None = None  # None for the first

    def check(self, table: Table, kept: np.ndarray) -> None:
        column = as_category(table[self.column])
        if self.level is not None:
            check_level(column, self.level)

    def make(self, table: Table) -> Sequence[Column]:
        column = as_category(table[self.column])
        first = next(iter(column.levels), None)
        return [replace(column, base=first if self.level is None else self.level)]

    def describe(self) -> str:
        base = "its first level" if self.level is None else self.level
        return f"Treat {self.column} as a category with {base} as base"


@dataclass(frozen=True)
class Rename(OneColumnStep):
    tag = "rename"
    name: str

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def removes(self) -> tuple[str, ...]:
        return (self.column,)

    def check(self, table: Table, kept: np.ndarray) -> None:
        if self.name == self.column:
            raise InputError(f"Give {quoted(self.column)} its new name.")
        super().check(table, kept)

    def make(self, table: Table) -> Sequence[Column]:
        return [replace(table[self.column], name=self.name)]

    def describe(self) -> str:
        return f"Rename {self.column} to {self.name}"


@dataclass(frozen=True)
class Drop(ManyColumnsStep, ComputedStep):
    tag = "drop"

    @property
    def removes(self) -> tuple[str, ...]:
        return self.columns

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if set(self.columns) >= set(table.names):
            raise InputError("That would drop every column.")

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        return {}

    def describe(self) -> str:
        return f"Drop {listed(self.columns)}"


@dataclass(frozen=True)
class Transform(OneColumnStep):
    """Adds a function of a number, and is refused where that has no value."""

    kinds = (Kind.NUMBER,)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        values = table[self.column].values
        lost = values[kept & np.isfinite(values) & self.make(table)[0].missing]
        faults = {"zero": lost == 0, "negative value": lost < 0, "huge value": lost > 0}
        if found := [counted(int(at.sum()), noun) for noun, at in faults.items() if at.any()]:
            raise InputError(f"{quoted(self.column)} has {listed(found)}, and {self.rule()}.")

    def rule(self) -> str:
        return f"{self.writes[0]} has no value there"

    def describe(self) -> str:
        return f"Add {self.writes[0]}"


@dataclass(frozen=True)
class AddLog(Transform):
    tag = "log"
    shift: float = 0.0  # added first

    @property
    def writes(self) -> tuple[str, ...]:
        shift = f" {'-' if self.shift < 0 else '+'} {exact(abs(self.shift))}" if self.shift else ""
        return (f"log({self.column}{shift})",)

    def expression(self, column: Column) -> Expression:
        value = Ref(self.column)
        return call("log", call("+", value, self.shift) if self.shift else value)

    def rule(self) -> str:
        return super().rule() if self.shift else "only positive numbers have a log"


@dataclass(frozen=True)
class AddRoot(Transform):
    tag = "root"

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"sqrt({self.column})",)

    def expression(self, column: Column) -> Expression:
        return call("sqrt", Ref(self.column))


@dataclass(frozen=True)
class AddPower(Transform):
    tag = "power"
    exponent: float = 2.0

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"{self.column}^{exact(self.exponent)}",)

    def expression(self, column: Column) -> Expression:
        return call("^", Ref(self.column), self.exponent)


class DatePart(StrEnum):
    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    DAY = "day"
    WEEKDAY = "weekday"
    HOUR = "hour"


@dataclass(frozen=True)
class AddDateParts(OneColumnStep):
    tag = "date_parts"
    kinds = (Kind.DATE,)
    parts: tuple[DatePart, ...] = (DatePart.YEAR, DatePart.MONTH, DatePart.WEEKDAY)

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(f"{part}({self.column})" for part in self.parts)

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not self.parts:
            raise InputError("Tick at least one part.")
        super().check(table, kept)

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        values = (call(str(part), Ref(self.column)) for part in self.parts)
        return dict(zip(self.writes, values, strict=True))

    def describe(self) -> str:
        return f"Add the {listed(self.parts)} of {self.column}"


@dataclass(frozen=True)
class AddFormula(ComputedStep):
    tag = "formula"
    formula: str
    name: str = ""  # by default the formula itself

    @property
    def reads(self) -> tuple[str, ...]:
        return columns_in(parse(self.formula))

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.name or " ".join(self.formula.split()),)

    @property
    def sources(self) -> tuple[str, ...]:
        corrected = corrected_column(parse(self.formula))
        return self.reads if corrected is None else (corrected,)

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not self.reads:
            raise InputError("The formula uses no column.")
        if isinstance(parse(self.formula), Ref) and not self.name:
            raise InputError("Go on with the formula, or give the copy a name.")
        super().check(table, kept)
        evaluate(bound(parse(self.formula), table, checking=True), table.take(np.arange(0)))

    def expressions(self, table: Table) -> Mapping[str, Expression]:
        return {self.writes[0]: bound(parse(self.formula), table)}

    def describe(self) -> str:
        formula = " ".join(self.formula.split())
        return f"Set {self.name} = {formula}" if self.name else f"Add {formula}"


STEPS: tuple[type[Step], ...] = (
    *(ChangeKind, OrderLevels, SetBase, Rename, Drop),
    *(AddLog, AddRoot, AddPower, AddDateParts, AddFormula),
)
