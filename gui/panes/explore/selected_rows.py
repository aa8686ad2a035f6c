"""The rows that are selected in a plot or a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from analysis.core.wording import counted, rounded
from analysis.explore.scope import Scope
from analysis.explore.selection import Selection, selected_rows
from analysis.prepare.partition import Part
from analysis.project import recipe_edits
from analysis.project.project import Project
from gui.jobs import Job
from gui.panes.explore.answer import Answer
from gui.state import State
from gui.widgets.basic import button, column, label, row, show_text, tool
from gui.widgets.grid import Field, RowsGrid, column_field

FILTER_HELP = "Add a filter to the recipe. It applies to training and test rows alike."


class SelectedRows(QWidget):
    def __init__(self, state: State, close: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[Selection, Scope] | None = None
        self._filtering, self._filled = False, object()
        self.rows = np.zeros(0, int)
        self.title, self.note = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.grid = RowsGrid(state, "Selected rows")
        self._filters = (
            button("Remove these rows", lambda: self._filter(keep=False), FILTER_HELP),
            button("Keep only these", lambda: self._filter(keep=True), FILTER_HELP),
        )
        top = row((self.title, 1), *self._filters, tool("×", close, "Clear the selection"))
        content = column(top, self.note, (self.grid, 1), gap=4)
        self._answer = Answer(state, "Finding the rows", content)
        state.results.changed.connect(self._refresh)
        self.setLayout(column(self._answer))
        self.hide()

    def show_selection(self, selection: Selection | None, scope: Scope | None) -> None:
        self._shown = (selection, scope) if selection and scope else None
        self.setVisible(self._shown is not None)
        self._refresh()

    def _filter(self, keep: bool) -> None:
        if self._shown is None:
            return
        selection = self._shown[0]

        def change(project: Project) -> Project:
            step = replace(selection.filter(keep), only_for=recipe_edits.usual_scope(project))
            return recipe_edits.add_steps(project, [step])

        self._enable_filters(False)  # a double click must not add the step twice
        self._filtering = True
        label = "Keep only the selected rows" if keep else "Remove the selected rows"
        self._state.edit_slowly(label, change, then=self._filtered)

    def _filtered(self, _: Job) -> None:
        self._filtering = False
        self._refresh()

    def _enable_filters(self, enabled: bool) -> None:
        for each in self._filters:
            each.setEnabled(enabled)

    def _refresh(self) -> None:
        if self._shown is None:
            self._answer.say("")
            return
        selection, scope = self._shown
        found = self._answer.of(self._shown, lambda _: selected_rows(selection, scope))
        can_filter = found and found[1] > 0 and selection.is_of_the_table
        self._enable_filters(bool(can_filter) and not self._filtering)
        if found and found is not self._filled:
            self._filled = found
            self._show_rows(selection, scope, *found)

    def _show_rows(
        self, selection: Selection, scope: Scope, rows: np.ndarray, in_all_parts: int
    ) -> None:
        self.grid.fill([], 0)
        self.rows = rows
        self.title.setText(f"{counted(len(rows), 'row')} where {selection.describe()}"[:300])
        note = ""
        if not selection.is_of_the_table:
            note = "To filter on scores or clusters, keep them, and select them in another tab."
        elif in_all_parts != len(rows):
            note = f"These are the training rows among {in_all_parts:,}. A filter takes in all."
        show_text(self.note, note)
        made = [column_field(each, rows) for each in selection.made]
        fields = [replace(each, text=each.text and rounded) for each in made]
        fields += [column_field(each, rows) for each in scope.table.columns]
        if scope.target is not None:
            fields.append(Field("Part", lambda at: Part(scope.parts[rows[at]]).label))
        self.grid.show_rows(fields, rows)
