"""The target by level, from which levels are grouped and numbers are banded."""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.typed_numbers import exact_list
from analysis.core.wording import counted, exact, listed, percent, quoted, rounded
from analysis.data.table import Kind
from analysis.explore.banding import Banding, banding
from analysis.explore.bands import bands_of
from analysis.explore.scope import Rows, Scope
from analysis.explore.tabulation import MOST_LEVELS_DOWN, TargetMeans, response_of, target_means
from analysis.prepare.steps.levels import MergeLevels
from analysis.prepare.steps.scales import Cut
from analysis.project.band_edits import kept_cut, with_cut
from analysis.project.recipe_edits import with_steps
from gui.panes.explore.column_lists import ColumnChooser
from gui.panes.explore.tab import Tab, sentences
from gui.panes.explore.tabulation import mean_field
from gui.plots.explore.means import BandingPlot, MeansPlot
from gui.widgets.basic import button, column, label, line_edit, panel, row, stack, tip
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.workbench import Workbench

BAND_OPTIONS = [(count, f"{count} bands") for count in (5, 10, 20, 50)]
GRID_WIDTH = 420
HELD_OUT = (
    "These rows include held-out ones, which must play no part in the choice. Choose Training "
    "rows at the top right."
)


class TargetTab(Tab):
    learns = True  # the user does, in choosing groups and bands by the target

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._means: TargetMeans | None = None  # as on show
        self._cut: Cut | None = None  # while its edges are being placed
        self.columns = ColumnChooser(self.redraw)
        self.bands = self.picker("Bands", "Ranges with about equally many rows in each.", 8)
        self.of_class = self.picker("Class", "The class whose share is shown.", 10)
        self.title = label(look="heading", wrap=True)
        self.plot, self.edge_plot = (
            MeansPlot(self.state, "Target by level"),
            BandingPlot(self.state),
        )
        self.grid = Grid(self.state, "Target by level")
        self.grid.row_chosen.connect(self._select_band)
        self.selecting(self.plot, grid=self.grid)
        self.selected.connect(self._offer_group)
        self.edge_plot.edges_changed.connect(self._place_edges)
        self.group_name = line_edit("Name of the group", "By default, its levels.", "Group's name")
        self.group_name.setFixedWidth(120)
        self.group = button("Group levels", self._group)
        self.band = button("Make bands", self._start_banding)
        self.edges = line_edit("Edges", "Each band includes its upper edge.", "25; 40; 65")
        self.edges.editingFinished.connect(self._read_edges)
        self.keep = button("Keep bands", self._keep, "Add them to the recipe.", "primary")
        cancel = button("Cancel", lambda: self._place_edges(None))
        self._editing = panel(row(label("Edges"), (self.edges, 1), self.keep, cancel))
        self._plots = stack(self.plot, self.edge_plot)
        top = row(
            (self.title, 1), self.of_class, self.bands, self.band, self.group_name, self.group
        )
        self.title.setMinimumHeight(self.group.sizeHint().height())
        content = column((row((self._plots, 1), self.grid), 1), self.note)
        self._answer = self.answer("Averaging the target", content)
        main = column(top, self._editing, (self._answer, 1))
        self.setLayout(row(self.columns, (main, 1), margin=4))

    def _select_band(self, at: int) -> None:
        if self._cut is None:
            self.selected.emit(self.plot.selection_in((at, at), (0, 0), True))

    def _obstacle(self) -> str:
        """Why the column on show cannot be grouped or banded here."""
        if (scope := self.scope()) is None or self._means is None:
            return "The chart is not ready."
        if self._means.bands.name == scope.target:
            return "This is the target. Change it in the Data pane."
        return "" if scope.has_original_rows else HELD_OUT

    def _chosen_levels(self) -> tuple[str, ...]:
        """None with the missing values, which are no level."""
        if self._means is None or not self.plot.chosen:
            return ()
        condition = self._means.bands.condition(self.plot.chosen)
        return () if condition.missing else condition.levels

    def _offer_group(self) -> None:
        why = self._obstacle()
        if not (why or self._chosen_levels()[1:]):
            why = "Drag across two or more levels, or Ctrl-click them. Missing is not a level."
        self.group.setEnabled(not why)
        self.group.setToolTip(tip(why or "Merge the selected levels, as a step of the recipe."))

    def _group(self) -> None:
        if self._means and (levels := self._chosen_levels()):
            step = MergeLevels(self._means.bands.name, levels, self.group_name.text().strip())
            self.group_name.clear()
            self.selected.emit(None)
            self.state.edit_slowly("Group levels", lambda project: with_steps(project, [step]))

    def _start_banding(self) -> None:
        if self._means:
            name = self._means.bands.name
            self._cut = kept_cut(self.bench.project, name) or Cut(name, ())
            self._place_edges(self._cut.edges)

    def _place_edges(self, edges: tuple[float, ...] | None) -> None:
        """None ends the banding."""
        self._cut = Cut(self._cut.column, edges) if self._cut and edges is not None else None
        self.edges.setText("; ".join(map(exact, edges or ())))
        self.redraw()

    def _read_edges(self) -> bool:
        if self.edges.isModified():
            try:
                self._place_edges(tuple(sorted(set(map(float, exact_list(self.edges.text()))))))
            except InputError as error:
                self.state.fail(str(error))
                return False
        return True

    def _keep(self) -> None:
        if self._read_edges() and (cut := self._cut):

            def kept(_: object) -> None:
                self._place_edges(None)
                self.columns.choose(cut.writes[0])

            self.keep.setEnabled(False)
            change = partial(with_cut, cut=cut)
            self.state.edit_slowly("Keep bands", change, done=kept, then=lambda _: self.redraw())

    def show_scope(self, scope: Scope) -> None:
        name = self.columns.offer(scope.table.names, lambda: self.likely_pair(Kind.CATEGORY)[0])
        by, has_target = scope.table[name], scope.target is not None
        can_band = has_target and by.kind is Kind.NUMBER
        if self._cut and not (can_band and self._cut.column == name and scope.has_original_rows):
            self._cut = None
        cut = self._cut
        self.bands.setVisible(has_target and not by.coded and not cut)
        self.band.setVisible(can_band and not cut)
        self._editing.setVisible(cut is not None)
        self.keep.setEnabled(bool(cut and cut.edges))
        for each in (self.group, self.group_name):
            each.setVisible(has_target and by.coded)
        self.of_class.setVisible(len(scope.classes) > 2)
        if not has_target:
            self.title.clear()
            text = "Choose a target to see its mean for each level of a column."
            self._answer.say(text, "Choose the target", self.bench.target_wanted.emit)
            return
        count, project = self.bands.choice(BAND_OPTIONS, 10), self.bench.project
        of_class = self.of_class.choice(enumerate(scope.classes), 0)
        of_class = of_class if len(scope.classes) > 2 else None

        def work(_: Progress) -> TargetMeans | Banding:
            groups = project.partition.groups(project.source, scope.table)
            rest = response_of(scope, of_class), None if groups is None else groups[scope.rows]
            if cut:
                return banding(scope.column(name), cut.edges, *rest)
            return target_means(bands_of(scope.column(name), MOST_LEVELS_DOWN, count), *rest)

        found = self._answer.of((scope, name, count, of_class, cut), work)
        self._means = means = found.wide if isinstance(found, Banding) else found
        self.title.setText(f"{means.title}, by {name}" if means else "")
        if found and means and self.is_new("means", found):
            volume = " × ".join(filter(None, (scope.weights, scope.exposure)))
            self.plot.unmark()
            if isinstance(found, Banding):
                self.edge_plot.show_banding(found, volume)
            else:
                self.plot.show_means(means, volume, by.ordered or not by.coded)
            self._plots.setCurrentWidget(self.edge_plot if cut else self.plot)
            self._tabulate(scope, means, volume)
        why = self._obstacle()
        self.band.setEnabled(not why)
        self.band.setToolTip(tip(why or "Place the edges of your own bands on the chart."))
        self._offer_group()

    def _tabulate(self, scope: Scope, means: TargetMeans, volume: str) -> None:
        text, name = percent if means.is_share else rounded, means.bands.name
        title = "Share" if means.is_share else "Rate" if scope.exposure else "Mean"
        low, high = means.interval
        fields = [
            texts("Level", means.bands.labels, keys=-np.arange(len(means.bands))),
            numbers("Rows", means.rows, whole, help="Those that count towards the figure"),
            replace(
                mean_field(title, means),
                tips=lambda at: f"95%: {text(low[at])} to {text(high[at])}",
            ),
            numbers("Relative", means.relative, "{:.2f}".format, help="To the overall figure"),
        ]
        if volume:
            heading = "Exposure" if scope.exposure else "Weight"
            fields.insert(2, numbers(heading, means.volumes, help=f"The sum of {volume}"))
        self.grid.fill(fields, len(means.bands))
        needed = min(self.grid.horizontalHeader().length() + 20, GRID_WIDTH)
        self.grid.setFixedWidth(GRID_WIDTH if self._cut else needed)  # edges must not move
        weighted = f", weighted by {volume}" if volume else ""
        rows = " on the training rows" if scope.which is Rows.ORIGINAL else ""
        needs = ["target", scope.weights and "weight", scope.exposure and "exposure above zero"]
        lacking = listed([need for need in needs if need], last="or")
        hint = "Click a level to see its rows, and Ctrl-click to select more."
        if self._cut:
            hint = (
                "Click to place an edge, drag to move it, and click it to remove it. New models "
                f"will use the bands in place of {quoted(name)}."
            )
        self.note.setText(
            sentences(
                f"Overall {text(means.overall)}{rows}{weighted}.",
                means.left_out and f"Left out: {counted(means.left_out, 'row')} with no {lacking}.",
                hint,
            )
        )
