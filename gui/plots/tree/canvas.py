"""The drawing of a tree on screen. It scrolls and enlarges, but never shrinks."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
from PySide6.QtCore import (
    QEasingCurve,
    QEvent,
    QPointF,
    QRectF,
    QSizeF,
    Qt,
    QVariantAnimation,
    Signal,
)
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar

from gui.plots.focus import outline_if_focused
from gui.plots.tree.cards import Cards
from gui.plots.tree.drawing import Drawing
from gui.plots.tree.surface import MARGIN, Key, Surface

MOST_ZOOM = 3.0
ZOOM_STEP = 1.2
MILLISECONDS = 180
MOST_ANIMATED = 200  # nodes
_MOST_CACHED_VIEWS = 4


class Canvas(Surface):
    fold_opened = Signal(int)
    room_changed = Signal()

    def __init__(self) -> None:
        super().__init__("Tree drawing")
        self.drawing: Drawing | None = None
        self.scale = 1.0
        self._grab: QPointF | None = None
        self._dragging = self._has_opened = False
        self._picture: tuple[object, QPixmap] | None = None
        self._key_picture: tuple[object, QPixmap] | None = None
        self._starts: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        self.motion = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=MILLISECONDS)
        self.motion.setEasingCurve(QEasingCurve.Type.OutCubic)
        self.motion.valueChanged.connect(self._moved)
        self.bars = [
            QScrollBar(way, self) for way in (Qt.Orientation.Horizontal, Qt.Orientation.Vertical)
        ]
        for bar in self.bars:
            bar.setSingleStep(20)
            bar.valueChanged.connect(self._moved)
            bar.hide()

    def _moved(self) -> None:
        self.update()

    def _area(self, cards: Cards | None) -> QRectF:
        """What the key leaves."""
        key = cards.colours.key_height(self.width() / self.scale - 2 * MARGIN) if cards else 0
        return QRectF(self.rect()).adjusted(2, round((key + 4) * self.scale), -2, -2)

    def room(self, cards: Cards) -> QSizeF:
        return self._area(cards).size() / self.scale

    @property
    def _origin(self) -> QPointF:
        area, (across, down) = self._area(self.cards), self.bars
        spare = area.width() - (self.drawing.extent[0] * self.scale if self.drawing else 0)
        return area.topLeft() + QPointF(max(spare // 2, 0) - across.value(), -down.value())

    def _on_screen(self, box: QRectF) -> QRectF:
        return QRectF(self._origin + box.topLeft() * self.scale, box.size() * self.scale)

    def box(self, node: int) -> QRectF:
        assert self.drawing is not None
        return self._on_screen(self.drawing.card(self.drawing.entry(node)))

    def node_at(self, point: QPointF) -> int | None:
        if self.drawing is None or not self._area(self.cards).contains(point):
            return None
        return self.drawing.node_at((point - self._origin) / self.scale)

    def on_show(self) -> tuple[Sequence[int], bool]:
        assert self.drawing is not None
        return self.drawing.layout.nodes, self.drawing.sideways

    def _place_bars(self) -> None:
        area, thick = self._area(self.cards).toRect(), self.bars[0].sizeHint().height()
        sizes = np.ceil(np.multiply(self.drawing.extent if self.drawing else (0, 0), self.scale))
        beyond = (sizes - (area.width(), area.height())).astype(int)
        # A bar hides a strip, which the other must be able to scroll out from under it.
        beyond += np.where(beyond > 1, np.where(beyond[::-1] > 1, thick, 0), -beyond)
        for bar, extra, page in zip(
            self.bars, beyond.tolist(), (area.width(), area.height()), strict=True
        ):
            bar.setRange(0, extra)
            bar.setPageStep(page)
            bar.setVisible(extra > 0)
        corner = thick if beyond.all() else 0
        self.bars[0].setGeometry(0, self.height() - thick, self.width() - corner, thick)
        self.bars[1].setGeometry(self.width() - thick, area.top(), thick, area.height() - corner)

    def _now(self) -> Drawing | None:
        if self.drawing and self._starts and self.motion.state() == QVariantAnimation.State.Running:
            return self.drawing.on_the_way(*self._starts, self.motion.currentValue())
        return self.drawing

    def _places(self) -> dict[int, QPointF]:
        """On screen, by node number."""
        now, origin = self._now(), self._origin
        if now is None or len(now.blocks) > MOST_ANIMATED:
            return {}
        spots = (origin + QPointF(x, y) * self.scale for x, y in zip(now.x, now.y, strict=True))
        return dict(zip(map(now.cards.tree.number, now.layout.nodes), spots, strict=True))

    def show_drawing(self, drawing: Drawing, wanted: Sequence[int], afresh: bool) -> None:
        """The `wanted` nodes are brought into view, and the last of them before all."""
        before = {} if afresh else self._places()
        self.motion.stop()
        self.drawing, self.cards, self._starts = drawing, drawing.cards, None
        self._place_bars()
        if afresh:
            self.pan(self._area(self.cards).center() - self.box(drawing.top).center())
        self.reveal(wanted)
        after = self._places()
        if before and after and before != after:
            starts: list[QPointF] = []
            for parent, (number, spot) in zip(drawing.layout.parent, after.items(), strict=True):
                starts.append(before.get(number, starts[parent] if starts else spot))
            x, y = np.array([((each - self._origin) / self.scale).toTuple() for each in starts]).T
            self._starts = (x, y, np.array([number not in before for number in after]))
            self.motion.start()
        self.update()

    def pan(self, by: QPointF) -> None:
        for bar, step in zip(self.bars, (by.x(), by.y()), strict=True):
            bar.setValue(bar.value() - round(step))

    def zoom(self, factor: float) -> None:
        """A larger drawing has less room, and folds more."""
        if (scale := min(max(round(self.scale * factor, 6), 1), MOST_ZOOM)) != self.scale:
            self.scale = scale
            self.room_changed.emit()

    def reveal(self, nodes: Iterable[int]) -> None:
        """Scroll no more than it takes to show them all or, failing that, the last."""
        if (drawing := self.drawing) is None:
            return
        boxes = [drawing.bounds(drawing.entry(node)) for node in nodes]
        for wanted in (reduce(QRectF.united, boxes), boxes[-1]) if boxes else ():
            thick = self.bars[0].height()
            right, bottom = (thick if bar.maximum() else 0 for bar in reversed(self.bars))
            box, area = (
                self._on_screen(wanted),
                self._area(self.cards).adjusted(4, 4, -4 - right, -4 - bottom),
            )
            x = max(area.left() - box.left(), 0) + min(area.right() - box.right(), 0)
            y = max(area.top() - box.top(), 0) + min(area.bottom() - box.bottom(), 0)
            self.pan(QPointF(x, y))

    def _paint_tree(self, painter: QPainter, drawing: Drawing) -> None:
        """Scrolling moves one picture, unless that would be very large or is changing."""
        size, origin = drawing.size * self.scale, self._origin
        is_small = size.width() * size.height() < _MOST_CACHED_VIEWS * self.width() * self.height()
        if drawing is not self.drawing or not is_small:
            painter.translate(origin)
            painter.scale(self.scale, self.scale)
            seen = QRectF(-origin / self.scale, QSizeF(self.size()) / self.scale)
            drawing.paint(painter, seen, self.marks)
            painter.resetTransform()
            return
        key = (drawing, self.marks, self.scale, self.devicePixelRatioF())
        if self._picture is None or self._picture[0] != key:
            self._picture = (key, self.blank_pixmap(size.width() + 4, size.height() + 4))
            with QPainter(self._picture[1]) as onto:
                onto.scale(self.scale, self.scale)
                drawing.paint(onto, QRectF(QPointF(), drawing.size), self.marks)
        painter.drawPixmap(origin.toPoint(), self._picture[1])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if drawing := self._now():
                self._paint_tree(painter, drawing)
                painter.drawPixmap(0, 0, self._key(drawing.cards))
        outline_if_focused(self, self)

    def _key(self, cards: Cards) -> QPixmap:
        wanted = (cards, self.scale, self.width(), self.devicePixelRatioF())
        if self._key_picture is None or self._key_picture[0] != wanted:
            self._key_picture = (wanted, self.blank_pixmap(self.width(), self._area(cards).top()))
            with QPainter(self._key_picture[1]) as painter:
                painter.scale(self.scale, self.scale)
                width = self.width() / self.scale - 2 * MARGIN
                cards.colours.paint_key(painter, QPointF(MARGIN, 3), width)
        return self._key_picture[1]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_bars()
        self.room_changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._grab, self._dragging, self._has_opened = event.position(), False, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grab and (self._dragging or (event.position() - self._grab).manhattanLength() > 4):
            self.pan(event.position() - self._grab)
            self._grab, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grab is not None and self.drawing and not self._dragging:
            node = self.node_at(event.position())
            self._has_opened = node is not None and self.drawing.is_folded(node)
            (self.fold_opened if self._has_opened else self.node_chosen).emit(node)
        self._grab = None
        self.unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Not if the first click opened a card, since the second may then be on any."""
        if not self._has_opened and (node := self.node_at(event.position())) is not None:
            self.node_activated.emit(node)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned = QPointF(event.angleDelta()) / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(ZOOM_STEP ** turned.y())
            return
        by = turned * 60 if event.pixelDelta().isNull() else QPointF(event.pixelDelta())
        only_across = (
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier or not self.bars[1].maximum()
        )
        self.pan(QPointF(by.x() + by.y(), 0) if only_across else by)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.zoom(1 / ZOOM_STEP if event.key() == Key.Key_Minus else ZOOM_STEP)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.zoom(1 + event.value())
            return True
        return super().event(event)
