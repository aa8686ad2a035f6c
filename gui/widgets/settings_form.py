"""A form generated from a model's setting declarations."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QToolButton, QWidget

from analysis.core.errors import InputError
from analysis.core.settings import (
    Choice,
    ClassMatrix,
    ClassShares,
    Flag,
    RealOrChoice,
    Setting,
    Structured,
    Value,
)
from analysis.core.typed_numbers import number_rows, number_text
from analysis.core.wording import exact
from gui.widgets.basic import (
    Picker,
    check_box,
    clear,
    column,
    described,
    form_layout,
    label,
    panel,
    row,
    show_text,
    tip,
)
from gui.widgets.class_grid import class_grid

MOST_EDITED_CLASSES = 8
Changed = Callable[[Value], None]


def _line(name: str, text: str, changed: Callable[[str], None]) -> QLineEdit:
    field = described(QLineEdit(text, alignment=Qt.AlignmentFlag.AlignRight), name, "")
    field.setMinimumWidth(36)
    field.textEdited.connect(changed)
    return field


def _class_grid(
    name: str, rows: Sequence[str], classes: Sequence[str], start: list[list[str]], changed: Changed
) -> QWidget:
    """A field for each class in each of `rows`, reported as `1,2;3,4`."""

    def store(line: int, position: int, text: str) -> None:
        start[line][position] = number_text(text)
        changed(";".join(",".join(cells) for cells in start))

    def field(line: int, position: int) -> QLineEdit:
        title = f"{name} {rows[line]} {classes[position]}"
        widget = _line(title, start[line][position], partial(store, line, position))
        widget.setEnabled(len(rows) == 1 or line != position)
        return widget

    return panel(class_grid(classes, field, is_square=len(rows) > 1))


def _per_class(
    setting: Setting, value: Value, classes: Sequence[str], shared: str, changed: Changed
) -> QWidget:
    """A choice among named options, of which the last opens a field per class."""
    count, is_matrix = len(classes), isinstance(setting, ClassMatrix)
    titles = list(classes) if is_matrix else [""]
    given = [[exact(cell) for cell in line] for line in number_rows(str(value))]
    is_own = len(given) == len(titles) and len(given[0]) == count
    start = [[str(int(not is_matrix or a != b)) for b in range(count)] for a in range(len(titles))]
    if is_matrix and shared:
        start = [[exact(cell) for cell in line] for line in number_rows(shared)]
    start = given if is_own else start
    options = dict(setting.options) if isinstance(setting, Choice) else {"": "Every error costs 1"}
    if is_matrix and shared:
        options[shared], is_own = "The costs under Evaluate", is_own and value != shared
    if not is_own and value not in options:
        changed(value := setting.default)  # it was for another target's classes
    editable = count <= MOST_EDITED_CLASSES
    fields = _class_grid(setting.label, titles, classes, start, changed) if editable else QWidget()

    def choose(option: str | None) -> None:
        fields.setVisible(option is None)
        changed(";".join(",".join(cells) for cells in start) if option is None else option)

    picker = Picker(setting.label, choose)
    own = [(None, "My own…")] if editable or is_own else []
    picker.offer([*options.items(), *own], None if is_own else value)
    widget = panel(column(picker, fields))
    fields.setVisible(is_own)
    return widget


def _number_or_choice(setting: RealOrChoice, value: Value, changed: Changed) -> QWidget:
    is_named = value in setting.options
    field = _line(
        f"{setting.label} value",
        "" if is_named else str(value),
        lambda typed: changed(number_text(typed)),
    )

    def choose(option: str | None) -> None:
        field.setVisible(option is None)
        changed(number_text(field.text()) if option is None else option)

    picker = Picker(setting.label, choose, 8)
    picker.offer([*setting.options.items(), (None, "A number…")], value if is_named else None)
    widget = panel(row(picker, field))
    field.setVisible(not is_named)
    return widget


class SettingsForm(QWidget):
    """Writes into `values` as the user types. A refused value is marked beside its field."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[Setting, QFormLayout, QWidget]] = []
        self._pickers: list[tuple[Choice, Picker]] = []
        self._main, self._rest = form_layout(), form_layout()
        for form in (self._main, self._rest):
            form.setContentsMargins(0, 0, 0, 0)
        folded = panel(self._rest)
        self.more = QToolButton(autoRaise=True, arrowType=Qt.ArrowType.RightArrow)
        self.more.setText("More settings")
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(folded.setVisible)
        self.more.toggled.connect(
            lambda on: self.more.setArrowType(
                Qt.ArrowType.DownArrow if on else Qt.ArrowType.RightArrow
            )
        )
        self.setLayout(column(self._main, row(self.more, None), folded))
        folded.hide()

    def build(
        self,
        declared: Sequence[Setting],
        values: dict[str, Value],
        classes: Sequence[str],
        shared_loss: str = "",
    ) -> None:
        self._shared_loss = shared_loss
        clear(self._main)
        clear(self._rest)
        self._rows, self._pickers, self._values = [], [], values
        self._defaults = {each.name: each.default for each in declared}
        shown = [
            each
            for each in declared
            if each.for_classes in (None, bool(classes)) and not isinstance(each, Structured)
        ]
        self.more.setVisible(any(each.advanced for each in shown))
        for setting in shown:
            values.setdefault(setting.name, setting.default)  # what is shown is what is used
            title, editor = label(setting.label), self._editor(setting, values, classes)
            for widget in (title, editor):
                widget.setToolTip(tip(setting.help))
            form = self._rest if setting.advanced else self._main
            form.addRow(title, editor)
            self._rows.append((setting, form, editor))
        self._show_those_that_apply(values)

    def _show_those_that_apply(self, values: dict[str, Value]) -> None:
        for setting, form, editor in self._rows:
            form.setRowVisible(editor, setting.applies(self._defaults | values))
        for choice, picker in self._pickers:
            known = self._defaults | values
            options = {k: text for k, text in choice.options.items() if choice.offers(k, known)}
            if values[choice.name] not in options:
                values[choice.name] = choice.default
            picker.offer(options.items(), values[choice.name])

    def _editor(
        self, setting: Setting, values: dict[str, Value], classes: Sequence[str]
    ) -> QWidget:
        fault, value = label(look="warning", wrap=True), values[setting.name]

        def check() -> None:
            try:
                setting.parse(values[setting.name])
            except InputError as error:
                show_text(fault, str(error))
            else:
                fault.hide()

        def store(new: Value) -> None:
            values[setting.name] = new
            check()
            if values is self._values:  # a field may report after its form has been replaced
                self._show_those_that_apply(values)
            self.edited.emit()

        editor: QWidget
        if isinstance(setting, ClassShares | ClassMatrix):
            editor = _per_class(setting, value, classes, self._shared_loss, store)
        elif isinstance(setting, RealOrChoice):
            editor = _number_or_choice(setting, value, store)
        elif isinstance(setting, Flag):
            editor = box = described(check_box("", bool(value)), setting.label, "")
            box.toggled.connect(store)
        elif isinstance(setting, Choice):
            editor = picker = Picker(setting.label, store)
            self._pickers.append((setting, picker))
        else:
            text = value if isinstance(value, str) else exact(value)
            editor = _line(setting.label, text, lambda typed: store(number_text(typed)))
        widget = panel(column(editor, fault))
        check()
        return widget
