"""Plots along the score, on which the cutoff is a line to drag."""

import math

from analysis.metrics import curves
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from gui import theme
from gui.plots.plot import Plot, faded, pen
from gui.state import State


class ScorePlot(Plot):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, draggable=True)
        self._drawn: tuple[object, ...] = ()
        self._widest = 1.0

    def show_scores(self, model: Model, roc: Roc) -> None:
        drawn = (roc, model.costs, theme.colors())
        self._model, self._roc = model, roc
        if drawn == self._drawn:
            self._cutoff.setValue(model.cutoff)
        else:
            self._drawn = drawn
            self.redraw()

    def cutoff_at(self, x: float) -> float:
        """With no more digits than a pixel is worth."""
        return round(min(max(x, 0), 1), 3 - math.ceil(math.log10(self._widest)))

    def _frame_scores(self, widest: float, low: float, high: float, upward: str) -> None:
        self._widest, model = widest, self._model
        self.title_axes(f"Probability of {model.outcome.classes[model.event]}", upward)
        self.frame((0, widest), (low, high))
        self._cutoff = self.marker(model.cutoff, pen(self.shades.text, 2))


class ScoreHistograms(ScorePlot):
    def draw(self) -> None:
        edges, events, others = curves.score_histograms(self._roc)
        classes, event = self._model.outcome.classes, self._model.event
        self.place_legend()
        for code, shares in ((1 - event, others), (event, events)):
            color = theme.class_color(code, event)
            fill = {"stepMode": "center", "fillLevel": 0, "brush": faded(color, 0.35)}
            self.line(edges, 100 * shares, pen(color, 1.5), classes[code], **fill)
        self._frame_scores(edges[-1], 0, 100 * max(events.max(), others.max()), "% of the class")


class CostPlot(ScorePlot):
    def draw(self) -> None:
        x, y = curves.cost_curve(self._roc, self._model.costs)
        self.line(x, y, pen(theme.series(2), 2))
        self._frame_scores(x[-1], y.min(), y.max(), "Total cost")


class BenefitPlot(ScorePlot):
    def draw(self) -> None:
        own, of_all = curves.net_benefit(self._roc)
        self.place_legend()
        self.rule(0, 0, pen(self.shades.branch))
        self.line(of_all.x, 100 * of_all.y, self.dashes, "Flag all")
        self.line(own.x, 100 * own.y, pen(theme.series(2), 2))
        high = 100 * own.y.max() or 1
        self._frame_scores(own.x[-1], -0.2 * high, high, "Net benefit, %")
