"""What can be done to the row that was clicked in the preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.data.reading import Reading, ReadOptions
from gui.widgets.basic import STRETCH, label, row, tip, tool

# The options that a click would give, or else why it cannot be done.
Change = ReadOptions | str


def header_rows(reading: Reading) -> range:
    first = reading.decisions.header_row or 0
    return range(first, first + (reading.decisions.header_rows or 0))


def is_data(reading: Reading, number: int) -> bool:
    at = int(np.searchsorted(reading.row_numbers, number))
    return at < len(reading.row_numbers) and reading.row_numbers[at] == number


def _with_header(options: ReadOptions, first: int, count: int) -> ReadOptions:
    """The names change, so what was set for a column no longer holds."""
    skipped = tuple(each for each in options.skip_rows if each >= first + max(count, 1))
    return replace(options, header_row=first, header_rows=count, skip_rows=skipped, columns={})


def _make_header(options: ReadOptions, reading: Reading, numbers: Sequence[int]) -> Change:
    if list(header_rows(reading)) == list(numbers):
        return "It is the header already."
    return _with_header(options, numbers[0], numbers[-1] - numbers[0] + 1)


def _add_to_header(options: ReadOptions, reading: Reading, numbers: Sequence[int]) -> Change:
    header = header_rows(reading)
    if not header or (numbers[0] != header.stop and numbers[-1] != header.start - 1):
        return "Only a row next to the header can join it."
    return _with_header(options, min(header.start, numbers[0]), len(header) + len(numbers))


def _leave_out(options: ReadOptions, reading: Reading, numbers: Sequence[int]) -> Change:
    header = header_rows(reading)
    skipped = [each for each in numbers if each in header or is_data(reading, each)]
    if not skipped:
        return "It is left out already."
    if rest := [each for each in header if each not in skipped]:
        if len(rest) < len(header):
            options = _with_header(options, rest[0], len(rest))
    elif header:
        options = replace(options, header_row=None, header_rows=None, columns={})
    kept = tuple(sorted(set(options.keep_rows) - set(skipped)))
    return replace(options, skip_rows=tuple(sorted({*options.skip_rows, *skipped})), keep_rows=kept)


def _keep(options: ReadOptions, reading: Reading, numbers: Sequence[int]) -> Change:
    header, doubted = header_rows(reading), {each.row for each in reading.doubts}
    if all(is_data(reading, each) and each not in doubted for each in numbers):
        return "It is data already."
    if numbers[0] < header.stop:
        first = min(header.start, numbers[0])
        options = _with_header(options, first, numbers[0] - first)
    skipped = tuple(sorted(set(options.skip_rows) - set(numbers)))
    return replace(
        options, keep_rows=tuple(sorted({*options.keep_rows, *numbers})), skip_rows=skipped
    )


_ACTIONS: dict[str, tuple[Callable[[ReadOptions, Reading, Sequence[int]], Change], str]] = {
    "Make header": (_make_header, "Take the names from it. The rows above are left out."),
    "Add to header": (_add_to_header, "Join its cells to the names."),
    "Leave out": (_leave_out, "Read the file without it."),
    "Keep as data": (_keep, "Read it as a row of the table, whatever it looks like."),
}


class RowActions(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._changes: dict[str, Change] = {}
        self._title = label(look="muted")
        self._buttons = {name: tool(name, partial(self._apply, name)) for name in _ACTIONS}
        self.setLayout(row(self._title, STRETCH, *self._buttons.values()))

    def _apply(self, name: str) -> None:
        self.edited.emit(self._changes[name])

    def show_rows(self, options: ReadOptions, reading: Reading, numbers: Sequence[int]) -> None:
        """`numbers` are in the file, counted from 1."""
        self.setVisible(reading.decisions.header_row is not None)
        span = f"{numbers[0]:,}" + (f"–{numbers[-1]:,}" if numbers[1:] else "") if numbers else ""
        self._title.setText(f"Row {span}" if numbers else "Click a row")
        for name, (action, help_) in _ACTIONS.items():
            change = action(options, reading, numbers) if numbers else "Click a row first."
            self._changes[name] = change
            self._buttons[name].setEnabled(not isinstance(change, str))
            self._buttons[name].setToolTip(tip(change if isinstance(change, str) else help_))
