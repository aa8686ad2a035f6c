"""An immutable table of typed columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, quoted, suggestion

MISSING_CODE = -1
DATE_TYPE = np.dtype("datetime64[ms]")


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"


_STORAGE: dict[Kind, np.dtype] = {
    Kind.NUMBER: np.dtype(np.float64),
    Kind.CATEGORY: np.dtype(np.int32),
    Kind.DATE: DATE_TYPE,
    Kind.TEXT: np.dtype(np.int32),
}


@dataclass(frozen=True)
class Spelling:
    """How a file wrote a column, as far as that mattered."""

    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    markers: tuple[str, ...] = ()  # of missing values, beyond the usual ones
    # Cells such as <5 that were no number or date and became missing, with 9 for any figures.
    strays: tuple[str, ...] = field(default=(), compare=False)
    codes: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # a code and its label


@dataclass(frozen=True)
class ColumnType:
    """What a model remembers of a column, so that a new file is read the same way."""

    kind: Kind
    levels: tuple[str, ...] = ()
    spelling: Spelling = Spelling()
    span: tuple[float, float] | None = field(default=None, compare=False)  # of finite numbers
    missing_share: float | None = field(default=None, compare=False)  # None if not known

    def empty(self, name: str) -> "Column":
        return Column(name, self.kind, np.empty(0, _STORAGE[self.kind]), self.levels)


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers are floats with NaN for missing, and dates have NaT.

    Categories and text are positions in `levels`, with MISSING_CODE for missing.
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    ordered: bool = False
    base: str | None = None  # the level that a regression compares with, if the user chose one
    spelling: Spelling = Spelling()
    description: str = ""  # the file's variable label, or a survey's question

    def __post_init__(self) -> None:
        if self.values.dtype != _STORAGE[self.kind] or self.values.ndim != 1:
            raise ValueError(f"{self.values.dtype} cannot hold a {self.kind} column")
        if self.coded and not (
            self.values.min(initial=0) >= MISSING_CODE
            and self.values.max(initial=MISSING_CODE) < len(self.levels)
        ):
            raise ValueError(f"{self.name} has codes without a level")
        self.values.flags.writeable = False

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def type(self) -> ColumnType:
        span = None
        if self.kind is Kind.NUMBER and len(finite := self.values[np.isfinite(self.values)]):
            span = (float(finite.min()), float(finite.max()))
        share = self.missing_count / len(self) if len(self) else None
        return ColumnType(self.kind, self.levels, self.spelling, span, share)

    @property
    def coded(self) -> bool:
        return self.kind in (Kind.CATEGORY, Kind.TEXT)

    @property
    def missing(self) -> np.ndarray:
        return self.values == MISSING_CODE if self.coded else np.isnan(self.values)

    @cached_property
    def missing_count(self) -> int:
        return int(self.missing.sum())

    @cached_property
    def distinct_count(self) -> int:
        present = self.values[~self.missing]
        if self.coded:
            return int(np.count_nonzero(np.bincount(present)))
        ordered = np.sort(present)
        return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (len(ordered) > 0)

    def text(self, row: int) -> str:
        """One cell in full; empty if it is missing."""
        value = self.values[row]
        if self.coded:
            return "" if value == MISSING_CODE else self.levels[value]
        if np.isnan(value):
            return ""
        return exact(value) if self.kind is Kind.NUMBER else date_text(value)

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        if len({len(column.values) for column in self.columns}) > 1:
            raise ValueError("columns differ in length")
        if len(self._by_name) < len(self.columns):
            raise ValueError("column names repeat")

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    @property
    def row_count(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self._by_name:
            raise InputError(f"There is no column {quoted(name)}.{suggestion(name, self.names)}")
        return self._by_name[name]

    def with_column(self, column: Column) -> "Table":
        """Replace the column of that name, or add it at the end."""
        return Table(tuple((self._by_name | {column.name: column}).values()))

    def take(self, rows: np.ndarray) -> "Table":
        return Table(tuple(column.take(rows) for column in self.columns))


def date_text(value: np.datetime64) -> str:
    """ISO 8601, with the time only where there is one."""
    return str(np.datetime_as_string(value, unit="auto")).replace("T", " ")


def number_column(name: str, values: Sequence[float] | np.ndarray) -> Column:
    return Column(name, Kind.NUMBER, np.array(values, np.float64))


def category_column(
    name: str, labels: Iterable[str | None], levels: Sequence[str] = (), ordered: bool = False
) -> Column:
    """From one label per row. Without `levels`, they are the labels in alphabetical order."""
    labels = list(labels)
    levels = tuple(levels or sorted({str(label) for label in labels if label is not None}))
    position = {level: code for code, level in enumerate(levels)}
    codes = [MISSING_CODE if label is None else position[label] for label in labels]
    return Column(name, Kind.CATEGORY, np.array(codes, np.int32), levels, ordered)
