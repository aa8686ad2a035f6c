"""The flow view: the whole tree in one picture, however many leaves it has."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from gui import theme
from gui.panes.tree import menus
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.pictures import Picture
from gui.plots.tree.cards import Cards
from gui.plots.tree.drawing import Marks
from gui.plots.tree.flow import FlowCanvas, flow_picture
from gui.widgets.basic import column, label, menu_tool, row, tool

HINT = "Width is training rows. Double-click a branch to spread it out."


class FlowView(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._top = 1  # by its number
        self.canvas = FlowCanvas()
        self.canvas.node_chosen.connect(explorer.select)
        self.canvas.node_activated.connect(self._spread)
        self.canvas.menu_wanted.connect(self._pop_up_menu)
        self.caption = label(look="muted", wrap=True)
        self._whole = tool("Whole tree", lambda: self._spread(0), "Show every branch again")
        export = menu_tool("Export", self._add_exports, "The flow as a picture")
        self.setLayout(
            column(row((self.caption, 1), self._whole, export), (self.canvas, 1), margin=4, gap=4)
        )

    def _spread(self, node: int) -> None:
        fitted = self.explorer.fitted
        tree = fitted.grown.tree
        self._top = tree.number(max(int(tree.head[node]), 0) if fitted.is_leaf[node] else node)
        self.refresh()

    def picture(self, top: int) -> Picture:
        return flow_picture(
            Cards(self.explorer.narrator, None, theme.LIGHT), top, self.explorer.paper
        )

    def _add_exports(self, menu: QMenu) -> None:
        menus.add_exports(self.explorer, self, self.picture, None, menu)

    def _pop_up_menu(self, at: QPoint) -> None:
        menus.pop_up_node_menu(self.explorer, self, at, self._add_exports)

    def show_tree(self) -> None:
        explorer, narrator, node = self.explorer, self.explorer.narrator, self.explorer.selected
        if self.is_new("fit", narrator.model.predictors, self.bench.member):
            self._top = 1
        top = explorer.fitted.find(self._top)
        if node is not None and not top <= node < narrator.tree.ends[top]:
            self._top, top = 1, 0
        if self.is_new("flow", narrator, top):
            self.canvas.show_branch(Cards(narrator, None, theme.colors()), top)
            self.caption.setText(f"Rows where {narrator.rule(top, 4)}." if top else HINT)
            self._whole.setEnabled(top > 0)
        self.canvas.show_marks(Marks(node, path=frozenset(each[0] for each in explorer.path())))
