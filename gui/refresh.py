"""The page that shows what reading the project's files again would change, before it does."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted
from analysis.data.reading import Reading
from analysis.data.sources import FreshFile, Relabelling, TableFile, read_again
from analysis.project.project import Project
from analysis.project.refreshing import Refresh, refreshed
from gui import theme
from gui.jobs import Job
from gui.state import State
from gui.widgets import file_dialogs
from gui.widgets.basic import (
    STRETCH,
    button,
    clear,
    column,
    field_title,
    label,
    row,
    scrolling,
    show_text,
    tip,
    tool,
)
from gui.widgets.differences import DifferencesView
from gui.widgets.import_preview.origin import Origin
from gui.widgets.notices import Banner, first_few

MOST_REMARKS, SHOWN_FILES = 6, 5


def _status(old: TableFile, new: TableFile | None) -> str:
    rows = counted(old.table.row_count, "row")
    if new is None:
        return "Not read"
    if new is not old:
        return f"{counted(new.table.row_count, 'row')}, against {old.table.row_count:,}"
    if old.is_lost:
        return f"Not found. The project's copy is kept: {rows}"
    return (
        f"Unchanged: {rows}"
        if old.path
        else f"No file is known. The project's copy is kept: {rows}"
    )


class RefreshPage(QWidget):
    closed = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._basis = state, state.project
        self._paths: dict[int, Path] = {}  # by a file's place, another to take
        self._read: dict[int, FreshFile] = {}
        self._labels: Relabelling | None = None
        self._job: Job | None = None
        self._plan: Refresh | None = None
        self.fault, self._files = Banner(), QGridLayout()
        self._files.setColumnStretch(1, 1)
        files = scrolling(column(self._files, STRETCH))
        files.setFixedHeight(34 * min(len(self._basis.files), SHOWN_FILES) + 4)
        self.rows, self.remarks = label(wrap=True), label(look="warning", wrap=True)
        self.differences = DifferencesView(state)
        self.differences.edited.connect(self._relabel)
        self.accept = button("Refresh", partial(self._apply, False))
        about = "Also fit a new version of each model, beside the old."
        self.accept_and_refit = button("Refresh and refit all", partial(self._apply, True), about)
        self.accept_and_refit.setVisible(bool(self._basis.models))
        (self.accept_and_refit if self._basis.models else self.accept).setProperty(
            "look", "primary"
        )
        buttons = row(
            STRETCH, button("Cancel", self.closed.emit), self.accept, self.accept_and_refit
        )
        self.setLayout(
            column(
                label("Refresh the table", "heading"),
                files,
                self.fault,
                label("What differs", "heading"),
                self.rows,
                self.remarks,
                (self.differences, 100),
                STRETCH,
                buttons,
                margin=theme.MARGIN,
            )
        )
        state.changed.connect(self._follow_project)
        self._work_out()

    def stop(self) -> None:
        job, self._job = self._job, None
        self._state.jobs.cancel(job)

    def _follow_project(self) -> None:
        """The menus stay within reach, and Undo may take the table away."""
        now = self._state.project if self._state.is_open else self._basis
        if (now.source, now.table_steps) != (self._basis.source, self._basis.table_steps):
            self.closed.emit()

    def _choose(self, at: int) -> None:
        title = f"Choose a file in place of {self._basis.files[at].title}"
        if path := file_dialogs.ask_for_table(self, title, {}):
            self._paths[at], self._labels = path, None
            self._read.pop(at, None)
            self._work_out()

    def _path(self, at: int) -> Path | None:
        file = self._basis.files[at]
        return self._paths.get(at) or (None if file.is_lost else file.path)

    def _adjust(self, at: int) -> None:
        def take(origin: Origin, reading: Reading) -> None:
            self._read[at], self._labels = FreshFile(origin.file(reading)), None
            self._work_out()

        if path := self._path(at):
            file = self._read[at].file if at in self._read else self._basis.files[at]
            self._state.preview_wanted.emit(Origin(path, file.options), None, take)

    def _relabel(self, labels: Relabelling) -> None:
        self._labels = labels
        self._work_out()

    def _work_out(self) -> None:
        self.stop()
        project, paths, labels = self._state.project, dict(self._paths), self._labels
        read = dict(self._read)

        def work(progress: Progress) -> Refresh:
            for at, file in enumerate(project.files):
                read[at] = read.get(at) or read_again(file, paths.get(at), progress)
            files = [read[at].file for at in range(len(project.files))]
            return refreshed(project, files, labels, progress)

        def then(job: Job) -> None:
            if job is self._job:
                self._basis, self._read, self._plan = project, read, job.value
                self._show(job.fault or ("" if job.ready else "The reading was cancelled."))

        self._plan, self._job = None, Job("Comparing the tables", work, then)
        self._state.jobs.start(self._job)
        self._show("")

    def _list_files(self) -> None:
        clear(self._files)
        for at, old in enumerate(self._basis.files):
            new = self._read[at].file if at in self._read else None
            path = self._paths.get(at) or old.path
            name = field_title(path.name if path else old.title, 360)
            name.setToolTip(tip(str(path or old.title)))
            settings = tool("Import settings…", partial(self._adjust, at))
            settings.setEnabled(self._path(at) is not None)
            is_waiting = new is None and bool(self._job and self._job.pending)
            status = label("Reading…" if is_waiting else _status(old, new), "muted")
            choose = tool("Choose another file…", partial(self._choose, at))
            for place, widget in enumerate((name, status, choose, settings)):
                self._files.addWidget(widget, at, place)

    def _show(self, fault: str) -> None:
        plan = self._plan
        self._list_files()
        self.fault.say(fault, error=True)
        self.accept.setEnabled(plan is not None)
        self.accept_and_refit.setEnabled(plan is not None)
        if plan is None and self._labels is not None and not fault:
            return  # only a level has been matched, so the page stays as it is
        self.differences.setVisible(plan is not None)
        self.rows.setText(plan.rows if plan else "")
        remarks = [
            *(plan.lost if plan else ()),
            *(x for f in self._read.values() for x in f.remarks),
        ]
        show_text(self.remarks, "\n".join(first_few(remarks, MOST_REMARKS)))
        if plan and self._labels is None:
            self.differences.show_differences(plan.differences, plan.labels)

    def _apply(self, refits: bool) -> None:
        if (plan := self._plan) is None:
            return
        basis, files = self._basis, [self._read[at].file for at in range(len(self._read))]

        def change(project: Project, progress: Progress) -> Project:
            if project is basis:
                return plan.project
            if len(project.files) != len(files):
                raise InputError("The table's steps have changed meanwhile. Refresh again.")
            return refreshed(project, files, plan.labels, progress).project

        state = self._state
        state.edit_watched(
            "Refresh",
            change,
            done=lambda _: state.message.emit("\n".join(first_few(plan.lost, MOST_REMARKS)), False),
        )
        if refits:
            state.refit_wanted.emit()
        self.closed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)
