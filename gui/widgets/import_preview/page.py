"""The page itself. Each change reads the whole file again, so what it shows is what opens."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from analysis.core.wording import counted
from analysis.data.reading import Reading, ReadOptions
from gui import theme
from gui.jobs import Job
from gui.state import State
from gui.widgets.basic import STRETCH, button, column, label, panel, row, scrolling, show_text, tabs
from gui.widgets.grid import Field, RowsGrid, column_field
from gui.widgets.import_preview.column_options import ColumnChoices
from gui.widgets.import_preview.file_options import FileOptions
from gui.widgets.import_preview.origin import Origin
from gui.widgets.import_preview.rows import RowActions, header_rows, is_data
from gui.widgets.notices import Banner

MOST_REMARKS = 200
ROWS_OF_CONTEXT = 12
MOST_CHOSEN_ROWS = 10_000


class ImportPreview(QWidget):
    accepted = Signal(object, object)  # the Origin and its Reading
    cancelled = Signal()

    def __init__(self, state: State, origin: Origin, reading: Reading | None, verb: str) -> None:
        super().__init__()
        self._state, self._origin, self._reading = state, origin, reading
        self._job: Job | None = None
        self.title, self.fault = label(look="heading", wrap=True), Banner()
        self.options, self.columns = FileOptions(), ColumnChoices(state)
        self.rows = RowActions()
        for each in (self.options, self.columns, self.rows):
            each.edited.connect(self._read)
        self.doubts, self.notices = label(look="warning", wrap=True), label(wrap=True)
        self._remarks = scrolling(column(self.doubts, self.notices, STRETCH))
        self.table = RowsGrid(state, "Table as read")
        self.cells = RowsGrid(state, "Cells of the file", "")
        self.table.horizontalHeader().sectionClicked.connect(self.columns.grid.choose)
        self.columns.grid.row_chosen.connect(self.table.scroll_to_column)
        self._tabs = tabs(
            "Views of the file", {"As read": self.table, "As in the file": self.cells}
        )
        for grid in (self.table, self.cells):
            grid.selectionModel().selectionChanged.connect(self._show_chosen_rows)
        self._tabs.currentChanged.connect(self._show_chosen_rows)
        self.accept = button(verb, self._accept, look="primary")
        side = panel(
            column(self.options, label("Doubts and notices", "heading"), (self._remarks, 1))
        )
        side.setFixedWidth(330)
        self.columns.setFixedWidth(310)
        self.setLayout(
            column(
                self.title,
                self.fault,
                (row(side, (column((self._tabs, 1), self.rows), 1), self.columns), 1),
                row(STRETCH, button("Cancel", self.cancelled.emit), self.accept),
                margin=theme.MARGIN,
            )
        )
        self._show(reading)
        if reading is None:
            self._read(origin.options)

    def stop(self) -> None:
        job, self._job = self._job, None
        self._state.jobs.cancel(job)

    def _read(self, options: ReadOptions) -> None:
        self.stop()
        self._origin = origin = replace(self._origin, options=options)
        self.options.expect(options)
        for each in (self.accept, self._tabs, self.rows, self.columns, self._remarks):
            each.setEnabled(False)
        self._job = Job(f"Reading {origin.title}", origin.read, self._ended)
        self._state.jobs.start(self._job)

    def _ended(self, job: Job) -> None:
        if job.ready:
            self._show(job.value)
        elif job is self._job:  # and not one that gave way to a later reading
            self._fail(job.fault or "The reading was cancelled.")

    def _fail(self, reason: str) -> None:
        """The columns stay on offer, since what was set for one of them may be the cause."""
        self._job = None
        afresh = ReadOptions(expected=self._origin.options.expected)
        self.fault.say(reason, [("Start afresh", lambda: self._read(afresh))], error=True)
        self.options.show_options(self._origin.options, None)
        self.columns.setEnabled(True)

    def _show(self, reading: Reading | None) -> None:
        self._job, self._reading, options = None, reading, self._origin.options
        self.fault.say("")
        self.title.setText(f"Import {self._origin.title}")
        self.options.show_options(options, reading.decisions if reading else None)
        self.columns.show_reading(options, reading)
        if reading is None:
            self.rows.hide()
            return
        table = reading.table
        size = f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"
        self.title.setText(f"Import {self._origin.title}: {size}")
        fields = [column_field(each, subtitle=str(each.kind)) for each in table.columns]
        self.table.choose(None)
        self.table.show_rows(fields, reading.row_numbers - 1)  # as in the file, and in the doubts
        self._show_cells(reading)
        doubts = [doubt.message for doubt in reading.doubts[:MOST_REMARKS]]
        show_text(self.doubts, "\n\n".join(doubts))
        usual = "" if doubts else "Nothing is in doubt."
        show_text(self.notices, "\n\n".join(reading.notices[:MOST_REMARKS]) or usual)
        if not self.columns.grid.chosen_rows():
            self.columns.select(next((x.column for x in reading.doubts if x.column), None))
        for each in (self.accept, self._tabs, self.rows, self.columns, self._remarks):
            each.setEnabled(True)

    def _show_cells(self, reading: Reading) -> None:
        header, shades = header_rows(reading), theme.colors()

        def part(at: int) -> str:
            if reading.decisions.header_row is None or is_data(reading, at + 1):
                return ""
            return "header" if at + 1 in header else "left out"

        def color(at: int) -> str | None:
            if not part(at):
                return None
            return shades.accent if at + 1 in header else shades.muted

        fields = [
            Field(str(number), partial(lambda text, at: text[at].as_py(), each.text), color=color)
            for number, each in enumerate(reading.grid.columns, 1)
        ]
        self.cells.cells.row_title = lambda at: f"{at + 1:,}  {part(at)}".strip()
        self.cells.fill(fields, reading.grid.height)
        self.cells.cells.headerDataChanged.emit(Qt.Orientation.Vertical, 0, 0)
        doubted = next((each.row for each in reading.doubts if each.row), None)
        if doubted and not self.cells.chosen_rows():
            self._tabs.setCurrentWidget(self.cells)
            self.cells.choose(doubted - 1)
            self.cells.verticalScrollBar().setValue(max(0, doubted - ROWS_OF_CONTEXT))
        self._show_chosen_rows()

    def _show_chosen_rows(self) -> None:
        if (reading := self._reading) is None:
            return
        if self._tabs.currentWidget() is self.cells:
            numbers = [at + 1 for at in self.cells.chosen_rows()[:MOST_CHOSEN_ROWS]]
        else:
            chosen = self.table.chosen_rows()[:MOST_CHOSEN_ROWS]
            numbers = [int(reading.row_numbers[at]) for at in chosen]
        self.rows.show_rows(self._origin.options, reading, numbers)

    def _accept(self) -> None:
        self.accept.setFocus()  # markers that are still being typed must be read first
        if self.accept.isEnabled():
            self.accepted.emit(self._origin, self._reading)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)
