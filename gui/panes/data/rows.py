"""The table's rows, with the boxes that find in them and filter the view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted, shortened
from analysis.data.table import Column
from analysis.explore.row_view import all_of, check_condition, meeting, missing_conditions
from analysis.prepare.formula import MOST_CHARACTERS, reference
from analysis.prepare.steps.rows import FilterRows
from analysis.project.corrections import earlier_values
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps, usual_scope
from gui import theme
from gui.panes.data.cells import DataGrid
from gui.panes.data.columns import kind_text
from gui.results import Slot
from gui.widgets.basic import STRETCH, add_choice, clear, column, label, line_edit, panel, row, tool
from gui.widgets.find_bar import FindBar
from gui.widgets.grid import column_field
from gui.widgets.view import View
from gui.workbench import Workbench

_CHIP_CHARACTERS, _NARROWEST_CHIP = 44, 24


@dataclass(frozen=True, eq=False)
class _Shown:
    project: Project
    rows: np.ndarray  # those that the recipe leaves
    only: np.ndarray | None  # of those, the ones that meet the conditions
    earlier: Mapping[str, Mapping[int, str]]
    faults: Mapping[str, str]  # by condition, why it no longer works


def _shown(project: Project, conditions: Sequence[str], progress: Progress) -> _Shown:
    rows, masks, faults = np.flatnonzero(project.prepared.kept), [], {}
    for condition in conditions:
        progress.check()
        try:
            masks.append(meeting(condition, project.table))
        except InputError as error:
            faults[condition] = f"The view is no longer filtered by {quoted(condition)}. {error}"
    only = np.logical_and.reduce(masks)[rows] if masks else None
    return _Shown(project, rows, only, earlier_values(project, progress), faults)


def _correction_tip(earlier: Mapping[int, str], rows: np.ndarray, at: int) -> str:
    old = earlier.get(int(rows[at]))
    return "" if old is None else f"Corrected from {quoted(old)}. The file is unchanged."


class TableRows(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.conditions: tuple[str, ...] = ()
        self._shown: _Shown | None = None
        self.grid = DataGrid(self.state)
        self.finder = FindBar(self.state, self.grid)
        self.grid.is_found = self._is_found
        self.grid.arranged.connect(self._arranged)
        self.grid.condition_wanted.connect(self._add)
        help_ = (
            'Type a condition such as Age < 25 and Sex = "M", and press Enter, or right-click a '
            "cell. It changes only which rows you see."
        )
        self.typed = line_edit("Filter the view", help_, "Filter the view, as in Age < 25")
        self.typed.setMaxLength(MOST_CHARACTERS + 1)  # a longer one is refused, not cut
        self.typed.returnPressed.connect(self._add_typed)
        self.count, self._chips = label(), column(gap=4)
        self._as_step = tool(
            "Make it a step",
            self._make_step,
            "Adds a filter to the recipe, so that models too get only these rows.",
        )
        everything = tool("Show all", partial(self._filter_by, ()), "Removes every filter here.")
        self._beside_chips = (self.count, self._as_step, everything)
        self._filters = panel(row(self.count, (self._chips, 1), self._as_step, everything))
        self._filters.hide()
        boxes = row((self.finder, 1), (self.typed, 1))
        self.setLayout(column(boxes, self._filters, (self.grid, 1), gap=4))

    def _is_found(self, position: int, field: int) -> bool:
        return (matches := self.finder.matches) is not None and matches.holds(position, field)

    def add_view_choices(self, menu: QMenu, of: Column) -> None:
        ways = {"Sort ascending": (of.name, False), "Sort descending": (of.name, True)}
        for text, sorting in (*ways.items(), ("In the table's order", None)):
            is_chosen = self.grid.sorting == sorting
            add_choice(menu, text, is_chosen, partial(self.grid.sort_rows, sorting))
        menu.addSeparator()
        for words, condition in missing_conditions(of).items():
            menu.addAction(f"Show {words}", partial(self._add, condition))
        menu.addAction("Filter the view…", partial(self._start_typing, of.name))

    def _start_typing(self, name: str) -> None:
        self.typed.setFocus()
        self.typed.setText(f"{reference(name)} ")

    def _add_typed(self) -> None:
        condition, table = self.typed.text().strip(), self.bench.project.table

        def accept(_: None) -> None:
            self.typed.clear()
            self.state.message.emit("", False)
            self._add(condition)

        if condition:
            self.state.run("Filtering", lambda _: check_condition(condition, table), accept)

    def _add(self, condition: str) -> None:
        self._filter_by(tuple(dict.fromkeys((*self.conditions, condition))))

    def _remove(self, *conditions: str) -> None:
        self._filter_by(tuple(each for each in self.conditions if each not in conditions))

    def _filter_by(self, conditions: tuple[str, ...]) -> None:
        self.conditions = conditions
        self.grid.choose(None)
        self._lay_chips()
        self._filters.setVisible(bool(conditions))
        self.refresh()

    def _lay_chips(self) -> None:
        """In as many lines as it takes to show them whole."""
        clear(self._chips)
        room = self.width() - sum(x.sizeHint().width() + theme.GAP for x in self._beside_chips)
        lines: list[list[QWidget]] = []
        left = 0
        for each in self.conditions:
            text = f"{shortened(each, _CHIP_CHARACTERS)}  ×"
            chip = tool(text, partial(self._remove, each), f"{each}\nClick to remove this filter.")
            chip.setMinimumWidth(_NARROWEST_CHIP)  # a long one must not widen the pane
            if (width := chip.sizeHint().width() + 4) > left:
                lines, left = [*lines, []], room
            lines[-1].append(chip)
            left -= width
        for line in lines:
            self._chips.addLayout(row(*line, STRETCH, gap=4))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._lay_chips()

    def _make_step(self) -> None:
        conditions = self.conditions

        def change(project: Project, progress: Progress) -> Project:
            step = FilterRows(all_of(conditions), keep=True, only_for=usual_scope(project))
            return add_steps(project, [step], progress)

        self.state.edit_watched("Filter rows", change, done=lambda _: self._remove(*conditions))

    def _arranged(self) -> None:
        if (shown := self._shown) is not None:
            self.grid.project, self.grid.earlier = shown.project, shown.earlier
            count = self.grid.cells.count
            self.count.setText(f"{count:,} of {counted(len(shown.rows), 'row')}")
            self._as_step.setEnabled(count > 0)
            self._lay_chips()
            self.finder.look_in(shown.project.table.columns)

    def refresh(self) -> None:
        project, conditions = self.bench.project, self.conditions
        work = partial(_shown, project, conditions)
        key = (project.prepared, project.file, project.table_steps, project.recipe, conditions)
        if conditions or project.table_steps:
            shown = self.bench.derived("rows on show", None, key, work)
        else:
            shown = self.state.results.at_once(Slot("rows on show"), key, work)
        if shown is None or not self.is_new("rows", shown):
            return
        if shown.faults:
            self.state.message.emit(" ".join(shown.faults.values()), False)
            self._remove(*shown.faults)
            return
        self._shown = shown
        fields = [
            column_field(
                each,
                shown.rows,
                subtitle=kind_text(each),
                tips=partial(_correction_tip, shown.earlier.get(each.name, {}), shown.rows),
            )
            for each in shown.project.table.columns
        ]
        self.grid.show_rows(fields, shown.rows, shown.only)
