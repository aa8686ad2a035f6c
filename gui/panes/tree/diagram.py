"""The tree's drawing with its toolbar, in the pane or filling the screen."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from analysis.core.wording import percent
from gui import theme
from gui.panes.tree import menus
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.pictures import Picture
from gui.plots.tree.canvas import ZOOM_STEP, Canvas
from gui.plots.tree.cards import Cards
from gui.plots.tree.drawing import Drawing, Marks
from gui.plots.tree.pages import Pages
from gui.widgets.basic import STRETCH, Picker, column, menu_tool, row, tool

LEAST_SPLITS = 3  # to show which, long lists of levels give way, those at the root last
BRIEFER = ((3, 2), (2, 1), (1, 1))
PRESENTED_WIDTH = 1000  # the drawing is enlarged until the screen is about this many of its pixels


class Diagram(TreeView):
    def __init__(self, explorer: Explorer, presented: "Diagram | None" = None) -> None:
        super().__init__(explorer)
        self._sideways: bool = bool(presented and presented._sideways)
        self._sought: str | None = None
        self._revealed: int | None = None
        self._cards: Cards | None = None
        self.canvas = Canvas()
        self.canvas.node_chosen.connect(explorer.select)
        self.canvas.fold_opened.connect(explorer.open)
        self.canvas.node_activated.connect(self._toggle)
        self.canvas.menu_wanted.connect(self._pop_up_menu)
        self.canvas.room_changed.connect(self.redraw)
        self.direction = Picker("Direction", self._turn, 8, "Which way the tree grows on the page.")
        self.direction.offer([(False, "Top down"), (True, "Left to right")], self._sideways)
        self.finder = Picker("Find a variable", self._find, 10, "Marks the nodes that split on it.")
        self.next_found = tool("Next", self._go_to_next, "The next split on that variable")
        toolbar = row(
            menu_tool("Cards", partial(menus.add_details, explorer), "What each card shows"),
            self.direction,
            self.finder,
            self.next_found,
            STRETCH,
            tool("−", lambda: self.canvas.zoom(1 / ZOOM_STEP), "Smaller cards"),
            tool("+", lambda: self.canvas.zoom(ZOOM_STEP), "Larger cards"),
            tool("Overview", explorer.overview, "Open the branches that matter most, as at first"),
            tool("Leave", self.close, "Back to the window (Esc)")
            if presented
            else tool("Present", self.present, "Fill the screen with the tree"),
            menu_tool("Export", self._add_exports, "The tree as pictures, or its rules as text"),
            gap=4,
        )
        self.setLayout(column(toolbar, (self.canvas, 1), margin=4, gap=4))

    def present(self) -> None:
        shown, screen = Diagram(self.explorer, self), self.screen().geometry()
        shown.setParent(self, Qt.WindowType.Window)
        shown.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        shown.setWindowTitle(self.explorer.model.name)
        shown.canvas.scale = max(round(screen.width() / PRESENTED_WIDTH, 1), 1)
        shown.setGeometry(screen)
        shown.showFullScreen()
        shown.activateWindow()
        shown.canvas.setFocus()

    def _turn(self, sideways: bool) -> None:
        self._sideways = sideways
        self.refresh()

    def _toggle(self, node: int) -> None:
        if (drawing := self.canvas.drawing) and not self.explorer.fitted.is_leaf[node]:
            (self.explorer.open if drawing.is_folded(node) else self.explorer.fold)(node)

    def _splits_on(self) -> dict[str, list[int]]:
        fitted, predictors = self.explorer.fitted, self.explorer.model.predictors
        tree, inner = fitted.grown.tree, fitted.split_nodes
        columns = tree.splits["column"][tree.nodes["first_split"][inner]]
        return {predictors[at].name: inner[columns == at].tolist() for at in np.unique(columns)}

    def _find(self, name: str | None) -> None:
        self._sought = name
        self.explorer.number = None
        self._go_to_next()

    def _go_to_next(self) -> None:
        nodes, explorer = self._splits_on().get(self._sought or "", []), self.explorer
        current = explorer.node if explorer.number else -1
        if nodes:
            explorer.open(next((each for each in nodes if each > current), nodes[0]))
        else:
            explorer.select(None)

    def _remarks(self) -> dict[int, str]:
        tree = self.explorer.fitted.grown.tree
        words = {node: ["by hand"] for node in np.flatnonzero(tree.nodes["by_hand"]).tolist()}
        for node, found in self.explorer.resampled.items():
            share = found.wins.get(int(tree.split(node)["column"]), 0)
            words.setdefault(node, []).append(f"wins {percent(share, 0)}")
        return {node: ", ".join(parts) for node, parts in words.items()}

    def _make_cards(self, shades: theme.Colors) -> Cards:
        explorer = self.explorer
        figures = (explorer.details, explorer.other_figures(), self._remarks())
        return Cards(explorer.narrator, explorer.study, shades, *figures)

    def _marks(self, path: list[tuple[int, int, str]], found: list[int]) -> Marks:
        explorer, study, is_leaf = self.explorer, self.explorer.study, self.explorer.fitted.is_leaf
        doubted = {node for node in (study.overfitted_levels if study else ()) if not is_leaf[node]}
        return Marks(
            explorer.selected,
            frozenset(found),
            explorer.unusual_leaves() | doubted,
            frozenset(node for node, _, _ in path),
            frozenset(node for node, rank, _ in path if rank),
        )

    def _preferred(self) -> list[int]:
        """The splits that the user has opened, each after those above it."""
        lineage, opened = self.explorer.fitted.grown.tree.lineage, self.explorer.opened
        return [each for node in self.explorer.splits_numbered(opened) for each in lineage(node)]

    def _lay_out(self, cards: Cards, path_end: int | None, afresh: bool) -> None:
        explorer, tree = self.explorer, cards.tree
        folded = set(explorer.splits_numbered(explorer.folded))
        latest = explorer.splits_numbered(explorer.opened[:1])
        # The branch that was last opened, the selected node and a case's leaf are all on show.
        wanted = [each for node in latest for each in (node, *cards.fitted.branches(node))]
        ends = [each for each in (explorer.selected, path_end) if each is not None]
        required = {*latest, *(x for node in (*latest, *ends) for x in tree.lineage(node)[:-1])}
        for node in explorer.splits_numbered(explorer.spread):
            required.update(tree.lineage(node), range(node, tree.ends[node]))
        view = (self.canvas.room(cards), self._sideways, 0, required, self._preferred(), folded)
        drawing = Drawing.fitting(cards, *view)
        for lines in BRIEFER:
            if len(drawing.opened) < min(LEAST_SPLITS, len(cards.fitted.split_nodes)):
                briefer = Drawing.fitting(replace(cards, most_lines=lines), *view)
                drawing = max(drawing, briefer, key=lambda each: len(each.opened))
        self.canvas.show_drawing(drawing, [*wanted, *ends], afresh)

    def show_tree(self) -> None:
        explorer, canvas, splits, path = (
            self.explorer,
            self.canvas,
            self._splits_on(),
            self.explorer.path(),
        )
        other, old = explorer.other_figures(), canvas.drawing
        inputs = (
            explorer.narrator,
            explorer.study,
            explorer.details,
            id(other),
            explorer.resampled,
        )
        if self.is_new("cards", *inputs) or self._cards is None:
            self._cards = self._make_cards(theme.colors())
        cards, node, path_end = self._cards, explorer.selected, path[-1][0] if path else None
        # A selection that is on show moves nothing.
        if node and old and old.cards.fitted is cards.fitted and not old.shows(node):
            explorer.keep_open(cards.tree.number(int(cards.tree.head[node])))
        view = (explorer.folded, explorer.opened, explorer.spread, path_end, self._sideways)
        if self.is_new("drawing", cards, canvas.room(cards), *view):
            same_fit = old and old.cards.narrator.model.predictors is explorer.model.predictors
            is_next_member = old and explorer.ensemble and old.cards.tree is not cards.tree
            self._lay_out(cards, path_end, not same_fit or bool(is_next_member))
        elif node is not None and explorer.number != self._revealed:
            canvas.reveal([node])
        self._revealed = explorer.number
        canvas.show_marks(self._marks(path, splits.get(self._sought or "", [])))
        found = [(name, f"{name} ({len(nodes):,})") for name, nodes in splits.items()]
        sought = self._sought if self._sought in splits else None
        self.finder.offer([(None, "Find a variable"), *found], sought)
        self.next_found.setEnabled(len(splits.get(self._sought or "", [])) > 1)

    def pages(self, top: int) -> Pages:
        lit = self._marks(self.explorer.path(), [])
        marks = Marks(path=lit.path, detours=lit.detours)
        cards = self._make_cards(theme.LIGHT)
        return Pages(cards, self.explorer.paper, top, self._sideways, self._preferred(), marks)

    def picture(self, top: int = 0) -> Picture:
        return self.pages(top).overview()

    def _add_exports(self, menu: QMenu) -> None:
        menus.add_exports(self.explorer, self, self.picture, self.pages, menu)

    def _add_folding(self, menu: QMenu) -> None:
        explorer, node, drawing = self.explorer, self.explorer.node, self.canvas.drawing
        if drawing and not explorer.fitted.is_leaf[node]:
            menu.addAction(
                "Open" if drawing.is_folded(node) else "Fold", partial(self._toggle, node)
            )
            menu.addAction("Open down to the leaves", partial(explorer.open, node, wholly=True))

    def _pop_up_menu(self, at: QPoint) -> None:
        menus.pop_up_node_menu(self.explorer, self, at, self._add_folding, self._add_exports)

    def refresh(self) -> None:
        if self.isWindow() and not self.explorer.has_tree:
            self.close()
        super().refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.picture().copy()
        elif event.key() in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.explorer.overview()
        elif event.key() == Qt.Key.Key_Escape and self.isWindow():
            self.close()
        else:
            super().keyPressEvent(event)
