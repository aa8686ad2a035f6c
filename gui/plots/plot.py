"""The base of every plot: themed, fixed in place, and ready to copy."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QFontMetricsF,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QSizePolicy

from analysis.core.document import PAGE_WIDTH
from analysis.core.wording import rounded, told_apart
from gui import theme
from gui.plots.focus import outline_if_focused
from gui.plots.pictures import Picture, add_picture_actions
from gui.state import State
from gui.widgets.basic import popup_menu
from gui.widgets.names import fitted

pg.setConfigOptions(antialias=True, exitCleanup=False)

SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
_LONG_LINE = 500  # points
_STEP_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}
_print_density: ContextVar[float] = ContextVar("print_density", default=0)


def pen(color: QColor | str, width: float = 1.0, style: Qt.PenStyle = SOLID) -> Any:
    """pyqtgraph measures pens in device pixels, which are smaller in print and on dense screens."""
    density = _print_density.get() or QGuiApplication.primaryScreen().devicePixelRatio()
    return pg.mkPen(color, width=width * density, style=style)


def faded(color: QColor | str, opacity: float) -> QColor:
    color = QColor(color)
    color.setAlphaF(opacity)
    return color


class NumberAxis(pg.AxisItem):
    """Writes numbers as the tables do."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickFont=theme.font(11), maxTickLevel=1, maxTextLevel=0)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        texts = [rounded(round(value / spacing) * spacing, 12) for value in values]
        if any("," in text for text in texts):  # then 8000 is no year, and gets its mark too
            return [f"{int(text):,}" if text.lstrip("-").isdigit() else text for text in texts]
        return texts


class Plot(pg.PlotWidget):
    """A subclass keeps its data and paints it in `draw`, in the colours of `shades`."""

    dragged = Signal(float, float)  # in the data's coordinates, from the press on
    released = Signal()
    stepped = Signal(int)

    def __init__(self, state: State, name: str, draggable: bool = False) -> None:
        axes = {side: NumberAxis(side) for side in ("left", "bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self._state, self._draggable = state, draggable
        self.shades = theme.colors()
        self._named: dict[str, list[tuple[float, str]]] = {}
        self._axis_titles, self._is_beside = dict[str, str](), False
        self.plotItem.vb.sigTransformChanged.connect(self._thin_ticks)
        self.plotItem.vb.geometryChanged.connect(self._fit_titles)
        self.gesture = object()  # new at each press, so that one drag is one undo step
        self.setAccessibleName(name)
        self.setMinimumSize(120, 80)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self.plotItem.disableAutoRange()
        self.plotItem.layout.setContentsMargins(2, 8, 14, 2)
        self._legend = self.plotItem.addLegend(verSpacing=-6, labelTextSize="9pt")
        self._legend.mouseDragEvent = lambda event: event.ignore()
        if draggable:
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def draw(self) -> None:
        raise NotImplementedError

    def redraw(self, shades: theme.Colors | None = None) -> None:
        self.shades = shades or theme.colors()
        self.plotItem.clear()
        self._named = {}
        self.setBackground(self.shades.base)
        self._legend.setLabelTextColor(self.shades.text)
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(pen(self.shades.branch))
            axis.setTextPen(self.shades.muted)
            axis.setTicks(None)
        self.draw()
        self._fit_legend()
        self.plotItem.layout.invalidate()  # a legend moves itself as it fills
        self.plotItem.layout.activate()

    def frame(self, x: tuple[float, float], y: tuple[float, float], padding: float = 0.03) -> None:
        self.plotItem.setRange(xRange=x, yRange=y, padding=padding)

    def title_axes(self, bottom: str, left: str) -> None:
        self._axis_titles = {"bottom": bottom, "left": left}
        self._fit_titles()

    def _fit_titles(self) -> None:
        """A title is centred on its axis, which is not in the middle of the picture."""
        middle = self.plotItem.vb.geometry().center()
        style = {"color": self.shades.muted, "font-size": "12px"}
        ends = {"bottom": (middle.x(), self.width()), "left": (middle.y(), self.height())}
        lengths = {side: 2 * min(at, end - at) - 6 for side, (at, end) in ends.items()}
        for side, text in self._axis_titles.items():
            axis, short = self.plotItem.getAxis(side), fitted([text], theme.font(12), lengths[side])
            if (axis.labelText, axis.labelStyle) != (own := html.escape(short[0]), style):
                axis.setLabel(own, **style)
                axis.resizeEvent()  # which centres it

    def _fit_legend(self) -> None:
        labels = [label for _, label in self._legend.items]
        for label in labels:
            label.whole = getattr(label, "whole", html.unescape(label.text))
        whole = 0.42 * self.width() if self._is_beside else self.width() - 60
        room = whole / self._legend.columnCount - 50
        names = fitted([label.whole for label in labels], theme.font(12), max(room, 70))
        for label, name in zip(labels, map(html.escape, names), strict=True):
            if label.text != name:
                label.setText(name)
                self._legend.layout.invalidate()
                self._legend.resize(0, 0)
        if self._is_beside and labels:  # a long one closes up, or it would push the axis out
            spare = (self.height() - 30) / len(labels) - max(x.minimumHeight() for x in labels)
            self._legend.layout.setVerticalSpacing(min(max(spare, -12), -6))

    def name_ticks(self, side: str, positions: Sequence[float], names: Sequence[str]) -> None:
        self._named[side] = list(
            zip(positions, told_apart(names, 30 if side == "left" else 18), strict=True)
        )
        self._thin_ticks()

    def _thin_ticks(self) -> None:
        """Every name that has room, from the first on."""
        metrics, view = QFontMetricsF(theme.font(11)), self.plotItem.vb
        for side, ticks in self._named.items():
            across = side == "bottom"
            low, high = view.viewRange()[not across]
            pixels = (view.width() if across else view.height()) / ((high - low) or 1)
            shown, edge = [], -np.inf
            for at, name in sorted(ticks):
                half = metrics.horizontalAdvance(name) / 2 + 2 if across else 5.5
                if at * pixels - half >= edge:
                    shown.append((at, name))
                    edge = at * pixels + half
            self.plotItem.getAxis(side).setTicks([shown])

    def legend_beside(self) -> None:
        """For a plot with no corner to spare. Call it once."""
        self._is_beside = True
        self.scene().removeItem(self._legend)
        self.plotItem.legend = self._legend = pg.LegendItem(verSpacing=-6, labelTextSize="9pt")
        self._legend.mouseDragEvent = lambda event: event.ignore()
        self._legend.setFlag(self._legend.GraphicsItemFlag.ItemIgnoresTransformations, False)
        self._legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.plotItem.layout.addItem(self._legend, 2, 3, 2, 1, Qt.AlignmentFlag.AlignTop)

    def place_legend(self, right: bool = True, bottom: bool = False, columns: int = 1) -> None:
        self._legend.setColumnCount(columns)
        corner = (int(right), int(bottom))
        self._legend.anchor(corner, corner, (-6 if right else 6, -6 if bottom else 0))
        self._legend.setBrush(faded(self.shades.base, 0.7))

    def line(self, x: Any, y: Any, stroke: Any, name: str | None = None, **options: Any) -> Any:
        item = pg.PlotCurveItem(
            np.asarray(x, float),
            np.asarray(y, float),
            pen=stroke,
            name=name and html.escape(name),
            **options,
        )
        is_plain = not options and stroke.style() == SOLID and stroke.color().alpha() == 255
        if is_plain and len(item.xData) > _LONG_LINE and not _print_density.get():
            item.setSegmentedLineMode("on")  # Qt takes 20 ms to stroke a thick, long path
        self.plotItem.addItem(item)
        return item

    def whiskers(self, x: np.ndarray, low: Any, high: Any, stroke: Any) -> None:
        self.line(np.repeat(x, 2), np.column_stack([low, high]).ravel(), stroke, connect="pairs")

    def rule(self, at: float, angle: int, stroke: Any) -> None:
        """Right across the plot: level at an angle of 0, and upright at 90."""
        self.plotItem.addItem(pg.InfiniteLine(at, angle, stroke), ignoreBounds=True)

    @property
    def dashes(self) -> Any:
        """The pen of a line that is there for reference."""
        return pen(self.shades.muted, 1, DASHED)

    def dots(
        self, x: Any, y: Any, color: Any, size: float, name: str | None = None, **options: Any
    ) -> Any:
        options = {"pen": None} | options
        item = pg.ScatterPlotItem(
            x=x, y=y, brush=color, size=size, name=name and html.escape(name), **options
        )
        self.plotItem.addItem(item)
        return item

    def bars(self, color: QColor, **geometry: Any) -> None:
        self.plotItem.addItem(pg.BarGraphItem(brush=color, pen=pg.mkPen(None), **geometry))

    def write(self, text: str, at: Any, font: Any, anchor: Any = (0, 0.5), **options: Any) -> Any:
        item = pg.TextItem(text, anchor=anchor, **{"color": self.shades.text} | options)
        item.setFont(font)
        item.setPos(*at)
        self.plotItem.addItem(item)
        return item

    def marker(self, x: float, stroke: Any, text: str = "", height: float = 0.92) -> Any:
        options = {"color": self.shades.muted, "position": height, "anchors": [(0, 0.5), (1, 0.5)]}
        item = pg.InfiniteLine(x, pen=stroke, label=text or None, labelOpts=options)
        if text:
            item.label.setFont(theme.font(11))
        self.plotItem.addItem(item)
        return item

    def pixel_of(self, x: float, y: float) -> QPointF:
        return self.viewportTransform().map(self.plotItem.vb.mapViewToScene(QPointF(x, y)))

    def _drag(self, event: QMouseEvent) -> None:
        if self._draggable and event.buttons() & Qt.MouseButton.LeftButton:
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self.dragged.emit(point.x(), point.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = object()
        self._drag(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._drag(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._draggable and event.button() == Qt.MouseButton.LeftButton:
            self.released.emit()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if "_legend" in vars(self):  # pyqtgraph resizes the plot while it is being made
            self._fit_legend()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        outline_if_focused(self, self.viewport())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def wheelEvent(self, event: Any) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEP_KEYS.get(Qt.Key(event.key())):
            if not event.isAutoRepeat():
                self.gesture = object()
            self.stepped.emit(step)
        else:
            event.ignore()

    def picture(self) -> Picture:
        """In the light theme, as on paper."""
        size = QSizeF(self.viewport().size())

        def paint(painter: QPainter) -> None:
            token = _print_density.set(painter.device().devicePixelRatioF())
            self.redraw(theme.LIGHT)
            _print_density.reset(token)
            self.scene().prepareForPaint()
            exporting = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
            for item in exporting:
                item.setExportMode(
                    True, {"antialias": True, "resolutionScale": painter.transform().m11()}
                )
            self.scene().render(painter, QRectF(QPointF(), size), QRectF(QPointF(), size))
            for item in exporting:
                item.setExportMode(False)
            self.redraw()

        return Picture(size, paint)

    @contextmanager
    def _at_page_size(self) -> Iterator[None]:
        size = self.size()
        self.resize(PAGE_WIDTH, min(max(size.height(), 300), 460))
        self.grab()  # an axis learns the width of its labels by painting them
        try:
            yield
        finally:
            self.resize(size)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu, name = popup_menu(self), self.accessibleName()
        add_picture_actions(
            menu, self, self._state, name, self.picture, "picture", self._at_page_size
        )
        menu.popup(event.globalPos())
