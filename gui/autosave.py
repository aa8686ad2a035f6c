"""Keeping a copy of unsaved work, and finding the copies that a crash has left."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, QTimer

from analysis.core.files import replacing
from analysis.core.progress import Progress
from gui.jobs import Job
from gui.state import State
from gui.user_folder import make_private, user_folder

if TYPE_CHECKING:
    from analysis.project.project import Project

LEAST_WAIT = 5.0  # seconds
WAIT_PER_SECOND_OF_SAVING = 10
RECOVERED = " (recovered)"


class Copy:
    """A project file, a note of whose it is, and a lock that its window holds while it lives."""

    def __init__(self, stem: Path) -> None:
        self.file, self.note = stem.with_suffix(".leafwise"), stem.with_suffix(".json")
        self.lock = QLockFile(str(stem.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)  # stale when its process has gone, never by age

    def write(self, project: "Project", title: str, progress: Progress) -> None:
        from analysis.project.storage import save_project

        with replacing(self.note) as file:
            file.write(json.dumps({"title": title}).encode())
        save_project(project, self.file, progress, "autosave")

    def delete(self) -> None:
        with suppress(OSError):
            self.file.unlink(missing_ok=True)
            self.note.unlink(missing_ok=True)
        self.lock.unlock()


@dataclass(frozen=True)
class Orphan:
    copy: Copy
    title: str
    written: datetime


def _folder() -> Path:
    return user_folder() / "autosave"


def find_orphan() -> Orphan | None:
    """The latest copy whose window has gone. The caller now holds its lock."""
    with suppress(OSError):
        for file in sorted(_folder().glob("*.leafwise"), key=lambda each: -each.stat().st_mtime):
            if (copy := Copy(file)).lock.tryLock(0):
                note = {"title": "a project"}
                with suppress(OSError, ValueError):
                    note |= json.loads(copy.note.read_bytes())
                written = datetime.fromtimestamp(file.stat().st_mtime)
                return Orphan(copy, str(note["title"]), written)
    return None


class Autosave(QObject):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._state, self._wait = state, LEAST_WAIT
        self._copy: Copy | None = None
        self._job: Job | None = None
        self._kept: object = None  # the identity of the project in the copy
        self._has_warned = False
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self._save)
        state.opened.connect(self._drop)
        state.changed.connect(self._changed)

    def adopt(self, orphan: Orphan, project: "Project") -> None:
        """Recovered work has no file, since newer work may have been saved to its old one.

        Its copy stays until it is saved or given up.
        """
        name = Path(orphan.title).stem.removesuffix(RECOVERED) + RECOVERED
        self._state.open(project, copy_named=name)
        self._copy, self._kept = orphan.copy, self._state.identity

    def _changed(self) -> None:
        if not self._state.modified:
            self._drop()
        elif self._state.identity is not self._kept and not self.timer.isActive():
            self.timer.start(round(1000 * self._wait))

    def _drop(self) -> None:
        self.timer.stop()
        self._state.jobs.cancel(self._job)
        if self._copy:
            self._copy.delete()
        self._copy = self._job = self._kept = None

    def _save(self) -> None:
        state, started = self._state, time.monotonic()
        if self._job and self._job.pending:
            return
        project, title, identity = state.project, state.title, state.identity
        if self._copy is None:
            with suppress(OSError):  # the job will say so
                make_private(_folder())
            self._copy = Copy(_folder() / uuid.uuid4().hex)
            self._copy.lock.tryLock(0)
        copy = self._copy

        def work(progress: Progress) -> None:
            try:
                copy.write(project, title, progress)
            finally:
                if progress.cancelled:  # dropped while it was being written
                    copy.file.unlink(missing_ok=True)
                    copy.note.unlink(missing_ok=True)

        def done(_: None) -> None:
            took = time.monotonic() - started
            self._wait, self._kept = max(LEAST_WAIT, WAIT_PER_SECOND_OF_SAVING * took), identity
            self._changed()

        self._job = state.run("", work, done, failed=self._warn)

    def _warn(self, why: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._state.fail(f"Autosave is not working, so save often. {why}")
