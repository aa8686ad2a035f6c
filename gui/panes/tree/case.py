"""Following one case down the tree: a row that was picked, or values that are typed."""

import math
from functools import partial

import numpy as np
from PySide6.QtWidgets import QFormLayout, QLineEdit

from analysis.core.errors import InputError
from analysis.prepare.encoding import Predictor
from analysis.tree.importance import columns_read
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import (
    STRETCH,
    Picker,
    clear,
    column,
    field_title,
    label,
    line_edit,
    row,
    scrolling,
    show_text,
    tool,
)
from gui.widgets.typed_values import read_value, value_text

MOST_FIELDS = 60
FIELD_HELP = "The case's value, after the recipe. Its path lights up in the tree."
HINT = "Type a case, or pick one under Rows. A blank is a missing value."


class CaseForm(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.fields: dict[str, QLineEdit | Picker] = {}
        self._title, self._fault = label(look="heading"), label(look="warning", wrap=True)
        self.story = label(wrap=True)
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        top = row(self._title, STRETCH, tool("Clear", lambda: explorer.follow(None)))
        page = column(top, self._form, self._fault, self.story, STRETCH, margin=theme.GAP)
        self.setLayout(column(scrolling(page)))
        self._fault.hide()

    def _set(self, name: str, value: float | None) -> None:
        self._fault.hide()
        case = {**(self.explorer.case or {}), name: math.nan if value is None else value}
        self.explorer.follow(case)

    def _typed(self, predictor: Predictor, text: str) -> None:
        try:
            self._set(predictor.name, read_value(text, predictor))
        except InputError as error:
            self._set(predictor.name, None)
            show_text(self._fault, f"{error} It counts as missing.")

    def _build(self, predictors: list[Predictor]) -> None:
        clear(self._form)
        self.fields, names = {}, [each.name for each in predictors]
        for predictor in predictors:
            field: QLineEdit | Picker
            if predictor.levels:
                field = Picker(predictor.name, partial(self._set, predictor.name), 6, FIELD_HELP)
            else:
                field = line_edit(predictor.name, FIELD_HELP, "missing")
                field.textEdited.connect(partial(self._typed, predictor))
            self._form.addRow(field_title(predictor.name, 130, names), field)
            self.fields[predictor.name] = field

    def show_tree(self) -> None:
        explorer = self.explorer
        predictors, tree = explorer.model.predictors, explorer.fitted.grown.tree
        used = [predictors[at] for at in np.sort(columns_read(tree, len(predictors))[:MOST_FIELDS])]
        if self.is_new("fields", used):
            self._build(used)
        for predictor in used:
            field, value = (
                self.fields[predictor.name],
                (explorer.case or {}).get(predictor.name, math.nan),
            )
            if isinstance(field, Picker):
                field.offer(
                    [(None, "missing"), *enumerate(predictor.levels)],
                    None if math.isnan(value) else value,
                )
            elif not (field.isModified() and explorer.case and explorer.case_row is None):
                field.setText(value_text(value, predictor))
                field.setCursorPosition(0)
        title = "Your case" if explorer.case_row is None else f"Row {explorer.case_row + 1:,}"
        self._title.setText(title if explorer.case else "Follow a case")
        steps = [f"Node {tree.number(node)}: {text}" for node, _, text in explorer.path()]
        self.story.setText("\n\n".join(steps) or HINT)
