"""Partial dependence on one predictor, over the lines of single rows."""

import numpy as np

from analysis.data.table import Kind
from analysis.explain.dependence import Dependence
from gui import theme
from gui.plots.explore.base import ExplorePlot
from gui.plots.plot import faded, pen
from gui.plots.splits import name_values

ICE_LINES = 40


class DependencePlot(ExplorePlot):
    dependence: Dependence | None = None

    def show_dependence(self, dependence: Dependence, with_rows: bool) -> None:
        self.dependence, self._with_rows = dependence, with_rows
        self.redraw()

    def _places(self, dependence: Dependence) -> np.ndarray:
        axis = dependence.axes[0]
        is_category = axis.predictor.kind is Kind.CATEGORY
        return np.arange(len(axis.values), dtype=float) if is_category else axis.values

    def draw(self) -> None:
        if (found := self.dependence) is None:
            return
        axis, x, (unit, title) = found.axes[0], self._places(found), found.focus.axis
        shown = ICE_LINES if self._with_rows else 0
        mean, lines = unit * found.mean, unit * found.by_row[:, :shown]
        self.title_axes(axis.predictor.name, title)
        if lines.size:
            joined = np.arange(lines.size) % len(x) < len(x) - 1
            stroke, name = pen(faded(theme.series(0), 0.35)), f"{lines.shape[1]} single rows (ICE)"
            self.line(np.tile(x, lines.shape[1]), lines.T.ravel(), stroke, name, connect=joined)
        if not axis.predictor.splits_by_subset:
            self.line(x, mean, pen(theme.series(1), 3))
        self.dots(x, mean, theme.series(1), 11 if axis.predictor.levels else 7, "Mean")
        low, high = lines.min(initial=mean.min()), lines.max(initial=mean.max())
        span = (high - low) if high - low > 1e-9 * abs(high) else abs(high) or 1
        foot = low - 0.07 * span
        if axis.predictor.kind is Kind.CATEGORY:
            self.name_axis("bottom", axis.labels)
            self.frame((-0.5, len(x) - 0.5), (foot, high + 0.12 * span), 0)
        else:
            rug = np.unique(axis.observed[(axis.observed >= x[0]) & (axis.observed <= x[-1])])
            feet = np.full(len(rug), foot)
            self.whiskers(rug, feet, feet + 0.025 * span, pen(faded(self.shades.muted, 0.6)))
            if axis.predictor.kind is Kind.DATE:
                name_values(self, "bottom", axis.predictor, x[0], x[-1])
            self.frame((x[0], x[-1]), (foot, high + 0.12 * span), 0.015)
        self.place_legend(columns=2)

    def tip_at(self, x: float, y: float) -> str:
        if (found := self.dependence) is None:
            return ""
        axis, at = found.axes[0], int(np.abs(self._places(found) - x).argmin())
        return f"{axis.predictor.name} = {axis.labels[at]}: {found.focus.text(found.mean[at])}"
