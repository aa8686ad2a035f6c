"""The decisions about each column, and the cells that did not fit it."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.core.wording import counted
from analysis.data.reading import ColumnOptions, Reading, ReadOptions
from analysis.data.reading.options import DECIMAL_MARKS
from analysis.data.reading.outcome import ColumnDecision
from analysis.data.table import Kind
from gui import theme
from gui.state import State
from gui.widgets.basic import Picker, column, form_layout, label, show_text
from gui.widgets.grid import Grid, column_tip, numbers, texts, whole
from gui.widgets.import_preview.file_options import DATE_ORDERS, offer

# By the name that ColumnOptions and ColumnDecision both give it.
_CHOICES: dict[str, tuple[str, dict[Any, str], str]] = {
    "kind": ("Kind", {kind: kind.value for kind in Kind}, "Cells that do not fit become missing."),
    "na_is_missing": ("NA means", {True: "missing", False: "a level"}, "It may be Namibia."),
    "decimal": ("Its decimal mark", DECIMAL_MARKS, "For the selected columns alone."),
    "date_order": ("Its date order", DATE_ORDERS, "For the selected columns alone."),
}


class ColumnChoices(QWidget):
    edited = Signal(object)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._options = ReadOptions()
        self._decisions: tuple[ColumnDecision, ...] = ()
        self.grid = Grid(state, "Columns read", stretch=0)
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.grid.selectionModel().selectionChanged.connect(self._show_chosen)
        self._form, self._pickers = form_layout(), {}
        for option, (title, _, help_) in _CHOICES.items():
            self._pickers[option] = picker = Picker(title, partial(self._set, option), help_=help_)
            self._form.addRow(label(title), picker)
        self._stray_title = label(look="warning", wrap=True)
        self.strays = Grid(state, "Cells that do not fit", stretch=1)
        self.setLayout(column((self.grid, 1), self._form, self._stray_title, self.strays))

    def _chosen(self) -> list[ColumnDecision]:
        return [self._decisions[at] for at in self.grid.chosen_rows() if at < len(self._decisions)]

    def _set(self, option: str, value: Any) -> None:
        for each in self._chosen():
            self._options = self._options.with_column(each.name, **{option: value})
        self.edited.emit(self._options)

    def _show_chosen(self) -> None:
        chosen = self._chosen()
        own = [self._options.columns.get(each.name, ColumnOptions()) for each in chosen]
        for option, picker in self._pickers.items():
            wanted = {getattr(each, option) for each in own}
            decided = {getattr(each, option) for each in chosen}
            self._form.setRowVisible(picker, option == "kind" or bool((wanted | decided) - {None}))
            picker.setEnabled(bool(chosen))
            one = [each.pop() if len(each) == 1 else None for each in (wanted, decided)]
            offer(picker, _CHOICES[option][1], *one)
        strays = chosen[0].strays if len(chosen) == 1 else ()
        self.strays.setVisible(bool(strays))
        title = ""
        if strays:
            first, count = chosen[0], chosen[0].stray_count
            title = f"{counted(count, 'cell')} with no {first.kind}, read as missing"
            title += f". The first {len(strays)}:" if count > len(strays) else ":"
            rows = numbers("Row", [row for row, _ in strays], whole)
            self.strays.fill([rows, texts("Cell", [text for _, text in strays])], len(strays))
            self.strays.fit_height(5)
        show_text(self._stray_title, title)

    def select(self, name: str | None) -> None:
        names = [each.name for each in self._decisions]
        if name in names:
            self.grid.choose(names.index(name))

    def show_reading(self, options: ReadOptions, reading: Reading | None) -> None:
        self._options, self._decisions = options, reading.decisions.columns if reading else ()
        columns = reading.table.columns if reading else ()
        doubted = {doubt.column for doubt in reading.doubts} if reading else set()
        colors = [theme.colors().warning if x.name in doubted else None for x in columns]
        fields = [
            texts(
                "Column",
                [each.name for each in columns],
                color=colors.__getitem__,
                tips=lambda at: column_tip(columns[at]),
            ),
            texts("Kind", [str(each.kind) for each in columns]),
            numbers("Missing", [each.missing_count for each in columns], whole),
        ]
        self.grid.fill(fields, len(columns))
        self._show_chosen()
