"""The list of columns, where their kinds and roles are set."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QListWidget

from analysis.data.roles import Role
from analysis.data.table import Column, Kind
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import AddLog, ChangeKind, OrderLevels
from analysis.project import edits
from analysis.project.recipe_edits import add_steps
from gui import theme
from gui.widgets.basic import STRETCH, Picker, button, column, label, panel, row, tool
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.view import View
from gui.workbench import Workbench

MOST_ORDERED_LEVELS = 1000


def kind_text(of: Column) -> str:
    return "ordered" if of.ordered else str(of.kind)


class ColumnList(View):
    column_chosen = Signal(int)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.grid = Grid(self.state, "Columns", stretch=0)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.selectionModel().selectionChanged.connect(self._show_choice)
        self.grid.row_chosen.connect(self.column_chosen)
        self.kind = Picker("Kind", self._set_kind, 7)
        self.role = Picker("Role", self._set_role, 7)
        self.order = button(
            "Order levels…", self._start_ordering, "Splits then keep to that order."
        )
        self.log = button("Add log", self._add_log, "A new column with the natural logarithm.")
        self.levels = QListWidget()
        self.levels.setAccessibleName("Levels, lowest first")
        self.levels.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        moves = row(
            tool("↑", partial(self._move_level, -1), "Move up"),
            tool("↓", partial(self._move_level, 1), "Move down"),
            STRETCH,
            button("Cancel", self._show_choice),
            button("Apply", self._finish_ordering),
        )
        self._ordering = panel(
            column(label("Drag the levels into order", "muted"), self.levels, moves)
        )
        pickers = row(label("Kind"), (self.kind, 1), label("Role"), (self.role, 1))
        self._controls = panel(column(pickers, row(self.order, self.log)))
        self.setLayout(column((self.grid, 1), self._controls, (self._ordering, 1)))

    def _chosen(self) -> list[Column]:
        columns = self.bench.project.table.columns
        return [columns[at] for at in self.grid.chosen_rows() if at < len(columns)]

    def _add(self, title: str, steps: list[Step]) -> None:
        self.state.edit_slowly(title, lambda project: add_steps(project, steps))

    def _set_kind(self, kind: Kind) -> None:
        changed = [each for each in self._chosen() if (each.kind, each.ordered) != (kind, False)]
        if changed:
            self._add("Change kind", [ChangeKind(each.name, kind) for each in changed])
        self._show_choice()

    def _set_role(self, role: Role) -> None:
        names = [each.name for each in self._chosen()]
        self.state.edit("Change role", lambda project: edits.assign_role(project, names, role))

    def _add_log(self) -> None:
        self._add("Add log", [AddLog(each.name) for each in self._chosen()])

    def _start_ordering(self) -> None:
        self.levels.clear()
        self.levels.addItems(self._chosen()[0].levels)
        self.levels.setCurrentRow(0)
        self._ordering.show()
        self._controls.hide()

    def _move_level(self, step: int) -> None:
        at = self.levels.currentRow()
        if 0 <= at + step < self.levels.count():
            self.levels.insertItem(at + step, self.levels.takeItem(at))
            self.levels.setCurrentRow(at + step)

    def _finish_ordering(self) -> None:
        levels = tuple(self.levels.item(at).text() for at in range(self.levels.count()))
        self._add("Order levels", [OrderLevels(self._chosen()[0].name, levels)])
        self._show_choice()

    def _show_choice(self) -> None:
        chosen, project = self._chosen(), self.bench.project
        self._ordering.hide()
        self._controls.show()
        self._controls.setEnabled(bool(chosen))
        kinds = {None if each.ordered else each.kind for each in chosen}
        dated = any(
            each.name in project.source and project.source[each.name].kind is Kind.DATE
            for each in chosen
        )
        offered = [kind for kind in Kind if kind is not Kind.DATE or (dated and len(chosen) == 1)]
        self.kind.offer(
            [(kind, kind.value) for kind in offered], kinds.pop() if len(kinds) == 1 else None
        )
        roles = {project.role(each.name)[0] for each in chosen}
        allowed = list(Role) if len(chosen) == 1 else [Role.PREDICTOR, Role.IGNORED]
        self.role.offer(
            [(role, role.value) for role in allowed], roles.pop() if len(roles) == 1 else None
        )
        one = chosen[0] if len(chosen) == 1 else None
        self.order.setEnabled(
            bool(one and one.kind is Kind.CATEGORY and len(one.levels) <= MOST_ORDERED_LEVELS)
        )
        self.log.setEnabled(all(each.kind is Kind.NUMBER for each in chosen))

    def refresh(self) -> None:
        project, shades = self.bench.project, theme.colors()
        if not self.is_new("columns", project.table, project.choices):
            return
        columns = project.table.columns
        roles = [project.role(each.name) for each in columns]
        colors = [
            {Role.IGNORED: shades.muted, Role.PREDICTOR: None}.get(role, shades.accent)
            for role, _ in roles
        ]
        reasons = [f"{role}: {why}" if why else str(role) for role, why in roles]
        fields = [
            texts("Column", project.table.names),
            texts("Kind", [kind_text(each) for each in columns]),
            texts(
                "Role",
                [str(role) for role, _ in roles],
                color=colors.__getitem__,
                tips=reasons.__getitem__,
            ),
            numbers("Missing", [each.missing_count for each in columns], whole),
        ]
        self.grid.fill(fields, len(columns))
        self._show_choice()
