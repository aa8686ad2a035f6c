"""A tour of the window: every format, every model, every pane and every export."""

import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QTabWidget

import resources
from analysis.core.compiled import freshly_compiled
from analysis.core.progress import Progress
from analysis.data.reading import read_table
from analysis.data.samples import SAMPLES, Sample
from analysis.data.sources import TableFile
from analysis.export.code.python import as_python
from analysis.export.code.workbook import has_rating_table, write_rating_table
from analysis.export.tables import table_rows, write_rows
from analysis.families.tree.family import TREE
from analysis.models.registry import KINDS, family_of
from analysis.models.scoring import score
from analysis.models.training import prepare_training
from analysis.project.monitoring import with_new_data
from gui import theme
from gui.app import has_a_font
from gui.navigation import Pane
from gui.panes.export.code import LANGUAGES
from gui.panes.export.report import ReportWriting
from gui.panes.tree.pane import TreePane
from gui.plots.pictures import FORMATS
from gui.state import SavedFile
from gui.widgets.documents import FORMATS as REPORTS
from gui.window import Window
from gui.workspace.workspace import Workspace

PATIENCE_SECONDS = 600
ROWS = 400
EXPORTED = ("tree", "glm", "scorecard")
LOANS = [["120.5", "80", "", "45.25"], ["A", "B", "B", "A"]]  # the cells of every sample file


class Failure(Exception):
    pass


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Failure(what)


class Tour:
    def __init__(self, window: Window, folder: Path) -> None:
        self.window, self.state, self.folder = window, window.state, folder
        self.errors: list[str] = []
        self.fitted: set[str] = set()
        self.state.message.connect(
            lambda text, is_error: self.errors.append(text) if is_error else None
        )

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

    def open_panes(self, names: Iterable[Pane], every_tab: bool) -> None:
        workspace = self.settle()
        for name in names:
            workspace.go_to(name)
            self.settle().grab()
            for tabs in workspace.pane(name).findChildren(QTabWidget) if every_tab else ():
                for index in reversed(range(tabs.count())):
                    tabs.setCurrentIndex(index)
                    self.settle().grab()

    def predictions(self) -> list[np.ndarray]:
        project = self.state.project
        return [score(model, project.source)[0].columns[-1].values for model in project.models]

    def work_through(self, sample: Sample) -> None:
        """On its first rows, since it is the code that is on trial."""
        table = sample.make().take(np.arange(ROWS))
        self.window.files.open_sample(replace(sample, make=lambda: table))
        bench = self.settle().bench
        project = self.state.project
        outcome = prepare_training(table, (), project.roles(), project.partition).outcome
        later = TableFile("Later rows", sample.make().take(np.arange(ROWS, ROWS + 40)))
        self.state.edit("Test on new data", lambda now: with_new_data(now, later, {}))
        for kind in dict.fromkeys([TREE.kind, *KINDS]):
            if not family_of(kind).suits(outcome) or (kind in self.fitted and kind not in EXPORTED):
                continue
            bench.fit(kind)
            self.settle()
            _require(bench.model and bench.model.kind == kind, f"{kind} was not fitted")
            if not self.fitted:
                self.open_panes(Pane, every_tab=True)
            self.open_panes(
                [Pane(family_of(kind).pane), Pane.PREDICT, Pane.EVALUATE, Pane.MONITOR],
                every_tab=kind in EXPORTED,
            )
            if kind in EXPORTED:
                self.export(self.settle())
            self.fitted.add(kind)
        before, path = self.predictions(), self.folder / f"{sample.title}.leafwise"
        self.state.file = SavedFile(path, None, self.state.project.first_file.table)
        self.window.files.save()
        self.settle()
        self.window.files.open_path(path)
        self.settle()
        same = (np.array_equal(*pair) for pair in zip(before, self.predictions(), strict=True))
        _require(all(same), "a reopened project predicts differently")

    def export(self, workspace: Workspace) -> None:
        project, model = self.state.project, workspace.bench.model
        assert model is not None
        for (suffix,) in REPORTS.values() if model.kind not in self.fitted else ():
            path = self.folder / f"report{suffix}"
            path.unlink(missing_ok=True)
            ReportWriting(self.state, project).save(project, path)
            self.settle()
            _require(path.stat().st_size > 20_000, f"a {suffix} report lacks its pictures")
        for language in LANGUAGES:
            code = language.write(project, model)
            if language.suffix == ".py":
                compile(code, language.title, "exec")
            _require("predict" in code or "project.fit(" in code, f"{language.title} is empty")
        case = project.source.take(np.arange(1))
        expected, space = score(model, case)[0], dict[str, Any]()
        exec(as_python(model), space)
        found = space["predict"]({column.name: column.text(0) for column in case.columns})
        for column in (each for each in expected.columns if not each.coded):
            _require(
                np.isclose(found[column.name], column.values[0]), "the Python function differs"
            )
        if has_rating_table(model):
            write_rating_table(model, case, self.folder / "rating.xlsx")
        if model.kind == "tree" and isinstance(tree := workspace.pane(Pane.TREE), TreePane):
            for (suffix,) in FORMATS.values():
                _require(tree.diagram.picture().encoded(suffix), f"an empty {suffix} picture")

    def read_every_format(self) -> None:
        originals = sorted((resources.FOLDER / "formats").iterdir())
        _require(originals, "there is no sample of any format")
        written = [self.folder / f"written{suffix}" for suffix in (".csv", ".xlsx")]
        for path in written:
            write_rows(table_rows(read_table(originals[0]).table, Progress()), path)
        for path in originals + written:
            self.window.files.open_path(path)
            self.settle()
            project = self.state.project
            cells = [
                [each.text(row) for row in range(len(each))] for each in project.source.columns
            ]
            _require((project.title, cells) == (path.name, LOANS), f"{path.name} is misread")
        print("ok:", ", ".join(path.name.partition(".")[2] for path in originals))

    def run(self) -> None:
        menus = self.window.menus.font().pixelSize()
        _require(menus == theme.TEXT_PIXELS, "menus and tables have another size of text")
        self.read_every_format()
        for sample in (SAMPLES[0], SAMPLES[2]):  # classes, then counts with an exposure
            self.work_through(sample)
            print(f"ok: {sample.title}", flush=True)
        _require(self.fitted == set(KINDS), f"no sample suits {set(KINDS) - self.fitted}")
        if getattr(sys, "frozen", False):
            _require(has_a_font(), "there is no font to write with")
            _require(not self.window.windowIcon().pixmap(32).isNull(), "Qt cannot draw SVG icons")
            notices = (resources.FOLDER.parent / "THIRD-PARTY-NOTICES.txt").read_text("utf-8")
            _require("GNU LESSER GENERAL PUBLIC LICENSE" in notices, "Qt's licence is missing")
            _require(not freshly_compiled(), f"the bundle had to compile {freshly_compiled()}")
