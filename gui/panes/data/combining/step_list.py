"""The steps that make the table, before the recipe."""

from functools import partial

from PySide6.QtCore import Qt

from gui.panes.data.combining.dialog import change_steps
from gui.panes.data.combining.opening import DIALOGS, add_step, edit_step
from gui.panes.data.step_grid import step_grid
from gui.widgets.basic import STRETCH, column, label, row, tool
from gui.widgets.grid import texts
from gui.widgets.view import View
from gui.workbench import Workbench

_ROWS_SHOWN = 3
_ABOUT = {
    "join": "Add the columns of another file to the rows that have the same key.",
    "append": "Put the rows of another file under these.",
    "summarise": "Make one row of each group, with counts, sums, means or extremes.",
}


class TableStepList(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.grid = step_grid(self.state, "Table's steps", self._edit, self._remove)
        self.grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.grid.selectionModel().selectionChanged.connect(self._enable)
        self.edit = tool("Edit", self._edit, "Change the selected step of the table.")
        self.remove = tool("Remove", self._remove, "Make the table without the selected steps.")
        self.edit.setAccessibleName("Edit the table's step")
        self.remove.setAccessibleName("Remove the table's step")
        adders = [
            tool(f"{DIALOGS[tag].title}…", partial(add_step, self, self.state, tag), about)
            for tag, about in _ABOUT.items()
        ]
        top = row(label("Table", "heading"), *adders, STRETCH, self.edit, self.remove)
        self.setLayout(column(top, self.grid))
        self.grid.hide()  # or its least height would push the divider up for good

    def _enable(self) -> None:
        chosen, steps = self.grid.chosen_rows(), self.bench.project.table_steps
        is_one = len(chosen) == 1 and chosen[0] < len(steps)
        self.edit.setEnabled(is_one and steps[chosen[0]].tag in DIALOGS)
        self.remove.setEnabled(bool(chosen))

    def _edit(self) -> None:
        for position in self.grid.chosen_rows()[:1]:
            edit_step(self, self.state, position)

    def _remove(self) -> None:
        if chosen := set(self.grid.chosen_rows()):
            steps = self.bench.project.table_steps
            kept = [step for at, step in enumerate(steps) if at not in chosen]
            change_steps(self.state, "Remove table step", steps, kept)

    def refresh(self) -> None:
        steps, grid = self.bench.project.table_steps, self.grid
        if not self.is_new("steps", steps):
            return
        grew = len(steps) > grid.cells.count
        grid.fill([texts("Step", [step.describe() for step in steps])], len(steps))
        rows = min(len(steps), _ROWS_SHOWN) * grid.verticalHeader().defaultSectionSize()
        grid.setFixedHeight(rows + 2 * grid.frameWidth())
        for each in (grid, self.edit, self.remove):
            each.setVisible(bool(steps))
        if grew:
            grid.scrollToBottom()
        self._enable()
