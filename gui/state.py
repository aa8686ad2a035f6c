"""The open project, and the one way to change it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted
from gui.changes import Change, Effect
from gui.history import History
from gui.jobs import Job, Jobs, Lane, Status
from gui.results import Results

if TYPE_CHECKING:  # the project's libraries load after the window has opened
    from analysis.data.table import Table
    from analysis.project.project import Project

Result = TypeVar("Result")
Edit = Callable[["Project"], "Project"]
WatchedEdit = Callable[["Project", Progress], "Project"]


@dataclass(frozen=True)
class SavedFile:
    """The project's file, as this window last read or wrote it."""

    path: Path
    fingerprint: Hashable
    source: "Table"


@dataclass(eq=False)
class _Pending:
    change: Change
    job: Job
    inputs: object
    basis: "Project | None" = None  # what it started from; None while it waits for an edit


def with_summaries(project: "Project", progress: Progress) -> "Project":
    from analysis.project import recipe_edits

    return recipe_edits.with_summaries(project, progress)


class State(QObject):
    changed = Signal()
    opened = Signal()
    message = Signal(str, bool)  # the text (empty to clear), and whether it is an error
    import_wanted = Signal()  # a pane asks for the import settings of the open table
    refresh_wanted = Signal()
    snapshot_taken = Signal(str, object)  # for the report: its title, and the Snapshot
    refit_wanted = Signal()  # of all models, once the edits under way have landed
    # A pane asks for the import preview of another file: an Origin, its Reading if there is one
    # yet, and the function that gets both once the user accepts them.
    preview_wanted = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.results = Results(self.jobs)
        self.history: History | None = None  # a new one for each project that is opened
        self.file: SavedFile | None = None
        self.name = ""  # of a project that has no file, if not its table's
        self._saved: object = None
        self._pending: list[_Pending] = []

    @property
    def is_open(self) -> bool:
        return self.history is not None

    @property
    def _history(self) -> History:
        assert self.history is not None
        return self.history

    @property
    def project(self) -> "Project":
        return self._history.now.project

    @property
    def identity(self) -> object:
        return self._history.now.identity

    @property
    def title(self) -> str:
        return self.file.path.name if self.file else self.name or self.project.title

    @property
    def modified(self) -> bool:
        return self.is_open and self.identity is not self._saved

    @property
    def unfinished(self) -> list[Job]:
        """The jobs whose results the user would miss."""
        waiting = (each.job for each in self._pending if each.basis is None)
        return [job for job in (*self.jobs.running, *waiting) if job.is_work]

    @property
    def unsaved(self) -> bool:
        return self.modified or bool(self.unfinished)

    @property
    def _undoable(self) -> list[_Pending]:
        return [each for each in self._pending if each.change.heeds_undo]

    @property
    def undo_label(self) -> str:
        if pending := self._undoable:
            return pending[-1].change.label
        return self.history.now.label if self.history and self.history.neighbour(True) else ""

    @property
    def redo_label(self) -> str:
        ahead = self.history and self.history.neighbour(False)
        return ahead.label if ahead else ""

    def open(
        self, project: "Project | None", file: SavedFile | None = None, copy_named: str = ""
    ) -> None:
        """A copy is unsaved from the start."""
        pending, self._pending = self._pending, []
        self.results.keep_only(())
        for each in pending:
            self.jobs.cancel(each.job)
        self.jobs.cancel_all()
        self.history = None if project is None else History(project)
        self.file, self.name = file, copy_named
        self._saved = self.identity if self.is_open and not copy_named else None
        self.message.emit("", False)
        self.opened.emit()
        self.changed.emit()

    def mark_saved(self, file: SavedFile, identity: object) -> None:
        self.file, self._saved = file, identity
        self.changed.emit()

    def fail(self, text: str) -> None:
        self.message.emit(text, True)

    def run(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], Any] = lambda _: None,
        lane: Lane = Lane.QUICK,
        is_work: bool = False,
        failed: Callable[[str], None] | None = None,
    ) -> Job:
        """For a job that leaves the project as it is."""

        def then(job: Job) -> None:
            if job.ready:
                done(job.value)
            elif job.fault:
                (failed or self.fail)(job.fault)

        return self.jobs.start(Job(title, work, then, lane, is_work))

    def write(self, path: Path, work: Callable[[Progress], Any]) -> Job:
        """Anything but a project."""

        def guarded(progress: Progress) -> None:
            from analysis.project.overwriting import refuse_to_replace_project

            refuse_to_replace_project(path)
            work(progress)

        def done(_: object) -> None:
            self.message.emit(f"Saved {path.name}.", False)

        return self.run(f"Saving {path.name}", guarded, done, Lane.WRITING, is_work=True)

    def edit(self, label: str, change: Edit, gesture: Hashable = None) -> None:
        """`change` must be quick. If its result needs the recipe run again, a job does that."""
        try:
            project = change(self.project)
        except InputError as error:
            self.fail(str(error))
            self.changed.emit()  # controls return to what the project holds
            return
        if not project.is_prepared:
            self.edit_slowly(label, change, gesture=gesture)
            return
        self._history.add(project, label, gesture)
        self.message.emit("", False)
        self._after_change()

    def edit_slowly(self, label: str, change: Edit, **more: Any) -> None:
        """For an edit that reads the rows. `more` are further fields of its Change."""
        self.edit_watched(label, lambda project, _: change(project), **more)

    def edit_watched(self, label: str, change: WatchedEdit, **more: Any) -> None:
        """A slow edit that is given the job's progress, so that Cancel stops it midway."""

        def work(project: "Project", progress: Progress) -> "Project":
            return with_summaries(change(project, progress), progress)

        self.submit(
            Change(label, work, lambda _, new: new, effect=Effect.EDIT, lane=Lane.QUICK, **more)
        )

    def submit(self, change: Change) -> Job:
        if change.asked_for:
            self.message.emit("", False)
        pending = _Pending(change, self._job_for(change), change.inputs(self.project))
        self._pending.append(pending)
        self._start_waiting()
        self.jobs.changed.emit()
        return pending.job

    def _job_for(self, change: Change) -> Job:
        title, is_work = change.title or change.label, change.effect is not Effect.LOOK
        return Job(title, lambda _: None, self._ended, change.lane, is_work)

    def _start_waiting(self) -> None:
        """In order, up to the first that holds up the rest."""
        for each in list(self._pending):
            if each.basis is None and each.job.pending:
                each.basis = self.project
                each.job.work = partial(each.change.work, each.basis)
                self.jobs.start(each.job)
            if each.change.holds_up:
                return

    def _applies(self, pending: _Pending, project: "Project") -> bool:
        return bool(pending.change.inputs(project) == pending.inputs)

    def _ended(self, job: Job) -> None:
        """Every change ends here."""
        pending = next((each for each in self._pending if each.job is job), None)
        if pending is None:  # its project has been closed
            return
        change, at = pending.change, self._pending.index(pending)
        outdated = change.effect is Effect.EDIT and pending.basis is not self.project
        if outdated and job.status is not Status.CANCELLED:
            # An edit's result is a whole project, so it is made again from the newer one.
            pending.job, pending.basis = self._job_for(change), None
            self._start_waiting()
            return
        has_fallen = change.effect is Effect.EDIT and not job.ready
        behind = self._pending[at + 1 :] if has_fallen else []
        self._pending = [each for each in self._pending if each not in (pending, *behind)]
        if job.ready:
            self._land(pending, job.value)
        elif change.keeps_partial and job.progress.partial is not None:
            self._land(pending, job.progress.partial)
        self._report(pending, behind)
        for each in behind:
            self.jobs.cancel(each.job)
            each.change.then(each.job)
        self._after_change()
        if job.ready:
            change.done(job.value)
        change.then(job)
        self._start_waiting()

    def _land(self, pending: _Pending, value: Any) -> None:
        change = pending.change

        def landed(project: "Project") -> "Project":
            return change.land(project, value) if self._applies(pending, project) else project

        if change.effect is Effect.FINDING:
            self._history.amend(landed)
        elif (project := landed(self.project)) is not self.project:
            self._history.add(project, change.label, change.gesture)

    def _report(self, pending: _Pending, behind: list[_Pending]) -> None:
        job, sentences = pending.job, [pending.job.fault] if pending.job.fault else []
        if not job.ready and pending.change.asked_for and not self._applies(pending, self.project):
            sentences.append(f"{quoted(pending.change.label)} was stopped by your latest change.")
        if labels := [quoted(each.change.label) for each in behind if each.change.asked_for]:
            sentences.append(
                f"{listed(labels)} waited for {quoted(pending.change.label)}, and so did not start."
            )
        if sentences:
            self.message.emit(" ".join(sentences), bool(job.fault))

    def _after_change(self) -> None:
        """A change whose inputs have gone is stopped now, rather than when it ends."""
        for each in [each for each in self._pending if not self._applies(each, self.project)]:
            self.jobs.cancel(each.job)
        self.changed.emit()

    def _when_prepared(self, project: "Project", then: Callable[[], None]) -> bool:
        """Whether showing it means running its recipe. If so, a job does, and then goes on."""
        if project.is_prepared:
            return False
        self.submit(
            Change(
                "Running the recipe",
                lambda _, progress: with_summaries(project, progress),
                lambda now, _: now,
                lambda _: self._history.steps_taken,
                Effect.LOOK,
                lane=Lane.QUICK,
                asked_for=False,
                done=lambda _: then(),
            )
        )
        return True

    def view(self, change: Edit) -> None:
        """A change to what is looked at: saved with the project, but no undo step."""
        project = change(self.project)
        if not self._when_prepared(project, lambda: self.view(change)):
            self._history.look(project)
            self.changed.emit()

    def undo(self) -> None:
        """What is still under way is the latest step, so that goes first."""
        if pending := self._undoable:
            self.jobs.cancel(pending[-1].job)
            more = self.undo_label and f" Undo again to take back {quoted(self.undo_label)}."
            self.message.emit(f"{quoted(pending[-1].change.label)} was cancelled.{more}", False)
        else:
            self._move(back=True)

    def redo(self) -> None:
        self._move(back=False)

    def _move(self, back: bool) -> None:
        there = self.history and self.history.neighbour(back)
        if there and not self._when_prepared(there.project, lambda: self._move(back)):
            self._history.move(back)
            self.message.emit("", False)
            self._after_change()
