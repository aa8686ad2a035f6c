"""What each step of a reading is given, and where it puts what it has to tell the user."""

from dataclasses import dataclass, field

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading.options import ColumnOptions, DateOrder, ReadOptions
from analysis.data.reading.outcome import ColumnDecision, Doubt, Topic
from analysis.data.table import Column, ColumnType, Kind


@dataclass
class Task:
    options: ReadOptions
    progress: Progress
    notices: list[str] = field(default_factory=list, init=False)
    doubts: list[Doubt] = field(default_factory=list, init=False)

    def notice(self, message: str) -> None:
        self.notices.append(message)

    def doubt(self, topic: Topic, message: str, row: int | None = None) -> None:
        self.doubts.append(Doubt(topic, message, None, row))

    def report_rows(self, share: float) -> None:
        self.progress.report(0.4 * min(share, 1), "Reading rows")


@dataclass
class ColumnTask(Task):
    name: str
    row_numbers: np.ndarray  # in the file, for messages
    separator: str | None = None
    # How the rest of the file writes things. It settles what the column alone leaves open.
    decimal: str | None = None
    date_order: DateOrder | None = None

    def doubt(self, topic: Topic, message: str, row: int | None = None) -> None:
        message = f"In column {quoted(self.name)}, {message}"
        self.doubts.append(Doubt(topic, message, self.name, row))

    @property
    def wanted(self) -> ColumnOptions:
        return self.options.for_column(self.name)

    @property
    def trained(self) -> ColumnType:
        """The column as a model remembers it. It has no levels or span if none does."""
        return self.options.expected.get(self.name) or ColumnType(Kind.TEXT)

    @property
    def kind_is_chosen(self) -> bool:
        """By the user, who thereby accepts that cells of another kind become missing."""
        return self.options.columns.get(self.name, ColumnOptions()).kind is not None


@dataclass(frozen=True)
class ColumnReading:
    column: Column
    decision: ColumnDecision
    proven: bool = False  # whether the column shows its decimal mark or date order beyond doubt


def shown_cell(text: str) -> str:
    return quoted(" ".join(text.split()) if len(text) <= 40 else " ".join(text[:39].split()) + "…")
