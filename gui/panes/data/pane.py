"""The Data pane."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QPushButton

from analysis.core.notices import in_words
from analysis.core.wording import counted
from analysis.data.table import Column
from analysis.prepare.steps.rows import FilterRows
from analysis.project.recipe_edits import among_predictors
from analysis.project.unattended import ignored_notices
from gui import theme
from gui.panes.data.columns import ColumnList
from gui.panes.data.editor import StepEditor
from gui.panes.data.recipe import RecipeList
from gui.panes.data.rows import TableRows
from gui.panes.data.split import SplitControls
from gui.panes.data.tools import MENUS, tool_for
from gui.panes.data.tools.tool import Takes, Tool
from gui.widgets.basic import (
    STRETCH,
    button,
    column,
    label,
    panel,
    popup_menu,
    row,
    show_text,
    splitter,
    stack,
    tip,
)
from gui.widgets.view import Showing, View
from gui.workbench import Workbench


def _suits(tool: Tool, of: Column) -> bool:
    is_of_a_column = tool.takes is not Takes.NONE or FilterRows in tool.edits
    return is_of_a_column and not tool.whole_rows and of.kind in tool.kinds


class DataPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.editor: StepEditor | None = None
        self.title, self.notes = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.rows = TableRows(bench)
        self.table = self.rows.grid
        self.columns, self.split = ColumnList(bench), SplitControls(bench)
        self.recipe = RecipeList(bench)
        header = self.table.horizontalHeader()
        header.sectionClicked.connect(self.columns.grid.choose)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_header_menu)
        self.table.column_menu_wanted.connect(self._fill_column_menu)
        self.columns.grid.row_chosen.connect(self.table.scroll_to_column)
        self.recipe.edit_wanted.connect(self._edit)
        reread = button(
            "Import settings…",
            self.state.import_wanted.emit,
            "See and change how the file is read.",
        )
        menus = row(label("Add a step"), *map(self._menu, MENUS), STRETCH, reread)
        left = panel(column(self.title, self.notes, menus, (self.rows, 1)))
        across = Qt.Orientation.Horizontal
        self._pages = stack(splitter(across, {left: 670, self.columns: 400}))
        below = splitter(across, {self.recipe: 670, self.split: 400})
        both = splitter(Qt.Orientation.Vertical, {self._pages: 440, below: 172})
        self.setLayout(column(both, margin=theme.GAP))

    def _menu(self, title: str) -> QPushButton:
        opener = QPushButton(title)
        menu = QMenu(opener)
        self._list_tools(menu, MENUS[title])
        opener.setMenu(menu)
        return opener

    def _list_tools(self, menu: QMenu, tools: Sequence[Tool]) -> None:
        menu.setToolTipsVisible(True)
        for tool in tools:
            menu.addAction(f"{tool.title}…", partial(self._add, tool)).setToolTip(tip(tool.help))

    def _show_header_menu(self, at: QPoint) -> None:
        header = self.table.horizontalHeader()
        if (section := header.logicalIndexAt(at)) >= 0:
            menu = popup_menu(self)
            self._fill_column_menu(menu, self.table.cells.fields[section].title)
            menu.popup(header.mapToGlobal(at))

    def _fill_column_menu(self, menu: QMenu, name: str) -> None:
        table = self.bench.project.table
        if name not in table:  # the grid has yet to catch up
            return
        self.columns.grid.choose(None)  # so that no other column stays selected
        self.columns.grid.choose(table.names.index(name))
        self.columns.add_choices(menu)
        menu.addSeparator()
        self.rows.add_view_choices(menu, table[name])
        menu.addSeparator()
        for title, tools in MENUS.items():
            if suited := [tool for tool in tools if _suits(tool, table[name])]:
                self._list_tools(menu.addMenu(title), suited)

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

    def showing(self) -> Showing:
        return Showing([])

    def refresh(self) -> None:
        project, overview = self.bench.project, self.bench.overview()
        table = project.table
        if self.is_new("notes", table, project.choices, overview):
            to_beat = overview.score_to_beat if overview else ""
            show_text(self.notes, in_words([to_beat, *ignored_notices(project, 4)]))
        if self.is_new("table", table):
            kept = int(project.prepared.kept.sum())
            size = f"{counted(kept, 'row')}, {counted(len(table.columns), 'column')}"
            lost = table.row_count - kept
            gone = f" ({counted(lost, 'row')} filtered out)" if lost else ""
            self.title.setText(f"{project.title}: {size}{gone}")
