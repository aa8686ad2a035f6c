"""Fitting names into a width, so that those which stand together still read differently."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFont, QFontMetrics
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate

from analysis.core.wording import told_apart

_NEIGHBOURS = 100  # more rows than a screen shows


@lru_cache(256)
def _fitted(names: tuple[str, ...], font: str, width: int) -> tuple[str, ...]:
    (typeface := QFont()).fromString(font)
    measure = QFontMetrics(typeface).horizontalAdvance
    found = {name: name for name in names if measure(name) <= width}
    waiting = [name for name in dict.fromkeys(names) if name not in found]
    most = min(max(map(len, waiting), default=0), max(width // measure("i"), 2))
    while waiting:
        # Each takes the longest of its forms that fits, and that no other name has taken.
        forms, taken = dict(zip(names, told_apart(names, most), strict=True)), set(found.values())
        for name in waiting:
            if most <= 2 or (measure(forms[name]) <= width and forms[name] not in taken):
                found[name] = forms[name]
        waiting, most = [name for name in waiting if name not in found], most - 1 - most // 30
    return tuple(found[name] for name in names)


def fitted(names: Sequence[str], font: QFont, width: float) -> tuple[str, ...]:
    return _fitted(tuple(names), font.toString(), int(width))


class NameDelegate(QStyledItemDelegate):
    """For a list, or for a table's column of text."""

    def __init__(self, view: QAbstractItemView) -> None:
        super().__init__(view)
        self._view = view
        self._beside: dict[tuple[int, int], list[str]] = {}  # for the length of one painting

    def _neighbours(self, index: Any) -> list[str]:
        if (key := (index.column(), index.row() // _NEIGHBOURS)) not in self._beside:
            start, count = key[1] * _NEIGHBOURS, index.model().rowCount(index.parent())
            rows = range(max(start - _NEIGHBOURS // 2, 0), min(start + _NEIGHBOURS * 3 // 2, count))
            self._beside[key] = [index.siblingAtRow(row).data() or "" for row in rows]
            QTimer.singleShot(0, self, self._beside.clear)
        return self._beside[key]

    def shown(self, option: Any, index: Any) -> str:
        """Sets the option up for the cell, with the text as it will be drawn."""
        self.initStyleOption(option, index)
        style, text = self._view.style(), index.data() or ""
        room = style.subElementRect(QStyle.SubElement.SE_ItemViewItemText, option, self._view)
        margin = style.pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin, None, self._view) + 1
        if option.fontMetrics.horizontalAdvance(text) > (width := room.width() - 2 * margin):
            names = self._neighbours(index)
            names = names if text in names else [*names, text]
            option.text = fitted(names, option.font, width)[names.index(text)]
        return str(option.text)

    def paint(self, painter: Any, option: Any, index: Any) -> None:
        self.shown(own := type(option)(option), index)
        self._view.style().drawControl(
            QStyle.ControlElement.CE_ItemViewItem, own, painter, self._view
        )
