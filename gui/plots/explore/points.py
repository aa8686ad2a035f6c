"""Scatter plots, and the biplot."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF

from analysis.core.wording import percent, shortened
from analysis.data.table import Column
from analysis.explore.bands import Bands
from analysis.explore.components import Biplot
from analysis.explore.distributions import Scatter
from analysis.explore.selection import Selection
from gui import theme
from gui.plots.explore.base import ExplorePlot, Span
from gui.plots.plot import DOTTED, faded, pen
from gui.state import State

CLICK_REACH = 5  # pixels


class ScatterPlot(ExplorePlot):
    def show_scatter(self, scatter: Scatter, made: Sequence[Column] = ()) -> None:
        """`made` are the columns on its axes that the table lacks."""
        self._scatter, self._made = scatter, tuple(made)
        self.redraw()

    def draw(self) -> None:
        (across, up), groups = self._scatter.axes, self._scatter.groups
        self.title_axes(across.name, up.name)
        self.scale_axis("bottom", across)
        self.scale_axis("left", up)
        codes = groups.codes[self._scatter.shown]
        size, opacity = (7, 0.85) if len(codes) < 1000 else (5, 0.55)
        for group in range(len(groups)):
            x, y = self._scatter.points[:, codes == group]
            color = faded(self.group_color(groups, group), opacity)
            dots = self.dots(x, y, color, size, self.legend_name(groups, group))
            dots.setZValue(1 - len(x) / (len(codes) + 1))  # rare groups on top
        self.frame((across.low, across.high), (up.low, up.high), 0.04)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        if clicked:
            across, up = (CLICK_REACH * size for size in self.plotItem.vb.viewPixelSize())
            x, y = (x[0] - across, x[1] + across), (y[0] - up, y[1] + up)
            self.mark(x, y)
        spans = zip(self._scatter.axes, (x, y), strict=True)
        case = tuple(filter(None, (axis.condition(*span) for axis, span in spans)))
        return Selection((case,), self._made) if len(case) == 2 else None


class ClusterPlot(ScatterPlot):
    def legend_name(self, groups: Bands, group: int) -> None:
        """The table of clusters beside it shows their colours."""


class BiplotPlot(ScatterPlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Biplot")
        self._texts: list[tuple[pg.TextItem, QPointF]] = []
        self.plotItem.vb.sigTransformChanged.connect(self._hide_crowded_texts)

    def show_biplot(self, biplot: Biplot) -> None:
        self._biplot = biplot
        self.show_scatter(biplot.scatter, biplot.scores)

    def _write(self, text: str, at: np.ndarray, color: str, size: int, anchor: Span) -> None:
        fill = faded(self.shades.base, 0.7) if size > 10 else None
        font = theme.font(size, bold=size > 10)
        item = self.write(shortened(text, 24), at, font, anchor, color=color, fill=fill)
        item.setZValue(size)
        self._texts.append((item, QPointF(*anchor)))

    def _hide_crowded_texts(self) -> None:
        """Each is kept within the plot. Of two that touch, only a tooltip names the later."""
        taken: list[QRectF] = []
        for item, corner in self._texts:
            item.setAnchor(corner)
            size = item.textItem.boundingRect().size()
            place = self.plotItem.vb.mapFromView(item.pos())
            box = QRectF(
                place - QPointF(corner.x() * size.width(), corner.y() * size.height()), size
            )
            room = self.plotItem.vb.boundingRect()
            if inwards := max(room.left() - box.left(), 0) or min(room.right() - box.right(), 0):
                item.setAnchor((corner.x() - inwards / size.width(), corner.y()))
                box.translate(inwards, 0)
            box.adjust(3, 5, -3, -5)
            item.setVisible(not any(box.intersects(other) for other in taken))
            if item.isVisible():
                taken.append(box)

    def tip_at(self, x: float, y: float) -> str:
        biplot = self._biplot
        places = [
            *biplot.arrows.items(),
            *zip(biplot.row_names, self._scatter.points.T, strict=False),
        ]
        pointer = self.pixel_of(x, y)
        return "\n".join(
            name
            for name, place in places
            if (self.pixel_of(*place) - pointer).manhattanLength() < 2 * CLICK_REACH
        )

    def draw(self) -> None:
        self._texts = []
        super().draw()
        biplot, accent = self._biplot, self.shades.accent
        (across, up), shares = biplot.scatter.axes, biplot.shares
        self.title_axes(
            f"{across.name} ({percent(shares[0])})", f"{up.name} ({percent(shares[1])})"
        )
        for angle in (0, 90):
            self.rule(0, angle, pen(self.shades.branch, 1, DOTTED))
        for name, end in biplot.arrows.items():
            self.line([0, end[0]], [0, end[1]], pen(accent, 1.8)).setZValue(2)
            self.dots([end[0]], [end[1]], accent, 6, symbol="d").setZValue(2)
            self._write(name, end, accent, 12, (float(end[0] < 0), 0.5))
        for name, point in zip(biplot.row_names, biplot.scatter.points.T, strict=False):
            self._write(name, point, self.shades.muted, 10, (0.5, 0.95))
        ends = np.array([(across.low, up.low), (across.high, up.high), *biplot.arrows.values()])
        (left, bottom), (right, top) = ends.min(axis=0), ends.max(axis=0)
        self.frame((left, right), (bottom, top), 0.13 if biplot.row_names else 0.09)
        self.place_legend(right=False)
        self._hide_crowded_texts()
