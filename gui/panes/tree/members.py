"""Stepping through the trees of a forest or a boosted model."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import described, label, row, tool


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
        self.setLayout(row(title, self._back, self.number, self._on, (self.caption, 1)))

    def show_tree(self) -> None:
        if ensemble := self.explorer.ensemble:
            with QSignalBlocker(self.number):
                self.number.setRange(1, ensemble.member_count)
                self.number.setValue(self.bench.member + 1)
            self.caption.setText(ensemble.member_caption(self.number.value() - 1))
