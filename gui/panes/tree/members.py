"""Above a tree that stands for another model: a member of it, or one fitted to its predictions."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import described, label, row, spin_box, tool

AS_A_TREE = "Fit a small tree to this model's predictions, and see how faithful it is"
MOST_LEAVES = 200


class MemberBar(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.number = described(QSpinBox(), "Member tree", "Which tree of the ensemble is drawn.")
        self.number.setKeyboardTracking(False)
        self.number.valueChanged.connect(lambda number: self.bench.show_member(number - 1))
        self.caption = label(look="muted", wrap=True)
        self._back = tool("‹", self.number.stepDown, "The tree before")
        self._on = tool("›", self.number.stepUp, "The next tree")
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        title = label("Member", "heading")
        as_one = tool("Explain as a tree", self.bench.explain_as_tree, AS_A_TREE)
        self.setLayout(row(title, self._back, self.number, self._on, (self.caption, 1), as_one))

    def show_tree(self) -> None:
        if ensemble := self.explorer.ensemble:
            with QSignalBlocker(self.number):
                self.number.setRange(1, ensemble.member_count)
                self.number.setValue(self.bench.member + 1)
            self.caption.setText(ensemble.member_caption(self.number.value() - 1))


class SurrogateBar(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        about = "More are more faithful, but harder to read."
        self.leaves = spin_box("Most leaves", about, 2, MOST_LEAVES, explorer.surrogate_leaves)
        self.leaves.valueChanged.connect(lambda count: explorer.choose(surrogate_leaves=count))
        self.caption = label(wrap=True)
        self._back = tool(
            "Its own trees", lambda: self.bench.show_member(0), "Step through the members"
        )
        self.setLayout(row(label("Leaves", "heading"), self.leaves, (self.caption, 1), self._back))

    def show_tree(self) -> None:
        surrogate, leaves = self.explorer.surrogate, self.explorer.surrogate_leaves
        if surrogate and self.is_new("caption", surrogate, leaves):
            self.caption.setText(surrogate.caption(leaves))
            self._back.setVisible(isinstance(surrogate.of.fitted, TreeEnsemble))
