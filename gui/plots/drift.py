"""Then against now: shares by bin, and a figure by period."""

from collections.abc import Sequence

import numpy as np

from analysis.core.wording import percent, rounded
from analysis.evaluate.drift import Leaves
from analysis.evaluate.new_rows import New
from analysis.explore.intervals import Interval
from analysis.prepare.partition import Part
from gui import theme
from gui.plots.evaluation import PART_SERIES
from gui.plots.rates import RatesPlot
from gui.plots.regression.base import StillPlot, extent

THEN, NOW = PART_SERIES[Part.TRAIN], PART_SERIES[New.DATA]


class SharesPlot(StillPlot):
    def show_shares(
        self, name: str, labels: Sequence[str], then: np.ndarray, now: np.ndarray, volume: str
    ) -> None:
        self._name, self._labels, self._shares, self._volume = name, labels, (then, now), volume
        self.redraw()

    def draw(self) -> None:
        places = np.arange(len(self._labels))
        self.title_axes(self._name, f"% of {self._volume or 'rows'}")
        self.name_axis("bottom", self._labels)
        self.frame((-0.5, len(places) - 0.5), (0, 130 * np.max(self._shares)), 0.012)
        sides = (-0.2, THEN, "Training rows"), (0.2, NOW, New.DATA.label)
        for shares, (offset, series, title) in zip(self._shares, sides, strict=True):
            color = theme.series(series)
            self.bars(color, x=places + offset, width=0.38, y0=0, height=100 * shares)
            self.dots([], [], color, 10, title, symbol="s")
        self.place_legend(right=False, columns=2)

    def tip_at(self, x: float, y: float) -> str:
        if (at := round(x)) not in range(len(self._labels)):
            return ""
        then, now = (percent(each[at]) for each in self._shares)
        return f"{self._labels[at]}: {then} then, {now} now"


class FigurePlot(StillPlot, RatesPlot):
    def show_figures(
        self, name: str, labels: Sequence[str], title: str, values: np.ndarray, held_out: float
    ) -> None:
        self._name, self._labels, self._title = name, labels, title
        self._values, self._held_out = values, held_out
        self.redraw()

    def draw(self) -> None:
        self.title_axes(self._name, self._title)
        self.name_axis("bottom", self._labels)
        low, high = extent(self._values, [self._held_out])
        room = 0.3 * (high - low)
        self.frame((-0.5, len(self._labels) - 0.5), (low - room, high + room), 0.012)
        self.draw_rates(self._values, np.ones(len(self._values), bool), theme.series(NOW))
        if np.isfinite(self._held_out):
            ends = [-1, len(self._labels)]
            self.line(ends, [self._held_out] * 2, self.dashes, "On the held-out rows")
        self.place_legend(right=False)

    def tip_at(self, x: float, y: float) -> str:
        if (at := round(x)) not in range(len(self._labels)):
            return ""
        return f"{self._labels[at]}: {self._title} {rounded(self._values[at])}"


class LeafRatesPlot(StillPlot, RatesPlot):
    def show_leaves(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self.redraw()

    def draw(self) -> None:
        leaves, apart = self._leaves, np.zeros(len(self._leaves.names), bool)
        unknown = np.full(len(apart), np.nan)
        now = unknown if leaves.rate_now is None else leaves.rate_now
        interval = leaves.interval or Interval(unknown, unknown)
        self.title_axes("Leaf", leaves.unit)
        self.name_axis("bottom", leaves.names)
        self.frame_bands((*leaves.rates.values(), now), interval, leaves.rows_now, "new rows")
        self.draw_interval(interval, theme.series(NOW))
        for part, rates in leaves.rates.items():
            self.draw_rates(rates, apart, theme.series(PART_SERIES[part]), part.label, "d")
        self.draw_rates(now, apart, theme.series(NOW), "New, ± 95%")
        self.place_legend(columns=3)
