"""What the user may settle about a reading. None always means "decide for me"."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from analysis.data.table import ColumnType, Kind

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space", "": "none"}
DECIMAL_MARKS = {".": "point", ",": "comma"}
# The choices to offer. Any of Python's text codecs is accepted.
ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "utf_16_le": "Unicode (UTF-16, unmarked)",
    "cp1252": "Western European (Windows-1252)",
    "mac_roman": "Western European (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp949": "Korean (CP949)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
}
MISSING_MARKERS = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?")


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"


@dataclass(frozen=True)
class ColumnOptions:
    kind: Kind | None = None
    na_is_missing: bool | None = None
    date_order: DateOrder | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None  # or the table of an R file, or the file in a zip
    encoding: str | None = None
    separator: str | None = None  # "" for a single column
    # Counted from 1, as a spreadsheet shows it. With no header, the row where the data start.
    header_row: int | None = None
    header_rows: int | None = None  # 0 for no header
    decimal: str | None = None
    date_order: DateOrder | None = None
    missing_markers: tuple[str, ...] | None = None  # in place of MISSING_MARKERS
    keep_summary_rows: bool = False  # totals, footnotes and repeats of the header
    columns: Mapping[str, ColumnOptions] = field(default_factory=dict)
    # The columns that a saved model was trained on, to be read as they were then.
    expected: Mapping[str, ColumnType] = field(default_factory=dict)
    skip_rows: tuple[int, ...] = ()  # counted as header_row is
    keep_rows: tuple[int, ...] = ()  # these are data, whatever they look like

    @cached_property
    def markers(self) -> tuple[str, ...]:
        given = MISSING_MARKERS if self.missing_markers is None else self.missing_markers
        learned = (marker for each in self.expected.values() for marker in each.spelling.markers)
        return tuple(dict.fromkeys((*given, *learned)))

    def for_column(self, name: str) -> ColumnOptions:
        """The column's own options, filled in from those of the file and the model."""
        own = self.columns.get(name, ColumnOptions())
        expected = self.expected.get(name)
        kind = own.kind or (expected.kind if expected else None)
        order = own.date_order or self.date_order
        return replace(own, kind=kind, date_order=order, decimal=own.decimal or self.decimal)

    def with_column(self, name: str, **changes: Any) -> "ReadOptions":
        own = replace(self.columns.get(name, ColumnOptions()), **changes)
        return replace(self, columns={**self.columns, name: own})


AUTOMATIC = ReadOptions()
