"""Coefficients with their intervals, and the curve of a polynomial or a spline."""

from collections.abc import Sequence

import numpy as np

from analysis.core.wording import rounded
from analysis.families.regression.results.coefficients import Coefficient
from analysis.prepare.encoding import Predictor
from gui import theme
from gui.plots.plot import pen
from gui.plots.regression.base import StillPlot, extent, round_logs
from gui.plots.splits import name_values

MOST_DECADES = 12
LEAST_ROWS = 6


class IntervalPlot(StillPlot):
    """Multipliers go on a log scale, where a half and a double are equally far from 1."""

    def show_rows(self, rows: Sequence[Coefficient], ratio_name: str) -> None:
        self._rows, self._ratio_name = rows, ratio_name
        self.redraw()

    def draw(self) -> None:
        rows, color = self._rows, theme.series(0)
        figures = np.array([(row.estimate, row.low, row.high) for row in rows]).reshape(-1, 3)
        if self._ratio_name:
            figures = np.clip(figures / np.log(10), -MOST_DECADES, MOST_DECADES)
        places, (low, high) = np.arange(len(rows)), extent(figures, [0.0])
        drawn = np.array([row.is_estimated for row in rows], bool)
        bounded = np.isfinite(figures[:, 1])
        title = self._ratio_name or "Coefficient"
        self.title_axes(f"{title}, with its 95% interval" if bounded.any() else title, "")
        self.plotItem.invertY(True)
        self.rule(0, 90, self.dashes)
        self.line(
            figures[bounded, 1:].ravel(), places[bounded].repeat(2), pen(color, 2), connect="pairs"
        )
        size = 8 if len(rows) <= 40 else 4
        self.dots(figures[drawn, 0], places[drawn], color, size)
        ring = pen(self.shades.muted, 1.5)
        self.dots(figures[~drawn, 0], places[~drawn], self.shades.base, size, pen=ring)
        spare = max(LEAST_ROWS - len(rows), 0) / 2
        self.frame((low, high), (-0.5 - spare, len(rows) - 0.5 + spare), 0.02)
        self.name_axis("left", [row.label for row in rows])
        if self._ratio_name:
            self.name_ticks("bottom", *round_logs(low, high))

    def tip_at(self, x: float, y: float) -> str:
        if round(y) not in range(len(self._rows)):
            return ""
        row = self._rows[round(y)]
        row = row.exponentiated() if self._ratio_name else row
        within = f" ({rounded(row.low)} to {rounded(row.high)})" if row.low == row.low else ""
        return f"{row.label}: {row.note or rounded(row.estimate)}{within}"


class CurvePlot(StillPlot):
    def show_curve(self, predictor: Predictor, x: np.ndarray, y: np.ndarray, ratio: str) -> None:
        self._predictor, self._x, self._y, self._ratio_name = predictor, x, y, ratio
        self.redraw()

    def draw(self) -> None:
        self.title_axes(self._predictor.name, f"{self._ratio_name or 'Effect'}, beside the median")
        self.rule(float(bool(self._ratio_name)), 0, self.dashes)
        self.line(self._x, self._y, pen(theme.series(0), 2))
        self.frame(extent(self._x), extent(self._y), 0.04)
        name_values(self, "bottom", self._predictor, *extent(self._x))
