"""The real window, set up for measuring."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QTabBar, QWidget

from analysis.core.settings import Value
from analysis.data.roles import RoleChoices
from benchmarks.processes import portfolio_file
from gui.app import make_application
from gui.window import Window
from gui.workspace.workspace import Workspace

Found = TypeVar("Found", bound=QWidget)


class Bench:
    def __init__(self, stops_at_errors: bool = True) -> None:
        self._app, self._settings = make_application(), tempfile.TemporaryDirectory()
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, self._settings.name
        )
        os.environ["LEAFWISE_HOME"] = self._settings.name
        self.window = Window()
        self.state = self.window.state
        if stops_at_errors:
            self.state.message.connect(lambda text, is_error: is_error and sys.exit(text))
        self.window.show()
        self.longest_stall = 0.0

    @property
    def workspace(self) -> Workspace:
        assert self.window.workspace is not None
        return self.window.workspace

    def settle(self) -> None:
        """Run the event loop until no job is left, noting its longest turn."""
        idle_turns = 0
        while idle_turns < 3:
            start = time.perf_counter()
            time.sleep(0.001)
            QApplication.processEvents()
            self.longest_stall = max(self.longest_stall, time.perf_counter() - start)
            idle_turns = 0 if self.state.jobs.running else idle_turns + 1

    def shown(self, kind: type[Found], name: str = "") -> Iterator[Found]:
        for each in self.window.findChildren(kind):
            names = (
                each.accessibleName(),
                each.text() if isinstance(each, QAbstractButton) else "",
            )
            if each.isVisible() and any(text.startswith(name) for text in names):
                yield each

    def press(self, name: str) -> None:
        min(self.shown(QAbstractButton, name), key=lambda each: len(each.text())).click()

    def pick(self, name: str, text: str) -> None:
        picker = next(self.shown(QComboBox, name))
        picker.setCurrentIndex(
            next(at for at in range(picker.count()) if picker.itemText(at).startswith(text))
        )
        picker.activated.emit(picker.currentIndex())

    def type(self, name: str, text: str) -> None:
        field = next(self.shown(QLineEdit, name))
        field.setText(text)
        field.textEdited.emit(text)

    def tab(self, title: str) -> None:
        bar, at = next(
            (bar, at)
            for bar in self.shown(QTabBar)
            for at in range(bar.count())
            if bar.tabText(at).startswith(title)
        )
        bar.setCurrentIndex(at)

    def open_portfolio(self, rows: int, target: str, predictors: Sequence[str]) -> None:
        self.state.open(None)
        with portfolio_file(rows) as path:
            self.window.files.open_path(path)
            self.settle()
        predicts = {name: name in predictors for name in self.state.project.table.names}
        self.state.edit(
            "Roles", lambda p: replace(p, choices=RoleChoices(target, predicts=predicts))
        )
        self.settle()

    def fit(self, kind: str, **settings: Value) -> None:
        self.workspace.bench.drafts[kind] = settings
        self.workspace.bench.fit(kind)
        self.settle()

    def close(self) -> None:
        self.state.open(None)
        self.state.jobs.wait(60)
