"""What the dialogs share: a form beside its preview, and the change that they make."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget
from shiboken6 import isValid

from analysis.combine.preview import Preview, preview
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.reading import Reading
from analysis.data.sources import TableFile, TableStep
from analysis.data.table import Table
from analysis.project.project import Project
from analysis.project.table_edits import assembled, with_table_steps
from gui import theme
from gui.jobs import Job
from gui.panes.data.combining.preview import PreviewView
from gui.state import State
from gui.widgets import file_dialogs
from gui.widgets.basic import STRETCH, button, clear, column, label, panel, row
from gui.widgets.import_preview.origin import Origin
from gui.widgets.notices import first_few

MOST_SENTENCES = 4


def choose_file(
    parent: QWidget, state: State, then: Callable[[TableFile], Any], file: TableFile | None = None
) -> None:
    """Through the import preview. With a `file`, that one is read again."""
    if file and file.path and not file.is_lost:
        origin = Origin(file.path, file.options)
    elif path := file_dialogs.ask_for_table(parent, "Choose the other file", {}):
        origin = Origin(path)
    else:
        return

    def accepted(origin: Origin, reading: Reading) -> None:
        then(origin.file(reading))

    state.preview_wanted.emit(origin, None, accepted)


def change_steps(
    state: State, title: str, old: Sequence[TableStep], new: Sequence[TableStep], **more: Any
) -> None:
    """As one undo step, and with a word on what did not survive it."""
    lost = list[str]()

    def change(project: Project, progress: Progress) -> Project:
        if project.table_steps != tuple(old):
            raise InputError("The table's steps have changed meanwhile. Try again.")
        made, lost[:] = with_table_steps(project, new, progress)
        if made.source is not project.source and any(
            model.source is project.source for model in project.models
        ):
            lost.append("Your models are kept as they were. Refit one to fit it to this table.")
        return made

    def done(_: object) -> None:
        state.message.emit("\n".join(first_few(lost, MOST_SENTENCES)), False)

    state.edit_watched(title, change, done=done, **more)


class StepDialog(QDialog):
    """With a position, it edits that one of the table's steps. `draft` fills in the form."""

    title, about = "", ""

    def __init__(self, parent: QWidget, state: State, draft: Any, position: int | None) -> None:
        super().__init__(parent)
        self.state, self.draft, self.position = state, draft, position
        self._steps = state.project.table_steps
        self.place = self.first_place() if position is None else position
        self._job: Job | None = None
        self._previewed: TableStep | None = None
        self.table = Table(())  # as the step gets it
        self.view, self.form = PreviewView(state), column()
        verb = self.title if position is None else "Change step"
        self.accept_button = button(verb, self._commit, look="primary")
        self._side = panel(self.form)
        self._side.setFixedWidth(440)
        self.setLayout(
            column(
                label(self.about, "muted", wrap=True),
                (row(self._side, (self.view, 1), gap=2 * theme.GAP), 1),
                row(STRETCH, button("Cancel", self.reject), self.accept_button),
                margin=theme.MARGIN,
            )
        )
        self.setWindowTitle(self.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1160, 620)
        self.finished.connect(self._closed)
        parent.installEventFilter(self)
        self.restart(draft)

    def first_place(self) -> int:
        """How many of the table's steps come before a new one."""
        return len(self._steps)

    def guess(self, table: Table, progress: Progress) -> Any:
        """The draft, with whatever can be worked out from the rows. This runs in a job."""
        return self.draft

    def build(self) -> None:
        """Fills `form`, from `table` and `draft`."""
        raise NotImplementedError

    def step(self) -> TableStep:
        """What the form says."""
        raise NotImplementedError

    def _start(self, project: Project, progress: Progress) -> tuple[Table, Any]:
        table = project.source
        if self.place < len(self._steps):
            table = assembled(project.first_file.table, self._steps[: self.place], progress)[0]
        return table, self.guess(table, progress)

    def _started(self, found: tuple[Table, Any]) -> None:
        self.table, self.draft = found
        self.build()
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.accept_button.setDefault(True)
        self.update_preview()

    def _stop(self) -> None:
        self.state.jobs.cancel(self._job)

    def _closed(self) -> None:
        self._stop()
        if not self._side.isEnabled():  # its change is still under way
            self.state.undo()

    def _ask(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """Only the last question is answered."""
        self._stop()
        self.view.setEnabled(False)  # greyed while it is out of date
        self.accept_button.setEnabled(False)
        self._job = self.state.run("Previewing", work, done, failed=self._refuse)

    def _refuse(self, reason: str) -> None:
        self.view.show_preview(Preview(None, InputError(reason)))

    def update_preview(self) -> None:
        self._previewed = step = self.step()
        self._ask(partial(preview, step, self.table), self.show_preview)

    def show_preview(self, found: Preview) -> None:
        self.view.show_preview(found)
        self.accept_button.setEnabled(found.result is not None)

    def with_file(self, drafted: Callable[[TableFile], Any], file: TableFile | None = None) -> None:
        """The form starts again from the draft that the chosen file gives."""
        choose_file(self, self.state, lambda new: self.restart(drafted(new)), file)

    def restart(self, draft: Any) -> None:
        self.draft = draft
        clear(self.form)
        self._ask(partial(self._start, self.state.project), self._started)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """It makes way for the import preview, which takes its parent's place in the window."""
        if not event.spontaneous() and event.type() == QEvent.Type.Hide:
            self.hide()
        elif not event.spontaneous() and event.type() == QEvent.Type.Show:
            self.open()
        return False

    def _commit(self) -> None:
        assert self._previewed is not None
        steps, end = list(self._steps), self.place if self.position is None else self.place + 1
        steps[self.place : end] = [self._previewed]
        for each in (self._side, self.accept_button):
            each.setEnabled(False)
        title = self.title if self.position is None else "Change table step"
        change_steps(self.state, title, self._steps, steps, then=self._committed)

    def _committed(self, job: Job) -> None:
        if not isValid(self):
            return
        self._side.setEnabled(True)
        if job.ready:
            self.accept()
        else:
            self.view.refusal.say(job.fault or "It was cancelled.", error=True)
            self.accept_button.setEnabled(not job.fault)
