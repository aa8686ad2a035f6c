"""Seeded random use of the window: any control on screen, whether or not a job is running.

Jobs run on their threads as usual, but the monkey says when each result arrives and when timers
fire. So a seed gives the same actions on any machine.
"""

import random
import re
import time
from functools import partial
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

from analysis.evaluate.assessment import assess, figures, headline, score_parts
from analysis.evaluate.glossary import METRICS
from analysis.models.registry import FAMILIES
from gui.plots.tree.canvas import Canvas
from gui.workspace.workspace import PANES
from tests.gui.driver import LEFT, PLAIN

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
    Canvas,
)
KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Space)
# Jobs that it always cancels. How far they had got would depend on the machine, so they stand
# still.
SLOW = re.compile(
    "first set|Tun|earch|earning|(Cross-validating|Fitting) (Vot|Stack)|Cross-validating "
    "(Ada|Bag|Boo|For|SVM)"
)
FEW = {
    "forest": {"trees": 10},
    "bagging": {"trees": 10},
    "adaboost": {"rounds": 10},
    "boosting": {"rounds": 20},
}


def _never_end(progress):
    while True:
        progress.check()
        time.sleep(0.005)


def _start(start, job):
    if SLOW.search(job.title):
        job.work = _never_end
    return start(job)


class Monkey:
    def __init__(self, app, files, seed, monkeypatch):
        self.app, self.state, self.files, self.rng = app, app.state, files, random.Random(seed)
        self.done, self.figures_checked, self._ended, self._timers = [], 0, {}, {}
        held_back = SimpleNamespace(emit=lambda job, *outcome: self._ended.update({job: outcome}))
        monkeypatch.setattr(self.state.jobs, "_ended", held_back)
        monkeypatch.setattr(self.state.jobs, "start", partial(_start, self.state.jobs.start))
        monkeypatch.setattr(QTimer, "start", lambda timer, *_: self._timers.update({timer: None}))
        monkeypatch.setattr(QTimer, "stop", lambda timer: self._timers.pop(timer, None))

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
            else self.app.workspace.pane(self.app.workspace.navigation.currentItem().text())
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
        elif isinstance(widget, QAbstractScrollArea | Canvas) and rng.random() < 0.8:
            self._press_or_drag(widget if isinstance(widget, Canvas) else widget.viewport())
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

    def fit(self):
        if self.state.project.choices.target is None:
            self.choose_target()
        self.app.workspace.bench.drafts |= {kind: dict(few) for kind, few in FEW.items()}
        self.app.workspace.bench.fit(
            self.rng.choice(["tree", "tree", "tree", "glm", "glm", *FAMILIES])
        )
        if self.rng.random() < 0.6:
            self.wait()

    def go(self):
        self.app.workspace.go_to(self.rng.choice(list(PANES)))

    def select(self):
        if models := self.state.project.models:
            self.app.workspace.bench.select(self.rng.choice(models).name)

    def delete_in_the_middle_of_a_refit(self):
        self.app.workspace.models.refit()
        self.app.workspace.models.delete()

    def undo(self):
        self.state.undo()

    def redo(self):
        self.state.redo()

    def cancel(self):
        self.state.jobs.cancel_latest()

    def save(self):
        self.app.window.files.save()

    def close(self):
        self.app.window.files.leave(lambda: self.state.open(None))

    def _deliver(self, job):
        jobs = self.state.jobs
        if SLOW.search(job.title):
            jobs.cancel(job)
        jobs._threads[job].join()
        jobs._deliver(job, *self._ended.pop(job))
        QApplication.processEvents()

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
        while job := next(iter(self.state.jobs._threads), None):
            self._deliver(job)

    def check_the_numbers(self):
        """Those on screen must be what the project, as it now stands, gives afresh."""
        workspace = self.app.workspace
        workspace.go_to("Evaluate")
        self.wait()
        if workspace is not self.app.workspace or self.app.window.files.preview:
            return
        project, listed = self.state.project, workspace.models.list
        for model in project.models[-3:]:
            shown = listed.findItems(
                model.name, Qt.MatchFlag.MatchFixedString | Qt.MatchFlag.MatchCaseSensitive
            )[-1].text(1)
            if project.staleness(model):
                assert shown == "stale"
                assert model is not project.selected_model or workspace.stale.isVisible()
                continue
            assessment = assess(model, score_parts(model, project.source))
            _, name, value = headline(model, assessment)
            assert shown.endswith(METRICS[name].text(value))
            grid = workspace.pane("Evaluate").results.figures
            if model is project.selected_model and grid.isVisible():
                expected = figures(model, assessment[min(assessment)])
                assert [line[1] for line in self.app.cells(grid)] == [
                    METRICS[name].text(value) for name, value in expected.items()
                ]
            self.figures_checked += 1

    def act(self):
        weights = {
            self.use_a_control: 200, self.go: 16, self.fit: 12, self.wait: 20, self.select: 6,
            self.let_one_job_end: 25, self.let_timers_fire: 6,
            self.undo: 6, self.redo: 4, self.cancel: 5, self.choose_target: 2, self.save: 1,
            self.delete_in_the_middle_of_a_refit: 3, self.check_the_numbers: 5, self.open: 0.6,
            self.close: 0.4,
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
