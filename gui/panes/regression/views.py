"""The bases of the pane's tabs."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QLayout, QStackedLayout

from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.models.protocol import Fitted, Model
from analysis.models.regression.fitted import FittedLinear
from gui.jobs import Job
from gui.widgets.basic import panel
from gui.widgets.notices import Placeholder
from gui.widgets.view import View


class RegressionView(View):
    def build(self) -> None:
        """Make the widgets. It waits until the tab is first shown, since plots are slow to make."""
        raise NotImplementedError

    def suits(self, fitted: FittedLinear) -> bool:
        return True

    def show_model(self, model: Model) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        model = self.bench.model
        if model and isinstance(model.fitted, FittedLinear) and self.suits(model.fitted):
            if self.layout() is None:
                self.build()
            self.show_model(model)


class StudiedView(RegressionView):
    """Shows what a job reads from the rows, once per fit. The job can be stopped and restarted."""

    title: str
    work: Callable[[Model, Table, Progress], Any]

    def content(self) -> QLayout:
        raise NotImplementedError

    def build(self) -> None:
        self._results: WeakKeyDictionary[Fitted, Any] = WeakKeyDictionary()
        self._asked: Fitted | None = None
        self._job: Job | None = None
        self._waiting, self._content = Placeholder(), panel(self.content())
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._waiting)
        self._pages.addWidget(self._content)
        self.state.jobs.changed.connect(self.redraw)

    def show_result(self, model: Model, result: Any) -> None:
        raise NotImplementedError

    def _start(self, model: Model) -> None:
        source, earlier, self._asked = self.bench.project.source, self._job, model.fitted
        # Made before it starts, since starting redraws this view.
        self._job = Job(
            f"{self.title} of {model.name}",
            lambda progress: self.work(model, source, progress),
            lambda result: self._results.__setitem__(model.fitted, result),
            self.state.fail,
        )
        self.state.jobs.start(self._job)
        if earlier:
            self.state.jobs.cancel(earlier)

    def show_model(self, model: Model) -> None:
        if model.fitted in self._results:
            if self.is_new("result", model.fitted):
                self.show_result(model, self._results[model.fitted])
            self._pages.setCurrentWidget(self._content)
            return
        self._pages.setCurrentWidget(self._waiting)
        if self._asked is not model.fitted:
            self._start(model)
        if self._job in self.state.jobs.running:
            self._waiting.say("Reading the training rows…")
        else:
            self._waiting.say("This was stopped.", "Start again", lambda: self._start(model))
