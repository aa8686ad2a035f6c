"""Opens files and pasted text as tables. The heavy libraries load at the first reading."""

from analysis.data.reading.options import MISSING_MARKERS, ColumnOptions, DateOrder, ReadOptions
from analysis.data.reading.outcome import Reading, Topic
from analysis.data.reading.reader import read_frame, read_pasted, read_table

__all__ = [
    "MISSING_MARKERS",
    "ColumnOptions",
    "DateOrder",
    "ReadOptions",
    "Reading",
    "Topic",
    "read_frame",
    "read_pasted",
    "read_table",
]
