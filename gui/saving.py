"""Saving a project, and asking before any work would be lost."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from analysis.core.errors import InputError
from analysis.core.files import free_path, same_file
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted
from gui.jobs import Job, Lane
from gui.recent import remember
from gui.state import SavedFile, State
from gui.widgets import file_dialogs

PROJECT_SUFFIX = ".leafwise"
PROJECTS = {"Leafwise project": (PROJECT_SUFFIX,)}
Button = QMessageBox.StandardButton
Then = Callable[[], Any]


def _ask(parent: QWidget, title: str, text: str, more: str, names: Mapping[Button, str]) -> int:
    """Save is the default, and Escape cancels."""
    box = QMessageBox(QMessageBox.Icon.Question, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{more}".strip())
    box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
    box.setDefaultButton(Button.Save)
    for button, name in names.items():
        box.button(button).setText(name)
    answer = box.exec()
    box.deleteLater()
    return answer


class Saving(QObject):
    def __init__(self, window: QWidget, state: State) -> None:
        super().__init__(window)
        self._window, self._state = window, state
        self._job: Job | None = None
        self._next: Then | None = None
        state.opened.connect(self._forget_next)
        state.jobs.ended.connect(self._start_next)

    def _forget_next(self) -> None:
        self._next = None

    def _start_next(self) -> None:
        if self._next and not (self._job and self._job.pending):
            start, self._next = self._next, None
            start()

    def save(self, then: Then = lambda: None, choose_path: bool = False) -> None:
        """After any earlier save, or the older state could reach the disk last."""
        self._next = partial(self._save, then, choose_path)
        self._start_next()

    def _choose_path(self) -> Path | None:
        name = Path(self._state.title).stem
        path = file_dialogs.ask_to_save(self._window, "Save project", PROJECTS, name)
        if path is None or path.suffix.lower() == PROJECT_SUFFIX:
            return path
        path = path.with_name(path.name + PROJECT_SUFFIX)  # claims.csv must not be replaced
        if path.exists():
            self._state.fail(f"{quoted(path.name)} exists. To replace it, choose it by that name.")
            return None
        return path

    def _save(self, then: Then, choose_path: bool) -> None:
        from analysis.project.storage import fingerprint

        state, file = self._state, self._state.file
        path = self._choose_path() if file is None or choose_path else file.path
        if path is None:
            return
        found, danger = fingerprint(path), ""
        if file and same_file(path, file.path):
            if found != file.fingerprint:
                danger = (
                    f"{quoted(path.name)} has changed on disk since this window opened or saved "
                    "it. Another window or person may have saved their work there."
                )
            elif state.project.source is not file.source and not choose_path:
                danger = f"{quoted(path.name)} holds the table that you have replaced."
        if danger:
            other = free_path(path)
            answer = _ask(
                self._window,
                "Keep both?",
                danger,
                f"Keep both leaves it as it is, and saves your work as {quoted(other.name)}.",
                {Button.Save: "Keep both", Button.Discard: "Replace it"},
            )
            if answer == Button.Save:
                path, found = other, None
            elif answer != Button.Discard:
                return
        if state.is_open:
            self._write(path, found, then)

    def _write(self, path: Path, expected: Hashable, then: Then) -> None:
        from analysis.project.storage import fingerprint, save_project

        state = self._state
        history, project, identity = state.history, state.project, state.identity

        def last_check() -> None:
            if fingerprint(path) != expected:
                raise InputError(f"{quoted(path.name)} changed on disk meanwhile. Save again.")

        def work(progress: Progress) -> Hashable:
            return save_project(project, path, progress, "window", last_check)

        def done(written: Hashable) -> None:
            remember(path)
            if state.history is history:
                state.mark_saved(SavedFile(path, written, project.source), identity)
                then()

        self._job = state.run(f"Saving {path.name}", work, done, Lane.WRITING, is_work=True)

    def _wait_for(self, matters: Callable[[Job], bool], then: Then) -> None:
        """If one of those jobs fails, the project stays open, so that the reason can be read."""
        state, history = self._state, self._state.history
        if not (jobs := list(filter(matters, state.unfinished))):
            then()
            return
        box = QMessageBox(
            QMessageBox.Icon.Information, "Finishing", "", Button.Cancel, self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Waiting for {listed([quoted(job.title) for job in jobs], 3)}…")
        box.button(Button.Cancel).setText("Keep the project open")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def ended(job: Job) -> None:
            has_failed = job.is_work and bool(job.fault)
            if has_failed or not any(map(matters, state.unfinished)):
                box.reject()
                if not has_failed and state.history is history:
                    then()

        state.jobs.ended.connect(ended)
        box.finished.connect(lambda: state.jobs.ended.disconnect(ended))
        box.open()

    def leave(self, then: Then) -> None:
        """Go on once nothing would be lost, or the user has said to drop it."""
        state = self._state
        if any(job.lane is Lane.WRITING for job in state.unfinished):
            self._wait_for(lambda job: job.lane is Lane.WRITING, partial(self.leave, then))
            return
        if not state.unsaved:
            then()
            return
        running = listed([quoted(job.title) for job in state.unfinished], 3)
        answer = _ask(
            self._window,
            "Unsaved work",
            f"Save your work on {quoted(state.title)}?",
            running and f"Still running: {running}. Discard stops that too.",
            {Button.Save: "Finish and save"} if running else {},
        )
        if answer == Button.Save:
            # There may be new work by the time it is saved.
            save = partial(self.save, partial(self.leave, then))
            self._wait_for(lambda _: True, save)
        elif answer == Button.Discard:
            then()
