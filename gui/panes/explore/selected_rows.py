"""The rows that are selected in a plot or a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from analysis.core.wording import counted, rounded
from analysis.explore.scope import Scope
from analysis.explore.selection import Selection, selected_rows
from analysis.prepare.partition import Part
from gui.panes.explore.answer import Answer
from gui.state import State
from gui.widgets.basic import column, label, row, tool
from gui.widgets.grid import Field, Grid, column_field


class SelectedRows(QWidget):
    def __init__(self, state: State, close: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[Selection, Scope] | None = None
        self.rows = np.zeros(0, int)
        self.title = label(look="heading", wrap=True)
        self.grid = Grid(state, "Selected rows")
        self.grid.setSelectionMode(Grid.SelectionMode.ContiguousSelection)
        self.grid.cells.missing_text = "missing"
        self.grid.cells.row_title = lambda at: f"{self.rows[at] + 1:,}"
        self.grid.verticalHeader().show()
        top = row((self.title, 1), tool("×", close, "Clear the selection"))
        self._answer = Answer(state, "Finding the rows", column(top, (self.grid, 1)), self._refresh)
        self.setLayout(column(self._answer))
        self.hide()

    def show_selection(self, selection: Selection | None, scope: Scope | None) -> None:
        self._shown = (selection, scope) if selection and scope else None
        self.setVisible(self._shown is not None)
        self._refresh()

    def _refresh(self) -> None:
        if self._shown is None:
            self._answer.say("")
            return
        selection, scope = self._shown
        if found := self._answer.of(self._shown, lambda _: selected_rows(selection, scope)):
            rows, _ = found
            self.grid.fill([], 0)
            self.rows = rows
            self.title.setText(f"{counted(len(rows), 'row')} where {selection.describe()}"[:300])
            made = [column_field(each, rows) for each in selection.made]
            fields = [replace(each, text=each.text and rounded) for each in made]
            fields += [column_field(each, rows) for each in scope.table.columns]
            if scope.target is not None:
                fields.append(Field("Part", lambda at: Part(scope.parts[rows[at]]).label))
            self.grid.fill(fields, len(rows))
