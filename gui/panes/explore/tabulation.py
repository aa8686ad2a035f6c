"""The cross-table."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from analysis.core.wording import counted, percent, rounded
from analysis.data.table import Kind
from analysis.explore.scope import Scope
from analysis.explore.tabulation import (
    Cells,
    CrossTable,
    TargetMeans,
    cross_table,
)
from gui import theme
from gui.panes.explore.tab import Tab
from gui.plots.plot import faded
from gui.widgets.basic import column
from gui.widgets.grid import Field, Grid, numbers, texts, whole
from gui.workbench import Workbench

CELL_OPTIONS = [
    (Cells.COUNT, "Counts"),
    (Cells.ROW_SHARE, "Share of the row"),
    (Cells.COLUMN_SHARE, "Share of the column"),
    (Cells.SHARE, "Share of all"),
    (Cells.TARGET, "Target's mean"),
]


def mean_field(title: str, means: TargetMeans) -> Field:
    return numbers(title, means.means, percent if means.is_share else rounded, help=means.title)


class _Shading(QStyledItemDelegate):
    strength: Callable[[QModelIndex], float]

    def initStyleOption(self, option: QStyleOptionViewItem, index: Any) -> None:
        super().initStyleOption(option, index)
        if index.column() > 0:
            option.backgroundBrush = faded(theme.series(0), 0.4 * self.strength(index))  # type: ignore[assignment]


class CrossTableTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.down = self.picker("Down", "The column whose levels or bands are the table's rows.")
        self.across = self.picker("Across", "The column whose levels are the table's columns.")
        self.cells = self.picker("Show", "What each cell holds.", 16)
        self.grid, self._shading = Grid(self.state, "Cross-table"), _Shading(self)
        self.grid.setItemDelegate(self._shading)
        self.grid.setAlternatingRowColors(False)
        self.grid.setShowGrid(True)
        self.grid.horizontalHeader().setMinimumSectionSize(80)
        self.grid.setSelectionBehavior(Grid.SelectionBehavior.SelectItems)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.selectionModel().selectionChanged.connect(self._select_cells)
        self._answer = self.answer("Cross-tabulating", column((self.grid, 1), self.note))
        self.lay_out((self.down, self.across, self.cells), self._answer)

    def _select_cells(self) -> None:
        blocks, total = [], len(self._table.across)
        for span in self.grid.selectionModel().selection().toList():
            # A level's name, in the first column, stands for its whole row, as its total does.
            across = range(span.left() - 1, span.right()) if span.left() else range(total + 1)
            blocks.append((range(span.top(), span.bottom() + 1), across))
        self.selected.emit(self._table.selection(blocks) if blocks else None)

    def unmark(self) -> None:
        with QSignalBlocker(self.grid.selectionModel()):
            self.grid.clearSelection()
        self.grid.viewport().update()

    def show_scope(self, scope: Scope) -> None:
        first, second = self.likely_pair(Kind.CATEGORY)
        down = self.column_choice(self.down, scope, first)
        usual = str(scope.target) if scope.classes else second
        across = self.column_choice(self.across, scope, usual)
        options = CELL_OPTIONS[:-1] if scope.target is None else CELL_OPTIONS
        cells = self.cells.choice(options, Cells.COUNT)
        table = self._answer.of(
            (scope, down, across, cells), lambda _: cross_table(scope, down, across, cells)
        )
        if table and self.is_new("table", table):
            self._show_table(table, cells)

    def _show_table(self, table: CrossTable, cells: Cells) -> None:
        self._table, response, strengths = table, table.response, table.strengths
        self._shading.strength = lambda index: strengths[index.row(), index.column() - 1]
        is_mean = response is not None and not response.is_share
        text = whole if cells is Cells.COUNT else rounded if is_mean else percent

        def field(at: int, title: str) -> Field:
            return Field(
                title,
                lambda line: float(table.values[line, at]),
                text,
                tips=lambda line: counted(int(table.counts[line, at]), "row"),
            )

        levels = texts(f"{table.down.name} \\ {table.across.name}", [*table.down.labels, "All"])
        fields = [field(*each) for each in enumerate([*table.across.labels, "All"])]
        self.grid.fill([levels, *fields], len(table.down) + 1)
        meaning = f"{response.title}. " if response else ""
        self.note.setText(f"{meaning}Click a cell, or drag over several, to see the rows.")
