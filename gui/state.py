"""The open project, its undo history, and the one way to change it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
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
WatchedEdit = Callable[["Project", Progress], "Project"]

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
    import_wanted = Signal()  # a pane asks for the import settings of the open table
    # A pane asks for the import preview of another file: an Origin, its Reading if there is one
    # yet, and the function that gets both once the user accepts them.
    preview_wanted = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.path: Path | None = None
        self._past: list[Revision] = []
        self._future: list[Revision] = []
        self._saved: object = None
        self._editing: Job | None = None
        self._waiting: list[tuple[str, WatchedEdit, Hashable]] = []
        self._after_edits: list[Callable[[], None]] = []
        self.jobs.changed.connect(self._jobs_changed)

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

    def open(self, project: "Project | None", path: Path | None = None, saved: bool = True) -> None:
        self._waiting, self._after_edits = [], []
        self.jobs.cancel_all()
        self.path, self._saved, self._future = path, object(), []
        self._past = (
            []
            if project is None
            else [Revision(project, "", identity=self._saved if saved else object())]
        )
        self.message.emit("", False)
        self.opened.emit()
        self.changed.emit()

    def mark_saved(self, path: Path, identity: object) -> None:
        self.path, self._saved = path, identity
        self.changed.emit()

    def edit(self, label: str, change: Edit, gesture: Hashable = None) -> None:
        """Edits that share a `gesture`, such as the moves of one drag, are one undo step.

        `change` must be quick. If its result needs the recipe run again, that is done in a job.
        """
        try:
            project = change(self.project)
        except InputError as error:
            self._refuse(str(error))
            return
        if not project.is_prepared:
            self.edit_slowly(label, change, gesture)
            return
        if gesture is not None and gesture == self._past[-1].gesture:
            self._past.pop()
        self._past = [*self._past[-UNDO_STEPS:], Revision(project, label, gesture, object())]
        self._future = []
        self.message.emit("", False)
        self.changed.emit()

    def _refuse(self, text: str) -> None:
        self.fail(text)
        self.changed.emit()  # controls return to what the project holds

    def edit_slowly(self, label: str, change: Edit, gesture: Hashable = None) -> None:
        """For an edit that reads the rows. Such edits run one at a time, in the order given."""
        self.edit_watched(label, lambda project, _: change(project), gesture)

    def edit_watched(self, label: str, change: WatchedEdit, gesture: Hashable = None) -> None:
        """A slow edit that is given the job's progress, so that Cancel stops it midway."""
        self._waiting.append((label, change, gesture))
        self._start_waiting_edit()

    def _start_waiting_edit(self) -> None:
        if not self._waiting or self._editing in self.jobs.running:
            return
        from analysis.project.recipe_edits import summarised

        (label, change, gesture), project = self._waiting.pop(0), self.project

        def finish(edited: "Project") -> None:
            if self.project is project:
                self.edit(label, lambda _: edited, gesture)
            else:
                self._waiting.insert(0, (label, change, gesture))

        self._editing = Job(
            label,
            lambda progress: summarised(change(project, progress), progress),
            finish,
            self._refuse,
        )
        self.jobs.start(self._editing)

    def when_prepared(self, then: Callable[[], None]) -> None:
        """Wait for the edits that are under way, as a fit must if it is to follow them."""
        if self._waiting or self._editing in self.jobs.running:
            self._after_edits.append(then)
        else:
            then()

    def _jobs_changed(self) -> None:
        self._start_waiting_edit()
        while self._after_edits and self._editing not in self.jobs.running:
            self._after_edits.pop(0)()

    def _must_wait(self, project: "Project", then: Callable[[], None]) -> bool:
        """If showing that project means running its recipe, do so in a job, and then go on."""
        if project.is_prepared:
            return False
        from analysis.project.recipe_edits import summarised

        self.run("Running the recipe", partial(summarised, project), lambda _: then())
        return True

    def view(self, change: Edit) -> None:
        """A change to what is looked at: saved with the project, but no undo step."""
        project = change(self.project)
        if not self._must_wait(project, lambda: self.view(change)):
            self._past[-1] = replace(self._past[-1], project=project, gesture=None)
            self.changed.emit()

    def undo(self) -> None:
        if len(self._past) > 1 and not self._must_wait(self._past[-2].project, self.undo):
            self._future.append(self._past.pop())
            self._after_travel()

    def redo(self) -> None:
        if self._future and not self._must_wait(self._future[-1].project, self.redo):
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
