"""The base of plots of a rate by band: bars of volume below, and intervals about the rates."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from analysis.core.wording import rounded
from analysis.explore.bands import multiple, round_step
from analysis.explore.intervals import Interval
from gui.plots.explore.base import ExplorePlot
from gui.plots.plot import faded, pen
from gui.plots.regression.base import extent

VOLUME_HEIGHT = 0.25  # of the plot, for the tallest bar
FEW_BANDS = 60


class RatesPlot(ExplorePlot):
    def frame_bands(
        self, rates: Sequence[np.ndarray], interval: Interval, volume: np.ndarray, name: str
    ) -> None:
        """Draws the bars. A thin band's interval may run off the plot, or it would flatten all."""
        least, most = extent(*rates)
        ends = np.concatenate(interval)
        widths, spare = interval.high - interval.low, (most - least) / 2
        if (known := np.isfinite(widths)).any():
            usual = np.quantile(widths[known], 0.5, weights=volume[known], method="inverted_cdf")
            spare = max(spare, float(usual))
        low, high = extent(*rates, np.clip(ends, least - spare, most + spare))
        low, high = low - 0.35 * (high - low), high + 0.2 * (high - low)  # for bars and legend
        if not any(np.any(each < 0) for each in (*rates, ends)):
            low = max(low, 0)
        largest = volume.max() or 1
        scale, step = VOLUME_HEIGHT * (high - low) / largest, round_step(largest / 2.5)
        ticks = {low + scale * step * at: rounded(multiple(step, at)) for at in range(3)}
        self.right_axis(f"Bars: {name or 'rows'}", ticks)
        grey = faded(self.shades.branch, 0.5)
        self.bars(grey, x=np.arange(len(volume)), width=0.76, y0=low, height=scale * volume)
        self.frame((-0.5, len(volume) - 0.5), (low, high), 0.012)

    def draw_interval(self, interval: Interval, color: QColor) -> None:
        at = np.flatnonzero(np.isfinite(interval.high))
        # Qt is slow to stroke lines that end far beyond the view.
        bottom, top = self.plotItem.vb.viewRange()[1]
        low, high = (np.clip(end[at], bottom, top) for end in interval)
        opacity, width = (0.6, 2) if len(at) <= FEW_BANDS else (0.3, 1)
        self.whiskers(at, low, high, pen(faded(color, opacity), width))

    def draw_rates(
        self,
        rates: np.ndarray,
        joined: np.ndarray,
        color: QColor,
        name: str = "",
        symbol: str = "o",
    ) -> None:
        places, known = np.arange(len(rates)), np.isfinite(rates)
        self.line(places[known & joined], rates[known & joined], pen(color, 2))
        size = 9 if len(rates) <= FEW_BANDS else 5
        self.dots(places[known], rates[known], color, size, name or None, symbol=symbol)
