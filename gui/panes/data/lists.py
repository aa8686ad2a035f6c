"""Lists in which names are ticked, or put in order."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gui.widgets.basic import STRETCH, column, label, name_list, row, tip, tool

NAME = Qt.ItemDataRole.UserRole
TICKED, UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def _fill(widget: QListWidget, names: Sequence[str], counts: Mapping[str, int]) -> None:
    widget.clear()
    for name in names:
        item = QListWidgetItem(f"{name}  ({counts[name]:,})" if name in counts else name, widget)
        item.setData(NAME, name)
        item.setToolTip(tip(item.text()))


def _items(widget: QListWidget) -> list[QListWidgetItem]:
    return [widget.item(at) for at in range(widget.count())]


class _Ticks(QListWidget):
    """A click anywhere on a row ticks it."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        before = item.checkState() if item else None
        super().mouseReleaseEvent(event)
        if item and item.checkState() == before and event.button() == Qt.MouseButton.LeftButton:
            item.setCheckState(UNTICKED if before == TICKED else TICKED)


class TickList(QWidget):
    edited = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.list, self._single = name_list(_Ticks(), title), False
        self.list.setMinimumHeight(60)
        self._usual: Collection[str] = ()
        self.list.itemChanged.connect(self._changed)
        self._buttons = (
            tool("All", lambda: self._tick_only(self._usual), "Tick all that suit"),
            tool("None", lambda: self._tick_only(()), "Untick all"),
        )
        self.setLayout(column(row(label(title), STRETCH, *self._buttons), (self.list, 1)))

    def offer(
        self,
        names: Sequence[str],
        ticked: Collection[str],
        counts: Mapping[str, int] | None = None,
        single: bool = False,
        usual: Collection[str] | None = None,
    ) -> None:
        """`usual` are those that the button All ticks."""
        self._single, self._usual = single, names if usual is None else usual
        for each in self._buttons:
            each.setHidden(single)
        with QSignalBlocker(self.list):
            _fill(self.list, names, counts or {})
        self._set(ticked)
        for item in [item for item in _items(self.list) if item.checkState() == TICKED][:1]:
            self.list.scrollToItem(item)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(item.data(NAME) for item in _items(self.list) if item.checkState() == TICKED)

    def _set(self, names: Collection[str]) -> None:
        wanted = set(names)
        with QSignalBlocker(self.list):
            for item in _items(self.list):
                item.setCheckState(TICKED if item.data(NAME) in wanted else UNTICKED)

    def _tick_only(self, names: Collection[str]) -> None:
        self._set(names)
        self.edited.emit()

    def _changed(self, item: QListWidgetItem) -> None:
        if self._single:
            self._set([item.data(NAME)])
        self.edited.emit()


class OrderList(QWidget):
    edited = Signal()

    def __init__(self, title: str, names: Sequence[str], counts: Mapping[str, int]) -> None:
        super().__init__()
        self.list = name_list(QListWidget(), title)
        self.list.setMinimumHeight(60)
        _fill(self.list, names, counts)
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setCurrentRow(0)
        self.list.model().rowsMoved.connect(self.edited)
        up = tool("↑", partial(self._move, -1), "Move the level up")
        down = tool("↓", partial(self._move, 1), "Move the level down")
        self.setLayout(column(row(label(title), STRETCH, up, down), (self.list, 1)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(item.data(NAME) for item in _items(self.list))

    def _move(self, step: int) -> None:
        at = self.list.currentRow()
        if 0 <= at + step < self.list.count():
            self.list.insertItem(at + step, self.list.takeItem(at))
            self.list.setCurrentRow(at + step)
            self.edited.emit()
