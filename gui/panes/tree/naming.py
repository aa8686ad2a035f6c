"""Naming the selected node, and saying what is to be done about its rows."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QPlainTextEdit

from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import column, described, label, line_edit

FIELDS = {
    "name": ("Name", "It is shown on the card, and in rules, reports, code and scored files."),
    "segment": ("Segment", "Leaves with the same segment are one line of the gains table."),
    "action": ("Action", "What to do about these rows. A scored file gets it as a column."),
}
HINT = "A segment or an action that you give to a split holds for all the leaves under it."


class Naming(TreeView):
    """Each keystroke is in the project at once, so nothing typed is lost to a click elsewhere."""

    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._title, self._rule = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.fields = {key: line_edit(*about) for key, about in FIELDS.items()}
        page = column(self._title, self._rule, margin=theme.GAP, gap=4)
        for key, field in self.fields.items():
            field.textChanged.connect(partial(self._write, key))
            page.addWidget(label(FIELDS[key][0]))
            page.addWidget(field)
        self._segments = QStringListModel(self)
        completer = QCompleter(self._segments, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.fields["segment"].setCompleter(completer)
        self.note = described(
            QPlainTextEdit(tabChangesFocus=True), "Note", "For rules and reports."
        )
        self.note.textChanged.connect(lambda: self._write("note", self.note.toPlainText()))
        for each in (label("Note"), self.note, label(HINT, "muted", wrap=True)):
            page.addWidget(each)
        self.setLayout(page)

    def _write(self, key: str, text: str) -> None:
        explorer = self.explorer
        gesture = (key, explorer.model.name, explorer.number)  # one undo step for a whole text
        explorer.label([explorer.node], gesture, **{key: text.strip()})

    def show_tree(self) -> None:
        narrator, fitted, node = self.explorer.narrator, self.explorer.fitted, self.explorer.node
        own, inherited = fitted.own_label(node), fitted.label(node)
        self._title.setText(f"{narrator.title(node)}: {narrator.figure(node)}")
        self._rule.setText(
            f"Rows where {narrator.rule(node, 6)}." if node else "All rows. Select a leaf."
        )
        if self.is_new("segments", node, fitted.grown):
            self._segments.setStringList(fitted.segments)
        for key, field in self.fields.items():
            field.setPlaceholderText(getattr(inherited, key))
            if field.text().strip() != getattr(own, key):
                with QSignalBlocker(field):
                    field.setText(getattr(own, key))
        if self.note.toPlainText().strip() != own.note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(own.note)
