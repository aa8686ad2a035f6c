"""The open project, its undo history, and the one way to change it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from gui.jobs import Job, Jobs

if TYPE_CHECKING:  # the project's libraries load after the window has opened
    from analysis.project.project import Project

Result = TypeVar("Result")
Edit = Callable[["Project"], "Project"]

UNDO_STEPS = 200


@dataclass(frozen=True)
class Revision:
    project: "Project"
    label: str  # of the edit that led to it
    gesture: object = None
    # Stays the same when only the selection changes, so that looking is not unsaved work.
    identity: object = None


class State(QObject):
    changed = Signal()
    opened = Signal()
    message = Signal(str, bool)  # the text (empty to clear), and whether it is an error

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.path: Path | None = None
        self._past: list[Revision] = []
        self._future: list[Revision] = []
        self._saved: object = None

    @property
    def is_open(self) -> bool:
        return bool(self._past)

    @property
    def project(self) -> "Project":
        return self._past[-1].project

    @property
    def identity(self) -> object:
        return self._past[-1].identity

    @property
    def unsaved(self) -> bool:
        return self.is_open and self.identity is not self._saved

    @property
    def undo_label(self) -> str:
        return self._past[-1].label if len(self._past) > 1 else ""

    @property
    def redo_label(self) -> str:
        return self._future[-1].label if self._future else ""

    def open(self, project: "Project | None", path: Path | None = None) -> None:
        self.jobs.cancel_all()
        self.path, self._saved, self._future = path, object(), []
        self._past = [] if project is None else [Revision(project, "", identity=self._saved)]
        self.message.emit("", False)
        self.opened.emit()
        self.changed.emit()

    def mark_saved(self, path: Path, identity: object) -> None:
        self.path, self._saved = path, identity
        self.changed.emit()

    def edit(self, label: str, change: Edit, gesture: Hashable = None) -> bool:
        """Edits that share a `gesture`, such as the moves of one drag, are one undo step."""
        try:
            project = change(self.project)
        except InputError as error:
            self.fail(str(error))
            self.changed.emit()  # controls return to what the project holds
            return False
        if gesture is not None and gesture == self._past[-1].gesture:
            self._past.pop()
        self._past = [*self._past[-UNDO_STEPS:], Revision(project, label, gesture, object())]
        self._future = []
        self.message.emit("", False)
        self.changed.emit()
        return True

    def edit_slowly(self, label: str, change: Edit) -> None:
        """For an edit that reads the rows. If the project has moved on meanwhile, it runs again."""
        project = self.project

        def finish(edited: "Project") -> None:
            if self.project is project:
                self.edit(label, lambda _: edited)
            else:
                self.edit_slowly(label, change)

        self.run(label, lambda _progress: change(project), finish)

    def view(self, change: Edit) -> None:
        """A change to what is looked at: saved with the project, but no undo step."""
        self._past[-1] = replace(self._past[-1], project=change(self.project), gesture=None)
        self.changed.emit()

    def undo(self) -> None:
        if len(self._past) > 1:
            self._future.append(self._past.pop())
            self._after_travel()

    def redo(self) -> None:
        if self._future:
            self._past.append(self._future.pop())
            self._after_travel()

    def _after_travel(self) -> None:
        self._past[-1] = replace(self._past[-1], gesture=None)
        self.message.emit("", False)
        self.changed.emit()

    def fail(self, text: str) -> None:
        self.message.emit(text, True)

    def run(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], Any] = lambda _: None,
        essential: bool = False,
    ) -> Job:
        return self.jobs.start(Job(title, work, done, self.fail, essential))
