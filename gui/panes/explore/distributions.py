"""The tabs that plot one column, or one against another."""

from analysis.core.progress import Progress
from analysis.data.table import Kind
from analysis.explore.bands import groups_of
from analysis.explore.distributions import (
    MOST_BARS,
    WHISKER_REACH,
    Boxes,
    Histogram,
    box_plot,
    histogram,
    scatter,
)
from analysis.explore.scope import Scope
from gui.panes.explore.column_lists import ColumnChooser
from gui.panes.explore.tab import Tab, scatter_note, undrawn_note
from gui.plots.explore.distributions import BoxPlot, HistogramPlot
from gui.plots.explore.points import ScatterPlot
from gui.widgets.basic import STRETCH, column, label, row
from gui.workbench import Workbench

BIN_OPTIONS = ((15, "Wide bins"), (40, "Medium bins"), (120, "Narrow bins"))
SPLIT_HELP = "The column that divides the rows into coloured groups. By default the target."


class DistributionTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.columns = ColumnChooser(self.redraw)
        self.kind = self.picker("Kind of plot", "Box plots are for numbers and dates.", 9)
        self.split = self.picker("Split by", SPLIT_HELP)
        self.bins = self.picker("Bins", "A bin runs from its left edge to under its right.", 11)
        self.shares = self.check_box("As shares", "Stretch each bar to 100%, to compare groups.")
        self.bars, self.boxes = HistogramPlot(self.state), BoxPlot(self.state, "Box plot")
        self.selecting(self.bars, self.boxes)
        content = column((self.bars, 1), (self.boxes, 1), self.note)
        self._answer = self.answer("Counting the rows", content)
        controls = row(self.kind, label("Split by"), self.split, self.bins, self.shares, STRETCH)
        self.setLayout(row(self.columns, (column(controls, (self._answer, 1)), 1), margin=4))

    def show_scope(self, scope: Scope) -> None:
        name = self.columns.offer(scope.table.names, lambda: self.likely_pair(Kind.NUMBER)[0])
        coded, split = scope.table[name].coded, self.split_choice(self.split, scope)
        kinds = [(False, "Bars")] if coded else [(False, "Histogram"), (True, "Box plot")]
        boxed, bins = self.kind.choice(kinds, False), self.bins.choice(BIN_OPTIONS, 40)
        split = None if split == name else split
        self.bins.setVisible(not (coded or boxed))
        self.shares.setVisible(split is not None and not boxed)

        def work(_: Progress) -> Histogram | Boxes:
            if boxed:
                return box_plot(scope.column(name), groups_of(scope, split, MOST_BARS))
            return histogram(scope.column(name), groups_of(scope, split), bins)

        found = self._answer.of((scope, name, split, boxed, bins), work)
        as_shares = self.shares.isChecked() and split is not None
        if found is None or not self.is_new("plot", found, as_shares):
            return
        self.bars.setVisible(not boxed)
        self.boxes.setVisible(boxed)
        if isinstance(found, Boxes):
            self.boxes.show_boxes(found)
            hint = (
                f"Whiskers reach {WHISKER_REACH} box heights. Drag over the plot to see the rows."
            )
        else:
            self.bars.show_histogram(found, as_shares)
            hint = "Click a bar, or drag across several, to see the rows."
        self.note.setText(f"{hint} {undrawn_note(found.undrawn)}")


class ScatterTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.across = self.picker("Across", "The column on the horizontal axis.")
        self.up = self.picker("Up", "The column on the vertical axis.")
        self.split = self.picker("Split by", SPLIT_HELP)
        self.plot = ScatterPlot(self.state, "Scatter plot")
        self.plot.legend_beside()
        self.selecting(self.plot)
        self._answer = self.answer("Placing the points", column((self.plot, 1), self.note))
        self.lay_out((self.across, self.up, self.split), self._answer)

    def show_scope(self, scope: Scope) -> None:
        first, second = self.likely_pair(Kind.NUMBER)
        x = self.column_choice(self.across, scope, first)
        y = self.column_choice(self.up, scope, second)
        split = self.split_choice(self.split, scope)
        found = self._answer.of(
            (scope, x, y, split),
            lambda _: scatter(
                scope.column(x), scope.column(y), groups_of(scope, split), scope.seed
            ),
        )
        if found and self.is_new("plot", found):
            self.plot.show_scatter(found)
            self.note.setText(f"Drag a box to see its rows. {scatter_note(found)}")
