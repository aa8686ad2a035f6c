"""What to tune: the settings, their values, and how hard to search."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from analysis.core.errors import InputError
from analysis.core.settings import Setting, Value, Values
from analysis.core.wording import counted
from analysis.tuning.candidates import (
    MOST_CANDIDATES,
    held_fixed,
    read_values,
    suggested,
    value_text,
)
from analysis.tuning.search import Effort
from gui.widgets.basic import (
    STRETCH,
    Picker,
    check_box,
    clear,
    column,
    label,
    line_edit,
    scrolling,
    spin_box,
)
from gui.widgets.typed_values import show_reading

TICKED_AT_FIRST = 2


@dataclass
class Entry:
    text: str
    ticked: bool


_HELD_OFF = {"prune": "pruning", "early_stopping": "early stopping"}


class SearchForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._remembered: dict[tuple[str, str], Entry] = {}
        self._entries: dict[str, tuple[Setting, Entry]] = {}
        self._settings = column(gap=3)
        about = (
            "A grid tries every combination. A random search draws each number from between "
            "its least and greatest value, which suits many settings at once."
        )
        self.method = Picker("Search", lambda _: self.edited.emit(), help_=about)
        self.method.offer([(False, "Grid"), (True, "Random")], False)
        self.draws = spin_box("Draws", "How many combinations to try", 1, MOST_CANDIDATES, 20)
        self.folds = spin_box("Folds", "They follow the project's split", 2, 20, Effort().folds)
        self.repeats = spin_box("Repeats", "Deal the folds anew, for steadier figures", 1, 10)
        self._effort = QFormLayout()
        self._effort.addRow("Search", self.method)
        for box in (self.draws, self.folds, self.repeats):
            self._effort.addRow(box.accessibleName(), box)
            box.setKeyboardTracking(True)  # the note below follows the typing
            box.valueChanged.connect(self.edited)
        about = (
            "With thousands of rows, only the better candidates go on to the later folds, and "
            "forests are tried with fewer trees. Untick it to fit every candidate in every fold."
        )
        self.drops_early = check_box("Drop poor candidates early", Effort().drops_early, about)
        self.drops_early.toggled.connect(self.edited)
        self._effort.addRow(self.drops_early)
        about = "The values in the Models pane compete too, so you see whether tuning gains."
        self.with_present = check_box("Include the present values", True, about)
        self.with_present.toggled.connect(self.edited)
        self._effort.addRow(self.with_present)
        self.note = label(look="muted", wrap=True)
        self.setLayout(
            column((scrolling(column(self._settings, STRETCH)), 1), self._effort, self.note)
        )

    def _add(self, setting: Setting, entry: Entry) -> None:
        box = check_box(setting.label, entry.ticked, setting.help)
        field = line_edit(f"Values of {setting.label}", "The values to try, set off by commas")
        field.setText(entry.text)
        field.setCursorPosition(0)

        reading = label(look="muted", wrap=True)

        def read() -> list[str]:
            return [value_text(each) for each in read_values(setting, entry.text)]

        def store() -> None:
            entry.text, entry.ticked = field.text(), box.isChecked()
            field.setVisible(entry.ticked)
            show_reading(reading, read, "value")
            reading.setVisible(entry.ticked and bool(reading.text()))
            self.edited.emit()

        box.toggled.connect(store)
        field.textEdited.connect(store)
        self._settings.addLayout(column(box, field, reading, gap=3))
        reading.hide()
        field.setVisible(entry.ticked)

    def build(self, kind: str, settings: list[Setting]) -> None:
        clear(self._settings)
        self._entries = {}
        for at, setting in enumerate(settings):
            ticked = at == 0 or (at < TICKED_AT_FIRST and bool(setting.search))
            entry = Entry(", ".join(map(value_text, suggested(setting))), ticked)
            entry = self._remembered.setdefault((kind, setting.name), entry)
            self._entries[setting.name] = (setting, entry)
            self._add(setting, entry)

    def space(self) -> dict[str, tuple[Value, ...]]:
        ticked = {n: read_values(s, e.text) for n, (s, e) in self._entries.items() if e.ticked}
        if not ticked:
            raise InputError("Tick at least one setting to tune.")
        return ticked

    def effort(self) -> Effort:
        draws = self.draws.value() if self.method.value else 0
        flags = self.drops_early.isChecked(), self.with_present.isChecked()
        return Effort(self.folds.value(), self.repeats.value(), draws, *flags)

    def describe(self, settings: Values, by_time: bool) -> None:
        """Say how much work the search is, or what is wrong with it."""
        self._effort.setRowVisible(self.draws, self.method.value)
        self._effort.setRowVisible(self.repeats, not by_time)
        try:
            space, effort, look = self.space(), self.effort(), "muted"
        except InputError as error:
            text, look = str(error), "warning"
        else:
            count, fits = effort.size(settings, space, by_time)
            bound = "at most " if by_time else ""
            fewer = " or fewer" if effort.drops_early and not by_time else ""
            is_held = held_fixed(settings, space)
            but = "".join(f", but {_HELD_OFF[name]} is off" for name in is_held)
            text = (
                f"{counted(count, 'candidate')}, {bound}{counted(fits, 'fit')}{fewer}. "
                f"Other settings are those of the Models pane{but}."
            )
        self.note.setText(text)
        if self.note.property("look") != look:
            self.note.setProperty("look", look)
            self.note.style().polish(self.note)
