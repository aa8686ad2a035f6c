"""Setting up a step: its columns, its settings, and a preview of its effect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit
from shiboken6 import isValid

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.prepare.step import Step, TrainingSet
from analysis.project.effects import Effect, effect_of
from analysis.project.project import Project
from analysis.project.recipe_edits import among_predictors, training_set_at, with_steps
from gui import theme
from gui.jobs import Job
from gui.panes.data.effect import EffectView
from gui.panes.data.form import Form, Subject
from gui.panes.data.lists import TickList
from gui.panes.data.tools.tool import Steps, Takes, Tool
from gui.widgets.basic import STRETCH, Picker, button, clear, column, label, row
from gui.widgets.view import View
from gui.workbench import Workbench


class StepEditor(View):
    closed = Signal()

    def __init__(
        self, bench: Workbench, tool: Tool, columns: Sequence[str], position: int | None = None
    ) -> None:
        """With a position, it edits that step of the recipe."""
        super().__init__(bench)
        self._tool, self._position, self._ticked = tool, position, tuple(columns)
        self._recipe = bench.project.recipe
        self._entered: dict[str, Any] = {}
        self._training: TrainingSet | None = None
        self._steps: Steps | None = None
        self._job: Job | None = None
        self.columns, self.effect = TickList("Columns to use"), EffectView(self.state)
        self.columns.setFixedWidth(220)
        self.columns.edited.connect(self._columns_ticked)
        self._settings = column()
        self.accept = button(
            "Add step" if position is None else "Change step", self._commit, look="primary"
        )
        body = row(self.columns, (self._settings, 1), (self.effect, 1), gap=2 * theme.GAP)
        self.setLayout(
            column(
                row(label(tool.title, "heading"), (label(tool.help, "muted", wrap=True), 1)),
                (body, 1),
                row(STRETCH, button("Cancel", self.closed.emit), self.accept),
            )
        )
        self.columns.setHidden(tool.takes is Takes.NONE)
        self.effect.refuse("")

    def _ask(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """Only the last question is answered."""

        self.stop()
        self.effect.setEnabled(False)  # greyed while it is out of date
        self._job = self.state.run("Previewing", work, done, failed=self._refuse)

    def stop(self) -> None:
        self.state.jobs.cancel(self._job)

    def _refuse(self, reason: str) -> None:
        self.stop()
        self.effect.refuse(reason)
        self.accept.setEnabled(False)

    def refresh(self) -> None:
        project, position = self.bench.project, self._position
        if position is not None and project.recipe != self._recipe:
            self.closed.emit()
        elif self.is_new("project", project.prepared, project.choices):
            self._training = self._steps = None
            self._ask(
                lambda progress: training_set_at(project, position, progress), self._list_columns
            )

    def _list_columns(self, training: TrainingSet) -> None:
        self._training, tool, project = training, self._tool, self.bench.project
        names = [each.name for each in training.table.columns if each.kind in tool.kinds]
        present = [name for name in names if name in project.table]
        usual = names if tool.whole_rows else among_predictors(project, present)
        single = tool.takes is Takes.ONE
        self.columns.offer(names, self._ticked[: 1 if single else None], None, single, usual)
        self._columns_ticked()

    def _columns_ticked(self) -> None:
        self._ticked = names = self.columns.ticked
        self._steps, training, summarise = None, self._training, self._tool.summarise
        if training is None:
            return
        old = None if self._position is None else self._recipe[self._position]
        subject = Subject(self.bench.project, training.table, names, old)
        if not names and self._tool.takes is not Takes.NONE:
            clear(self._settings)
            self._settings.addStretch()
            suits = self.columns.list.count() > 0
            self._refuse("Tick a column." if suits else "No column is of a kind that suits this.")
        elif summarise is None:
            self._build(subject)
        else:
            self._ask(
                lambda _: summarise(training, names),
                lambda found: self._build(replace(subject, summary=found)),
            )

    def _build(self, subject: Subject) -> None:
        clear(self._settings)
        form = Form(self.state, self._entered)
        self._settings.addWidget(form)
        try:
            self._steps = self._tool.build(form, subject)
        except InputError as error:
            self._refuse(str(error))
            return
        form.edited.connect(self._preview)
        form.confirmed.connect(self._commit)
        if self.columns.isHidden() and (
            first := form.findChild(QLineEdit) or form.findChild(Picker)
        ):
            first.setFocus()
        self._preview()

    def _read_form(self) -> Sequence[Step]:
        try:
            return self._steps() if self._steps else ()
        except InputError as error:
            self._refuse(str(error))
            return ()

    def _preview(self) -> None:
        project, position = self.bench.project, self._position
        if steps := self._read_form():
            self._ask(lambda progress: effect_of(project, steps, position, progress), self._show)

    def _show(self, effect: Effect) -> None:
        self.effect.show_effect(effect)
        self.accept.setEnabled(True)

    def _commit(self) -> None:
        steps, position, recipe = self._read_form(), self._position, self.bench.project.recipe
        if not steps:
            return

        def change(project: Project, progress: Progress) -> Project:
            if position is not None and project.recipe != recipe:
                raise InputError("The recipe has changed meanwhile. Edit the step again.")
            return with_steps(project, steps, position, project.memo(progress))

        self._steps = None  # so that a double click adds it once
        self.state.edit_watched(self._tool.title, change, then=self._committed)

    def _committed(self, job: Job) -> None:
        if isValid(self):
            (self.closed.emit if job.ready else self._columns_ticked)()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)
