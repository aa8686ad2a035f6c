"""Curves of several models, or of several classes, on one pair of axes."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtGui import QColor

from analysis.core.wording import told_apart
from analysis.evaluate.comparison import Chart, Line
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND
from gui import theme
from gui.plots.plot import DOTTED, Plot, pen
from gui.state import State

MOST_LINES = 12
_LONGEST_LABEL = 40
_AXES = {
    Chart.ROC: ("1 − specificity: other rows flagged", "Sensitivity: events flagged"),
    Chart.PRECISION_RECALL: ("Recall: events flagged", "Precision"),
    Chart.GAINS: ("Share of rows flagged", "Share of events caught"),
    Chart.GAINS_BY_LEAF: ("Cumulative share, highest leaves first", "Cumulative gain"),
    Chart.LIFT: ("Share of rows flagged", "Lift over flagging at random"),
    Chart.CALIBRATION: ("Mean predicted probability, by tenths of the rows", "Share of events"),
    Chart.DECILES: ("Tenths, from the lowest prediction to the highest", "Mean or rate"),
    Chart.LORENZ: ("Share of exposure, lowest predictions first", "Share of the total"),
    Chart.DOUBLE_LIFT: (
        "Tenths, by the first model's prediction over the second's",
        "Mean or rate",
    ),
}
_WITH_DIAGONAL = (Chart.ROC, Chart.GAINS, Chart.GAINS_BY_LEAF, Chart.CALIBRATION, Chart.LORENZ)
_IN_TENTHS = (Chart.CALIBRATION, Chart.DECILES, Chart.DOUBLE_LIFT)


def model_colors(models: Sequence[Model]) -> dict[str, QColor]:
    """Baselines are grey. The others take the palette in the order of the list."""
    others = (model.name for model in models if model.kind != BASELINE_KIND)
    colors = {model.name: QColor("#8d9692") for model in models}
    return colors | {name: theme.series(at) for at, name in enumerate(others)}


def class_colors(classes: Sequence[str]) -> dict[str, QColor]:
    return {name: theme.class_color(code) for code, name in enumerate(classes)}


class CurvesPlot(Plot):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name)
        self.legend_beside()

    def show_lines(
        self, chart: Chart, lines: Sequence[Line], colors: Mapping[str, QColor], bold: str = ""
    ) -> None:
        self.chart, self.lines, self._colors, self._bold = chart, lines[:MOST_LINES], colors, bold
        self.redraw()

    def _frame_lines(self) -> None:
        xs, ys = (np.concatenate([[], *(line.curve[at] for line in self.lines)]) for at in (0, 1))
        xs, ys = xs[np.isfinite(xs)], ys[np.isfinite(ys)]
        if self.chart is Chart.CALIBRATION:
            high = max(xs.max(initial=0.01), ys.max(initial=0))
            self.frame((0, high), (0, high))
        elif self.chart in _IN_TENTHS and len(ys):
            self.frame((0.5, 10.5), (ys.min(), ys.max()), 0.05)
            self.name_ticks("bottom", range(1, 11), [str(tenth) for tenth in range(1, 11)])
        else:
            # Precision is low throughout when events are rare.
            least = 0.01 if self.chart is Chart.PRECISION_RECALL else 1
            self.frame((0, 1), (0, ys.max(initial=least)))

    def draw(self) -> None:
        self.title_axes(*_AXES[self.chart])
        self._frame_lines()
        if self.chart in _WITH_DIAGONAL:
            self.line([0, 1], [0, 1], pen(self.shades.branch, 1, DOTTED))
        labels = told_apart([line.label for line in self.lines], _LONGEST_LABEL)
        for line, label in zip(self.lines, labels, strict=True):
            color = self.shades.text if line.owner is None else self._colors[line.owner]
            self.line(*line.curve, pen(color, 2.6 if line.owner == self._bold else 1.6), label)
            if self.chart in _IN_TENTHS:
                self.dots(*line.curve, color, 7)
