"""The plane of two predictors, divided by a tree, over the training rows."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from analysis.families.tree.regions import Regions
from analysis.models.protocol import Model
from gui import theme
from gui.plots.plot import Plot, faded, pen
from gui.plots.splits import name_values
from gui.state import State

SHADES_OF_POINTS = 7


class RegionsPlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Partition plot", draggable=True)
        self.legend_beside()

    def show_regions(self, regions: Regions, model: Model, branch: tuple[int, int] | None) -> None:
        """`branch` is the selected node, and the end of the nodes below it."""
        self._regions, self._model, self._branch = regions, model, branch
        self.redraw()

    def _tint(self) -> np.ndarray:
        """[x, y, RGBA]: the mix of the classes' colours, or cool to warm from least to most."""
        shading, outcome = self._regions.shading, self._model.outcome
        colors = [theme.series(code) for code in range(len(outcome.classes))]
        if len(outcome.classes) <= 2:
            values = shading[..., self._model.event] if outcome.binary else shading
            finite = values[~np.isnan(values)]
            warmth = (values - finite.min()) / (np.ptp(finite) or 1) if len(finite) else values
            shading = np.maximum(
                np.stack([1 - 2 * warmth, 1 - abs(2 * warmth - 1), 2 * warmth - 1], -1), 0
            )
            colors = [theme.ramp(share) for share in (0, 0.5, 1)]
        mixed = np.nan_to_num(shading) @ np.array([(c.red(), c.green(), c.blue()) for c in colors])
        return np.dstack([mixed, 80 * ~np.isnan(shading[..., 0])]).astype(np.uint8)

    def _points(self) -> None:
        regions, outcome = self._regions, self._model.outcome
        inside = np.ones(len(regions.leaves), bool)
        if self._branch:
            inside = (regions.leaves >= self._branch[0]) & (regions.leaves < self._branch[1])
        if outcome.classes:
            groups = regions.responses.astype(int)
            event = self._model.event if outcome.binary else None
            colors = {code: theme.class_color(code, event) for code in np.unique(groups).tolist()}
            names = dict(enumerate(outcome.classes[:8]))
        else:
            below = np.searchsorted(np.sort(regions.responses), regions.responses)
            groups = below * SHADES_OF_POINTS // max(len(below), 1)
            last = SHADES_OF_POINTS - 1
            colors = {g: theme.ramp(g / last) for g in np.unique(groups).tolist()}
            names = {min(colors, default=0): "lowest", max(colors, default=0): "highest"}
        size = 6 if len(groups) < 1500 else 4
        for group in sorted(colors, key=lambda each: -np.sum(groups == each)):  # rare ones on top
            for chosen, opacity, name in ((~inside, 0.2, None), (inside, 1.0, names.get(group))):
                x, y = regions.points[(groups == group) & chosen].T
                self.dots(x, y, faded(colors[group], opacity), size, name)

    def draw(self) -> None:
        regions = self._regions
        predictors = [self._model.predictors[index] for index in regions.columns]
        self.title_axes(predictors[0].name, predictors[1].name)
        for side, predictor, bounds in zip(
            ("bottom", "left"), predictors, regions.bounds, strict=True
        ):
            name_values(self, side, predictor, *bounds)
        (left, right), (bottom, top) = regions.bounds
        image = pg.ImageItem(self._tint(), axisOrder="col-major", levels=(0, 255))
        image.setRect(QRectF(left, bottom, right - left, top - bottom))
        self.plotItem.addItem(image)
        self._points()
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
        self.frame(*regions.bounds, 0.004)
