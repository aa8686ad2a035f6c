"""The bases of the pane's tabs."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QLayout

from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.families.regression.fitted import FittedGlm, FittedLinear, FittedNet
from analysis.models.protocol import Model
from gui.jobs import Lane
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
        if model and isinstance(model.fitted, FittedGlm | FittedNet) and self.suits(model.fitted):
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
        self._waiting, self._content = Placeholder(), panel(self.content())
        self._pages = self.paged(self._waiting, self._content)

    def show_result(self, model: Model, result: Any) -> None:
        raise NotImplementedError

    def show_model(self, model: Model) -> None:
        work = self.work
        job = self.bench.job(
            work,
            model,
            None,
            lambda progress: work(model, model.data, progress),
            f"{self.title} of {model.name}",
            Lane.LONG,
        )
        if not job.ready:
            self._waiting.account_for(job, self.state.results)
        elif self.is_new("result", job):
            self.show_result(model, job.value)
        self._pages.setCurrentWidget(self._content if job.ready else self._waiting)
