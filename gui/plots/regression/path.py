"""The coefficients and the cross-validated error against lambda, along which the user drags."""

from collections.abc import Sequence

import numpy as np

from analysis.families.regression.fitted import PenaltyPath
from gui import theme
from gui.plots.plot import faded, pen
from gui.plots.regression.base import extent, round_logs
from gui.plots.steps import StepPlot
from gui.state import State

MOST_NAMED, MOST_LINES = 8, 200
AXIS_WIDTH = 62


class LambdaPlot(StepPlot):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, draggable=True)
        self.plotItem.getAxis("left").setWidth(AXIS_WIDTH)

    def show_path(self, path: PenaltyPath, labels: Sequence[str], step: int) -> None:
        self._path, self._labels, self._step = path, labels, step
        # Lambda 0 has no logarithm, so it goes just beyond the smallest other.
        least = path.lambdas[path.lambdas > 0].min(initial=1.0)
        self.positions = np.log10(np.maximum(path.lambdas, least / 2))
        self.redraw()

    def _finish(self, heights: tuple[float, float], with_names: bool) -> None:
        choices, stroke = self._path.choices, self.dashes
        same = len(set(choices.values())) == 1
        names = {
            "cv_min": ("min, 1 SE" if same else "min", 0.92),
            "cv_1se": ("" if same else "1 SE", 0.8),
        }
        for name, step in choices.items():
            text, height = names[name]
            self.marker(self.positions[step], stroke, text if with_names else "", height)
        self.frame(extent(self.positions), heights, 0.03)
        self.name_ticks("bottom", *round_logs(*extent(self.positions)))
        self.draw_handle()


class PathPlot(LambdaPlot):
    def draw(self) -> None:
        paths = self._path.standardised
        self.title_axes("Lambda", "Standardised coefficient")
        self.columns = self._path.largest_first
        if len(rest := self.columns[MOST_NAMED:MOST_LINES]):
            joined = np.tile(np.arange(len(paths)) < len(paths) - 1, len(rest))
            x, stroke = np.tile(self.positions, len(rest)), pen(faded(self.shades.branch, 0.7))
            self.line(x, paths[:, rest].T.ravel(), stroke, connect=joined)
        for series, at in enumerate(self.columns[:MOST_NAMED]):
            self.line(self.positions, paths[:, at], pen(theme.series(series), 1.8))
        self._finish(extent(paths[:, 1:], [0.0]), with_names=False)

    def colors(self) -> dict[str, str]:
        """Of the largest coefficients, by label, so that the table beside it is the legend."""
        named = enumerate(self.columns[:MOST_NAMED])
        return {self._labels[at]: theme.series(series).name() for series, at in named}


class ErrorPlot(LambdaPlot):
    def draw(self) -> None:
        error, spread, color = self._path.cv_error, self._path.cv_standard_error, theme.series(1)
        assert error is not None and spread is not None
        self.title_axes("Lambda", "CV deviance ± 1 SE")
        below, above = error - spread, error + spread
        self.whiskers(self.positions, below, above, pen(faded(color, 0.5)))
        self.dots(self.positions, error, color, 4)
        low, high = extent(below, above)
        # A wild error at some small lambda must not flatten the rest.
        self._finish((low, min(high, 2 * above[0]) or high), with_names=True)
