"""A model's predictions over the plane of two predictors, or along one, with the training rows."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from analysis.explain.plane import Boundary, Plane, centres_of
from analysis.explain.sampling import Focus
from analysis.models.protocol import Model
from gui import theme
from gui.plots.plot import DASHED, Plot, faded, pen
from gui.plots.splits import name_values
from gui.state import State

SHADES_OF_POINTS, NAMED_CLASSES = 7, 8


class PlanePlot(Plot):
    _model: Model

    def __init__(self, state: State, name: str, draggable: bool = False) -> None:
        super().__init__(state, name, draggable)
        self.legend_beside()

    def _tint(self, shading: np.ndarray) -> np.ndarray:
        """[x, y, RGBA]: the mix of the classes' colours, or cool to warm from least to most."""
        outcome = self._model.outcome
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

    def draw_points(self, points: np.ndarray, responses: np.ndarray, bright: np.ndarray) -> None:
        outcome = self._model.outcome
        if outcome.classes:
            groups = responses.astype(int)
            event = self._model.event if outcome.binary else None
            colors = {code: theme.class_color(code, event) for code in np.unique(groups).tolist()}
            commonest = np.argsort(-np.bincount(groups), kind="stable")[:NAMED_CLASSES]
            names = {code: outcome.classes[code] for code in commonest.tolist()}
        else:
            below = np.searchsorted(np.sort(responses), responses)
            groups = below * SHADES_OF_POINTS // max(len(below), 1)
            last = SHADES_OF_POINTS - 1
            colors = {g: theme.ramp(g / last) for g in np.unique(groups).tolist()}
            names = {min(colors, default=0): "lowest", max(colors, default=0): "highest"}
        size = 6 if len(groups) < 1500 else 4
        for group in sorted(colors, key=lambda each: -np.sum(groups == each)):  # rare ones on top
            for chosen, opacity, name in ((~bright, 0.2, None), (bright, 1.0, names.get(group))):
                x, y = points[(groups == group) & chosen].T
                self.dots(x, y, faded(colors[group], opacity), size, name)

    def draw_plane(self, plane: Plane, bright: np.ndarray) -> None:
        across, up = (self._model.predictors[at] for at in plane.columns)
        self.title_axes(across.name, up.name)
        (left, right), (bottom, top) = plane.bounds
        name_values(self, "bottom", across, left, right)
        name_values(self, "left", up, bottom, top)
        image = pg.ImageItem(self._tint(plane.shading), axisOrder="col-major", levels=(0, 255))
        image.setRect(QRectF(left, bottom, right - left, top - bottom))
        self.plotItem.addItem(image)
        self.draw_points(plane.points, plane.responses, bright)
        self.frame((left, right), (bottom, top), 0.004)


class BoundaryPlot(PlanePlot):
    def show_boundary(self, boundary: Boundary, model: Model) -> None:
        self._boundary, self._model = boundary, model
        self.redraw()

    def _contour(self, heights: list[np.ndarray], stroke: object, name: str) -> None:
        """Where each of them is zero."""
        low, high = np.array(self._boundary.bounds).T
        ends = np.reshape([x for each in heights for x in pg.isocurve(each, 0)], (-1, 2))
        if len(ends):
            x, y = (low + ends * (high - low) / heights[0].shape).T
            self.line(x, y, stroke, name, connect="pairs")

    def _draw_curve(self) -> None:
        found, model = self._boundary, self._model
        (span,), predictor = found.bounds, model.predictors[found.columns[0]]
        x, classes = centres_of(span, len(found.shading)), model.outcome.classes
        unit, title = Focus.of(model).axis
        self.title_axes(predictor.name, "Probability, %" if classes[2:] else title)
        name_values(self, "bottom", predictor, *span)
        if classes[2:]:
            for code, name in enumerate(classes[:NAMED_CLASSES]):
                self.line(x, unit * found.shading[:, code], pen(theme.class_color(code), 2.5), name)
            self.frame(span, (0, unit))
            return
        y = unit * Focus.of(model).read(found.shading)
        actual = unit * (found.responses == model.event) if classes else found.responses
        dots = faded(theme.series(0), 0.6 if len(actual) < 1500 else 0.3)
        self.dots(found.points[:, 0], actual, dots, 5, "Training rows")
        if model.predictors[1:]:
            own, color = unit * Focus.of(model).read(found.own), faded(theme.series(1), 0.5)
            self.dots(found.points[:, 0], own, color, 4, "Their predictions")
        name = "With the rest typical" if model.predictors[1:] else "Fitted"
        self.line(x, y, pen(theme.series(4), 3), name)
        if classes:
            self.line(span, [unit * model.cutoff] * 2, self.dashes, "Cutoff")
        # A rate on a tiny exposure would flatten all the rest.
        ends = np.quantile(actual, [0, 0.98 if model.roles.exposure else 1]) if len(actual) else y
        self.frame(span, (min(y.min(), ends.min()), max(y.max(), ends.max())))

    def draw(self) -> None:
        found, model = self._boundary, self._model
        if len(found.columns) == 1:
            self._draw_curve()
            return
        self.draw_plane(found, np.ones(len(found.points), bool))
        shading, stroke = found.shading, pen(self.shades.text, 2)
        if model.outcome.binary:
            self._contour([shading[..., model.event] - model.cutoff], stroke, "Boundary")
        elif model.outcome.classes:
            winners = np.unique(shading.argmax(-1))[:NAMED_CLASSES]
            leads = [shading[..., at] - np.delete(shading, at, -1).max(-1) for at in winners]
            self._contour(leads, stroke, "Boundary")
        if found.margins is not None:
            self._contour([found.margins], pen(self.shades.muted, 1), "Middle of the margin")
            self._contour(
                [found.margins - 1, found.margins + 1], pen(self.shades.text, 1, DASHED), "Margin"
            )
            x, y = found.points[found.supports].T
            ring = pen(faded(self.shades.text, 0.8 if len(x) < 300 else 0.25))
            self.dots(x, y, None, 11 if len(x) < 300 else 6, "Support vectors", pen=ring)
