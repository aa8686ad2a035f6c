"""Training and cross-validated figures along one setting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.settings import Value
from analysis.tuning.candidates import in_order, value_text
from gui import theme
from gui.plots.plot import DASHED, DOTTED, Plot, faded, pen
from gui.state import State


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # empty if it is the only one
    trials: Sequence[int]


@dataclass(frozen=True, eq=False)
class Curves:
    titles: tuple[str, str]  # of the setting, and of the measure
    values: Sequence[Value]  # per trial, as are the figures
    train: np.ndarray
    held: np.ndarray
    error: np.ndarray
    train_label: str
    series: Sequence[Series]
    joined: bool = True  # False where other settings vary too
    marked: int | None = None
    bar: float | None = None  # one standard error short of the best


def _positions(values: Sequence[Value]) -> np.ndarray:
    """Numbers keep their distances, on a log scale if they differ more than tenfold."""
    if any(isinstance(each, str | bool) for each in values):
        order = in_order(values)
        return np.array([order.index(each) for each in values], float)
    numbers = np.array(values, float)
    return np.log(numbers) if 0 < 11 * numbers.min() < numbers.max() else numbers


class CurvesPlot(Plot):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name)
        self.curves: Curves | None = None
        self.legend_beside()

    def show_curves(self, curves: Curves) -> None:
        self.curves = curves
        self.redraw()

    def _draw_series(self, curves: Curves, x: np.ndarray, series: Series, index: int) -> None:
        own = np.array([at for at in series.trials if not np.isnan(curves.held[at])], int)
        own = own[np.argsort(x[own], kind="stable")]
        warm, cool = (theme.series(index if series.name else each) for each in (1, 0))
        held, error = curves.held[own], np.nan_to_num(curves.error[own])
        if curves.joined and not all(isinstance(each, str) for each in curves.values):
            self.line(x[own], curves.train[own], pen(cool, 1.3, DASHED), connect="finite")
            self.line(x[own], held, pen(warm, 1.8))
        self.whiskers(x[own], held - error, held + error, pen(faded(warm, 0.7)))
        self.dots(x[own], curves.train[own], self.shades.base, 6, pen=pen(cool, 1.3))
        self.dots(x[own], held, warm, 7, series.name or None)

    def draw(self) -> None:
        if (curves := self.curves) is None:
            return
        x, several = _positions(curves.values), bool(curves.series[0].name)
        self.title_axes(*curves.titles)
        ticks = dict(zip(x.tolist(), map(value_text, curves.values), strict=True))
        self.name_ticks("bottom", list(ticks), list(ticks.values()))
        warm, cool = (self.shades.muted if several else theme.series(each) for each in (1, 0))
        self.dots([], [], warm, 7, "Cross-validated")
        self.dots([], [], self.shades.base, 6, curves.train_label, pen=pen(cool, 1.3))
        for index, series in enumerate(curves.series):
            self._draw_series(curves, x, series, index)
        if curves.bar is not None:
            self.line(
                [x.min(), x.max()], [curves.bar] * 2, pen(self.shades.muted, 1, DOTTED), "1 SE"
            )
        if curves.marked is not None:
            at = [curves.marked]
            self.dots(x[at], curves.held[at], None, 15, pen=pen(self.shades.accent, 2))
        error = np.nan_to_num(curves.error)
        every = np.concatenate([curves.train, curves.held - error, curves.held + error])
        reach = 0 if np.ptp(x) else 1
        self.frame((x.min() - reach, x.max() + reach), (np.nanmin(every), np.nanmax(every)), 0.06)
