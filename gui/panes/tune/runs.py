"""A search or a learning curve that is running or has run, and the page that shows one."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import Ranking
from analysis.tuning.runs import Run
from analysis.tuning.trials import Trials
from gui.jobs import Job
from gui.widgets.notices import Placeholder
from gui.widgets.view import Section
from gui.workbench import Workbench


class RunPage(Section):
    def __init__(self, bench: Workbench, invitation: tuple[str, str, Callable[[], Any]]) -> None:
        """`invitation` is what the page says, and offers, before anything has run."""
        super().__init__(bench)
        self._invitation = invitation
        self.run: Run | None = None
        self._job: Job | None = None
        self.measure = self.picker("Measure", "The figure that is shown and ranked", 9)
        self._empty, self.content = Placeholder(), QWidget()
        self._pages = self.paged(self._empty, self.content)

    def redraw(self) -> None:
        self.show_run(self.run, self._job)

    def show_run(self, run: Run | None, job: Job | None) -> None:
        """`job` is the one that is still making it."""
        self.run, self._job, trials = run, job, run.trials if run else None
        self._pages.setCurrentWidget(self.content if trials and trials.measures else self._empty)
        if run and trials and trials.measures:
            names = trials.measures
            usual = self.bench.project.measures.get(run.request.roles.target, Ranking()).metric
            options = [(name, METRICS[name].title) for name in names]
            measure = self.measure.choice(options, usual if usual in names else names[0])
            self.show_trials(run, trials, measure, job is not None)
        elif job:
            self._empty.say(f"{job.title}…")
        elif trials and trials.done:
            self._empty.say(
                f"Nothing could be fitted. {trials.done[-1].fault}", *self._invitation[1:]
            )
        else:
            self._empty.say(*self._invitation)

    def show_trials(self, run: Run, trials: Trials, measure: str, running: bool) -> None:
        raise NotImplementedError
