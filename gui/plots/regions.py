"""The plane of two predictors, divided by a tree, over the training rows."""

import numpy as np

from analysis.families.tree.regions import Regions
from analysis.models.protocol import Model
from gui.plots.plane import PlanePlot
from gui.plots.plot import pen
from gui.state import State


class RegionsPlot(PlanePlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Partition plot", draggable=True)

    def show_regions(self, regions: Regions, model: Model, branch: tuple[int, int] | None) -> None:
        """`branch` is the selected node, and the end of the nodes below it."""
        self._regions, self._model, self._branch = regions, model, branch
        self.redraw()

    def draw(self) -> None:
        regions, (first, end) = self._regions, self._branch or (0, np.inf)
        self.draw_plane(regions, (regions.leaves >= first) & (regions.leaves < end))
        for ends, stroke in (
            (regions.partial_cuts, self.dashes),
            (regions.cuts, pen(self.shades.text, 1.5)),
        ):
            self.line(ends[:, 0], ends[:, 1], stroke, connect="pairs")
        along_x, along_y = (
            regions.spans.get(self._branch[0], ([], [])) if self._branch else ([], [])
        )
        corners = [
            point
            for a, b in along_x
            for c, d in along_y
            for point in ((a, c), (b, c), (b, d), (a, d), (a, c), (np.nan, np.nan))
        ]
        x, y = np.reshape(corners, (-1, 2)).T
        self.line(x, y, pen(self.shades.accent, 3), connect="finite")
