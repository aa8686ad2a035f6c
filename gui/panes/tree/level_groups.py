"""A category's levels under the branches that take them. They are moved by dragging."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from gui import theme
from gui.widgets.basic import described, tip
from gui.widgets.names import NameDelegate

_CODE = Qt.ItemDataRole.UserRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LevelGroups(QTreeWidget):
    moved = Signal(list, int)  # the levels, and their new branch: one past the last for another

    def __init__(self) -> None:
        super().__init__()
        described(self, "Levels", "Drag levels onto another branch, or onto a new one.")
        self.setColumnCount(3)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(12)
        self.setUniformRowHeights(True)
        self.setItemDelegateForColumn(0, NameDelegate(self))
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QTreeWidget.DragDropMode.InternalMove)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setMinimumHeight(150)

    @property
    def chosen(self) -> list[int]:
        return [item.data(0, _CODE) for item in self.selectedItems()]

    def fill(
        self, title: str, groups: Sequence[Sequence[int]], cells: Mapping[int, Sequence[str]]
    ) -> None:
        """`cells` are each level's name, rows and figure, in the order to show them."""
        chosen, scrolled = set(self.chosen), self.verticalScrollBar().value()
        self.clear()
        self.setHeaderLabels(["Level", "Rows", title])
        flag, place = Qt.ItemFlag, {code: at for at, code in enumerate(cells)}
        for at, group in enumerate([*groups, ()]):
            branch = QTreeWidgetItem(
                self, [f"Branch {at + 1}" if group else "Drop here for a new branch"]
            )
            branch.setFlags(flag.ItemIsEnabled | flag.ItemIsDropEnabled)
            branch.setFirstColumnSpanned(True)
            branch.setFont(0, theme.font(bold=bool(group)))
            branch.setBackground(0, self.palette().window())
            for code in sorted(place.keys() & set(group), key=place.__getitem__):
                item = QTreeWidgetItem(branch, list(cells[code]))
                item.setFlags(flag.ItemIsEnabled | flag.ItemIsSelectable | flag.ItemIsDragEnabled)
                item.setData(0, _CODE, code)
                item.setToolTip(0, tip(cells[code][0]))
                item.setSelected(code in chosen)
                for column in (1, 2):
                    item.setTextAlignment(column, _RIGHT)
        self.expandAll()
        self.verticalScrollBar().setValue(scrolled)

    def branch_at(self, point: QPoint) -> int:
        item = self.itemAt(point)
        return (
            self.indexOfTopLevelItem(item.parent() or item)
            if item
            else self.topLevelItemCount() - 1
        )

    def dropEvent(self, event: QDropEvent) -> None:
        """The draft changes and the list is filled again, so Qt must move nothing itself."""
        event.setDropAction(Qt.DropAction.IgnoreAction)
        event.accept()
        self.stopAutoScroll()
        self.setState(QTreeWidget.State.NoState)
        self.moved.emit(self.chosen, self.branch_at(event.position().toPoint()))
