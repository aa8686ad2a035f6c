"""The tree as an indented list, a line for each node."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu

from analysis.core.wording import percent, rounded
from analysis.families.tree.fitted import FittedTree
from gui.panes.tree import menus
from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import STRETCH, column, label, row, tool
from gui.widgets.grid import Field, Grid, numbers, whole

INDENT = "\u2003"  # an em space, which a spreadsheet keeps too
MOST_INDENTS = 16
MOST_LEVELS = 6


def _lead(fitted: FittedTree, folded: set[int], node: int) -> str:
    arrow = "•" if fitted.is_leaf[node] else "▸" if node in folded else "▾"
    return f"{INDENT * min(fitted.grown.tree.generation[node], MOST_INDENTS)}{arrow} "


class Outline(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.nodes, self._folded = np.zeros(0, int), set[int]()
        self._pressed_at = 0.0
        self.grid = Grid(self.state, "Outline", stretch=0)
        self.grid.row_chosen.connect(lambda at: explorer.select(int(self.nodes[at])))
        self.grid.clicked.connect(self._clicked)
        self.grid.doubleClicked.connect(self._double_clicked)
        for each in (self.grid, self.grid.viewport()):
            each.installEventFilter(self)
        hint = label("Click an arrow to fold or open its branch.", "muted")
        buttons = (
            tool("Open all", lambda: explorer.choose(folded=frozenset()), "Show every node"),
            tool("Copy table", self.grid.copy),
            tool("Save table…", self.grid.save),
        )
        self.setLayout(column(row(hint, STRETCH, *buttons), (self.grid, 1), margin=4))

    def _is_on_arrow(self, index: QModelIndex) -> bool:
        text = _lead(self.explorer.fitted, self._folded, int(self.nodes[index.row()]))
        lead = self.fontMetrics().horizontalAdvance(text)
        return index.column() == 0 and self._pressed_at < lead + 8

    def _clicked(self, index: QModelIndex) -> None:
        if self._is_on_arrow(index):
            self._toggle()

    def _double_clicked(self, index: QModelIndex) -> None:
        if not self._is_on_arrow(index):
            self._toggle()

    def _toggle(self) -> None:
        explorer, node = self.explorer, self.explorer.node
        if not explorer.fitted.is_leaf[node]:
            (explorer.open if node in self._folded else explorer.fold)(node)

    def _add_table(self, menu: QMenu) -> None:
        menu.addAction("Copy table", lambda: self.grid.copy())
        menu.addAction("Save table…", self.grid.save)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and watched is not self.grid:
            self._pressed_at = event.position().x() - self.grid.columnViewportPosition(0)
        elif isinstance(event, QContextMenuEvent):
            menus.pop_up_node_menu(self.explorer, self, event.globalPos(), self._add_table)
            return True
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space:
            if event.type() == QEvent.Type.KeyPress:
                self._toggle()
            return True
        return False

    def _fields(self, nodes: np.ndarray) -> list[Field]:
        explorer, narrator = self.explorer, self.explorer.narrator
        fitted, rows, folded = narrator.fitted, narrator.tree.nodes["rows"], self._folded
        leads = partial(_lead, fitted, folded)

        def line(at: int, most_levels: int = 10**9) -> str:
            node = int(nodes[at])
            met = narrator.branch(node).text(most_levels) if node else "All rows"
            return leads(node) + (
                f"{met} ({', '.join(narrator.spread(node))})" if node in folded else met
            )

        def fitting(at: int) -> str:
            """With as many whole levels as its column holds."""
            room, measure = self.grid.columnWidth(0) - 16, self.fontMetrics().horizontalAdvance
            lines = (line(at, most) for most in range(MOST_LEVELS, 1, -1))
            return next((each for each in lines if measure(each) <= room), line(at, 2))

        fields = [
            Field(
                "Condition",
                line,
                brief=fitting,
                tips=lambda at: line(at, 300).strip(),
            )
        ]
        if fitted.labels:
            fields.append(Field("Name", lambda at: fitted.own_label(int(nodes[at])).name))
        if classes := narrator.model.outcome.classes:
            fields.append(Field("Predicts", lambda at: classes[narrator.decisions[nodes[at]]]))
        figures: list[tuple[str, np.ndarray, Callable[[float], str]]]
        figures = [(narrator.measure, narrator.values, narrator.scalar_text)]
        if (study := explorer.study) and (held := study.held_out):
            figures.append(
                (held.part.label, narrator.scalars(held.estimates), narrator.scalar_text)
            )
        figures += [("Rows", rows, whole), ("Share", narrator.shares, percent)]
        if other := explorer.other_figures():
            figures.append((*other, rounded))
        # Sorting would tear the outline apart.
        fields += [
            replace(numbers(title, of[nodes], text), keys=None) for title, of, text in figures
        ]
        return [*fields, Field("Node", lambda at: str(narrator.tree.number(int(nodes[at]))))]

    def show_tree(self) -> None:
        explorer, fitted = self.explorer, self.explorer.fitted
        inputs = (explorer.narrator, explorer.study, explorer.folded, id(explorer.other_figures()))
        if self.is_new("outline", *inputs):
            tree, closed = fitted.grown.tree, fitted.is_leaf.copy()
            self._folded = set(explorer.splits_numbered(explorer.folded))
            closed[list(self._folded)] = True
            nodes, scrolled = tree.surviving(closed), self.grid.verticalScrollBar().value()
            self.nodes = nodes[~tree.is_link[nodes]]
            self.grid.fill(self._fields(self.nodes), len(self.nodes))
            self.grid.verticalScrollBar().setValue(scrolled)
        node = explorer.selected
        self.grid.choose(
            None if node is None else int(np.searchsorted(self.nodes, node, "right")) - 1
        )
