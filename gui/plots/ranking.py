"""Horizontal bars, largest first."""

from collections.abc import Sequence

import numpy as np

from gui import theme
from gui.plots.plot import Plot

MOST_BARS = 15


class RankingPlot(Plot):
    def show_ranking(self, names: Sequence[str], values: np.ndarray, unit: str) -> None:
        self._names, self._values, self._unit = names[:MOST_BARS], values[:MOST_BARS], unit
        self.redraw()

    def draw(self) -> None:
        places = -np.arange(len(self._names))
        self.title_axes(self._unit, "")
        self.name_ticks("left", places.tolist(), self._names)
        self.frame((0, self._values.max(initial=1)), (0.4 - max(len(places), 5), 0.6), 0.01)
        if len(places):
            self.bars(theme.series(0), x0=0, width=self._values, y=places, height=0.7)
