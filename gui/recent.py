"""The files that were opened or saved last."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

MOST_RECENT = 10


def recent_files() -> list[Path]:
    stored: Any = QSettings().value("recent", [], list)
    return [Path(path) for path in stored]


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    QSettings().setValue("recent", [str(each) for each in paths][:MOST_RECENT])
