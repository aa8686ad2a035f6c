"""A scorecard's goods and bads in each band of scores, and how far apart they run."""

import numpy as np

from analysis.families.scorecard.card import ScoreBands
from gui import theme
from gui.plots.explore.base import ExplorePlot
from gui.plots.plot import faded, pen


class ScorePlot(ExplorePlot):
    def show_bands(self, bands: ScoreBands) -> None:
        self._bands = bands
        self.redraw()

    def draw(self) -> None:
        places = np.arange(len(self._bands.labels))
        for side, (name, shares) in enumerate(
            zip(("Goods", "Bads"), self._bands.refused, strict=True)
        ):
            color, shares = theme.series(side), 100 * np.nan_to_num(shares)
            own = np.diff(shares, prepend=0)
            self.bars(faded(color, 0.6), x=places + 0.4 * side - 0.2, width=0.38, height=own)
            self.line(np.append(-1, places) + 0.5, np.append(0, shares), pen(color, 2), name)
        self.name_axis("bottom", self._bands.labels)
        self.title_axes("Score", "Share, and cumulative, %")
        self.frame((-0.5, len(places) - 0.5), (0, 100), 0.01)
        self.place_legend(right=False)
