"""Horizontal bars, largest first."""

from collections.abc import Sequence

import numpy as np

from gui import theme
from gui.plots.plot import Plot, pen

MOST_BARS = 15


class RankingPlot(Plot):
    def show_ranking(
        self, names: Sequence[str], values: np.ndarray, unit: str, spreads: np.ndarray | None = None
    ) -> None:
        """`spreads` are drawn to either side of each bar's end."""
        self._names, self._values, self._unit = names[:MOST_BARS], values[:MOST_BARS], unit
        self._spreads = None if spreads is None else spreads[:MOST_BARS]
        self.redraw()

    def draw(self) -> None:
        places, values = -np.arange(len(self._names)), np.nan_to_num(self._values)
        reach = 0 if self._spreads is None else np.nan_to_num(self._spreads)
        ends = np.column_stack([values - reach, values + reach]).ravel()
        self.title_axes(self._unit, "")
        self.name_ticks("left", places.tolist(), self._names)
        across = (ends.min(initial=0), ends.max(initial=0) if ends.any() else 1)
        self.frame(across, (0.4 - max(len(places), 5), 0.6), 0.01)
        if len(places):
            self.bars(theme.series(0), x0=0, width=values, y=places, height=0.7)
        if len(places) and self._spreads is not None:
            self.line(ends, np.repeat(places, 2), pen(self.shades.text, 1.3), connect="pairs")
