"""What the pictures of a tree share on screen: pointing at nodes, and walking among them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QPixmap
from PySide6.QtWidgets import QToolTip, QWidget

from gui.plots.tree.cards import Cards
from gui.plots.tree.drawing import Marks
from gui.widgets.basic import tip

MARGIN = 8
Key = Qt.Key
_ARROWS = [Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right]


class Surface(QWidget):
    node_chosen = Signal(object)  # None for the background
    node_activated = Signal(int)  # by a double click, Space or Return
    menu_wanted = Signal(QPoint)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.cards: Cards | None = None
        self.marks = Marks()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 140)

    def node_at(self, point: QPointF) -> int | None:
        raise NotImplementedError

    def on_show(self) -> tuple[Sequence[int], bool]:
        """The nodes in preorder, and whether the tree lies sideways."""
        raise NotImplementedError

    def show_marks(self, marks: Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.update()

    def blank_pixmap(self, width: float, height: float) -> QPixmap:
        ratio = self.devicePixelRatioF()
        pixmap = QPixmap(round(width * ratio), round(height * ratio))
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(self.palette().base().color())
        return pixmap

    def _neighbour(self, cards: Cards, key: Key) -> int:
        (nodes, sideways), node, tree = self.on_show(), self.marks.selected, cards.tree
        if node is None:
            return int(nodes[0])
        move = _ARROWS.index(key) ^ (2 if sideways else 0)
        if move == 0:
            return max(int(tree.head[node]), int(nodes[0]))
        if move == 1:
            return next(iter(cards.fitted.branches(node)), node)
        level = np.compress(tree.generation[nodes] == tree.generation[node], nodes)
        at = np.searchsorted(level, node) + (1 if move == 3 else -1)
        return int(level[at]) if 0 <= at < len(level) else node

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.cards and event.key() in _ARROWS:
            self.node_chosen.emit(self._neighbour(self.cards, Key(event.key())))
        elif event.key() in (Key.Key_Space, Key.Key_Return) and self.marks.selected is not None:
            self.node_activated.emit(self.marks.selected)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        node = self.node_at(QPointF(event.pos()))
        if node is not None and event.reason() == event.Reason.Mouse:
            self.node_chosen.emit(node)
        self.menu_wanted.emit(event.globalPos())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self.cards:
            node = self.node_at(QPointF(event.pos()))
            text = "" if node is None else tip(self.cards.describe(node))
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)
