"""One small curve for each predictor. They are painted as one, to keep up with a drag."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from analysis.core.wording import rounded
from analysis.data.table import Kind
from analysis.explain.profiles import Dial, Profiles, Value
from analysis.explain.what_if import Case
from analysis.explore.bands import multiple, round_step
from analysis.prepare.encoding import Predictor
from gui import theme
from gui.plots.pictures import Picture, add_picture_actions
from gui.state import State
from gui.widgets.basic import popup_menu
from gui.widgets.names import fitted
from gui.widgets.typed_values import value_text

LEAST_WIDTH, LEAST_HEIGHT, MOST_HEIGHT = 190, 112, 340
AXIS_WIDTH, LINE = 52, 17
Align = Qt.AlignmentFlag


def _text(dial: Dial, value: Value) -> str:
    if value is None or isinstance(value, str):
        return value or "missing"
    entry = dial.entry
    return (
        value_text(value, Predictor(entry.name, entry.kind))
        if entry.kind is Kind.DATE
        else rounded(value, 6)
    )


class ProfilerPlot(QWidget):
    moved = Signal(str, object)  # a column, and its new value

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._unit, self._colors = state, 1, list[QColor]()
        self.profiles = Profiles((), (), np.zeros(0))
        self._case: Case = {}
        self._range, self._current, self._is_held = (0.0, 1.0), 0, False
        self.setAccessibleName("Profiler")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_profiles(self, profiles: Profiles, unit: int, colors: Sequence[QColor]) -> None:
        """The scale is one for all. During a drag it only widens, so that curves do not jump."""
        every = unit * np.concatenate([profiles.own, *(each.ravel() for each in profiles.curves)])
        every = np.append(every[np.isfinite(every)], self._range if self._is_held else ())
        self._range = (every.min(), every.max()) if len(every) else (0, 1)
        is_other = len(profiles.dials) != len(self.profiles.dials)
        self.profiles, self._unit, self._colors = profiles, unit, list(colors)
        if is_other:
            self._current = 0
            self.updateGeometry()
        self.update()

    def show_case(self, case: Case) -> None:
        self._case = case
        self.update()

    def _across(self, width: int) -> int:
        count = len(self.profiles.dials) or 1
        most = max((width - AXIS_WIDTH) // LEAST_WIDTH, 1)
        return math.ceil(count / math.ceil(count / most))

    def heightForWidth(self, width: int) -> int:
        return LEAST_HEIGHT * math.ceil(len(self.profiles.dials) / self._across(width))

    def sizeHint(self) -> QSize:
        return QSize(AXIS_WIDTH + LEAST_WIDTH, LEAST_HEIGHT)

    def box(self, at: int) -> QRectF:
        """Where that dial's curve is drawn. Its name is above, and its scale below."""
        across = self._across(self.width())
        down = math.ceil(len(self.profiles.dials) / across)
        width, height = (self.width() - AXIS_WIDTH) / across, min(self.height() / down, MOST_HEIGHT)
        left, top = AXIS_WIDTH + at % across * width, at // across * height
        return QRectF(left, top + LINE + 4, width - 12, height - 2 * LINE - 8)

    def _y(self, box: QRectF, value: np.ndarray | float) -> np.ndarray:
        low, high = self._range
        span = high - low if high - low > 1e-9 * abs(high) else math.inf
        return np.asarray(
            box.center().y() - 0.88 * box.height() * (value - (low + high) / 2) / span
        )

    def _ticks(self) -> list[float]:
        low, high = self._range
        if high - low <= 1e-9 * abs(high):
            return [low]
        step = round_step((high - low) / 5.5)
        return [
            multiple(step, x) for x in range(math.ceil(low / step), math.floor(high / step) + 1)
        ]

    def _write(self, painter: QPainter, room: QRectF, text: str, align: Align) -> None:
        metrics = QFontMetricsF(painter.font())
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room.width())
        painter.drawText(room, align | Align.AlignVCenter, text)

    def _paint_labels(self, painter: QPainter, at: int, shades: theme.Colors) -> None:
        """Its value is under its line, with as much of its scale as there is room for."""
        dial, box = self.profiles.dials[at], self.box(at)
        value, foot = (
            self._case.get(dial.entry.name),
            QRectF(box.left(), box.bottom(), box.width(), LINE),
        )
        painter.setFont(theme.font(12, bold=True))
        painter.setPen(QColor(shades.text))
        title = fitted([x.entry.name for x in self.profiles.dials], painter.font(), box.width())[at]
        self._write(painter, foot.translated(0, -box.height() - LINE - 1), title, Align.AlignLeft)
        painter.setFont(theme.font(11))
        painter.setPen(QColor(shades.muted))
        width, slot = (
            QFontMetricsF(theme.font(11, bold=True)).horizontalAdvance,
            box.width() / len(dial.values),
        )
        names, room = {x: _text(dial, x) for x in dial.values} if dial.has_levels else {}, foot
        if value in names and max(map(width, names.values())) < slot - 2:
            for place, (level, name) in enumerate(names.items()):
                own = QRectF(box.left() + place * slot, foot.top(), slot, LINE)
                if level == value:
                    room = own
                else:
                    self._write(painter, own, name, Align.AlignHCenter)
        else:
            place, length = dial.place(value), min(width(_text(dial, value)) + 2, box.width())
            left = box.width() * (0.5 if place is None else place) - length / 2
            left = min(max(left, 0), box.width() - length)
            room = QRectF(box.left() + left, foot.top(), length, LINE)
            gaps = ((0, left, Align.AlignLeft), (1, box.width() - left - length, Align.AlignRight))
            for end, gap, align in () if names else gaps:
                if width(text := _text(dial, dial.value_at(end))) + 8 < gap:
                    self._write(painter, foot, text, align)
        painter.setFont(theme.font(11, bold=True))
        painter.setPen(QColor(shades.accent))
        self._write(painter, room, _text(dial, value), Align.AlignHCenter)

    def _paint_dial(self, painter: QPainter, at: int, shades: theme.Colors) -> None:
        dial, box, ticks = self.profiles.dials[at], self.box(at), self._ticks()
        is_marked = self.hasFocus() and at == self._current
        painter.setPen(QColor(shades.accent if is_marked else shades.line))
        painter.setBrush(QColor(shades.base))
        painter.drawRect(box)
        painter.setFont(theme.font(11))
        for tick, y in zip(ticks, self._y(box, np.array(ticks)).tolist(), strict=True):
            painter.setPen(QColor(shades.window))
            painter.drawLine(QPointF(box.left() + 1, y), QPointF(box.right() - 1, y))
            if box.left() == AXIS_WIDTH:
                painter.setPen(QColor(shades.muted))
                self._write(
                    painter, QRectF(0, y - 8, AXIS_WIDTH - 4, 16), rounded(tick), Align.AlignRight
                )
        xs = [box.left() + box.width() * (dial.place(each) or 0) for each in dial.values]
        place = dial.place(self._case.get(dial.entry.name))
        if place is not None:
            painter.setPen(QPen(QColor(shades.accent), 1.5, Qt.PenStyle.DashLine))
            x = box.left() + box.width() * place
            painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for curve, own, color in list(
            zip(self.profiles.curves[at], self.profiles.own, self._colors, strict=True)
        )[::-1]:
            ys = self._y(box, self._unit * curve).tolist()
            points = [QPointF(*each) for each in zip(xs, ys, strict=True) if math.isfinite(each[1])]
            painter.setPen(QPen(color, 2))
            painter.setBrush(color)
            for point in points if dial.has_levels else ():
                painter.drawEllipse(point, 2.5, 2.5)
            if not dial.has_levels:
                painter.drawPolyline(QPolygonF(points))
            if place is not None and math.isfinite(own):
                painter.drawEllipse(QPointF(x, float(self._y(box, self._unit * own))), 4, 4)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._paint_labels(painter, at, shades)

    def _paint(self, painter: QPainter, shades: theme.Colors) -> None:
        for at in range(len(self.profiles.dials)):
            self._paint_dial(painter, at, shades)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, theme.colors())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for at in (
            range(len(self.profiles.dials)) if event.button() == Qt.MouseButton.LeftButton else ()
        ):
            if self.box(at).adjusted(-4, 0, 4, LINE).contains(event.position()):
                self._current, self._is_held = at, True
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_held and self._current < len(self.profiles.dials):
            dial, box = self.profiles.dials[self._current], self.box(self._current)
            place = (event.position().x() - box.left()) / box.width()
            self.moved.emit(dial.entry.name, dial.value_at(place))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_held = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        dials, key = self.profiles.dials, Qt.Key(event.key())
        if dials and (by := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(key)):
            name = dials[self._current].entry.name
            self.moved.emit(name, dials[self._current].stepped(self._case.get(name), by))
        elif dials and (by := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(key)):
            self._current = (self._current + by) % len(dials)
            self.update()
        else:
            event.ignore()

    def picture(self) -> Picture:
        return Picture(QSizeF(self.size()), lambda painter: self._paint(painter, theme.LIGHT))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup_menu(self)
        add_picture_actions(menu, self, self._state, self.accessibleName(), self.picture)
        menu.popup(event.globalPos())
