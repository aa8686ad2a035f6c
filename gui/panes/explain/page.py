"""What the Explain pane's pages share: results that take a while, and may be cancelled."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from analysis.core.progress import Progress
from analysis.evaluate.explain.sampling import Sample, sample_of
from analysis.models.protocol import Model
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench

Result = TypeVar("Result")


class Page(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.results, self._waiting = QStackedWidget(), Placeholder()
        self.results.addWidget(self._waiting)
        self.state.jobs.changed.connect(self._jobs_changed, Qt.ConnectionType.QueuedConnection)

    def _jobs_changed(self) -> None:
        if self.state.is_open:
            self.redraw()

    def refresh(self) -> None:
        if (model := self.bench.model) and model.predictors:
            self.explain(model)

    def explain(self, model: Model) -> None:
        raise NotImplementedError

    def background(self, model: Model) -> Sample | None:
        source = self.bench.project.source
        return self.awaited("background", model, model.fitted, lambda _: sample_of(model, source))

    def awaited(
        self,
        what: str,
        model: Model,
        key: Hashable,
        work: Callable[[Progress], Result],
        title: str = "",
    ) -> Result | None:
        """Until it is there, a note takes the place of the results."""
        found = self.bench.derived(what, model, key, work, title)
        if found is None:
            if self.bench.has_stopped(what, model):
                again = partial(self.bench.forget, what, model)
                self._waiting.say("This was stopped before it had finished.", "Start again", again)
            else:
                self._waiting.say(f"{title}…" if title else "")
            self.results.setCurrentWidget(self._waiting)
        return found

    def present(self, widget: QWidget) -> None:
        self.results.setCurrentWidget(widget)
