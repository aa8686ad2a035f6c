"""What a step would do: its figures, what to know about it, and some of the rows."""

from PySide6.QtWidgets import QWidget

from analysis.combine.preview import Preview
from analysis.core.wording import counted
from gui.state import State
from gui.widgets.basic import STRETCH, Picker, column, label, panel, row, scrolling
from gui.widgets.grid import Grid, RowsGrid, column_field, numbers, texts, whole
from gui.widgets.notices import Banner, first_few

MOST_NOTICES = 50
_FIGURES = {
    "rows": "Rows",
    "matched": "Rows with a match",
    "loose": "   of which loosely",
    "unmatched": "Rows without a match",
    "keyless": "   of which with no key",
    "unmatched_keys": "Keys without a match",
    "repeated_keys": "Keys that repeat",
}


class PreviewView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._preview = Preview(None)
        self.outcome, self.refusal = label("Working it out…", "heading"), Banner()
        self.figures, self.notices = Grid(state, "Matches", stretch=0), label(wrap=True)
        self.figures.setFixedWidth(330)
        self.figures.hide()
        self._remarks = panel(row(self.figures, (scrolling(column(self.notices, STRETCH)), 1)))
        self.sample = Picker("Rows to show", lambda _: self._show_rows(), 30)
        self.rows = RowsGrid(state, "Preview")
        self.setLayout(
            column(
                self.outcome,
                self.refusal,
                (self._remarks, 1),
                row(self.sample, STRETCH),
                (self.rows, 2),
            )
        )

    def show_preview(self, preview: Preview) -> None:
        self._preview, result = preview, preview.result
        self.setEnabled(True)
        self.outcome.setText("No result yet")
        if result is not None:
            size = f"{counted(result.row_count, 'row')}, {counted(len(result.columns), 'column')}"
            self.outcome.setText(f"Result: {size}")
        self.refusal.say(str(preview.refusal or ""))
        remarks = first_few([each.text for each in preview.notices], MOST_NOTICES)
        self.notices.setText("\n\n".join(remarks))
        self._remarks.setVisible(bool(remarks or preview.sides))
        self.figures.setVisible(bool(preview.sides))
        sides = [
            numbers(title, [getattr(side, name) for name in _FIGURES], whole)
            for title, side in zip(("The table", "The file"), preview.sides, strict=False)
        ]
        self.figures.fill([texts("", list(_FIGURES.values())), *sides], len(_FIGURES))
        self.figures.fit_height()
        self._show_rows()

    def _show_rows(self) -> None:
        samples = self._preview.samples
        titles = [title for title, (_, rows) in samples.items() if len(rows)]
        chosen = self.sample.choice([(each, each) for each in titles], next(iter(titles), None))
        self.sample.setVisible(len(titles) > 1)
        if chosen is None:
            self.rows.fill([], 0)
        else:
            table, rows = samples[chosen]
            fields = [column_field(each, rows, subtitle=str(each.kind)) for each in table.columns]
            self.rows.show_rows(fields, rows)
