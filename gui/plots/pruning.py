"""Error against tree size, along which the user drags to prune."""

from dataclasses import dataclass

import numpy as np

from analysis.tree.cross_validation import CrossValidation
from analysis.tree.pruning import Sequence
from gui import theme
from gui.plots.plot import DOTTED, faded, pen
from gui.plots.steps import StepPlot
from gui.state import State

MOST_DOTS = 60
LOG_FROM_LEAVES = 25


@dataclass(frozen=True, eq=False)
class Errors:
    sequence: Sequence
    cross_validation: CrossValidation | None
    validation: np.ndarray | None
    repeats: list[CrossValidation]


class PruningPlot(StepPlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Error against tree size", draggable=True)
        self.legend_beside()

    def show_errors(self, errors: Errors, step: int) -> None:
        self._errors, self._step = errors, step
        self._leaves = errors.sequence.splits + 1
        # The small trees matter most, and a long sequence would crowd them into a corner.
        self._is_log = self._leaves[-1] > LOG_FROM_LEAVES
        self.positions = np.log10(self._leaves) if self._is_log else self._leaves.astype(float)
        self.redraw()

    def _curve(self, y: np.ndarray, series: int, name: str) -> None:
        self.line(self.positions, y, pen(theme.series(series), 1.8), name)
        if len(y) <= MOST_DOTS:
            self.dots(self.positions, y, theme.series(series), 5)

    def _name_sizes(self) -> None:
        most = int(self._leaves[-1])
        sizes = (
            [m * 10**e for e in range(7) for m in (1, 2, 5)]
            if self._is_log
            else range(1, most + 1, 1 + most // 14)
        )
        sizes = [size for size in sizes if size <= most]
        self.name_ticks(
            "bottom",
            np.log10(sizes).tolist() if self._is_log else sizes,
            [f"{size:,}" for size in sizes],
        )

    def draw(self) -> None:
        errors, x = self._errors, self.positions
        self.title_axes("", "Relative error")
        self._name_sizes()
        extremes = [errors.sequence.rel_error]
        for repeat in errors.repeats:
            self.line(x, repeat.error, pen(faded(theme.series(1), 0.25)))
        self._curve(errors.sequence.rel_error, 0, "Train")
        if cv := errors.cross_validation:
            low, high = cv.error - cv.standard_error, cv.error + cv.standard_error
            extremes += [low, high]
            shown = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], 2 * MOST_DOTS)))
            self.whiskers(x[shown], low[shown], high[shown], pen(faded(theme.series(1), 0.6)))
            self._curve(cv.error, 1, "Cross-validated")
            self.rule(high[cv.minimum], 0, pen(self.shades.branch, 1, DOTTED))
            same = cv.minimum == cv.one_standard_error
            self.marker(x[cv.minimum], self.dashes, "min, 1 SE" if same else "min", 0.62)
            if not same:
                smaller = x[cv.one_standard_error]
                mark = self.marker(smaller, self.dashes, "1 SE", 0.76)
                if smaller - x[0] > 0.08 * (x[-1] - x[0]):  # on the side away from the minimum
                    mark.label.anchors = [(1, 0.5)] * 2
                    mark.label.setAnchor((1, 0.5))
        if errors.validation is not None:
            extremes.append(errors.validation)
            self._curve(errors.validation, 3, "Validation")
        low, high = float(np.min(extremes)), min(float(np.max(extremes)), 3.0)
        span = max(high - low, 0.05)
        self.frame((x[0], max(x[-1], x[0] + 1)), (low - 0.06 * span, high + 0.12 * span), 0.025)
        self.draw_handle()
