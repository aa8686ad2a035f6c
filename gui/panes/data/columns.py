"""The list of columns, where their kinds and roles are set."""

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import partial

from PySide6.QtWidgets import QMenu

from analysis.data.roles import Role
from analysis.data.table import Column, Kind
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import AddLog, ChangeKind
from analysis.project.overview import missing_counts
from analysis.project.recipe_edits import add_steps
from gui import theme
from gui.widgets.basic import Picker, add_choice, column, label, panel, row, tool
from gui.widgets.grid import Grid, column_tip, numbers, texts, whole
from gui.widgets.view import View
from gui.workbench import Workbench


def kind_text(of: Column) -> str:
    return "ordered" if of.ordered else str(of.kind)


class ColumnList(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._offered: dict[Picker, Sequence[StrEnum]] = {}
        self.grid = Grid(self.state, "Columns", stretch=0)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.selectionModel().selectionChanged.connect(self._show_choice)
        self.kind = Picker(
            "Kind",
            self._set_kind,
            6,
            help_="Of every selected column. Ctrl-click or drag to select several.",
        )
        self.role = Picker(
            "Role",
            lambda role: bench.assign_role(self.chosen_names, role),
            6,
            help_="What the next model does with the selected columns.",
        )
        self.log = tool(
            "Add log",
            lambda: self._add("Add log", [AddLog(name) for name in self.chosen_names]),
            "A new column with the natural logarithm.",
        )
        pickers = row(label("Kind"), (self.kind, 1), label("Role"), (self.role, 1), self.log)
        self._controls = panel(pickers)
        self.setLayout(column((self.grid, 1), self._controls))

    @property
    def chosen_names(self) -> list[str]:
        return [each.name for each in self._chosen()]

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

    def _offer(self, picker: Picker, options: Sequence[StrEnum], current: object) -> None:
        self._offered[picker] = options
        picker.offer([(each, each.value) for each in options], current)

    def add_choices(self, menu: QMenu) -> None:
        """What the pickers offer for the selected columns."""
        for picker in (self.role, self.kind):
            own = menu.addMenu(picker.accessibleName())
            for each in self._offered[picker]:
                add_choice(own, each.value, each == picker.value, partial(picker.pick, each))

    def _show_choice(self) -> None:
        chosen, project = self._chosen(), self.bench.project
        self._controls.setEnabled(bool(chosen))
        kinds = {None if each.ordered else each.kind for each in chosen}
        dated = any(
            each.name in project.source and project.source[each.name].kind is Kind.DATE
            for each in chosen
        )
        offered = [kind for kind in Kind if kind is not Kind.DATE or (dated and len(chosen) == 1)]
        self._offer(self.kind, offered, kinds.pop() if len(kinds) == 1 else None)
        roles = {project.role(each.name)[0] for each in chosen}
        allowed = list(Role) if len(chosen) == 1 else [Role.PREDICTOR, Role.IGNORED]
        if any(each.kind is not Kind.NUMBER for each in chosen):
            allowed = [role for role in allowed if role not in (Role.WEIGHTS, Role.EXPOSURE)]
        self._offer(self.role, allowed, roles.pop() if len(roles) == 1 else None)
        self.log.setEnabled(all(each.kind is Kind.NUMBER for each in chosen))

    def refresh(self) -> None:
        project, shades = self.bench.project, theme.colors()
        gaps = self.bench.derived(
            "missing counts", None, project.prepared, lambda _: missing_counts(project)
        )
        if not self.is_new("columns", project.table, project.choices, gaps):
            return
        columns = project.table.columns
        roles = [project.role(each.name) for each in columns]
        colors = [
            {Role.IGNORED: shades.muted, Role.PREDICTOR: None}.get(role, shades.accent)
            for role, _ in roles
        ]
        reasons = [f"{role}: {why}" if why else str(role) for role, why in roles]
        fields = [
            texts("Column", project.table.names, tips=lambda at: column_tip(columns[at])),
            texts("Kind", [kind_text(each) for each in columns]),
            texts(
                "Role",
                [str(role) for role, _ in roles],
                color=colors.__getitem__,
                tips=reasons.__getitem__,
            ),
            numbers("Missing", gaps or [math.nan] * len(columns), whole),
        ]
        if self.is_new("names", project.table.names):  # the selected rows now mean other columns
            self.grid.choose(None)
        self.grid.fill(fields, len(columns))
        self._show_choice()
