"""Importance by permutation and by impurity."""

import numpy as np

from analysis.core.wording import percent, rounded
from analysis.evaluate.glossary import METRICS
from analysis.explain.importance import (
    SHUFFLES,
    impurity_importance,
    largest_first,
    permutation_importance,
)
from analysis.models.protocol import Model
from gui import theme
from gui.jobs import Lane
from gui.panes.explain.page import Page
from gui.plots.ranking import RankingPlot
from gui.widgets.basic import STRETCH, column, label, panel, row
from gui.widgets.grid import Grid, numbers, texts
from gui.workbench import Workbench

IMPURITY = (
    "Each column's share of the gain of all splits, on the training rows. It favours columns "
    "with many values, even those that predict nothing."
)


class ImportancePage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.method = self.picker(
            "Importance by", "By shuffling each column, or by the gain of its splits"
        )
        self.measure = self.picker("Measure", "The figure whose worsening is shown")
        self.plot = RankingPlot(self.state, "Importance of the columns")
        self.grid = Grid(self.state, "Importance", stretch=0)
        self.grid.setFixedWidth(340)
        self.results.addWidget(panel(column((row((self.plot, 1), self.grid), 1), self.caption)))
        bar = row(label("By"), self.method, self.measure, STRETCH)
        self.setLayout(column(bar, (self.results, 1), margin=theme.GAP))

    def explain(self, model: Model) -> None:
        if self.is_new("gains", model.fitted):
            self._gains = impurity_importance(model)
        gains, options = self._gains, [(False, "Permutation"), (True, "Impurity")]
        if self.method.choice(options if gains else options[:1], False) and gains:
            self.measure.hide()
            self._show_impurity(gains)
        else:
            self._show_permutation(model)

    def _show_impurity(self, gains: dict[str, float]) -> None:
        self.present()
        if self.is_new("shown", gains):
            names, shares = largest_first(gains.items())
            self.plot.show_ranking(names, 100 * shares, "Share of the gain, %")
            self.grid.fill([texts("Column", names), numbers("Share", shares, percent)], len(names))
            self.caption.setText(IMPURITY)

    def _show_permutation(self, model: Model) -> None:
        found = self.awaited(
            "importance",
            model,
            (model.fitted, model.event, model.cutoff),
            lambda progress: permutation_importance(model, model.data, progress),
            f"Shuffling the columns of {model.name}",
            Lane.LONG,
        )
        self.measure.setVisible(found is not None)
        if found is None:
            return
        self.present()
        measure = self.measure.choice([(x, METRICS[x].title) for x in found.intact], found.measure)
        if not self.is_new("shown", found, measure):
            return
        (names, means, spreads), metric = found.ranked(measure), METRICS[measure]
        change = "Rise" if METRICS[measure].lower_is_better else "Fall"
        self.plot.show_ranking(names, means, f"{change} in {metric.title} when shuffled", spreads)
        # The same decimals down the column, enough for three digits of the largest.
        largest = float(np.nan_to_num(np.abs(means)).max()) or 1.0
        text = f"{{:z,.{min(max(3 - int(np.floor(np.log10(largest))), 0), 8)}f}}".format
        fields = [
            texts("Column", names),
            numbers(change, means, text, help=f"The mean of {SHUFFLES} shuffles"),
            numbers("SD", spreads, text, help="The standard deviation over the shuffles"),
        ]
        self.grid.fill(fields, len(names))
        self.caption.setText(
            f"Each column was shuffled {SHUFFLES} times among {found.rows}, whose {metric.title} "
            f"is otherwise {rounded(found.intact[measure])}. A line shows one standard deviation "
            f"either way. Columns that tell the same story share the credit.{found.screening}"
        )
