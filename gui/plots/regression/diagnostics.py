"""Plots of residuals and of a stepwise search."""

from collections.abc import Sequence

import numpy as np

from analysis.core.wording import rounded
from analysis.families.regression.results.residuals import Scatter
from analysis.families.regression.stepwise import TraceStep
from gui import theme
from gui.plots.plot import faded, pen
from gui.plots.regression.base import StillPlot, extent

NEAR_PIXELS = 8


class ResidualPlot(StillPlot):
    def show_scatter(self, scatter: Scatter) -> None:
        self._scatter = scatter
        self.redraw()

    def draw(self) -> None:
        scatter = self._scatter
        self.title_axes(scatter.x_title, scatter.y_title)
        for guide in scatter.guides:
            self.line(*guide, self.dashes)
        opacity = 0.6 if len(scatter.x) < 600 else 0.3
        self.dots(scatter.x, scatter.y, faded(theme.series(0), opacity), 5)
        if scatter.trend:
            self.line(*scatter.trend, pen(theme.series(4), 2))
        across, up = extent(scatter.x), extent(scatter.y)
        for count, at in enumerate(scatter.named):
            earlier = scatter.named[:count]
            beside = np.abs(scatter.x[earlier] - scatter.x[at]) < 0.15 * np.ptp(across)
            if np.any(beside & (np.abs(scatter.y[earlier] - scatter.y[at]) < 0.06 * np.ptp(up))):
                continue  # the labels would overlap
            leftwards = scatter.x[at] > sum(across) / 2
            text, place = f"{scatter.rows[at] + 1}", (scatter.x[at], scatter.y[at])
            self.write(text, place, theme.font(10), (leftwards, 0.5), color=self.shades.muted)
        self.frame(across, up, 0.05)

    def tip_at(self, x: float, y: float) -> str:
        scatter, (wide, tall) = self._scatter, self.plotItem.vb.viewPixelSize()
        pixels = np.hypot((scatter.x - x) / wide, (scatter.y - y) / tall)
        if pixels.min(initial=np.inf) > NEAR_PIXELS:
            return ""
        at = pixels.argmin()
        return (
            f"Row {scatter.rows[at] + 1:,}\n{scatter.x_title}: {rounded(scatter.x[at])}\n"
            f"{scatter.y_title}: {rounded(scatter.y[at])}"
        )


def step_text(step: TraceStep) -> str:
    return f"{step.action.capitalize()} {step.term}".strip()


class TracePlot(StillPlot):
    def show_trace(self, trace: Sequence[TraceStep], criterion: str) -> None:
        self._trace, self._criterion = trace, criterion
        self.redraw()

    def draw(self) -> None:
        places, values = np.arange(len(self._trace)), [step.criterion for step in self._trace]
        self.title_axes("", self._criterion)
        self.name_axis("bottom", [step_text(step) for step in self._trace])
        self.line(places, values, pen(theme.series(0), 2))
        self.dots(places, values, theme.series(0), 7)
        low, high = extent(values)
        room = 0.06 * (high - low)
        self.frame((-0.5, len(places) - 0.5), (low - room, high + room), 0)

    def tip_at(self, x: float, y: float) -> str:
        if round(x) not in range(len(self._trace)):
            return ""
        step = self._trace[round(x)]
        return f"{step_text(step)}\n{self._criterion}: {step.criterion:,.2f}"
