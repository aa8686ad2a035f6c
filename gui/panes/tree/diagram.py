"""The tree's drawing with its toolbar and menu."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from analysis.core.wording import counted, percent
from analysis.tree.layout import lay_out
from analysis.tree.rules import branch_condition
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.pictures import Picture, add_picture_actions
from gui.plots.tree.canvas import ZOOM_STEP, Canvas
from gui.plots.tree.cards import Cards, Show
from gui.plots.tree.drawing import Drawing, Marks
from gui.widgets.basic import STRETCH, Picker, column, row, tip, tool

PRINTED_LEVELS = 40
PRINTED_LINES = 12


class Diagram(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._show, self._sideways = Show.TRAIN, False
        self._sought: str | None = None
        self._revealed: int | None = None
        self.canvas = Canvas(self._describe)
        self.canvas.node_chosen.connect(explorer.select)
        self.canvas.fold_toggled.connect(explorer.toggle_fold)
        self.canvas.menu_wanted.connect(self._pop_up_menu)
        self.rows = Picker("Rows shown in nodes", self._choose_rows, 8)
        self.rows.setToolTip(tip("Whose figures the nodes show"))
        self.direction = Picker(
            "Direction", self._choose_direction, 8, help_="Which way the tree grows on the page."
        )
        self.direction.offer([(False, "Top down"), (True, "Left to right")], False)
        self.finder = Picker(
            "Find a variable", self._find, 10, help_="Marks the nodes that split on it."
        )
        self.next_found = tool("Next", self._go_to_next, "The next split on that variable")
        self.export_menu = QMenu(self)
        self.export_menu.aboutToShow.connect(self._fill_export_menu)
        export = tool("Export", lambda: None, "The tree as a picture, or its rules as text")
        export.setMenu(self.export_menu)
        export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        zooms = (
            tool("−", lambda: self.canvas.zoom(1 / ZOOM_STEP), "Zoom out"),
            tool("+", lambda: self.canvas.zoom(ZOOM_STEP), "Zoom in"),
            tool("Fit view", self.canvas.fit, "Show the whole tree"),
        )
        self.toolbar = row(
            self.rows, self.direction, self.finder, self.next_found, STRETCH, *zooms, export
        )
        self.toolbar.setSpacing(4)
        layout = column(self.toolbar, (self.canvas, 1), margin=4)
        layout.setSpacing(4)
        self.setLayout(layout)

    def _choose_rows(self, show: Show) -> None:
        self._show = show
        self.refresh()

    def _choose_direction(self, sideways: bool) -> None:
        self._sideways = sideways
        self.refresh()

    def _splits_on(self) -> dict[str, list[int]]:
        fitted, found = self.explorer.fitted, dict[str, list[int]]()
        tree, inner = fitted.grown.tree, fitted.nodes[~fitted.is_leaf[fitted.nodes]]
        columns = tree.splits["column"][tree.nodes["first_split"][inner]]
        for index in np.unique(columns).tolist():
            found[self.explorer.model.predictors[index].name] = inner[columns == index].tolist()
        return found

    def _find(self, name: str | None) -> None:
        self._sought = name
        self.explorer.number = None
        self._go_to_next()

    def _go_to_next(self) -> None:
        nodes = self._splits_on().get(self._sought or "", [])
        current = self.explorer.node if self.explorer.number else -1
        node = next((each for each in nodes if each > current), nodes[0] if nodes else None)
        self.explorer.select(node)
        if node is not None:
            self.canvas.reveal(node, readable=True)

    def _describe(self, node: int) -> str:
        narrator, tree = self.explorer.narrator, self.explorer.fitted.grown.tree
        met = (
            branch_condition(tree, narrator.model.predictors, node).text(300)
            if node
            else "All rows"
        )
        rows = counted(int(tree.nodes["rows"][node]), "training row")
        return f"Node {tree.number(node)}: {met}\n{narrator.prediction(node)}\n{rows}"

    def _closed(self) -> np.ndarray:
        fitted = self.explorer.fitted
        tree, closed = fitted.grown.tree, fitted.is_leaf.copy()
        closed[[tree.find(number) for number in self.explorer.folded]] = True
        return closed

    def _tags(self, closed: np.ndarray) -> dict[int, str]:
        fitted, words = self.explorer.fitted, dict[int, list[str]]()
        tree = fitted.grown.tree
        for node in np.flatnonzero(tree.nodes["by_hand"] & ~closed).tolist():
            words[node] = ["by hand"]
        for node, found in self.explorer.resampled.items():
            if not closed[node]:
                share = found.wins.get(int(tree.split(node)["column"]), 0)
                words.setdefault(node, []).append(f"wins {percent(share, 0)}")
        for node in np.flatnonzero(closed & ~fitted.is_leaf).tolist():
            below = np.diff(np.searchsorted(fitted.nodes, [node, tree.ends[node]]))[0]
            words[node] = [f"+{(below + 1) // 2:,} leaves"]
        return {node: ", ".join(parts) for node, parts in words.items()}

    def _marks(self, closed: np.ndarray, found: list[int]) -> Marks:
        explorer, study, tags = self.explorer, self.explorer.study, self._tags(closed)
        path = explorer.path()
        fallback = "missing" if explorer.ensemble else "majority"
        tags |= {node: "surrogate" if rank > 0 else fallback for node, rank, _ in path if rank}
        doubted = {node for node in (study.overfitted_levels if study else ()) if not closed[node]}
        return Marks(
            explorer.node if explorer.number else None,
            frozenset(found),
            explorer.unusual_leaves() | doubted,
            frozenset(node for node, _, _ in path),
            tags,
        )

    def _redraw_tree(self, closed: np.ndarray) -> None:
        explorer, old = self.explorer, self.canvas.drawing
        tree = explorer.fitted.grown.tree
        cards = Cards(explorer.narrator, explorer.study, self._show, theme.colors())
        drawing, anchor = Drawing(cards, lay_out(tree, closed), self._sideways), None
        afresh = old is None or old.cards.narrator.model.predictors is not explorer.model.predictors
        if old and explorer.ensemble:
            afresh = old.cards.tree is not tree
        if old and explorer.number and not afresh:
            # The selected node, or the nearest one above it that both drawings have.
            number = explorer.number
            for each in (old, drawing):
                shown = each.layout.nodes[each.layout.entry(each.cards.tree.find(number))]
                number = each.cards.tree.number(int(shown))
            anchor = (old.cards.tree.find(number), tree.find(number))
        turned = old is not None and old.sideways != self._sideways
        self.canvas.show_drawing(drawing, anchor, afresh or turned)

    def show_tree(self) -> None:
        explorer, study = self.explorer, self.explorer.study
        model, closed, splits = explorer.model, self._closed(), self._splits_on()
        if self.is_new("drawing", model, study, explorer.folded, self._show, self._sideways):
            self._redraw_tree(closed)
            self._revealed = explorer.number  # it has just been kept in its place
        self.canvas.show_marks(self._marks(closed, splits.get(self._sought or "", [])))
        if explorer.number != self._revealed and explorer.number:
            self.canvas.reveal(explorer.node)
        self._revealed = explorer.number
        self.rows.setVisible(explorer.has_rows)
        if study:
            held = study.held_out.part.label if study.held_out else ""
            options = [(Show.TRAIN, "Train"), (Show.HELD_OUT, held), (Show.BOTH, "Both")]
            self.rows.offer(options if held else options[:1], self._show if held else Show.TRAIN)
        found = [(name, f"{name} ({len(nodes):,})") for name, nodes in splits.items()]
        self.finder.offer(
            [(None, "Find a variable"), *found], self._sought if self._sought in splits else None
        )
        self.next_found.setEnabled(len(splits.get(self._sought or "", [])) > 1)

    def picture(self, top: int = 0) -> Picture:
        """In the light theme and at full size, with conditions written out."""
        explorer, closed = self.explorer, self._closed()
        cards = Cards(explorer.narrator, explorer.study, self._show, theme.LIGHT, PRINTED_LEVELS)
        if top:
            cards.conditions[top] = explorer.narrator.rule(top, PRINTED_LEVELS)
        layout = lay_out(explorer.fitted.grown.tree, closed, top)
        marks = replace(self._marks(closed, []), selected=None, warned=frozenset())
        return Drawing(cards, layout, self._sideways, PRINTED_LINES).picture(marks)

    def _add_exports(self, menu: QMenu) -> None:
        explorer = self.explorer
        name, node, narrator = explorer.model.name, explorer.node, explorer.narrator
        add_picture_actions(menu, self, self.state, name, self.picture, "tree picture")
        menu.addAction("Copy rules", lambda: QApplication.clipboard().setText(narrator.rules()))
        if node:
            menu.addSeparator()
            add_picture_actions(
                menu, self, self.state, name, lambda: self.picture(node), "branch picture"
            )
            menu.addAction(
                "Copy branch rules", lambda: QApplication.clipboard().setText(narrator.rules(node))
            )

    def _fill_export_menu(self) -> None:
        self.export_menu.clear()
        self._add_exports(self.export_menu)

    def _pop_up_menu(self, position: QPoint) -> None:
        explorer, menu = self.explorer, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        node = explorer.node
        is_split = not explorer.fitted.is_leaf[node]
        folded = explorer.fitted.grown.tree.number(node) in explorer.folded
        if not explorer.ensemble:
            menu.addAction("Prune here", explorer.prune_here).setEnabled(is_split)
            menu.addAction("Split on the best variable", explorer.split_on_best)
            menu.addAction("Grow the rest", explorer.grow_the_rest)
            menu.addAction("Start from a bare root", explorer.start_bare)
            menu.addSeparator()
        menu.addAction(
            "Expand" if folded else "Collapse", lambda: explorer.toggle_fold(node)
        ).setEnabled(is_split)
        menu.addAction("Expand all", explorer.unfold_all).setEnabled(bool(explorer.folded))
        menu.addSeparator()
        self._add_exports(menu)
        menu.popup(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.picture().copy()
        else:
            super().keyPressEvent(event)
