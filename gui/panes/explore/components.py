"""The PCA tab: the scree, the loadings and the biplot."""

from functools import partial

from PySide6.QtCore import Qt

from analysis.core.wording import percent
from analysis.explore.components import MOST_ARROWS, ComponentStudy, biplot, study_components
from analysis.explore.scope import Scope
from gui.panes.explore.distributions import SPLIT_HELP
from gui.panes.explore.learning import LearningTab
from gui.panes.explore.tab import scatter_note, sentences
from gui.plots.explore.counts import CurvePlot
from gui.plots.explore.points import BiplotPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, show_text
from gui.widgets.grid import Field, Grid, numbers, texts
from gui.workbench import Workbench

MOST_IN_SCREE = 40
SCREE_HELP = "Bars show each component's share of the variance, and the line their running total."
LOADINGS_HELP = "Each column's weight in the component. Their signs could all be reversed."
SPREADS = {
    "SD": "The standard deviation of the component's scores.",
    "Variance": "Its share of the variance of all the columns.",
    "Cumulative": "The share of this component and those before it.",
}


class ComponentsTab(LearningTab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Components", "Keep scores", count=2)
        self.scree = CurvePlot(self.state, "Scree plot", "Components", SCREE_HELP)
        self.biplot = BiplotPlot(self.state)
        self.scree.count_chosen.connect(self.count.setValue)
        self.selecting(self.biplot)
        self.loadings = Grid(self.state, "Loadings")
        self.variances = Grid(self.state, "Variance explained")
        self.variances.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_bars = self.loadings.horizontalScrollBar(), self.variances.horizontalScrollBar()
        scroll_bars[0].valueChanged.connect(scroll_bars[1].setValue)
        self.across = self.picker("Across", "The component on the horizontal axis.", 4)
        self.up = self.picker("Up", "The component on the vertical axis.", 4)
        self.split = self.picker("Split by", SPLIT_HELP, 10)
        self.sentence, self._biplot_note = label(), label(look="muted", wrap=True)
        plotted = column((self.biplot, 1), self._biplot_note)
        self._biplot = self.answer("Scoring the rows", plotted)
        axes = row(self.up, label("against"), self.across, label("Split by"), self.split, STRETCH)
        figures = panel(column((self.scree, 4), self.variances, (self.loadings, 4)))
        figures.setFixedWidth(410)
        content = column((row(figures, (column(axes, (self._biplot, 1)), 1)), 1), self.note)
        self._study = self.answer("Finding the principal components", content)
        counter = (label("Components"), self.count, self.sentence)
        controls = row(self.scaled, *counter, STRETCH, self.keep_button)
        main = column(controls, self.banner, (self._study, 1))
        self.setLayout(row(self.columns, (main, 1), margin=4))

    def show_scope(self, scope: Scope) -> None:
        names, scaled = self.ticked(scope), self.scaled.isChecked()
        study = self._study.of(
            (scope.key_for(names), scaled), partial(study_components, scope, names, scaled)
        )
        if study is None:
            self.sentence.clear()
            self.offer_step(scope, None)
            return
        count = self.limit_count(len(study.names))
        self.offer_step(scope, study.step(scope.table, count))
        self.sentence.setText(
            f"{'explain' if count > 1 else 'explains'} "
            f"{percent(study.cumulative_shares[count - 1])} of the variance"
        )
        self.note.setText(self.rows_note(scope, study.space))
        if self.is_new("scree", study, count):
            shown = slice(max(MOST_IN_SCREE, count))
            shares, cumulative = study.components.shares[shown], study.cumulative_shares[shown]
            titles = ("Components", "Variance, %")
            self.scree.show_curve(titles, 100 * cumulative, count, bars=100 * shares)
        if self.is_new("tables", study):
            self._fill_tables(study)
        self._show_biplot(scope, study)

    def _fill_tables(self, study: ComponentStudy) -> None:
        def spread(at: int) -> Field:
            share, cumulative = study.components.shares[at], study.cumulative_shares[at]
            cells = [f"{study.deviations[at]:.5g}", percent(share), percent(cumulative)]
            return Field(study.names[at], cells.__getitem__, str)

        titles = texts("", list(SPREADS), tips=list(SPREADS.values()).__getitem__)
        self.variances.fill([titles, *map(spread, range(len(study.names)))], 3)
        by_component = zip(study.names, study.components.loadings, strict=True)
        fields = [
            numbers(name, loadings, "{:z.4f}".format, help=LOADINGS_HELP)
            for name, loadings in by_component
        ]
        self.loadings.fill([texts("Loadings", study.columns), *fields], len(study.columns))
        for at in range(len(fields) + 1):  # the two line up, as one table
            width = max(grid.columnWidth(at) for grid in (self.variances, self.loadings))
            for grid in (self.variances, self.loadings):
                grid.setColumnWidth(at, min(width, 150))
        self.variances.fit_height()

    def _show_biplot(self, scope: Scope, study: ComponentStudy) -> None:
        options = list(enumerate(study.names))
        x = self.across.choice(options, 0)
        y = self.up.choice([each for each in options if each[0] != x], int(x == 0))
        split = self.split_choice(self.split, scope)
        found = self._biplot.of(
            (scope, study, x, y, split), partial(biplot, scope, study, [x, y], split)
        )
        if found and self.is_new("biplot", found):
            self.biplot.show_biplot(found)
            arrows = f"Arrows show the {MOST_ARROWS} longest of {len(study.columns):,} loadings."
            notes = sentences(
                len(study.columns) > MOST_ARROWS and arrows, scatter_note(found.scatter)
            )
            show_text(self._biplot_note, notes)
