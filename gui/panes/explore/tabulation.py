"""The tabs that tabulate: the target by level, and the cross-table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, percent, rounded
from analysis.data.table import Kind
from analysis.explore.bands import bands_of
from analysis.explore.scope import Scope
from analysis.explore.selection import Selection
from analysis.explore.tabulation import (
    MOST_LEVELS_DOWN,
    Cells,
    CrossTable,
    TargetMeans,
    cross_table,
    response_of,
    target_means,
)
from gui import theme
from gui.panes.explore.column_lists import ColumnChooser
from gui.panes.explore.tab import Tab, sentences
from gui.plots.explore.distributions import MeansPlot
from gui.plots.plot import faded
from gui.widgets.basic import column, label, row
from gui.widgets.grid import Field, Grid, numbers, texts, whole
from gui.workbench import Workbench

BAND_OPTIONS = [(count, f"{count} bands") for count in (5, 10, 20, 50)]
CELL_OPTIONS = [
    (Cells.COUNT, "Counts"),
    (Cells.ROW_SHARE, "Share of the row"),
    (Cells.COLUMN_SHARE, "Share of the column"),
    (Cells.SHARE, "Share of all"),
    (Cells.TARGET, "Target's mean"),
]


def mean_field(title: str, means: TargetMeans) -> Field:
    return numbers(title, means.means, percent if means.is_share else rounded, help=means.title)


class TargetTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.columns = ColumnChooser(self.redraw)
        self.bands = self.picker("Bands", "Ranges with about equally many rows in each.", 8)
        self.of_class = self.picker("Class", "The class whose share is shown.", 10)
        self.title = label(look="heading", wrap=True)
        self.plot = MeansPlot(self.state, "Target by level")
        self.grid = Grid(self.state, "Target by level")
        self.grid.row_chosen.connect(self._select_band)
        self.selecting(self.plot, grid=self.grid)
        top = row((self.title, 1), self.of_class, self.bands)
        self.title.setMinimumHeight(self.bands.sizeHint().height())
        content = column((row((self.plot, 1), self.grid), 1), self.note)
        self._answer = self.answer("Averaging the target", content)
        self.setLayout(row(self.columns, (column(top, (self._answer, 1)), 1), margin=4))

    def _select_band(self, at: int) -> None:
        self.plot.mark((at - 0.5, at + 0.5), None)
        self.selected.emit(Selection(((self._means.bands.conditions[at],),)))

    def show_scope(self, scope: Scope) -> None:
        name = self.columns.offer(scope.table.names, lambda: self.likely_pair(Kind.CATEGORY)[0])
        self.bands.setVisible(scope.target is not None and not scope.table[name].coded)
        self.of_class.setVisible(len(scope.classes) > 2)
        if scope.target is None:
            self.title.clear()
            text = "Choose a target to see its mean for each level of a column."
            self._answer.say(text, "Choose the target", self.bench.target_wanted.emit)
            return
        count = self.bands.choice(BAND_OPTIONS, 10)
        of_class = self.of_class.choice(enumerate(scope.classes), 0)
        of_class = of_class if len(scope.classes) > 2 else None

        def work(_: Progress) -> TargetMeans:
            bands = bands_of(scope.column(name), MOST_LEVELS_DOWN, count)
            return target_means(bands, response_of(scope, of_class))

        means = self._answer.of((scope, name, count, of_class), work)
        self.title.setText(f"{means.title}, by {name}" if means else "")
        if means and self.is_new("means", means):
            self._means = means
            self._show_means(scope, means)

    def _show_means(self, scope: Scope, means: TargetMeans) -> None:
        by, weighing = scope.table[means.bands.name], filter(None, (scope.weights, scope.exposure))
        volume, text = " × ".join(weighing), percent if means.is_share else rounded
        self.plot.show_means(means, volume or "Rows", by.ordered or not by.coded)
        title = "Share" if means.is_share else "Rate" if scope.exposure else "Mean"
        fields = [
            texts("Level", means.bands.labels, keys=-np.arange(len(means.bands))),
            numbers("Rows", means.rows, whole, help="Those that count towards the figure"),
            mean_field(title, means),
            numbers("Relative", means.relative, "{:.2f}".format, help="To the overall figure"),
        ]
        if volume:
            heading = "Exposure" if scope.exposure else "Weight"
            fields.insert(2, numbers(heading, means.volumes, help=f"The sum of {volume}"))
        self.grid.fill(fields, len(means.bands))
        self.grid.setFixedWidth(min(self.grid.horizontalHeader().length() + 20, 420))
        weighted = f", weighted by {volume}" if volume else ""
        needs = ["target", scope.weights and "weight", scope.exposure and "exposure above zero"]
        lacking = listed([need for need in needs if need], last="or")
        self.note.setText(
            sentences(
                f"Overall {text(means.overall)}{weighted}.",
                means.left_out and f"Left out: {counted(means.left_out, 'row')} with no {lacking}.",
                "Click a level to see its rows.",
            )
        )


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
