"""What goes into the reading of one column, and what comes out."""

from dataclasses import dataclass, field

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, quoted
from analysis.data.reading.distinct import Distinct
from analysis.data.reading.options import ColumnOptions, DateOrder, ReadOptions
from analysis.data.reading.outcome import ColumnDecision, Remarks, Stray, Topic
from analysis.data.table import Column, Kind

_MOST_STRAYS = 100


@dataclass(frozen=True)
class Habits:
    """How the rest of the file writes things. It settles what a column alone leaves open."""

    decimal: str | None = None
    date_order: DateOrder | None = None
    continental: bool = False  # semicolons: a hint at decimal commas and day first, but no proof


@dataclass(frozen=True)
class ColumnTask:
    name: str
    options: ReadOptions
    row_numbers: np.ndarray  # in the file, for messages
    habits: Habits
    progress: Progress

    @property
    def wanted(self) -> ColumnOptions:
        return self.options.for_column(self.name)

    @property
    def known_levels(self) -> tuple[str, ...]:
        expected = self.options.expected.get(self.name)
        return expected.levels if expected else ()

    @property
    def kind_is_chosen(self) -> bool:
        """By the user, who thereby accepts that cells of another kind become missing."""
        return self.options.columns.get(self.name, ColumnOptions()).kind is not None


@dataclass(frozen=True)
class ColumnReading:
    column: Column
    decision: ColumnDecision
    remarks: Remarks = field(default_factory=Remarks)
    shown: Habits = Habits()  # what the column proves about the file
    ambiguous: bool = False  # whether other habits would change it


def shown_cell(text: str) -> str:
    return quoted(" ".join(text.split()) if len(text) <= 40 else " ".join(text[:39].split()) + "…")


def report_strays(
    task: ColumnTask, kind: Kind, distinct: Distinct, stray: np.ndarray, remarks: Remarks
) -> tuple[tuple[Stray, ...], int]:
    """The first cells that are no number or date, and how many there are."""
    if not stray.any():
        return (), 0
    rows = np.flatnonzero(stray[distinct.codes])
    strays = tuple(
        Stray(int(task.row_numbers[row]), distinct.values[distinct.codes[row]].as_py())
        for row in rows[:_MOST_STRAYS]
    )
    name = quoted(task.name)
    if task.name in task.options.expected and not task.kind_is_chosen:
        others = f" Nor are {counted(len(rows) - 1, 'more cell')}." if len(rows) > 2 else ""
        raise InputError(
            f"The model needs {kind}s in column {name}, but row {strays[0].row:,} holds "
            f"{shown_cell(strays[0].text)}, which is not a {kind}.{others}"
        )
    first_rows = {cell.text: cell.row for cell in reversed(strays)}
    examples = [
        f"{shown_cell(text)} (row {row:,})"
        for text, row in sorted(first_rows.items(), key=lambda item: item[1])
    ]
    verb = f"is not a {kind} and was" if len(rows) == 1 else f"are not {kind}s and were"
    message = f"In column {name}, {counted(len(rows), 'cell')} {verb} read as missing: "
    message += f"{listed(examples)}."
    if task.kind_is_chosen:
        remarks.notice(message)
    else:
        remarks.doubt(Topic.KIND, message, task.name)
    return strays, len(rows)
