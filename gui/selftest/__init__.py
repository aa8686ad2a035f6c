"""`leafwise selftest`: work through the whole app, and say whether all went well."""

import os
import sys
import tempfile
import traceback
from pathlib import Path

from PySide6.QtCore import QSettings, qInstallMessageHandler

from gui.app import make_application
from gui.selftest.tour import PATIENCE_SECONDS, Failure, Tour
from gui.window import Window


def _print_unless_about_having_no_screen(_kind: object, _context: object, text: str) -> None:
    if not text.startswith("This plugin does not support"):
        print(text, file=sys.stderr)


def main() -> int:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    qInstallMessageHandler(_print_unless_about_having_no_screen)
    app = make_application()
    with tempfile.TemporaryDirectory() as folder:
        # The user's own settings and recent files stay out of it.
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        os.environ["LEAFWISE_HOME"] = folder
        window = Window()
        window.show()
        tour = Tour(window, Path(folder))
        sys.excepthook = lambda *error: tour.errors.append(
            "".join(traceback.format_exception(*error))
        )
        sys.addaudithook(
            lambda event, _: (
                tour.errors.append("a socket was opened") if event == "socket.__new__" else None
            )
        )
        try:
            tour.run()
        except Exception as error:
            tour.errors = [str(error) if isinstance(error, Failure) else traceback.format_exc()]
        window.state.open(None)
        window.state.jobs.wait(PATIENCE_SECONDS)
        app.processEvents()
    print(f"Self-test failed: {tour.errors[0]}" if tour.errors else "Self-test passed.")
    return 1 if tour.errors else 0
