"""What the Explain pane's pages share: results that take a while, and may be cancelled."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from analysis.core.progress import Progress
from analysis.explain.sampling import Sample, sample_of
from analysis.models.protocol import Model
from gui.jobs import Lane
from gui.widgets.basic import label, stack
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench

Result = TypeVar("Result")


class Page(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._waiting = Placeholder()
        self.results, self.caption = stack(self._waiting), label(look="muted", wrap=True)

    def refresh(self) -> None:
        if (model := self.bench.model) and model.predictors and model.source:
            self.explain(model)

    def explain(self, model: Model) -> None:
        raise NotImplementedError

    def background(self, model: Model) -> Sample | None:
        return self.awaited(
            "background", model, model.fitted, lambda _: sample_of(model, model.data)
        )

    def awaited(
        self,
        what: str,
        model: Model,
        key: Hashable,
        work: Callable[[Progress], Result],
        title: str = "",
        lane: Lane = Lane.QUICK,
    ) -> Result | None:
        """Until it is there, a note takes the place of the results."""
        job = self.bench.job(what, model, key, work, title, lane)
        if not job.ready:
            self._waiting.account_for(job, self.state.results)
            self.results.setCurrentWidget(self._waiting)
        return job.value

    def present(self) -> None:
        self.results.setCurrentIndex(1)
