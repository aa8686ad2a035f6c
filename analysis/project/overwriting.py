"""Telling what a file is, before something is written over it."""

import zipfile
from pathlib import Path

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.models.registry import BASELINE_KIND
from analysis.project.storage import DAMAGE, DOCUMENT, document_at

FIT_COMMAND = "fit"


def is_project(path: Path) -> bool:
    """By its contents. One that is cut short still starts with its document's name."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(64)
            if start.startswith(b"PK") and DOCUMENT.encode() in start:
                return True
            return DOCUMENT in zipfile.ZipFile(file).namelist()
    except DAMAGE:
        return False


def _is_from_fit(path: Path) -> bool:
    """Format 1 does not say. There, a project of one model and its baseline is taken to be."""
    document = document_at(path)
    try:
        if document["format"] > 1:
            return bool(document["saved_from"] == FIT_COMMAND)
        kinds = [model["kind"] for model in document["project"]["models"]]
        return len(kinds) <= 2 and kinds.count(BASELINE_KIND) == 1
    except DAMAGE:
        return False


def refuse_to_replace_project(path: Path, remedy: str = "") -> None:
    if is_project(path):
        raise InputError(
            f"{quoted(str(path))} is a Leafwise project, and would be lost. "
            f"Choose another name{remedy}."
        )


def refuse_fit_over_other_work(path: Path, remedy: str) -> None:
    if path.is_file() and path.stat().st_size and not _is_from_fit(path):
        what = "a project with other work in it" if is_project(path) else "not a Leafwise project"
        raise InputError(
            f"{quoted(str(path))} is {what}, and would be lost. Choose another name{remedy}."
        )
