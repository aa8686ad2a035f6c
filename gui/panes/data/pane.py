"""The Data pane."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton

from analysis.core.notices import in_words
from analysis.core.wording import counted
from analysis.project.recipe_edits import among_predictors
from analysis.project.unattended import ignored_notices
from gui import theme
from gui.panes.data.columns import ColumnList, kind_text
from gui.panes.data.editor import StepEditor
from gui.panes.data.recipe import RecipeList
from gui.panes.data.split import SplitControls
from gui.panes.data.tools import MENUS, tool_for
from gui.panes.data.tools.tool import Tool
from gui.widgets.basic import (
    STRETCH,
    button,
    column,
    label,
    panel,
    row,
    show_text,
    splitter,
    stack,
    tip,
)
from gui.widgets.grid import RowsGrid, column_field
from gui.widgets.view import View
from gui.workbench import Workbench


class DataPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.editor: StepEditor | None = None
        self.title, self.notes = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.table = RowsGrid(self.state, "Data")
        self.columns, self.split = ColumnList(bench), SplitControls(bench)
        self.recipe = RecipeList(bench)
        self.table.horizontalHeader().sectionClicked.connect(self.columns.grid.choose)
        self.columns.grid.row_chosen.connect(self.table.scroll_to_column)
        self.recipe.edit_wanted.connect(self._edit)
        reread = button(
            "Import settings…",
            self.state.import_wanted.emit,
            "See and change how the file is read.",
        )
        menus = row(label("Add a step"), *map(self._menu, MENUS), STRETCH, reread)
        left = panel(column(self.title, self.notes, menus, (self.table, 1)))
        across = Qt.Orientation.Horizontal
        self._pages = stack(splitter(across, {left: 670, self.columns: 400}))
        below = splitter(across, {self.recipe: 670, self.split: 400})
        both = splitter(Qt.Orientation.Vertical, {self._pages: 440, below: 172})
        self.setLayout(column(both, margin=theme.GAP))

    def _menu(self, title: str) -> QPushButton:
        opener = QPushButton(title)
        menu = QMenu(opener, toolTipsVisible=True)
        for tool in MENUS[title]:
            menu.addAction(f"{tool.title}…", partial(self._add, tool)).setToolTip(tip(tool.help))
        opener.setMenu(menu)
        return opener

    def _add(self, tool: Tool) -> None:
        project, names = self.bench.project, self.columns.chosen_names
        if tool.whole_rows and len(names) < 2:
            names = list(project.table.names)
        elif not tool.whole_rows and len(names) == len(project.table.names):
            names = among_predictors(project, names)
        self._open(StepEditor(self.bench, tool, names))

    def _edit(self, position: int) -> None:
        step = self.bench.project.recipe[position]
        if tool := tool_for(step):
            self._open(StepEditor(self.bench, tool, step.reads, position))

    def _open(self, editor: StepEditor) -> None:
        self._close_editor()
        self.editor = editor
        editor.closed.connect(partial(self._close_editor, editor))
        self._pages.setCurrentIndex(self._pages.addWidget(editor))
        editor.columns.list.setFocus()

    def _close_editor(self, only: StepEditor | None = None) -> None:
        if (editor := self.editor) and only in (None, editor):
            self.editor = None
            editor.stop()
            self._pages.removeWidget(editor)
            editor.deleteLater()

    def refresh(self) -> None:
        project, overview = self.bench.project, self.bench.overview()
        table = project.table
        if self.is_new("notes", table, project.choices, overview):
            to_beat = overview.score_to_beat if overview else ""
            show_text(self.notes, in_words([to_beat, *ignored_notices(project, 4)]))
        if self.is_new("table", table):
            rows = np.flatnonzero(project.prepared.kept)
            size = f"{counted(len(rows), 'row')}, {counted(len(table.columns), 'column')}"
            lost = table.row_count - len(rows)
            gone = f" ({counted(lost, 'row')} filtered out)" if lost else ""
            self.title.setText(f"{project.title}: {size}{gone}")
            fields = [column_field(x, rows, subtitle=kind_text(x)) for x in table.columns]
            self.table.show_rows(fields, rows)
