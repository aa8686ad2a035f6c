"""The app's own folder, which holds the log and the autosaved work."""

import faulthandler
import logging
import logging.handlers
import os
import platform
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from analysis import VERSION

LOG_BYTES = 1 << 20
log = logging.getLogger("leafwise")


def user_folder() -> Path:
    place = QStandardPaths.StandardLocation.GenericDataLocation
    usual = Path(QStandardPaths.writableLocation(place)) / "Leafwise"
    return Path(os.environ.get("LEAFWISE_HOME", usual))


def make_private(folder: Path) -> Path:
    """It may hold copies of the user's data."""
    for each in (user_folder(), folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def log_path() -> Path:
    return user_folder() / "leafwise.log"


def start_log() -> None:
    """Without a folder to write in, errors go to standard error."""
    with suppress(OSError):
        folder = make_private(user_folder())
        handler = logging.handlers.RotatingFileHandler(log_path(), "a", LOG_BYTES, 1, "utf-8", True)
        system = f"Leafwise {VERSION} on {platform.system()} {platform.release()}"
        handler.setFormatter(logging.Formatter(f"%(asctime)s {system}: %(message)s"))
        log.addHandler(handler)
        faulthandler.enable((folder / "crashes.log").open("a"))
