"""`leafwise selftest`: fit every model, open every pane, and say whether all went well."""

import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication, QTabWidget

from analysis.core.compiled import freshly_compiled
from analysis.core.progress import Progress
from analysis.data.samples import SAMPLES, Sample
from analysis.export.tables import table_rows, write_rows
from analysis.models.registry import FAMILIES
from analysis.models.scoring import score
from analysis.models.training import prepare_training
from gui.app import make_application
from gui.panes.tree.pane import TreePane
from gui.plots.pictures import FORMATS
from gui.window import Window
from gui.workspace.workspace import PANES, Workspace

PATIENCE_SECONDS = 600


class Failure(Exception):
    pass


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Failure(what)


class Tour:
    def __init__(self, window: Window, folder: Path) -> None:
        self.window, self.state, self.folder = window, window.state, folder
        self.errors: list[str] = []
        self.state.message.connect(lambda text, is_error: self.errors.extend([text] * is_error))

    def settle(self) -> Workspace:
        deadline = time.monotonic() + PATIENCE_SECONDS
        QApplication.processEvents()
        while self.state.jobs.running and not self.errors:
            _require(time.monotonic() < deadline, "a job did not end")
            time.sleep(0.002)
            QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        _require(not self.errors, " ".join(self.errors))
        assert self.window.workspace is not None
        return self.window.workspace

    def open_every_pane(self) -> None:
        workspace = self.settle()
        for name in PANES:
            workspace.go_to(name)
            self.settle().grab()
            for tabs in workspace.pane(name).findChildren(QTabWidget):
                for index in reversed(range(tabs.count())):
                    tabs.setCurrentIndex(index)
                    self.settle().grab()

    def predictions(self) -> list[np.ndarray]:
        project = self.state.project
        return [score(model, project.source)[0].columns[-1].values for model in project.models]

    def work_through(self, sample: Sample) -> None:
        self.window.files.open_sample(sample)
        bench = self.settle().bench
        project = self.state.project
        outcome = prepare_training(project.source, (), project.roles(), project.partition).outcome
        for kind, family in FAMILIES.items():
            if not family.suits(outcome):
                continue
            bench.fit(kind)
            self.open_every_pane()
            _require(bench.model and bench.model.kind == kind, f"{kind} was not fitted")
            tree = self.settle().pane("Tree")
            if isinstance(tree, TreePane) and tree.explorer.has_tree:
                for (suffix,) in FORMATS.values():
                    _require(tree.diagram.picture().encoded(suffix), f"an empty {suffix} picture")
        before, self.state.path = self.predictions(), self.folder / "project.leafwise"
        self.window.files.save()
        self.settle()
        self.window.files.open_path(self.state.path)
        self.settle()
        same = (np.array_equal(*pair) for pair in zip(before, self.predictions(), strict=True))
        _require(all(same), "a reopened project predicts differently")

    def read_back(self, suffix: str) -> None:
        table, path = SAMPLES[0].make(), self.folder / f"table{suffix}"
        write_rows(table_rows(table, Progress()), path)
        self.window.files.open_path(path)
        self.settle()
        for wrote, read in zip(table.columns, self.state.project.source.columns, strict=True):
            _require(np.allclose(wrote.values, read.values), f"{suffix} changed {wrote.name}")

    def run(self) -> None:
        for sample in SAMPLES:
            self.work_through(sample)
            print(f"ok: {sample.title}")
        for suffix in (".csv", ".xlsx"):
            self.read_back(suffix)
            print(f"ok: {suffix}")
        if getattr(sys, "frozen", False):
            _require(not freshly_compiled(), f"the bundle had to compile {freshly_compiled()}")


def main() -> int:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = make_application()
    with tempfile.TemporaryDirectory() as folder:
        # The user's own settings and recent files stay out of it.
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = Window()
        window.show()
        tour = Tour(window, Path(folder))
        sys.excepthook = lambda *error: tour.errors.append(
            "".join(traceback.format_exception(*error))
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
