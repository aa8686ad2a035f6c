"""The box that finds text in a grid of rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from analysis.core.progress import Progress
from analysis.core.wording import counted
from analysis.data.table import Column
from analysis.explore.finding import Matches, find
from gui.jobs import Job
from gui.state import State
from gui.widgets.basic import label, line_edit, row, tool
from gui.widgets.grid import RowsGrid


class FindBar(QWidget):
    def __init__(self, state: State, grid: RowsGrid) -> None:
        super().__init__()
        self._state, self._grid = state, grid
        self._columns: Sequence[Column] = ()
        self._job: Job | None = None
        self.matches: Matches | None = None
        help_ = "Any part of a cell, whatever the capitals. Enter goes to the next match."
        self.box = line_edit("Find", help_, "Find (Ctrl+F)")
        self.box.setClearButtonEnabled(True)
        self.box.textChanged.connect(lambda _: self._search(moves=True))
        self.count = label(look="muted")
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("000 matches"))
        self._steps = (
            tool("‹", partial(self.step, -1), "Previous match"),
            tool("›", partial(self.step, 1), "Next match"),
        )
        self.setLayout(row((self.box, 1), *self._steps, self.count, gap=4))
        keys = QKeySequence.StandardKey
        QShortcut(keys.Find, self, self._take_focus)
        QShortcut(keys.FindNext, self, partial(self.step, 1))
        QShortcut(keys.FindPrevious, self, partial(self.step, -1))
        self._found(False, None)

    def look_in(self, columns: Sequence[Column]) -> None:
        """Whole columns of the table, one for each of the grid's, whenever that is arranged."""
        self._columns = columns
        self._search(moves=False)

    def _take_focus(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def _search(self, moves: bool) -> None:
        self._state.jobs.cancel(self._job)
        self._found(False, None)
        grid, columns, text = self._grid, self._columns, self.box.text()
        rows, order, missing_text = grid.rows, grid.cells.order, grid.cells.missing_text

        def work(progress: Progress) -> Matches:
            shown: np.ndarray = rows if order is None else rows[order]
            return find(columns, shown, text, missing_text, progress)

        if text:
            self.count.setText("Finding…")
            self._job = self._state.run("", work, partial(self._found, moves))

    def _found(self, moves: bool, matches: Matches | None) -> None:
        self.matches = matches
        self.count.setText("" if matches is None else counted(matches.count, "match", "matches"))
        for each in self._steps:
            each.setEnabled(matches is not None and matches.count > 0)
        self._grid.viewport().update()
        if moves:
            self.step(0)

    def step(self, by: int) -> None:
        """From the current cell, and round at either end. 0 stays there if that is a match."""
        matches, grid = self.matches, self._grid
        if matches is None or not matches.count:
            return
        now, number = grid.currentIndex(), min(by, 0)
        if now.isValid():
            number += matches.before(now.row(), now.column())
            number += by > 0 and matches.holds(now.row(), now.column())
        number %= matches.count
        cell, flags = grid.cells.index(*matches.cell(number)), QItemSelectionModel.SelectionFlag
        grid.selectionModel().setCurrentIndex(cell, flags.ClearAndSelect | flags.Rows)
        grid.scrollTo(cell)
        self.count.setText(f"{number + 1:,} of {matches.count:,}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.box.clear()
            self._grid.setFocus()
        else:
            super().keyPressEvent(event)
