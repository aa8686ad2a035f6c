"""Asking where to open and save, starting in the folder last used."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QDir, QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

Formats = Mapping[str, Sequence[str]]  # a name, and its suffixes


def _ask(parent: QWidget, title: str, formats: Formats, save_as: str | None) -> Path | None:
    settings = QSettings()
    dialog = QFileDialog(parent, title, str(settings.value("folder", QDir.homePath())))
    filters = {
        f"{name} ({' '.join('*' + suffix for suffix in suffixes)})": suffixes[0]
        for name, suffixes in formats.items()
    }
    dialog.setNameFilters(list(filters))
    if save_as is None:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    else:
        # The dialog adds the suffix itself, so that it asks before replacing that file.
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(next(iter(filters.values())))
        dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(filters[name]))
        dialog.selectFile(re.sub(r'[\\/:*?"<>|.]', " ", save_as).strip())
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path is not None:
        settings.setValue("folder", str(path.parent))
    return path


def ask_for_table(parent: QWidget, title: str, also: Formats) -> Path | None:
    from analysis.data.reading.formats import FILE_FILTERS

    formats = {**also, **FILE_FILTERS}
    name = "Tables and projects" if also else "Tables"
    every = {name: [suffix for each in formats.values() for suffix in each]}
    return _ask(parent, title, every | formats | {"All files": ("",)}, None)


def ask_to_save(parent: QWidget, title: str, formats: Formats, name: str) -> Path | None:
    return _ask(parent, title, formats, name)
