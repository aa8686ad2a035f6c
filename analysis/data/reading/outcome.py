"""A table together with an account of how it was read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from analysis.data.reading.options import DateOrder
from analysis.data.table import Kind, Table

PREVIEW_ROWS = 100


class Topic(StrEnum):
    """Which option settles a doubt."""

    ENCODING = "encoding"
    SEPARATOR = "separator"
    HEADER = "header"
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


@dataclass(frozen=True)
class Stray:
    """A cell that does not fit a column of numbers or dates."""

    row: int  # in the file, counted from 1
    text: str


@dataclass(frozen=True)
class ColumnDecision:
    name: str
    kind: Kind
    na_is_missing: bool | None = None  # None if no cell says NA
    date_order: DateOrder | None = None  # None unless dates are spelled like 01/02/2024
    decimal: str | None = None  # None unless some number has a point or a comma
    markers: tuple[str, ...] = ()  # the texts that were found and taken as missing
    strays: tuple[Stray, ...] = ()  # the first hundred
    stray_count: int = 0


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
    missing_markers: tuple[str, ...] = ()
    columns: tuple[ColumnDecision, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    table: Table
    notices: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    decisions: Decisions
    first_rows: tuple[tuple[str, ...], ...]  # from the file's row 1, all of one width
    make_original: Callable[[], Table] = field(repr=False)

    @cached_property
    def original(self) -> Table:
        """The same rows and columns, with the cells as the file had them."""
        return self.make_original()


@dataclass
class Remarks:
    """Collects what the steps of one reading have to tell the user."""

    notices: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def notice(self, message: str) -> None:
        self.notices.append(message)

    def doubt(self, topic: Topic, message: str, column: str | None = None) -> None:
        self.doubts.append(Doubt(topic, message, column))
