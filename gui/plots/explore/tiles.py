"""A small histogram for each column. Only those in view are painted."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QFontMetricsF, QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate

from analysis.core.wording import counted, percent
from analysis.explore.distributions import Histogram
from analysis.explore.selection import value_text
from analysis.explore.survey import Survey
from gui import theme
from gui.plots.explore.base import group_color
from gui.plots.pictures import Picture, add_picture_actions
from gui.state import State
from gui.widgets.basic import popup_menu, tip
from gui.widgets.names import fitted

Align = Qt.AlignmentFlag
LEAST_WIDTH, HEIGHT, LINE = 200, 138, 17
_NAMED_BARS, _PRINTED, _NEAR = 7, (3, 4), 30


def _write(painter: QPainter, room: QRectF, text: str, align: Align, color: str) -> None:
    painter.setPen(QColor(color))
    painter.drawText(room, align | Align.AlignVCenter, text)


def _stacks(
    found: Histogram, as_shares: bool, length: float
) -> Iterator[tuple[int, int, float, float]]:
    """Each piece's bar, group, start and length. The event comes first, to be compared."""
    sizes, groups = found.shares if as_shares else found.counts, found.groups
    scale, starts = length / (sizes.sum(axis=1).max() or 1), np.zeros(len(sizes))
    for group in sorted(range(len(groups)), key=lambda each: each != groups.event):
        for bar in np.flatnonzero(sizes[:, group]).tolist():
            size = max(sizes[bar, group] * scale, 0.7)  # one row is still a mark
            yield bar, group, starts[bar], size
            starts[bar] += size


def _paint_upright(
    painter: QPainter, box: QRectF, found: Histogram, as_shares: bool, shades: theme.Colors
) -> None:
    axis, slot = found.axis, box.width() / len(found.counts)
    foot, gap = QRectF(box.left(), box.bottom() - LINE, box.width(), LINE), slot * 0.06
    for bar, group, start, size in _stacks(found, as_shares, box.height() - LINE):
        piece = QRectF(
            box.left() + bar * slot + gap, foot.top() - start - size, slot - 2 * gap, size
        )
        painter.fillRect(piece, group_color(found.groups, group, shades))
    if axis.bands is None:
        for value, align in ((axis.low, Align.AlignLeft), (axis.high, Align.AlignRight)):
            _write(painter, foot, value_text(axis.kind, value, 4), align, shades.muted)
    else:
        levels = sum(len(each.levels) for each in axis.bands.conditions)
        _write(painter, foot, counted(levels, "level"), Align.AlignHCenter, shades.muted)


def _paint_level(
    painter: QPainter, box: QRectF, found: Histogram, as_shares: bool, shades: theme.Colors
) -> None:
    """A few levels, each with its name beside its bar."""
    names = fitted(found.bands.labels, painter.font(), 0.62 * box.width())
    left = box.left() + max(map(QFontMetricsF(painter.font()).horizontalAdvance, names)) + 6
    slot = min(box.height() / len(names), 26)
    for at, name in enumerate(names):
        room = QRectF(box.left(), box.top() + at * slot, left - box.left() - 5, slot)
        _write(painter, room, name, Align.AlignRight, shades.muted)
    for bar, group, start, size in _stacks(found, as_shares, box.right() - left):
        piece = QRectF(left + start, box.top() + (bar + 0.12) * slot, size, 0.76 * slot)
        painter.fillRect(piece, group_color(found.groups, group, shades))


class _Delegate(QStyledItemDelegate):
    def __init__(self, tiles: "Tiles") -> None:
        super().__init__(tiles)
        self._tiles = tiles

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return self._tiles.gridSize()

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        flags = QStyle.StateFlag
        is_marked = bool(option.state & (flags.State_MouseOver | flags.State_HasFocus))
        self._tiles.paint_tile(painter, QRectF(option.rect), index.row(), theme.colors(), is_marked)


class Tiles(QListWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self._state = state
        self.setAccessibleName("All columns")
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setItemDelegate(_Delegate(self))
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setGridSize(QSize(LEAST_WIDTH, HEIGHT))

    def show_survey(self, survey: Survey, as_shares: bool, unused: Collection[str]) -> None:
        self.survey, self._as_shares, self._unused = survey, as_shares, unused
        self._names = [each.name for each in survey.glances]
        if self._names != [self.item(at).text() for at in range(self.count())]:
            self.clear()
            self.addItems(self._names)
            for at, name in enumerate(self._names):
                self.item(at).setToolTip(tip(f"{name}. Click for a closer look."))
        self.viewport().update()

    def _remark(self, at: int) -> str:
        glance = self.survey.glances[at]
        if glance.name == self.survey.target:
            return "The target"
        told = "" if np.isnan(glance.share) else f"Explains {percent(glance.share)}"
        return " · ".join(filter(None, [told, "left out" if glance.name in self._unused else ""]))

    def paint_tile(
        self,
        painter: QPainter,
        room: QRectF,
        at: int,
        shades: theme.Colors,
        is_marked: bool = False,
    ) -> None:
        found, box = self.survey.glances[at].histogram, room.adjusted(10, 6, -10, -4)
        painter.save()
        painter.setPen(QColor(shades.accent if is_marked else shades.line))
        painter.drawRoundedRect(room.adjusted(2.5, 2.5, -2.5, -2.5), 5, 5)
        painter.setFont(theme.font(12, bold=True))
        line, start = (
            QRectF(box.left(), box.top(), box.width(), LINE),
            max(at // _NEAR - 1, 0) * _NEAR,
        )
        name = fitted(self._names[start : start + 3 * _NEAR], painter.font(), box.width())[
            at - start
        ]
        _write(painter, line, name, Align.AlignLeft, shades.text)
        painter.setFont(theme.font(11))
        _write(
            painter, line.translated(0, LINE - 2), self._remark(at), Align.AlignLeft, shades.muted
        )
        if found is None or not found.counts.any():
            _write(painter, box, "Nothing to plot", Align.AlignHCenter, shades.muted)
        else:
            has_names = found.axis.bands is not None and len(found.counts) <= _NAMED_BARS
            paint = _paint_level if has_names else _paint_upright
            paint(painter, box.adjusted(0, 2 * LINE, 0, -1), found, self._as_shares, shades)
        painter.restore()

    def picture(self) -> Picture:
        """The first dozen."""
        (across, down), count = _PRINTED, self.count()

        def paint(painter: QPainter) -> None:
            for at in range(min(count, across * down)):
                room = QRectF(at % across * LEAST_WIDTH, at // across * HEIGHT, LEAST_WIDTH, HEIGHT)
                self.paint_tile(painter, room, at, theme.LIGHT)

        lines = min(-(-count // across), down)
        return Picture(QSizeF(min(count, across) * LEAST_WIDTH, lines * HEIGHT), paint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.viewport().width() - 2
        self.setGridSize(QSize(width // max(width // LEAST_WIDTH, 1), HEIGHT))
        super().resizeEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = popup_menu(self)
        add_picture_actions(menu, self, self._state, "The columns", self.picture)
        menu.popup(event.globalPos())
