"""Steps that declare, fill and mark missing values."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import listed, quoted, rounded
from analysis.data.table import Column, Kind, Table, date_text
from analysis.prepare.encoding import from_days
from analysis.prepare.expression import Expression, Lookup, Ref, call
from analysis.prepare.formula import value_for
from analysis.prepare.step import Step, TrainingSet
from analysis.prepare.steps.computed import OneColumnStep, check_kind, training_numbers


@dataclass(frozen=True)
class DeclareMissing(OneColumnStep):
    tag = "declare_missing"
    codes: tuple[str, ...]

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not self.codes:
            raise InputError("Give the values that mean “missing”.")
        self.expressions(table)

    def expression(self, column: Column) -> Expression:
        return Lookup(Ref(self.column), tuple((value_for(column, x), None) for x in self.codes))

    def describe(self) -> str:
        return f"Take {listed(self.codes)} in {self.column} as missing"


class Average(StrEnum):
    MEAN = "mean"
    MEDIAN = "median"
    MOST_FREQUENT = "most_frequent"


@dataclass(frozen=True)
class Impute(OneColumnStep):
    tag = "impute"
    learns = True
    average: Average = Average.MEDIAN
    value: float | str | None = field(default=None, compare=False)
    is_date: bool = field(default=False, compare=False)

    def check(self, table: Table, kept: np.ndarray) -> None:
        counts = self.average == Average.MOST_FREQUENT
        check_kind(table[self.column], self.kinds if counts else (Kind.NUMBER, Kind.DATE))

    def learn(self, training: TrainingSet) -> Self:
        """Of equally frequent values, the first."""
        column = training.table[self.column]
        if column.coded:
            counts = np.bincount(column.values[training.rows] + 1)[1:]
            return replace(self, value=column.levels[counts.argmax()] if counts.any() else None)
        values = training_numbers(training, self.column)
        if len(values) == 0:
            return replace(self, value=None)
        if self.average == Average.MOST_FREQUENT:
            distinct, counts = np.unique(values, return_counts=True)
            value = distinct[counts.argmax()]
        else:
            value = (
                np.median(values)
                if self.average == Average.MEDIAN
                else np.sum(values / len(values))
            )
        return replace(self, value=float(value), is_date=column.kind is Kind.DATE)

    def expression(self, column: Column) -> Expression:
        return call("coalesce", Ref(self.column), self.value)

    def findings(self) -> str:
        if self.value is None:
            return f"No training row has a value for {quoted(self.column)}."
        if isinstance(self.value, str):
            return f"{quoted(self.column)} is filled with {quoted(self.value)}."
        value = date_text(from_days(self.value)) if self.is_date else rounded(self.value, 6)
        return f"{quoted(self.column)} is filled with {value}."

    def describe(self) -> str:
        average = "most frequent value" if self.average == Average.MOST_FREQUENT else self.average
        return f"Fill {self.column} with its {average}"


@dataclass(frozen=True)
class FillWith(OneColumnStep):
    """A constant. In a category, a new label makes missing a level of its own."""

    tag = "fill"
    value: str = "Missing"

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not self.value:
            raise InputError("Give the value to fill with.")
        self.expressions(table)

    def expression(self, column: Column) -> Expression:
        return call("coalesce", Ref(self.column), value_for(column, self.value))

    def describe(self) -> str:
        return f"Fill {self.column} with {self.value}"


@dataclass(frozen=True)
class MarkMissing(OneColumnStep):
    tag = "mark_missing"

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"{self.column} is missing",)

    def expression(self, column: Column) -> Expression:
        return call("is_missing", Ref(self.column))

    def describe(self) -> str:
        return f"Mark where {self.column} is missing"


STEPS: tuple[type[Step], ...] = (DeclareMissing, Impute, FillWith, MarkMissing)
