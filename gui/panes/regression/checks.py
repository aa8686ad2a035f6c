"""Checking a fit against the rows: its residuals, and actual against expected."""

from PySide6.QtWidgets import QGridLayout, QLayout

from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.results.residuals import (
    MOST_POINTS,
    Diagnostic,
    Scatter,
    residual_plots,
)
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui.panes.regression.views import RegressionView, StudiedView
from gui.plots.experience import ExperienceByColumn
from gui.plots.regression.diagnostics import ResidualPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, tip

READINGS = {
    Diagnostic.AGAINST_FITTED: "The line, a running mean, should stay near zero. A bend calls "
    "for a curve, an interaction or another link.",
    Diagnostic.NORMAL: "Points off the line have longer tails than the family expects. For two "
    "classes and small counts they never lie on it.",
    Diagnostic.SCALE_LOCATION: "The line should be level. If it rises, the spread grows faster "
    "than the family allows.",
    Diagnostic.LEVERAGE: "Rows beyond the dashes, at Cook's distances of 0.5 and 1, move "
    "the coefficients.",
}


class Residuals(StudiedView):
    title, work = "Working out the residuals", staticmethod(residual_plots)

    def content(self) -> QLayout:
        self.plots = {title: ResidualPlot(self.state, title) for title in READINGS}
        self._cells, cells, self._note = {}, QGridLayout(), label(look="muted", wrap=True)
        for at, (title, plot) in enumerate(self.plots.items()):
            heading = label(title, "heading")
            heading.setToolTip(tip(READINGS[title]))
            self._cells[title] = panel(column(heading, (plot, 1), gap=0))
            cells.addWidget(self._cells[title], *divmod(at, 2))
        return column((cells, 1), self._note, margin=6)

    def suits(self, fitted: FittedLinear) -> bool:
        return len(fitted.form.coefficients) == 1

    def show_result(self, model: Model, result: dict[Diagnostic, Scatter]) -> None:
        for title, cell in self._cells.items():
            cell.setVisible(title in result)
            if title in result:
                self.plots[title].show_scatter(result[title])
        is_sampled = len(model.rows) > MOST_POINTS
        sampled = f": about {MOST_POINTS:,}, with the most extreme" if is_sampled else ""
        self._note.setText(
            f"Training rows{sampled}. Labels are row numbers. Point at a title for how to read it."
        )


class ActualExpected(RegressionView):
    def build(self) -> None:
        self.part = self.picker("Rows to compare", "Held-out rows are the fairer check.", 9)
        self.counted = self.picker("Class to count", "The class whose rows are counted.")
        self.totals = ExperienceByColumn(self.bench, column)
        controls = row(label("By"), self.totals.by, label("on"), self.part, self.counted, STRETCH)
        self.setLayout(column(controls, (self.totals, 1), margin=4))

    def show_model(self, model: Model) -> None:
        scored, classes = self.bench.scored(model) or {}, model.outcome.classes
        code = self.counted.choice(enumerate(classes), 0) if len(classes) > 2 else model.event
        self.counted.setVisible(len(classes) > 2)
        usual = Part.TEST if Part.TEST in scored else Part.TRAIN
        part = self.part.choice([(each, f"{each.label} rows") for each in scored], usual)
        self.totals.show_part(model, part, None, code)
