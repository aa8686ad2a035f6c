"""The pages of the Monitor pane: columns, periods and leaves."""

import math

from analysis.core.wording import percent
from analysis.evaluate.assessment import figures
from analysis.evaluate.drift import Drift, Leaves, date_columns, periods
from analysis.evaluate.new_rows import NewRows
from analysis.evaluate.shifts import Shift
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui import theme
from gui.plots.drift import FigurePlot, LeafRatesPlot, SharesPlot
from gui.plots.experience import ExperiencePlot, experience_fields
from gui.widgets.basic import STRETCH, column, label, panel, row
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.view import Section
from gui.workbench import Workbench

_THREE = "{:.3f}".format
_PSI = (
    "The population stability index: the sum over the bins of (now − then) × ln(now / then). "
    "Below 0.1 is stable, and from 0.25 a large move."
)
_CHANCE = "With so many rows and bins, the index may reach this though nothing has moved."


class Columns(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._shifts: tuple[Shift, ...] = ()
        self._chosen: str | None = None
        self.ranking = Grid(self.state, "Stability of each column", stretch=0)
        self.ranking.row_chosen.connect(self._choose)
        self.plot = SharesPlot(self.state, "Distribution then and now")
        self.bins = Grid(self.state, "Shares of each bin", stretch=0)
        chosen = column((self.plot, 3), (self.bins, 2))
        self.setLayout(row((self.ranking, 5), (chosen, 6), margin=theme.GAP))

    def _choose(self, at: int) -> None:
        self._chosen = self._shifts[at].name
        self.redraw()

    def show_drift(self, model: Model, new: NewRows, found: Drift) -> None:
        self._shifts = shifts = (found.score, *found.predictors)
        names = [each.name for each in shifts]
        usual = 1 if found.predictors and found.predictors[0].has_moved else 0
        at = names.index(self._chosen) if self._chosen in names else usual
        if self.is_new("ranking", found):

            def color(of: int) -> str | None:
                return theme.colors().warning if shifts[of].has_moved else None

            fields = [
                texts("Score and predictors", names, color=color),
                numbers("PSI", [x.index for x in shifts], _THREE, help=_PSI, color=color),
                numbers("By chance", [x.limit for x in shifts], _THREE, help=_CHANCE),
                texts("Reading", [x.reading for x in shifts], color=color),
            ]
            self.ranking.fill(fields, len(shifts))
        self.ranking.choose(at)
        if self.is_new("bins", shift := shifts[at]):
            shares = shift.shares
            self.plot.show_shares(shift.name, shift.labels, shares.then, shares.now, found.volume)
            fields = [
                texts("Bin", shift.labels),
                numbers("Training rows", shares.then, percent),
                numbers("New data", shares.now, percent),
                numbers("Adds to PSI", shares.terms, _THREE, help=_PSI),
            ]
            self.bins.fill(fields, len(shift.labels))


class ByPeriod(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.date = self.picker("Date", "The column that says when each row happened.", 20)
        self.totals = ExperiencePlot(self.state, "Actual against expected by period")
        self.figure = FigurePlot(self.state, "The main figure by period")
        self.grid = Grid(self.state, "Figures by period")
        self._all = panel(column((row(self.totals, self.figure), 3), (self.grid, 2)))
        top = row(label("Date"), self.date, STRETCH)
        self.setLayout(column(top, (self._all, 100), STRETCH, margin=theme.GAP))

    def show_drift(self, model: Model, new: NewRows, found: Drift) -> None:
        dates, rows = {x.name: x for x in date_columns(model, new)}, new.scored
        assert rows is not None
        by = dates[self.date.choice(zip(dates, dates, strict=True), next(iter(dates)))]
        measure = self.bench.project.measure(model)
        key = (found, by, measure, model.cutoff, model.costs)
        shown = self.bench.derived(
            "periods", model, key, lambda _: periods(model, rows, by, measure, found.code)
        )
        assessment = self.bench.assessment(model)
        self._all.setVisible(bool(shown and assessment))
        if not (shown and assessment and self.is_new("periods", shown)):
            return
        totals, part, classes = shown.experience, max(assessment), model.outcome.classes
        held = figures(measure.judged(model), assessment[part])[measure.name]
        held = math.nan if part is Part.TRAIN else held
        self.totals.show_experience(totals)
        self.figure.show_figures(totals.name, totals.labels, measure.title, shown.figures, held)
        fields = experience_fields(totals, classes[found.code] if classes else "")
        fields.append(numbers(measure.title, shown.figures, measure.text))
        self.grid.fill(fields, len(totals.labels))


class ByLeaf(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.shares = SharesPlot(self.state, "Each leaf's share then and now")
        self.rates = LeafRatesPlot(self.state, "Each leaf's rate then and now")
        self.grid = Grid(self.state, "Leaves then and now", stretch=1)
        self.setLayout(column((row(self.shares, self.rates), 1), (self.grid, 1), margin=theme.GAP))

    def _fill(self, leaves: Leaves, is_share: bool) -> None:
        rates = {part.label.lower(): rate for part, rate in leaves.rates.items()}
        if leaves.rate_now is not None and leaves.interval:
            low, high = leaves.interval
            rates |= {"now": leaves.rate_now, "95% from": low, "95% to": high}
        form = {"text": percent} if is_share else {}
        fields = [
            texts("Leaf", leaves.names),
            texts("Rule", leaves.rules),
            numbers("Share", leaves.share_then, percent, subtitle="train"),
            numbers("Share", leaves.share_now, percent, subtitle="now"),
            numbers("Rows", leaves.rows_now, whole, subtitle="now"),
            *(
                numbers("Rate", rate, subtitle=when, help=leaves.unit, **form)
                for when, rate in rates.items()
            ),
        ]
        self.grid.fill(fields, len(leaves.names))

    def show_drift(self, model: Model, new: NewRows, found: Drift) -> None:
        if (leaves := found.leaves) and self.is_new("leaves", leaves):
            shares = leaves.share_then, leaves.share_now
            self.shares.show_shares("Leaf", leaves.names, *shares, found.volume)
            self.rates.setVisible(leaves.rate_now is not None)
            self.rates.show_leaves(leaves)
            self._fill(leaves, bool(model.outcome.classes))
