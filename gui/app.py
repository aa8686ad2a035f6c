"""Starting and ending the application."""

import gc
import os
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QSettings, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QFont, QFontDatabase, QFontMetrics
from PySide6.QtWidgets import QApplication

import resources
from analysis.core.progress import Progress
from gui.jobs import Lane, explain
from gui.user_folder import start_log
from gui.window import Window

SECONDS_TO_STOP = 2.0
COLLECTIONS_PER_FULL_ONE = 300


class Application(QApplication):
    """macOS names a file that is double-clicked, or dropped on the Dock's icon, in an event."""

    file_requested = Signal(Path)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_requested.emit(Path(event.file()))
            return True
        return super().event(event)


def has_a_font() -> bool:
    return QFontMetrics(QApplication.font()).inFont("a")


def _use_own_font() -> None:
    """The Linux bundle carries one, for a minimal system."""
    for path in sorted(resources.FOLDER.glob("fonts/*.ttf")):
        QFontDatabase.addApplicationFont(str(path))
    QFont.insertSubstitution("monospace", "DejaVu Sans Mono")
    QApplication.setFont(QFont("DejaVu Sans"))


def make_application() -> Application:
    # macOS sends that event for each argument too, and Qt drops it for those that it was given.
    app = Application(sys.argv)
    app.setOrganizationName("Leafwise")
    app.setApplicationName("Leafwise")
    if not has_a_font():
        _use_own_font()
    # Every call into Qt gives up the GIL, and a busy job keeps it for this long each time.
    sys.setswitchinterval(0.0002)
    # Python collects on whichever thread allocates, and Qt objects must die on this one.
    gc.disable()
    timer = QTimer(app, interval=200)
    timer.timeout.connect(_collect)
    timer.start()
    return app


def _collect() -> None:
    """Young objects in small, frequent batches, so that no collection stalls the window."""
    young, _, collections = gc.get_count()
    if young > gc.get_threshold()[0]:
        gc.collect(2 if collections > COLLECTIONS_PER_FULL_ONE else 1)


def _load_engine(_: Progress) -> None:
    from analysis.models.warm_up import warm_up

    warm_up("tree")


def main(file: str | None = None) -> int:
    app = make_application()
    start_log()
    window = Window()

    def report(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
        window.state.fail(explain(error))

    sys.excepthook = report
    app.file_requested.connect(window.files.open_path)
    window.show()
    if file is not None:
        window.files.open_path(Path(file))
    window.state.run("", _load_engine, lane=Lane.LONG)
    status = app.exec()
    window.state.jobs.cancel_all()
    if not window.state.jobs.wait(SECONDS_TO_STOP):
        # Only a library call is left, such as compiling, and nothing waits for its result.
        QSettings().sync()
        os._exit(status)
    return status
