"""The model's edits, each with its reason."""

from analysis.families.regression.factors.tabulating import Factors
from analysis.models.protocol import Model
from gui.panes.factors.editor import Editor, FactorView
from gui.widgets.basic import column, label, line_edit, panel, row, tool
from gui.widgets.grid import Grid, texts
from gui.widgets.notices import Placeholder

NONE = (
    "There are no edits. The first one that you make in the Chart tab goes to a copy of the model."
)


class History(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._at = 0
        self.grid = Grid(self.state, "Edits", stretch=0)
        self.grid.setWordWrap(True)
        self.grid.row_chosen.connect(self._choose)
        self.reason = line_edit("Reason for the selected edit", "It is listed in the report.")
        self.reason.editingFinished.connect(self._give_reason)
        back = tool("Go back to before it", self._go_back, "Take back this edit and all later ones")
        self._empty = Placeholder(NONE)
        fields = row(label("Reason"), (self.reason, 1), back)
        self._content = panel(column((self.grid, 1), fields, margin=4))
        self._pages = self.paged(self._empty, self._content)

    def _choose(self, at: int) -> None:
        self._at = at
        self.refresh()

    def _give_reason(self) -> None:
        if self.reason.isModified() and self.editor.study:
            self.editor.give_reason([self._at], self.reason.text())

    def _go_back(self) -> None:
        self.editor.keep_only("Take back edits", self.editor.model.fitted.edits[: self._at])

    def show_factors(self, study: Factors, model: Model) -> None:
        edits = model.fitted.edits
        self._pages.setCurrentWidget(self._content if edits else self._empty)
        if not edits:
            return
        if self.is_new("count", study, len(edits)):
            self._at = len(edits) - 1
        if self.is_new("edits", edits, self._at):
            what = [f"{each.subject}: {each.what or 'Edited'}" for each in edits]
            self.grid.fill(
                [texts("Edit", what), texts("Reason", [x.reason for x in edits])], len(edits)
            )
            self.grid.choose(self._at)
            self.reason.setText(edits[self._at].reason)
