"""The decisions that hold for the whole file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from analysis.data.reading import MISSING_MARKERS, DateOrder, ReadOptions
from analysis.data.reading.options import DECIMAL_MARKS, ENCODINGS, SEPARATORS
from analysis.data.reading.outcome import Decisions
from gui.widgets.basic import Picker, check_box, described, form_layout, label, spin_box

DATE_ORDERS = {order: order.replace("-", " ") for order in DateOrder}
# These change which columns there are, so what was set for a column no longer holds.
_RESHAPING = ("encoding", "separator", "header_row", "header_rows")


def offer(picker: Picker, names: Mapping[Any, str], chosen: Any, decided: Any) -> None:
    """With a first entry that leaves it to Leafwise, and says what came of that."""
    known = chosen is None and decided is not None
    automatic = f"auto: {names.get(decided, decided)}" if known else "auto"
    picker.offer([(None, automatic), *names.items()], chosen)


def _markers(field: QLineEdit) -> list[str]:
    return [piece.strip() for piece in field.text().split(";") if piece.strip()]


class FileOptions(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._options = ReadOptions()
        self._form = form_layout()
        self._form.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self._form)
        self._sheet = self._picker("Sheet or table", "sheet", "The file holds several.")
        self._encoding = self._picker("Encoding", "encoding", "Change it if letters look wrong.")
        self._separator = self._picker("Separator", "separator", "What parts a row's cells.")
        self._header_row = self._spin(
            "Header starts in row", "header_row", 1, "With no header, the row where the data start."
        )
        self._header_rows = self._spin(
            "Header rows", "header_rows", 0, "Several are joined into one name. 0 for no header."
        )
        self._decimal = self._picker("Decimal mark", "decimal", "As in 1.5 or 1,5.")
        self._order = self._picker("Date order", "date_order", "How to read 01/02/2024.")
        self._usual, self._more = QLineEdit(), QLineEdit(placeholderText="-999; unknown")
        for title, field in (("Missing markers", self._usual), ("More markers", self._more)):
            self._add(title, field, "Cells that are read as missing, parted by semicolons.")
            field.editingFinished.connect(self._set_markers)
        about = "Also repeats of the header. By default they are left out."
        self._totals = check_box("Keep totals and footnotes as rows", help_=about)
        self._totals.clicked.connect(lambda on: self._set("keep_summary_rows", on))
        self._form.addRow(self._totals)

    def _add(self, title: str, widget: QWidget, help_: str) -> None:
        self._form.addRow(label(title), described(widget, title, help_))

    def _picker(self, title: str, option: str, help_: str) -> Picker:
        picker = Picker(title, partial(self._set, option))
        self._add(title, picker, help_)
        return picker

    def _spin(self, title: str, option: str, least: int, help_: str) -> QSpinBox:
        box = spin_box(title, help_, least, 100_000)
        box.valueChanged.connect(lambda value: self._set(option, value))
        self._add(title, box, help_)
        return box

    def _set(self, option: str, value: Any) -> None:
        if value == getattr(self._options, option):
            return
        changes: dict[str, Any] = {"columns": {}} if option in _RESHAPING else {}
        if option == "sheet":
            changes = dict.fromkeys(_RESHAPING) | {"columns": {}, "skip_rows": (), "keep_rows": ()}
        self.edited.emit(replace(self._options, **changes | {option: value}))

    def _set_markers(self) -> None:
        markers = (*_markers(self._usual), *_markers(self._more))
        if markers != self._options.markers:
            self._set("missing_markers", markers)

    def expect(self, options: ReadOptions) -> None:
        """Further changes build on these, though the file is still being read with them."""
        self._options = options

    def show_options(self, options: ReadOptions, decided: Decisions | None) -> None:
        """Without decisions the file could not be read, and every option is on offer."""
        self._options, found = options, decided or Decisions()
        if decided is not None or not self._sheet.count():
            self._sheet.offer([(name, name) for name in found.sheets], found.sheet)
        offer(self._encoding, ENCODINGS, options.encoding, found.encoding)
        offer(self._separator, SEPARATORS, options.separator, found.separator)
        offer(self._decimal, DECIMAL_MARKS, options.decimal, found.decimal)
        orders = {each.date_order for each in found.columns} - {None}
        offer(
            self._order, DATE_ORDERS, options.date_order, orders.pop() if len(orders) == 1 else None
        )
        for box, values in (
            (self._header_row, (found.header_row, options.header_row)),
            (self._header_rows, (found.header_rows, options.header_rows)),
        ):
            with QSignalBlocker(box):
                box.setValue(next((value for value in values if value is not None), 1))
        for field, is_usual in ((self._usual, True), (self._more, False)):
            field.setText(
                "; ".join(x for x in options.markers if (x in MISSING_MARKERS) == is_usual)
            )
            field.setCursorPosition(0)
        self._totals.setChecked(options.keep_summary_rows)
        is_grid = decided is None or found.header_row is not None
        for widget, applies in (
            (self._sheet, self._sheet.count() > 1),
            (self._encoding, decided is None or found.encoding is not None or not is_grid),
            (self._separator, decided is None or found.separator is not None),
            (self._header_row, is_grid),
            (self._header_rows, is_grid),
            (self._totals, is_grid),
        ):
            self._form.setRowVisible(widget, applies)
