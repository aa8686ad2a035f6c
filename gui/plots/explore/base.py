"""What these plots share: axes that name levels, tooltips, and a drag that selects rows."""

import html
import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QPainter
from PySide6.QtWidgets import QGraphicsRectItem, QToolTip

from analysis.core.wording import shortened, told_apart
from analysis.data.table import Kind
from analysis.explore.bands import Bands
from analysis.explore.distributions import Axis
from analysis.explore.selection import Selection
from analysis.prepare.encoding import Predictor
from gui import theme
from gui.plots.plot import NumberAxis, Plot, faded, pen
from gui.plots.splits import name_values
from gui.state import State
from gui.widgets.basic import tip
from gui.widgets.names import fitted

Span = tuple[float, float]
LONGEST_NAME = 110
CLICK_PIXELS = 4


def group_color(groups: Bands, group: int, shades: theme.Colors) -> QColor:
    if groups.name and groups.conditions[group].missing:
        return QColor(shades.branch)
    if groups.graded:
        return theme.ramp(group / (len(groups) - 1 - groups.conditions[-1].missing))
    return theme.class_color(group, groups.event)


class NamingAxis(NumberAxis):
    """Can write names at 0, 1, 2… instead of numbers: slanted or thinned where they would touch."""

    names: Sequence[str] = ()
    _slant = 0  # degrees

    def make_room(self, length: float) -> None:
        resize = self.setWidth if self.orientation == "left" else self.setHeight
        if not self.names:
            resize(None)
            return
        metrics = QFontMetrics(theme.font(11))
        widest = max(map(metrics.horizontalAdvance, self.names))
        depth = min(widest, LONGEST_NAME) + 8.0
        if self.orientation == "bottom":
            slot = length / len(self.names)
            self._slant = 0 if depth < slot else 45 if slot > 24 else 90
            depth = max(depth * math.sin(math.radians(self._slant)) + 10, 18)
        resize(depth + 20 if self.label.isVisible() else depth)

    def drawPicture(self, painter: QPainter, *specifications: Any) -> None:
        super().drawPicture(painter, *specifications)
        if not self.names:
            return
        upright, (low, high) = self.orientation == "left", self.range
        slot = (self.height() if upright else self.width()) / (high - low)  # < 0 if inverted
        level = not (upright or self._slant)
        room = max(slot - 4, LONGEST_NAME) if level else LONGEST_NAME
        painter.setFont(theme.font(11))
        painter.setPen(self.textPen())
        step, flags = 1 if level else math.ceil(11 / max(abs(slot), 0.01)), Qt.AlignmentFlag
        names = self.names[::step]
        for at in range(0, len(self.names), step):
            along = (at - low) * slot
            # A slanted name must also end before the picture's left edge.
            fits = min(room, 1.3 * (self.x() + along) - 10) if self._slant == 45 else room
            text = fitted(names, theme.font(11), fits + 2)[at // step]
            painter.save()
            if upright:
                painter.translate(self.width() - 4, self.height() - along)
            else:
                painter.translate(along, 9 if level else 6)
                painter.rotate(-self._slant)
            box = QRectF(-room / 2 - 2 if level else -room - 4, -9, room + 4, 18)
            align = flags.AlignHCenter if level else flags.AlignRight
            painter.drawText(box, align | flags.AlignVCenter, text)
            painter.restore()

    def boundingRect(self) -> QRectF:
        margin = LONGEST_NAME if self.names else 0
        return super().boundingRect().adjusted(-margin, 0, 0, 0)


class ExplorePlot(Plot):
    """A subclass says in `selection_in` what a rectangle selects, and in `tip_at` what is there."""

    selected = Signal(object)  # a Selection, or None where there is nothing
    _axes: tuple[NamingAxis, ...] = ()  # pyqtgraph resizes the plot before they exist

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, draggable=True)
        self._axes = (NamingAxis("bottom"), NamingAxis("left"))
        self.plotItem.setAxisItems({axis.orientation: axis for axis in self._axes})
        self._corners: list[tuple[float, float]] = []
        self._mark = QGraphicsRectItem()
        self._mark.setZValue(10)
        self.plotItem.vb.addItem(self._mark, ignoreBounds=True)
        self.unmark()
        self.dragged.connect(self._stretch)
        self.released.connect(self._select)
        self.stepped.connect(self._step)

    def sizeHint(self) -> QSize:
        return QSize(120, 80)  # so that layouts share out the room by their stretch factors alone

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        """It may `mark` something other than the rectangle, such as whole bars."""
        return None

    def stops(self) -> Sequence[float]:
        """The places across at which the arrow keys select, as a click there would."""
        return ()

    def _step(self, by: int) -> None:
        if stops := self.stops():
            marked = self._mark.rect()
            start, end = marked.left(), marked.right()
            if not self._mark.isVisible():
                x = stops[0]
            elif by > 0:
                x = next((stop for stop in stops if stop > end), stops[-1])
            else:
                x = next((stop for stop in reversed(stops) if stop < start), stops[0])
            self.selected.emit(self.selection_in((x, x), (0, 0), True))

    def tip_at(self, x: float, y: float) -> str:
        return ""

    def mark(self, x: Span | None, y: Span | None) -> None:
        """Over the whole of an axis for which there is no span."""
        across, up = self.plotItem.vb.viewRange()
        (left, right), (bottom, top) = x or across, y or up
        self._mark.setRect(QRectF(left, bottom, right - left, top - bottom))
        self._mark.setPen(pen(self.shades.accent, 1.5))
        self._mark.setBrush(faded(self.shades.accent, 0.15))
        self._mark.show()

    def unmark(self) -> None:
        self._mark.hide()

    def _spans(self) -> tuple[Span, Span]:
        xs, ys = zip(*self._corners, strict=True)
        return (min(xs), max(xs)), (min(ys), max(ys))

    def _stretch(self, x: float, y: float) -> None:
        self._corners = [*self._corners[:1], (x, y)]
        self.mark(*self._spans())

    def _select(self) -> None:
        if not self._corners:
            return
        moved = self.pixel_of(*self._corners[0]) - self.pixel_of(*self._corners[-1])
        selection = self.selection_in(*self._spans(), moved.manhattanLength() < CLICK_PIXELS)
        self._corners = []
        if selection is None:
            self.unmark()
        self.selected.emit(selection)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        point: QPointF = self.plotItem.vb.mapSceneToView(self.mapToScene(event.pos()))
        QToolTip.showText(event.globalPos(), tip(self.tip_at(point.x(), point.y())), self)
        return True

    def name_axis(self, side: str, names: Sequence[str]) -> None:
        axis = self.plotItem.getAxis(side)
        axis.names = names
        axis.setTicks([[]])

    def right_axis(self, title: str, ticks: dict[float, str]) -> None:
        """A second scale, with its ticks at these heights of the first."""
        self.plotItem.showAxis("right")
        axis = self.plotItem.getAxis("right")
        axis.enableAutoSIPrefix(False)
        axis.setPen(pen(self.shades.base))
        axis.setTextPen(self.shades.muted)
        axis.setStyle(tickFont=theme.font(11), hideOverlappingLabels=False)
        axis.setLabel(html.escape(title), **{"color": self.shades.muted, "font-size": "12px"})
        axis.setTicks([list(ticks.items())])

    def scale_axis(self, side: str, axis: Axis) -> None:
        if axis.bands is not None:
            self.name_axis(side, axis.bands.labels)
        elif axis.kind is Kind.DATE:
            name_values(self, side, Predictor(axis.name, axis.kind), axis.low, axis.high)

    def group_color(self, groups: Bands, group: int) -> QColor:
        return group_color(groups, group, self.shades)

    def legend_name(self, groups: Bands, group: int) -> str | None:
        name, label = shortened(groups.name, 22), told_apart(groups.labels, 22)[group]
        return f"{name}: {label}" if name else None

    def _make_room(self) -> None:
        for axis in self._axes:
            axis.make_room(self.width() - self._axes[1].width() - 20)

    def redraw(self, shades: theme.Colors | None = None) -> None:
        for axis in self._axes:
            axis.names = ()
        super().redraw(shades)
        self._make_room()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._make_room()
