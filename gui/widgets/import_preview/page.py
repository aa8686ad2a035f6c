"""The page itself. Each change reads the whole file again, so what it shows is what opens."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from analysis.core.wording import counted
from analysis.data.reading import Reading, ReadOptions
from gui import theme
from gui.jobs import Job
from gui.state import State
from gui.widgets.basic import STRETCH, button, column, label, panel, row, scrolling, show_text, tabs
from gui.widgets.grid import Grid, column_field, texts
from gui.widgets.import_preview.column_options import ColumnChoices
from gui.widgets.import_preview.file_options import FileOptions
from gui.widgets.import_preview.origin import Origin
from gui.widgets.notices import Banner

MOST_REMARKS = 200


class ImportPreview(QWidget):
    accepted = Signal(object, object)  # the Origin and its Reading
    cancelled = Signal()

    def __init__(self, state: State, origin: Origin, reading: Reading | None, verb: str) -> None:
        super().__init__()
        self._state, self._origin, self._reading = state, origin, reading
        self._job: Job | None = None
        self.title, self.fault = label(look="heading", wrap=True), Banner()
        self.options, self.columns = FileOptions(), ColumnChoices(state)
        for each in (self.options, self.columns):
            each.edited.connect(self._read)
        self.doubts, self.notices = label(look="warning", wrap=True), label(wrap=True)
        self._remarks = scrolling(column(self.doubts, self.notices, STRETCH))
        self.table, self.cells = Grid(state, "Table as read"), Grid(state, "Cells of the file")
        self.table.cells.missing_text = "missing"
        self.table.horizontalHeader().sectionClicked.connect(self.columns.grid.choose)
        self.columns.grid.row_chosen.connect(self._scroll_to)
        self._tabs = tabs(
            "Views of the file", {"As read": self.table, "As in the file": self.cells}
        )
        for grid in (self.table, self.cells):
            grid.verticalHeader().show()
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
                (row(side, (self._tabs, 1), self.columns), 1),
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
        for each in (self.accept, self._tabs, self.columns, self._remarks):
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
            return
        table, lines = reading.table, reading.first_rows
        size = f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"
        self.title.setText(f"Import {self._origin.title}: {size}")
        fields = [column_field(each, subtitle=str(each.kind)) for each in table.columns]
        self.table.fill(fields, table.row_count)
        cells = enumerate(zip(*lines, strict=True), 1)
        self.cells.fill([texts(str(number), each) for number, each in cells], len(lines))
        doubts = [doubt.message for doubt in reading.doubts[:MOST_REMARKS]]
        show_text(self.doubts, "\n\n".join(doubts))
        usual = "" if doubts else "Nothing is in doubt."
        show_text(self.notices, "\n\n".join(reading.notices[:MOST_REMARKS]) or usual)
        if not self.columns.grid.chosen_rows():
            self.columns.select(next((x.column for x in reading.doubts if x.column), None))
        for each in (self.accept, self._tabs, self.columns, self._remarks):
            each.setEnabled(True)

    def _scroll_to(self, position: int) -> None:
        self.table.scrollTo(self.table.cells.index(max(self.table.rowAt(0), 0), position))

    def _accept(self) -> None:
        self.accept.setFocus()  # markers that are still being typed must be read first
        if self.accept.isEnabled():
            self.accepted.emit(self._origin, self._reading)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)
