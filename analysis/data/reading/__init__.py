"""Opens files and pasted text as tables. The heavy libraries load at the first reading."""

from analysis.data.reading.formats import FILE_FILTERS
from analysis.data.reading.options import (
    DECIMAL_MARKS,
    ENCODINGS,
    MISSING_MARKERS,
    SEPARATORS,
    ColumnOptions,
    DateOrder,
    ReadOptions,
)
from analysis.data.reading.outcome import ColumnDecision, Decisions, Doubt, Reading, Topic
from analysis.data.reading.reader import read_pasted, read_table

__all__ = [
    "DECIMAL_MARKS",
    "ENCODINGS",
    "FILE_FILTERS",
    "MISSING_MARKERS",
    "SEPARATORS",
    "ColumnDecision",
    "ColumnOptions",
    "DateOrder",
    "Decisions",
    "Doubt",
    "ReadOptions",
    "Reading",
    "Topic",
    "read_pasted",
    "read_table",
]
