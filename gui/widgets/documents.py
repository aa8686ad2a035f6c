"""Saving a document as Word, PDF or HTML."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.core.document import Document
from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.wording import quoted
from analysis.export.report.web import as_web_page
from gui.state import State
from gui.widgets import file_dialogs
from gui.widgets.pdf import as_pdf

FORMATS = {"Word": (".docx",), "PDF": (".pdf",), "HTML": (".html",)}


def check_suffix(path: Path) -> None:
    if (path.suffix.lower(),) not in FORMATS.values():
        raise InputError(f"The name {quoted(path.name)} must end in .docx, .pdf or .html.")


def write_document(document: Document, path: Path) -> None:
    check_suffix(path)
    if path.suffix.lower() == ".docx":
        from analysis.export.report.word import as_word

        contents = as_word(document)
    elif path.suffix.lower() == ".pdf":
        contents = as_pdf(document)
    else:
        contents = as_web_page(document).encode()
    with replacing(path) as file:
        file.write(contents)


def save_document(parent: QWidget, state: State, name: str, make: Callable[[], Document]) -> None:
    """For one without pictures, which is most likely to be printed."""
    if path := file_dialogs.ask_to_save(parent, "Save", {"PDF": FORMATS["PDF"]} | FORMATS, name):
        state.write(path, lambda _: write_document(make(), path))
