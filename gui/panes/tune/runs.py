"""A search or a learning curve that is running or has run, and the page that shows one."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtWidgets import QStackedLayout, QWidget

from analysis.evaluate.glossary import METRICS
from analysis.evaluate.tuning.trials import Trials
from analysis.models.fitting import Request
from analysis.models.training import own_recipe
from analysis.project.project import Project
from gui.jobs import Job
from gui.widgets.basic import Picker, tip
from gui.widgets.notices import Placeholder
from gui.widgets.view import Section
from gui.workbench import Workbench


def circumstances(project: Project, request: Request) -> Hashable:
    """What the figures depend on, besides the settings."""
    if project.choices.target is None:
        return None
    roles = project.roles()
    return roles, project.partition, own_recipe(project.recipe, request.roles, project.partition)


@dataclass(frozen=True, eq=False)
class Run:
    request: Request
    circumstances: Hashable
    job: Job
    is_grid: bool = True

    @property
    def trials(self) -> Trials | None:
        """Those finished so far, which outlast a cancelled job."""
        found = self.job.progress.partial
        return found if isinstance(found, Trials) else None

    def request_for(self, trials: Trials, trial: int) -> Request:
        return replace(self.request, settings=trials.settings_of(trial))


class RunPage(Section):
    def __init__(self, bench: Workbench, invitation: tuple[str, str, Callable[[], Any]]) -> None:
        """`invitation` is what the page says, and offers, before anything has run."""
        super().__init__(bench)
        self._invitation = invitation
        self.run: Run | None = None
        self.measure = Picker("Measure", lambda _: self.show_run(self.run), 9)
        self.measure.setToolTip(tip("The figure that is shown and ranked"))
        self._empty, self.content, self._pages = Placeholder(), QWidget(), QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self.content)

    def show_run(self, run: Run | None) -> None:
        self.run, trials = run, run.trials if run else None
        running = run is not None and run.job in self.state.jobs.running
        self._pages.setCurrentWidget(self.content if trials and trials.measures else self._empty)
        if run and trials and trials.measures:
            names = trials.measures
            measure = self.measure.value if self.measure.value in names else names[0]
            self.measure.offer([(name, METRICS[name].title) for name in names], measure)
            self.show_trials(run, trials, measure, running)
        elif run and running:
            self._empty.say(f"{run.job.title}…")
        elif trials and trials.done:
            self._empty.say(
                f"Nothing could be fitted. {trials.done[-1].fault}", *self._invitation[1:]
            )
        else:
            self._empty.say(*self._invitation)

    def show_trials(self, run: Run, trials: Trials, measure: str, running: bool) -> None:
        raise NotImplementedError
