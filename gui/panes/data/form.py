"""The settings of one step. Adding a field returns the function that reads it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from analysis.data.table import Table
from analysis.prepare.step import ModelStep, Step
from analysis.project.project import Project
from analysis.project.recipe_edits import usual_scope
from gui.panes.data.lists import OrderList, TickList
from gui.state import State
from gui.widgets.basic import (
    STRETCH,
    Picker,
    check_box,
    column,
    described,
    form_layout,
    label,
    row,
    tip,
)
from gui.widgets.typed_values import show_reading

Option = TypeVar("Option")


@dataclass(frozen=True)
class Subject:
    """What a form is about."""

    project: Project
    table: Table  # as the step meets it
    columns: tuple[str, ...]
    old: Step | None  # the step that is being edited
    summary: Any = None  # what the tool has asked to know of the columns

    def was(self, field: str, default: Any) -> Any:
        return getattr(self.old, field, default)


class Form(QWidget):
    edited = Signal()
    confirmed = Signal()

    def __init__(self, state: State, entered: dict[str, Any]) -> None:
        """`entered` keeps what the user has set, for when the form is built for other columns."""
        super().__init__()
        self.state, self._entered = state, entered
        self._rows, self._large = form_layout(), column()
        self.setLayout(column(self._rows, (self._large, 1)))
        self._large.addStretch(0)

    def store(self, title: str, value: Any) -> None:
        self._entered[title] = value
        self.edited.emit()

    def recalled(self, title: str, default: Option) -> Option:
        return self._entered.get(title, default)

    def add_row(self, title: str, widget: QWidget, help_: str) -> None:
        caption = label(title)
        caption.setToolTip(tip(help_))
        self._rows.addRow(caption, described(widget, title, help_))

    def add_large(self, widget: QWidget) -> None:
        self._large.insertWidget(self._large.count() - 1, widget, 1)

    def _add_counted(self, values: QWidget) -> None:
        self.add_large(values)
        self._large.addWidget(label("In brackets: training rows", "muted"))

    def show_last_when(self, condition: Callable[[], bool]) -> None:
        last = self._rows.rowCount() - 1
        self.edited.connect(lambda: self._rows.setRowVisible(last, condition()))
        self._rows.setRowVisible(last, condition())

    def choice(
        self, title: str, options: Mapping[Option, str], value: Option, help_: str
    ) -> Callable[[], Option]:
        picker = Picker(title, lambda new: self.store(title, new))
        entered = self.recalled(title, value)
        picker.offer(options.items(), entered if entered in options else value)
        self.add_row(title, picker, help_)
        return lambda: picker.value

    def number(
        self, title: str, value: float, limits: tuple[float, float], help_: str, decimals: int = 0
    ) -> Callable[[], float]:
        box = QDoubleSpinBox(decimals=decimals, minimum=limits[0], maximum=limits[1])
        box.setValue(self.recalled(title, value))
        box.valueChanged.connect(lambda new: self.store(title, new))
        self.add_row(title, box, help_)
        return box.value

    def text(self, title: str, value: str, help_: str, hint: str = "") -> Callable[[], str]:
        field = QLineEdit(self.recalled(title, value), placeholderText=hint)
        field.textEdited.connect(lambda new: self.store(title, new))
        field.returnPressed.connect(self.confirmed)
        self.add_row(title, field, help_)
        return lambda: field.text().strip()

    def items(
        self, title: str, value: str, help_: str, hint: str, read: Callable[[str], list[str]]
    ) -> Callable[[], list[str]]:
        """A field for a list, above a line that shows how it is read."""
        text, note = self.text(title, value, help_, hint), label(look="muted", wrap=True)
        self._rows.addRow(note)

        def items() -> list[str]:
            return read(text())

        self.edited.connect(lambda: show_reading(note, items, "value"))
        show_reading(note, items, "value")
        return items

    def flag(self, title: str, value: bool, help_: str) -> Callable[[], bool]:
        box = check_box(title, self.recalled(title, value), help_)
        box.setAccessibleName(title)
        box.toggled.connect(lambda new: self.store(title, new))
        self._rows.addRow(row(box, STRETCH))
        return box.isChecked

    def ticks(
        self, title: str, counts: Mapping[str, int], ticked: Collection[str]
    ) -> Callable[[], tuple[str, ...]]:
        ticks = TickList(title)
        ticks.offer(list(counts), ticked, counts)
        ticks.edited.connect(self.edited)
        self._add_counted(ticks)
        return lambda: ticks.ticked

    def order(
        self, title: str, counts: Mapping[str, int], first: Sequence[str]
    ) -> Callable[[], tuple[str, ...]]:
        levels = OrderList(title, list(dict.fromkeys([*first, *counts])), counts)
        levels.edited.connect(self.edited)
        self._add_counted(levels)
        return lambda: levels.names

    def scope(self, subject: Subject, narrow: bool = False) -> Callable[[], str | None]:
        """Which models get the step."""
        project, old = subject.project, subject.old
        target = project.choices.target
        usual = target if narrow else usual_scope(project)
        value = old.only_for if isinstance(old, ModelStep) else usual
        options = {None: "every model"} | {x: f"models of {x}" for x in (target, value) if x}
        help_ = "A step for one target leaves the models of other targets as they are."
        return self.choice("Applies to", options, value, help_)
