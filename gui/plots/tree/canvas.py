"""The zoomable drawing of a tree: pointer, keys and minimap."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from gui.plots.focus import outline_if_focused
from gui.plots.tree.drawing import LEGEND_HEIGHT, MARGIN, Camera, Drawing, Marks
from gui.widgets.basic import tip

MOST_ZOOM = 2.5
ZOOM_STEP = 1.3
READABLE = 0.75
MINIMAP = QRectF(0, 0, 150, 84)
MANY_NODES = 500
Key = Qt.Key
_ARROWS = [Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right]


class Canvas(QWidget):
    node_chosen = Signal(object)  # None for the background
    fold_toggled = Signal(int)
    menu_wanted = Signal(QPoint)

    def __init__(self, describe: Callable[[int], str]) -> None:
        super().__init__()
        self._describe = describe
        self.drawing: Drawing | None = None
        self.marks, self.camera = Marks(), Camera()
        self._fits_on_resize = True  # until the user pans or zooms
        self._grab: QPointF | None = None
        self._dragging = self._on_minimap = False
        self._minimap: tuple[QPixmap, Camera] | None = None
        self._picture: tuple[object, QPixmap] | None = None
        self.setAccessibleName("Tree drawing")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 140)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(MARGIN, LEGEND_HEIGHT + 6, -MARGIN, -MARGIN)

    def show_drawing(self, drawing: Drawing, anchor: tuple[int, int] | None, afresh: bool) -> None:
        """`anchor` is one node, in the old drawing and in the new, that is to stay where it is."""
        old, self.drawing, self._minimap = self.drawing, drawing, None
        if old is None or afresh or (anchor in (None, (0, 0)) and self._fits_on_resize):
            self.fit()
            return
        before, after = anchor or (0, 0)
        spot = old.box(self.camera, before).center()
        if self._fits_on_resize:
            self.camera = self._fitting_around(drawing, after, spot)
        self.camera = self.camera.moved(spot - drawing.box(self.camera, after).center())
        self.update()

    def _fitting_around(self, drawing: Drawing, node: int, spot: QPointF) -> Camera:
        """Zoom about a node to take in the new layout, unless that would make it much too small."""
        fitted, area = drawing.fitting(self.area), self.area
        unmoved = replace(fitted, x=0, y=0)
        centre, size = drawing.box(unmoved, node).center(), drawing.size(unmoved)
        shrink = [
            float(np.clip(min((at - low) / before, (high - at) / (length - before)), 0.6, 1))
            for at, low, high, before, length in (
                (spot.x(), area.left(), area.right(), centre.x(), size.width()),
                (spot.y(), area.top(), area.bottom(), centre.y(), size.height()),
            )
        ][:: -1 if drawing.sideways else 1]
        return Camera(fitted.across * shrink[0], fitted.down * shrink[1])

    def show_marks(self, marks: Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()

    def fit(self) -> None:
        if self.drawing:
            self.camera, self._fits_on_resize = self.drawing.fitting(self.area), True
            self.update()

    def pan(self, by: QPointF) -> None:
        """Some of the tree always stays in view."""
        if self.drawing:
            moved, size, keep = self.camera.moved(by), self.drawing.size(self.camera), 60
            x = min(max(moved.x, keep - size.width()), self.width() - keep)
            y = min(max(moved.y, keep - size.height()), self.height() - keep)
            self.camera, self._fits_on_resize = replace(moved, x=x, y=y), False
            self.update()

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        if self.drawing is None:
            return
        if at is None:
            chosen = self.marks.selected
            at = (
                self.area.center()
                if chosen is None
                else self.drawing.box(self.camera, chosen).center()
            )
        old, fitted = (
            np.array([self.camera.across, self.camera.down]),
            self.drawing.fitting(self.area),
        )
        if factor < 1:
            new = np.maximum(old * factor, np.minimum(old, [fitted.across, fitted.down]))
            if np.allclose(new, old):
                self.fit()
                return
        else:
            # The squeezed direction catches up first; from there on boxes keep their shape.
            small = min(old.min() * factor, MOST_ZOOM)
            new = np.clip(old * factor, small, np.maximum(old, max(small, min(1, 2.5 * small))))
        grown = (new / old)[:: -1 if self.drawing.sideways else 1]
        x, y = (
            at.x() - (at.x() - self.camera.x) * grown[0],
            at.y() - (at.y() - self.camera.y) * grown[1],
        )
        self.camera, self._fits_on_resize = Camera(new[0], new[1], x, y), False
        self.update()

    def reveal(self, node: int, readable: bool = False) -> None:
        """Pan, and if asked zoom, no more than it takes to show the node."""
        if self.drawing is None:
            return
        if readable and (scale := min(self.camera.across, self.camera.down)) < READABLE / 2:
            self.zoom(READABLE / scale, self.drawing.box(self.camera, node).center())
            self.pan(self.area.center() - self.drawing.box(self.camera, node).center())
        box, area = self.drawing.box(self.camera, node), self.area.adjusted(-2, -2, 2, 2)
        x = max(area.left() - box.left(), 0) + min(area.right() - box.right(), 0)
        y = max(area.top() - box.top(), 0) + min(area.bottom() - box.bottom(), 0)
        if x or y:
            self.pan(QPointF(x, y))

    def minimap_box(self) -> QRectF | None:
        """None while the whole tree is in view."""
        if self.drawing is None:
            return None
        whole = QRectF(QPointF(self.camera.x, self.camera.y), self.drawing.size(self.camera))
        corner = QPointF(self.width() - MINIMAP.width() - 6, self.height() - MINIMAP.height() - 6)
        return None if QRectF(self.rect()).contains(whole) else MINIMAP.translated(corner)

    def _overview(self, drawing: Drawing) -> tuple[QPixmap, Camera]:
        if self._minimap is None:
            ratio = self.devicePixelRatioF()
            pixmap = QPixmap((MINIMAP.size() * ratio).toSize())
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(QColor(drawing.cards.shades.window))
            camera = drawing.fitting(MINIMAP.adjusted(4, 4, -4, -4), largest=0.15)
            with QPainter(pixmap) as painter:
                drawing.paint(painter, camera, MINIMAP, Marks())
            self._minimap = (pixmap, camera)
        return self._minimap

    def _minimap_scale(self, drawing: Drawing) -> tuple[float, float]:
        small, large = drawing.size(self._overview(drawing)[1]), drawing.size(self.camera)
        return small.width() / large.width(), small.height() / large.height()

    def _paint_minimap(self, painter: QPainter, drawing: Drawing, box: QRectF) -> None:
        (pixmap, small), (x, y) = self._overview(drawing), self._minimap_scale(drawing)
        painter.drawPixmap(box.topLeft(), pixmap)
        seen = QRectF(
            small.x - self.camera.x * x,
            small.y - self.camera.y * y,
            max(self.width() * x, 3),
            max(self.height() * y, 3),
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(drawing.cards.shades.branch))
        painter.drawRect(box)
        painter.setPen(QColor(drawing.cards.shades.accent))
        painter.drawRect(seen.translated(box.topLeft()).intersected(box))

    def _centre_on_minimap(self, point: QPointF) -> None:
        if self.drawing and (box := self.minimap_box()):
            small, (x, y) = self._overview(self.drawing)[1], self._minimap_scale(self.drawing)
            spot = point - box.topLeft()
            there = QPointF(
                (spot.x() - small.x) / x + self.camera.x, (spot.y() - small.y) / y + self.camera.y
            )
            self.pan(self.area.center() - there)

    def _paint_tree(self, painter: QPainter, drawing: Drawing) -> None:
        """Zoomed out, every node is in view and slow to paint, so a pan moves one picture."""
        size, ratio = drawing.size(self.camera), self.devicePixelRatioF()
        whole = QRectF(0, 0, size.width() + 2 * MARGIN, size.height() + 2 * MARGIN)
        if (
            len(drawing.layout.nodes) < MANY_NODES
            or whole.width() * whole.height() > 4 * self.width() * self.height()
        ):
            drawing.paint(painter, self.camera, QRectF(self.rect()), self.marks)
            return
        camera = replace(self.camera, x=MARGIN, y=MARGIN)
        key = (drawing, camera, self.marks, ratio)
        if self._picture is None or self._picture[0] != key:
            pixmap = QPixmap((whole.size() * ratio).toSize())
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(self.palette().base().color())
            with QPainter(pixmap) as onto_pixmap:
                drawing.paint(onto_pixmap, camera, whole, self.marks)
            self._picture = (key, pixmap)
        painter.drawPixmap(
            round(self.camera.x - MARGIN), round(self.camera.y - MARGIN), self._picture[1]
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if self.drawing:
                self._paint_tree(painter, self.drawing)
                painter.fillRect(0, 0, self.width(), LEGEND_HEIGHT, self.palette().base())
                self.drawing.paint_legend(painter, self.width())
                if box := self.minimap_box():
                    self._paint_minimap(painter, self.drawing, box)
        outline_if_focused(self, self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fits_on_resize:
            self.fit()

    def _node_at(self, point: QPointF) -> int | None:
        return self.drawing.node_at(self.camera, point) if self.drawing else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            box = self.minimap_box()
            self._grab, self._dragging = event.position(), False
            self._on_minimap = box is not None and box.contains(event.position())
            if self._on_minimap:
                self._centre_on_minimap(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grab is None:
            return
        if self._on_minimap:
            self._centre_on_minimap(event.position())
        elif self._dragging or (event.position() - self._grab).manhattanLength() > 4:
            self.pan(event.position() - self._grab)
            self._grab, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grab is not None and not (self._dragging or self._on_minimap):
            self.node_chosen.emit(self._node_at(event.position()))
        self._grab = None
        self.unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._on_minimap:
            return
        if (node := self._node_at(event.position())) is None:
            self.fit()
        else:
            self.fold_toggled.emit(node)

    def wheelEvent(self, event: QWheelEvent) -> None:
        two_fingers = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if two_fingers and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(QPointF(event.pixelDelta()))
        elif event.angleDelta().y():
            self.zoom(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (
            node := self._node_at(QPointF(event.pos()))
        ) is not None and event.reason() == event.Reason.Mouse:
            self.node_chosen.emit(node)
        self.menu_wanted.emit(event.globalPos())

    def _neighbour(self, drawing: Drawing, key: Key) -> int:
        layout = drawing.layout
        if self.marks.selected is None:
            return 0
        at, move = layout.entry(self.marks.selected), _ARROWS.index(key) ^ (2 * drawing.sideways)
        if move == 0:
            return max(int(layout.parent[at]), 0)
        if move == 1:
            return at + 1 if at + 1 < len(layout.nodes) and layout.parent[at + 1] == at else at
        level = np.flatnonzero(layout.depth == layout.depth[at])
        return int(
            level[np.clip(np.searchsorted(level, at) + (1 if move == 3 else -1), 0, len(level) - 1)]
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Key(event.key())
        if self.drawing and key in _ARROWS:
            self.node_chosen.emit(
                int(self.drawing.layout.nodes[self._neighbour(self.drawing, key)])
            )
        elif key in (Key.Key_Space, Key.Key_Return) and self.marks.selected is not None:
            self.fold_toggled.emit(self.marks.selected)
        elif key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.zoom(1 / ZOOM_STEP if key == Key.Key_Minus else ZOOM_STEP)
        elif key in (Key.Key_0, Key.Key_Home):
            self.fit()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            node = self._node_at(QPointF(event.pos()))
            QToolTip.showText(
                event.globalPos(), "" if node is None else tip(self._describe(node)), self
            )
            return True
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom(1 + event.value(), event.position())
            return True
        return super().event(event)
