"""The controls that set a model's cutoff: by typing, by rule, and by what each outcome costs."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact
from analysis.evaluate import refitting
from analysis.evaluate.assessment import assess, cross_validated, score_parts
from analysis.evaluate.decision import choosing_curve, chosen_sentence, consequence
from analysis.evaluate.new_rows import Rows
from analysis.export.tables import table_of_numbers, table_rows
from analysis.metrics.cutoffs import Rule, choose_cutoff, cutoff_table
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.project import edits
from analysis.project.project import Project
from gui.changes import Change
from gui.panes.evaluate.confusion import ConfusionGrid
from gui.widgets.basic import STRETCH, Picker, column, label, line_edit, row, show_text, tip, tool
from gui.widgets.table_saving import save_table
from gui.widgets.typed_values import read_number
from gui.workbench import Workbench, standing

_RULES = {
    Rule.COST: "The cutoff at which the costs below add up to the least.",
    Rule.YOUDEN: "The greatest sum of sensitivity and specificity.",
    Rule.F1: "The best balance of precision and sensitivity.",
    Rule.SENSITIVITY: "The highest cutoff that catches this share of the events.",
    Rule.SPECIFICITY: "The most events that can be caught while this share of the rest is cleared.",
    Rule.FLAGGED: "So many of the rows on show. The same share is flagged where it is chosen.",
}
_OUTCOMES = {
    "caught": ("Caught", "an event that is flagged"),
    "missed": ("Missed", "an event that is not flagged"),
    "false_alarm": ("False alarm", "another row that is flagged"),
    "cleared": ("Cleared", "another row that is not flagged"),
}


def _field(name: str, help_: str, width: int = 76) -> QLineEdit:
    field = line_edit(name, help_)
    field.setFixedWidth(width)
    return field


class CutoffControls(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.state
        self._chosen: tuple[object, str] = (None, "")
        self._amounts = {Rule.SENSITIVITY: "80", Rule.SPECIFICITY: "90", Rule.FLAGGED: "100"}
        self.cutoff = _field(
            "Cutoff", "A row is flagged when its probability is at or above this.", 110
        )
        self.cutoff.editingFinished.connect(self._typed_cutoff)
        self.rule = Picker("Rule for the cutoff", self._show_rule, 8)
        self.rule.offer([(rule, str(rule)) for rule in Rule], Rule.COST)
        self.amount = _field("Required amount", "What the rule must reach.", 56)
        self._unit = label()
        self.amount.returnPressed.connect(self.choose)
        self.amount.textEdited.connect(lambda text: self._amounts.update({self.rule.value: text}))
        about = "On validation rows or out-of-fold predictions, so that the test rows stay a test."
        self.chosen, self.sentence = label(look="muted", wrap=True), label(wrap=True)
        self.matrix = ConfusionGrid(bench.state)
        self.costs: dict[str, QLineEdit] = {}
        costs = QGridLayout()
        for at, (name, (title, meaning)) in enumerate(_OUTCOMES.items()):
            field = _field(f"Cost: {title.lower()}", f"The cost of {meaning}. A gain is negative.")
            field.editingFinished.connect(partial(self._typed_cost, name))
            costs.addWidget(label(title), at // 2, at % 2 * 2)
            costs.addWidget(field, at // 2, at % 2 * 2 + 1)
            self.costs[name] = field
        reset = tool(
            "Reset",
            lambda: self.set_cutoff(self._model.fitted.default_cutoff(self._model.event)),
            "Back to the model's own cutoff",
        )
        save = tool(
            "Save all cutoffs…", self._save_table, "A table with a row for each distinct score"
        )
        layout = column(
            row(label("Cutoff", "heading"), self.cutoff, reset, STRETCH),
            row((self.rule, 1), self.amount, self._unit, tool("Choose", self.choose, about)),
            self.chosen,
            self.matrix,
            self.sentence,
            label("Cost of each outcome", "heading"),
            costs,
            row(save, STRETCH),
        )
        self.setLayout(layout)
        self._show_rule(Rule.COST)

    def _show_rule(self, rule: Rule) -> None:
        self.rule.setToolTip(tip(_RULES[rule]))
        self.amount.setVisible(rule.takes_share)
        self.amount.setText(self._amounts.get(rule, ""))
        unit = "rows" if rule is Rule.FLAGGED else "%"
        show_text(self._unit, unit if rule.takes_share else "")

    def show_cutoff(self, model: Model, roc: Roc, part: Rows) -> None:
        self._model, self._roc, self._part = model, roc, part
        typed = {self.cutoff: model.cutoff}
        typed |= {field: getattr(model.costs, name) for name, field in self.costs.items()}
        for field, value in typed.items():
            if not (field.hasFocus() and field.isModified()):
                field.setText(
                    exact(float(f"{value:.8g}")) if field is self.cutoff else exact(value)
                )
                field.setCursorPosition(0)
        self.matrix.show_two(model, roc.confusion(model.cutoff))
        self.sentence.setText(consequence(model, roc, part))
        key, text = self._chosen
        show_text(self.chosen, text if key == _choice_key(model) else "")

    def set_cutoff(self, cutoff: float, gesture: object = None) -> None:
        name = self._model.name
        if cutoff != self._model.cutoff:
            self._state.edit("Move cutoff", lambda p: edits.set_cutoff(p, name, cutoff), gesture)

    def _read(self, field: QLineEdit, what: str, low: float, high: float) -> float | None:
        field.setModified(False)
        try:
            return read_number(field.text(), what, low, high)
        except InputError as error:
            self._state.fail(str(error))
            self.show_cutoff(self._model, self._roc, self._part)
            return None

    def _typed_cutoff(self) -> None:
        if (
            self.cutoff.isModified()
            and (value := self._read(self.cutoff, "The cutoff", 0, 1)) is not None
        ):
            self.set_cutoff(value)

    def _typed_cost(self, name: str) -> None:
        field, model = self.costs[name], self._model
        if field.isModified() and (value := self._read(field, "A cost", -1e15, 1e15)) is not None:
            costs = replace(model.costs, **{name: value})
            self._state.edit("Set costs", lambda p: edits.set_costs(p, model.roles.target, costs))

    def _required_share(self, rule: Rule) -> float | None:
        if not rule.takes_share:
            return 0.0
        rows = self._roc.confusion(self._model.cutoff).rows
        what, most = ("The number of rows", rows) if rule is Rule.FLAGGED else ("The share", 100)
        self.amount.setText(self.amount.text().rstrip("% "))
        value = self._read(self.amount, what, 0, most)
        return None if value is None else value / most

    def choose(self) -> None:
        rule, model = self.rule.value, self._model
        if (share := self._required_share(rule)) is None:
            return
        scored = self._bench.scored(model)

        def work(_: Project, progress: Progress) -> tuple[Model, str]:
            rows, folded = scored or score_parts(model, model.data), model
            if Part.VALIDATION not in rows:
                folded = refitting.with_out_of_fold(model, progress)
            roc, name = choosing_curve(assess(folded, rows), cross_validated(folded, rows))
            cutoff = choose_cutoff(roc, rule, model.costs, share)
            return replace(folded, cutoff=cutoff), chosen_sentence(roc, cutoff, name)

        def land(project: Project, found: tuple[Model, str]) -> Project:
            chosen, self._chosen = found[0], (_choice_key(found[0]), found[1])
            if chosen.out_of_fold is not None:
                project = edits.set_out_of_fold(project, model.fitted, chosen.out_of_fold)
            return edits.set_cutoff(project, project.current(model).name, chosen.cutoff)

        inputs = standing(model, "event", "cutoff", "costs")
        self._state.submit(Change("Choose cutoff", work, land, inputs, title="Choosing the cutoff"))

    def _save_table(self) -> None:
        roc, costs = self._roc, self._model.costs
        save_table(
            self,
            self._state,
            "Save all cutoffs",
            f"{self._model.name} cutoffs",
            lambda progress: table_rows(table_of_numbers(cutoff_table(roc, costs)), progress),
        )


def _choice_key(model: Model) -> object:
    return model.fitted, model.event, model.cutoff, model.costs
