"""From the average prediction to one case's, a predictor at a time."""

import numpy as np

from analysis.core.wording import told_apart
from analysis.explain.reasons import Reasons
from gui import theme
from gui.plots.plot import Plot, pen
from gui.state import State

MOST_STEPS = 10
LONGEST_LABEL = 38


class WaterfallPlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Reasons for the prediction")
        self.reasons: Reasons | None = None

    def show_reasons(self, reasons: Reasons | None) -> None:
        """None leaves it blank."""
        self.reasons = reasons
        self.redraw()

    def draw(self) -> None:
        reasons = self.reasons
        self.plotItem.setVisible(reasons is not None)
        if reasons is None:
            return
        focus, steps = reasons.focus, reasons.steps(MOST_STEPS)
        unit, title = focus.axis
        totals = unit * reasons.running_totals(steps)
        places = -np.arange(len(steps) + 2.0)
        names = [
            "The average row",
            *told_apart([step.label for step in steps], LONGEST_LABEL),
            "This case",
        ]
        self.title_axes(title, "")
        self.plotItem.getAxis("left").setTicks([list(zip(places, names, strict=True))])
        span = float(np.ptp(totals)) or abs(totals[0]) or 1
        self.frame(
            (totals.min() - 0.04 * span, totals.max() + 0.18 * span),
            (min(places[-1], -5) - 0.6, 0.6),
            0,
        )
        self.whiskers(totals, places[:-1], places[1:], pen(self.shades.branch))
        for at, step in enumerate(steps):
            low, high = sorted(totals[at : at + 2])
            color = theme.series(int(step.change > 0))
            self.bars(color, x0=[low], x1=[high], y=[places[at + 1]], height=0.66)
            self.write(focus.change_text(step.change), (high, places[at + 1]), theme.font(11))
        self.dots(totals[[0, -1]], places[[0, -1]], self.shades.text, 8)
        for at, value in ((0, reasons.base), (-1, reasons.prediction)):
            self.write(f" {focus.text(value)}", (totals[at], places[at]), theme.font(11, True))
