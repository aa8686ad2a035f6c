"""What a step would do, shown before it is added."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from analysis.core.wording import p_text, percent, rounded
from analysis.project.effects import Effect
from gui import theme
from gui.state import State
from gui.widgets.basic import column, label, show_text
from gui.widgets.grid import Grid, column_field, numbers, texts, whole


class EffectView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.text, self.fault = label(wrap=True), label(look="warning", wrap=True)
        self.grid = Grid(state, "Preview")
        self.grid.cells.missing_text = "missing"
        layout = column(label("Preview", "heading"), self.text, self.fault, (self.grid, 1))
        layout.addStretch(0)
        self.setLayout(layout)

    def refuse(self, reason: str) -> None:
        self.show_effect(Effect(()))
        show_text(self.fault, reason)

    def show_effect(self, effect: Effect) -> None:
        self.setEnabled(True)
        self.fault.hide()
        show_text(self.text, "\n".join(effect.sentences))
        self.grid.setVisible(bool(effect.classes or effect.examples or effect.scores))
        if effect.classes:
            fields = [
                texts("Class", effect.classes),
                numbers("Before", effect.before, whole),
                numbers("After", effect.after, whole),
                numbers("Change", effect.changes, lambda x: f"{x:+,.0f}" if x else "0"),
                numbers(
                    "Share after", effect.shares_after, percent, help="Of all rows that are left."
                ),
            ]
            self.grid.fill(fields, len(effect.classes))
        elif scores := effect.scores:
            muted = dict.fromkeys(range(effect.kept, len(scores)), theme.colors().muted).get
            about = "The rows times the share of variance that it explains, or Pearson's χ²."
            fields = [
                texts("Predictor", [each.name for each in scores], color=muted),
                numbers(
                    "χ²", [x.statistic for x in scores], "{:,.1f}".format, help=about, color=muted
                ),
                numbers("df", [each.freedom for each in scores], whole, color=muted),
                numbers("p", [each.p_value for each in scores], p_text, color=muted),
            ]
            self.grid.fill(fields, len(scores))
        elif effect.examples:
            fields = [column_field(each) for each in effect.examples]
            short = [replace(x, text=x.text and (lambda v: rounded(v, 6))) for x in fields]
            self.grid.fill(short, len(effect.examples[0]))
