"""The Tune pane: a search among a model's settings, and its learning curve."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QTimer

from analysis.core.progress import Progress
from analysis.evaluate.tuning.candidates import tunable
from analysis.evaluate.tuning.search import learning_curve, search
from analysis.evaluate.tuning.trials import Trials
from analysis.models.fitting import Request, training_data
from analysis.models.registry import FAMILIES
from analysis.models.training import TrainingData
from analysis.prepare.partition import SplitBy
from gui import theme
from gui.panes.tune.form import SearchForm
from gui.panes.tune.learning import LearningPage
from gui.panes.tune.results import SearchPage
from gui.panes.tune.runs import Run, RunPage, circumstances
from gui.widgets.basic import STRETCH, Picker, button, column, label, panel, row
from gui.widgets.notices import Banner
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import View
from gui.workbench import Workbench

WATCH_MILLISECONDS = 150
OUTDATED = "The roles, the split or the recipe have changed. These results are from before."


class TunePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._runs: dict[tuple[RunPage, str], Run] = {}  # the latest, per page and kind of model
        self.family, self.form = (
            Picker(
                "Model to tune", self._choose_family, help_="The same choice as in the Models pane."
            ),
            SearchForm(),
        )
        self.form.edited.connect(self.redraw)
        self.start = button("Search", self._search, "Cross-validate every candidate", "primary")
        self.stop = button("Stop", self._stop, "What is finished is kept")
        self.search = SearchPage(bench, self._search)
        self._tabs = LazyTabs(
            "Tuning results",
            {"Search": lambda: self.search, "Learning curve": lambda: self.learning},
        )
        self.outdated = Banner()
        self._tabs.currentChanged.connect(self.redraw)
        top = row(label("Model", "heading"), (self.family, 1))
        side = panel(column(top, (self.form, 1), row(self.start, self.stop, STRETCH)))
        side.setFixedWidth(280)
        self.setLayout(row(side, (column(self.outdated, (self._tabs, 1)), 1), margin=theme.GAP))
        self._timer = QTimer(self, interval=WATCH_MILLISECONDS)
        self._timer.timeout.connect(self._watch)

    @cached_property
    def learning(self) -> LearningPage:
        return LearningPage(self.bench, self._learn)

    @property
    def _kind(self) -> str:
        """That of the Models pane, unless it has no predictors to tune."""
        return self.bench.kind if FAMILIES[self.bench.kind].uses_predictors else "tree"

    @property
    def _running(self) -> list[Run]:
        return [run for run in self._runs.values() if run.job in self.state.jobs.running]

    def _choose_family(self, kind: str) -> None:
        self.bench.kind = kind
        self.bench.changed.emit()

    def _watch(self) -> None:
        if not self._running:
            self._timer.stop()
        self.redraw()

    def _stop(self) -> None:
        for run in self._running:
            self.state.jobs.cancel(run.job)
        self.refresh()

    def _begin(
        self,
        page: RunPage,
        title: str,
        request: Request,
        work: Callable[[TrainingData, Progress], Trials],
    ) -> None:
        project = self.bench.project
        setup = (project.source, project.recipe, project.partition)
        if earlier := self._runs.get((page, request.kind)):
            self.state.jobs.cancel(earlier.job)
        self.state.message.emit("", False)
        job = self.state.run(
            f"{title}: {FAMILIES[request.kind].title}",
            lambda progress: work(training_data(*setup, request), progress),
            lambda _: self.redraw(),
        )
        is_grid = not self.form.effort().draws
        self._runs[page, request.kind] = Run(request, circumstances(project, request), job, is_grid)
        self._tabs.setCurrentWidget(page)
        self._timer.start()
        self.redraw()

    def _search(self) -> None:
        def begin(request: Request) -> None:
            space, effort = self.form.space(), self.form.effort()
            self._begin(
                self.search, "Tuning", request, lambda d, p: search(d, request, space, effort, p)
            )

        self.bench.with_request(self._kind, begin)

    def _learn(self) -> None:
        def begin(request: Request) -> None:
            effort = self.form.effort()
            self._begin(
                self.learning,
                "Learning curve",
                request,
                lambda d, p: learning_curve(d, request, effort, p),
            )

        self.bench.with_request(self._kind, begin)

    def refresh(self) -> None:
        family, project = FAMILIES[self._kind], self.bench.project
        offered = [(each.kind, each.title) for each in FAMILIES.values() if each.uses_predictors]
        self.family.offer(offered, family.kind)
        settings = {each.name: each.default for each in family.settings}
        settings |= self.bench.drafts.get(family.kind, {})
        declared = tunable(family, settings, bool(self.bench.classes()))
        if self.is_new("form", family.kind, [each.name for each in declared]):
            self.form.build(family.kind, declared)
        self.form.describe(settings, project.partition.by is SplitBy.TIME)
        self.stop.setVisible(bool(self._running))
        page = self.search if self._tabs.currentWidget() is self.search else self.learning
        run = self._runs.get((page, family.kind))
        is_old = run is not None and run.circumstances != circumstances(project, run.request)
        again = self._search if page is self.search else self._learn
        self.outdated.say(OUTDATED * is_old, [("Run again", again)])
        page.show_run(run)
