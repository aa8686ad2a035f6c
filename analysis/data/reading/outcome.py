"""A table together with an account of how it was read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from analysis.core.files import Stamp
from analysis.data.reading.options import DateOrder
from analysis.data.table import Column, Kind, Table

if TYPE_CHECKING:
    from analysis.data.reading.grid import Grid


class Topic(StrEnum):
    """Which option settles a doubt."""

    SHEET = "sheet"
    ENCODING = "encoding"
    SEPARATOR = "separator"
    HEADER = "header"
    ODD_ROW = "odd_row"
    ROWS = "rows"  # none does: the file itself needs a look
    DECIMAL = "decimal"
    DATE_ORDER = "date_order"
    NA = "na"
    KIND = "kind"


@dataclass(frozen=True)
class Doubt:
    topic: Topic
    message: str
    column: str | None = None
    row: int | None = None  # in the file, counted from 1


@dataclass(frozen=True)
class ColumnDecision:
    name: str
    kind: Kind
    na_is_missing: bool | None = None  # None if no cell says NA
    date_order: DateOrder | None = None  # None unless dates are spelled like 01/02/2024
    decimal: str | None = None  # None unless some number has a point or a comma
    markers: tuple[str, ...] = ()  # the texts that were found and taken as missing
    strays: tuple[tuple[int, str], ...] = ()  # the first hundred cells that do not fit, by row
    stray_count: int = 0

    @classmethod
    def of(cls, column: Column, markers: tuple[str, ...]) -> "ColumnDecision":
        return cls(column.name, column.kind, "NA" in markers or None, markers=markers)


@dataclass(frozen=True)
class Decisions:
    """Named as in ReadOptions. None marks what does not apply to the file's format."""

    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    header_rows: int | None = None
    decimal: str | None = None
    columns: tuple[ColumnDecision, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table
    notices: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    decisions: Decisions
    grid: "Grid" = field(repr=False)  # from the file's row 1; of a typed file, the first rows
    row_numbers: np.ndarray = field(repr=False)  # where the file has each row of the table
    original: Callable[[], Table] = field(repr=False)  # with the cells as the file had them
    stamp: Stamp | None = None  # of the file, if it is to be watched for changes
