"""Asking where to save a table, and writing it there in a job."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QWidget

from analysis.core.files import refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.export.tables import Cell, write_rows
from gui.state import State
from gui.widgets import file_dialogs

FORMATS = {"CSV": (".csv",), "Excel": (".xlsx",)}
Lines = Callable[[Progress], Iterable[Sequence[Cell]]]


def spreadsheet_decimal() -> str:
    """The mark that a spreadsheet on this computer expects."""
    return "," if QLocale().decimalPoint() == "," else "."


def save_table(
    owner: QWidget, state: State, title: str, name: str, lines: Lines, *inputs: Path
) -> None:
    """`inputs` are files that it must not replace."""
    if path := file_dialogs.ask_to_save(owner, title, FORMATS, name):
        decimal = spreadsheet_decimal()

        def work(progress: Progress) -> None:
            refuse_to_overwrite(path, *inputs)
            write_rows(lines(progress), path, decimal)

        state.write(path, work)
