"""Seeded random use of the window: any control on screen, whether or not a job is running.

Jobs run on their threads as usual, but the monkey says when each does its work, when its result
arrives, and when timers fire. So a seed gives the same actions on any machine.
"""

import random
import threading
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from analysis.core.progress import Progress
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import judged_on
from analysis.models.registry import KINDS
from analysis.prepare.partition import Partition
from analysis.prepare.steps.columns import AddLog
from analysis.prepare.steps.rows import FilterRows
from analysis.project import edits
from analysis.project.recipe_edits import add_steps
from analysis.project.storage import load_project, save_project
from analysis.tuning import search
from gui.history import History
from gui.navigation import Pane
from gui.plots.tree.surface import Surface
from gui.widgets.import_preview.origin import Origin
from gui.workspace.workspace import PANES
from tests.gui.driver import LEFT, PLAIN
from tests.tables import predict

TYPED = (
    "",
    "0",
    "1",
    "2",
    "5",
    "0.3",
    "0,05",
    "-1",
    "1e400",
    "x",
    "x > 0",
    "<b>",
    "A",
    "nan",
    "9" * 30,
)
CONTROLS = (
    QAbstractButton,
    QComboBox,
    QLineEdit,
    QTabBar,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    Surface,
)
KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Space)
FEW = {
    "forest": {"trees": 10},
    "bagging": {"trees": 10},
    "adaboost": {"rounds": 10},
    "boosting": {"rounds": 20},
    "voting": {"members": "tree,glm"},
    "stacking": {"members": "tree,glm", "folds": 2},
}
MAY_ADD_MODELS = (
    "Find the best model",
    "Fit",
    "Refit on all",
    "Refit all",
    "Prune here",
    "Start from",
    "Split",
    "Grow",
    "Edit ",
)


def _first_two(candidates):
    return lambda *arguments: candidates(*arguments)[:2]


def _contents(project):
    return [len(each.trials.done) for each in project.tuning] + [
        (
            each.name,
            each.cutoff,
            project.staleness(each),
            each.out_of_fold is None,
            predict(each, each.data).tobytes(),
        )
        for each in project.models
    ]


class Monkey:
    def __init__(self, app, files, seed, monkeypatch):
        self.app, self.state, self.files, self.rng = app, app.state, files, random.Random(seed)
        self.done, self._ended, self._timers = [], {}, {}
        self.tally, self._gates = Counter(), {}
        jobs, run, add = self.state.jobs, self.state.jobs._run, History.add

        def gated(job, work):
            self._gate(job).wait()
            run(job, work)

        def watched(history, project, label, gesture):
            self._check_step(history.now.project, project, label)
            add(history, project, label, gesture)

        monkeypatch.setattr(jobs, "_returned", SimpleNamespace(emit=self._ended.__setitem__))
        monkeypatch.setattr(jobs, "_run", gated)
        monkeypatch.setattr(History, "add", watched)
        monkeypatch.setattr(QTimer, "start", lambda timer, *_: self._timers.update({timer: None}))
        monkeypatch.setattr(QTimer, "stop", lambda timer: self._timers.pop(timer, None))
        monkeypatch.setattr("gui.jobs.thread_count", lambda: 3)
        for name in ("grid", "at_random"):
            monkeypatch.setattr(search, name, _first_two(getattr(search, name)))

    def _gate(self, job):
        return self._gates.setdefault(job, threading.Event())

    def _check_step(self, before, after, label):
        """A model goes only when it is deleted, and comes only when it is asked for."""

        def lacking(these, others):
            return [
                one
                for one in these.models
                if not any(one.name == m.name or one.fitted is m.fitted for m in others.models)
            ]

        gone = [f"Delete {each.name}" for each in lacking(before, after)]
        assert gone == ([label] if label.startswith("Delete") else [])
        new = [each for each in lacking(after, before) if each.kind != "baseline"]
        assert not new or label.startswith(MAY_ADD_MODELS), label
        self.tally[label.split()[0]] += 1

    def _spot(self, widget):
        return QPoint(
            self.rng.randrange(max(widget.width(), 1)), self.rng.randrange(max(widget.height(), 1))
        )

    def _press_or_drag(self, surface):
        start, end = self._spot(surface), self._spot(surface)
        QTest.mousePress(surface, LEFT, PLAIN, start)
        if self.rng.random() < 0.3:
            QTest.mouseMove(surface, start := end)
        QTest.mouseRelease(surface, LEFT, PLAIN, start)

    def use_a_control(self):
        within = (
            self.app.window
            if self.app.window.files.preview or not self.app.workspace
            else self.app.workspace.pane(self.app.workspace.current)
        )
        usable = [
            w
            for w in within.findChildren(QWidget)
            if isinstance(w, CONTROLS) and w.isVisible() and w.isEnabled()
        ]
        usable = [
            w
            for w in usable
            if not (isinstance(w, QAbstractButton) and hasattr(w, "menu") and w.menu())
        ]
        if not usable:
            return
        widget, rng = self.rng.choice(usable), self.rng
        self.done[-1] += (
            f" {type(widget).__name__} "
            f"{widget.accessibleName() or getattr(widget, 'text', str)()!r}"
        )
        if isinstance(widget, QAbstractButton):
            widget.click()
        elif isinstance(widget, QComboBox):
            if widget.count():
                widget.setCurrentIndex(rng.randrange(widget.count()))
                widget.activated.emit(widget.currentIndex())
        elif isinstance(widget, QLineEdit):
            widget.selectAll()
            QTest.keyClick(widget, Qt.Key.Key_Delete)
            QTest.keyClicks(widget, rng.choice(TYPED))
            QTest.keyClick(widget, Qt.Key.Key_Return)
        elif isinstance(widget, QTabBar):
            shown = [
                at
                for at in range(widget.count())
                if widget.isTabVisible(at) and widget.isTabEnabled(at)
            ]
            widget.setCurrentIndex(rng.choice(shown or [0]))
        elif isinstance(widget, QAbstractScrollArea | Surface) and rng.random() < 0.8:
            self._press_or_drag(widget if isinstance(widget, Surface) else widget.viewport())
        else:
            QTest.keyClick(widget, rng.choice(KEYS))

    def open(self):
        self.app.window.files.open_path(self.rng.choice(self.files))
        self.wait()

    def choose_target(self):
        picker = self.app.workspace.target_bar.target
        at = picker.findText(self.rng.choice(["yes", "yes", "grade", "amount", "claims", "plan"]))
        if at >= 0:
            picker.activated.emit(at)

    def _keep_models_small(self):
        self.app.workspace.bench.drafts |= {kind: dict(few) for kind, few in FEW.items()}

    def tune(self):
        self._keep_models_small()
        pane = self.app.workspace.pane(Pane.TUNE)
        pane.refresh()  # as when it is shown
        self.rng.choice([pane._search, pane._learn])()

    def fit(self):
        if self.state.project.choices.target is None:
            self.choose_target()
        self._keep_models_small()
        self.app.workspace.bench.fit(
            self.rng.choice(["tree", "tree", "tree", "glm", "glm", "additive", "scorecard", *KINDS])
        )
        if self.rng.random() < 0.4:
            self.wait()

    def go(self):
        self.app.workspace.go_to(self.rng.choice(list(PANES)))

    def select(self):
        if models := self.state.project.models:
            self.app.workspace.bench.select(self.rng.choice(models).name)

    def refit(self):
        self.app.workspace.models.refit()

    def delete(self):
        self.app.workspace.models.delete()

    def rename(self):
        if name := self.state.project.selected:
            new = f"Model {self.rng.randrange(30)}"
            self.state.edit("Rename", lambda project: edits.rename_model(project, name, new))

    def add_a_step(self):
        """Some are refused."""
        step = self.rng.choice(
            [FilterRows(f"z > {-self.rng.randrange(1, 3)}"), AddLog("weight"), AddLog("absent")]
        )
        self.state.edit_slowly("Add a step", lambda project: add_steps(project, [step]))

    def change_the_split(self):
        split = Partition(seed=self.rng.randrange(3))
        self.state.edit("Change split", lambda project: replace(project, partition=split))

    def import_again(self):
        path = self.rng.choice([each for each in self.files if each.suffix == ".csv"])
        self.app.window.files._replace_table(Origin(path), Origin(path).read(Progress()))

    def give_new_data(self):
        origin = Origin(self.rng.choice([each for each in self.files if each.suffix == ".csv"]))
        self.app.workspace.go_to(Pane.MONITOR)
        self.app.workspace.pane(Pane.MONITOR).buttons.take(origin, origin.read(Progress()))

    def undo(self):
        before, is_busy = self.state.project, bool(self.state._undoable)
        self.state.undo()
        assert not is_busy or self.state.project is before

    def redo(self):
        self.state.redo()

    def cancel(self):
        self.state.jobs.cancel_latest()

    def save(self):
        self.app.window.files.save()

    def close(self):
        self.app.window.files.leave(lambda: self.state.open(None))

    def _work(self, job):
        self._gate(job).set()
        self.state.jobs._threads[job].join()

    def _deliver(self, job):
        self._work(job)
        del self._gates[job]
        self.state.jobs._deliver(job, self._ended.pop(job))
        self.tally[f"{job.lane.name.lower()} jobs {job.status.name.lower()}"] += 1
        QApplication.processEvents()

    def let_one_job_work(self):
        if waiting := list(self.state.jobs._threads):
            self._work(self.rng.choice(waiting))

    def let_one_job_end(self):
        if waiting := list(self.state.jobs._threads):
            self._deliver(self.rng.choice(waiting))

    def let_timers_fire(self):
        for timer in list(self._timers):
            if timer in self._timers and isValid(timer):
                if timer.isSingleShot():
                    del self._timers[timer]
                timer.timeout.emit()

    def wait(self):
        QApplication.processEvents()
        while self.state.jobs._threads:
            self.let_one_job_end()
        assert not self.state.jobs.running and not self.state._pending

    def save_and_reopen(self):
        project, path = self.state.project, self.files[-1].with_stem("checkpoint")
        save_project(project, path, saved_from="window")
        again = load_project(path)
        assert _contents(again) == _contents(project)
        self.tally["checkpoints"] += 1
        if self.rng.random() < 0.15:
            self.app.window.files.open_path(path)

    def check_the_numbers(self):
        """Those on screen must be what the project, as it now stands, gives afresh."""
        workspace = self.app.workspace
        workspace.go_to(Pane.EVALUATE)
        self.wait()
        if workspace is not self.app.workspace or self.app.window.files.preview:
            return
        project, listed = self.state.project, workspace.models.list
        for model in project.models[-2:]:
            shown = listed.findItems(
                model.name, Qt.MatchFlag.MatchFixedString | Qt.MatchFlag.MatchCaseSensitive
            )[-1].text(1)
            if model is project.selected_model:
                assert workspace.stale.isVisible() == bool(project.staleness(model))
            board = project.scoreboard(model)
            line = board.line(model)
            assert shown.endswith(board.text(line.figure(judged_on(model).label)))
            assessment = assess(model, score_parts(model, model.data), board.measure.power)
            grid = workspace.pane(Pane.EVALUATE).results.figures
            if model is project.selected_model and grid.isVisible():
                expected = figures(model, assessment[min(assessment)])
                beside = [figures(model, each) for each in assessment.values()]
                assert [line[1] for line in self.app.cells(grid)] == [
                    METRICS[name].text_among(each[name] for each in beside)(value)
                    for name, value in expected.items()
                ]
            self.tally["figures"] += 1

    def act(self):
        weights = {
            self.use_a_control: 160, self.go: 16, self.fit: 14, self.tune: 2, self.select: 6,
            self.wait: 12, self.let_one_job_work: 8, self.let_one_job_end: 40,
            self.let_timers_fire: 6, self.undo: 8, self.redo: 4, self.cancel: 4,
            self.choose_target: 2, self.refit: 5, self.delete: 5, self.rename: 3,
            self.add_a_step: 3, self.change_the_split: 2, self.import_again: 2, self.save: 3,
            self.check_the_numbers: 5, self.save_and_reopen: 3, self.open: 0.6, self.close: 0.4,
            self.give_new_data: 4,
        }  # fmt: skip
        if self.app.workspace is None:
            weights = {self.open: 1}
        action = self.rng.choices(list(weights), list(weights.values()))[0]
        self.done.append(action.__name__)
        action()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        while popup := QApplication.activePopupWidget():
            popup.close()
        while dialog := QApplication.activeModalWidget():
            self.rng.choice([dialog.accept, dialog.reject])()
