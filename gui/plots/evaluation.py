"""The ROC curve with its cutoff handle, and the errors of a numeric prediction."""

import numpy as np

from analysis.evaluate.assessment import NumberResult
from analysis.evaluate.new_rows import New, Rows, rows_label
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui import theme
from gui.plots.plot import DOTTED, Plot, faded, pen
from gui.state import State

MOST_POINTS = 5000
PART_SERIES: dict[Rows, int] = {Part.TRAIN: 0, Part.VALIDATION: 3, Part.TEST: 4, New.DATA: 2}


class RocPlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "ROC curve", draggable=True)
        self._curves: dict[Rows, Roc] = {}
        self._part: Rows = Part.TRAIN
        self._cutoff = 0.5

    def show_curves(self, curves: dict[Rows, Roc], part: Rows, model: Model) -> None:
        cutoff, self._labels = model.cutoff, {each: rows_label(model, each) for each in curves}
        curves = {each: roc for each, roc in curves.items() if roc.has_both_classes}
        same = (curves, part, theme.colors()) == (self._curves, self._part, self.shades)
        self._curves, self._part, self._cutoff = curves, part, cutoff
        if same and curves:
            self._place_handles()
        else:
            self.redraw()

    def draw(self) -> None:
        self.title_axes("1 − specificity: other rows flagged", "Sensitivity: events flagged")
        self.frame((0, 1), (0, 1))
        self.place_legend(bottom=True)
        self.line([0, 1], [0, 1], pen(self.shades.branch, 1, DOTTED))
        self._guides = self.line([], [], self.dashes)
        self._handles = {}
        for part, roc in self._curves.items():
            color, active = theme.series(PART_SERIES[part]), part == self._part
            _, x, y = roc.outline
            self.line(
                x, y, pen(color, 2.5 if active else 1.5), f"{self._labels[part]}, AUC {roc.auc:.3f}"
            )
            rim = pen(self.shades.text if active else self.shades.base, 2 if active else 1)
            self._handles[part] = self.dots([], [], color, 17 if active else 9, pen=rim)
            self._handles[part].setZValue(2 if active else 1)
        self._place_handles()

    def _place_handles(self) -> None:
        for part, roc in self._curves.items():
            confusion = roc.confusion(self._cutoff)
            x, y = 1 - confusion.specificity, confusion.sensitivity
            self._handles[part].setData(x=[x], y=[y])
            if part == self._part:
                self._guides.setData(np.array([-1, x, x]), np.array([y, y, -1]))


class PredictedPlot(Plot):
    def __init__(self, state: State, name: str = "Predicted against actual") -> None:
        super().__init__(state, name)

    def show_result(self, result: NumberResult, part: Rows, target: str) -> None:
        self._result, self._part, self._target = result, part, target
        self.redraw()

    def _scatter(self, upward: np.ndarray, title: str) -> tuple[np.ndarray, np.ndarray]:
        count = len(upward)
        rows = np.linspace(0, count - 1, min(count, MOST_POINTS)).astype(int)
        x, y = self._result.predicted[rows], upward[rows]
        sampled = f" ({MOST_POINTS:,} of {count:,} rows)" if count > MOST_POINTS else ""
        self.title_axes(f"Predicted{sampled}", title)
        color = theme.series(PART_SERIES[self._part])
        self.dots(x, y, faded(color, 0.5 if count < 1000 else 0.25), 6)
        return x, y

    def draw(self) -> None:
        x, y = self._scatter(self._result.actual, f"Actual {self._target}")
        ends = (min(x.min(), y.min()), max(x.max(), y.max()))
        self.frame((x.min(), x.max()) if np.ptp(x) else ends, ends, 0.06)
        self.line(ends, ends, self.dashes)


class ResidualPlot(PredictedPlot):
    def draw(self) -> None:
        x, y = self._scatter(self._result.residuals, "Actual − predicted")
        margin = 0.06 * (np.ptp(x) or abs(x[0]) or 1)
        ends = (x.min() - margin, x.max() + margin)
        self.frame(ends, (min(y.min(), 0), max(y.max(), 0)))
        self.line(ends, (0, 0), self.dashes)


class ResidualHistogram(PredictedPlot):
    def draw(self) -> None:
        counts, edges = self._result.residual_counts
        self.title_axes("Actual − predicted", "Rows")
        self.frame((edges[0], edges[-1]), (0, counts.max()))
        color = theme.series(PART_SERIES[self._part])
        self.bars(color, x0=edges[:-1], width=0.92 * np.diff(edges), y0=0, height=counts)
        self.marker(0, self.dashes)
