"""The Tune pane: a search among a model's settings, and its learning curve."""

from functools import cached_property

from PySide6.QtCore import QTimer

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.models.registry import families, family_of
from analysis.prepare.partition import SplitBy
from analysis.project import edits
from analysis.project.project import Project
from analysis.tuning.candidates import tunable
from analysis.tuning.runs import Method, Run, TrialRunner, make_run
from analysis.tuning.search import learning_curve, search
from gui import theme
from gui.changes import Change, Effect
from gui.jobs import Job
from gui.panes.tune.form import SearchForm
from gui.panes.tune.learning import LearningPage
from gui.panes.tune.results import SearchPage
from gui.widgets.basic import STRETCH, Picker, button, column, label, panel, row
from gui.widgets.notices import Banner
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import View
from gui.workbench import Workbench

WATCH_MILLISECONDS = 150


class TunePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._jobs: dict[tuple[bool, str], Job] = {}  # by whether it is a curve, and by kind
        self._chosen: Run | None = None
        self.kept = Picker("Kept results", self._choose_run, 30, "The project keeps every one.")
        self.kept.setPlaceholderText("Earlier results")
        about = "The same choice as in the Models pane."
        self.family = Picker("Model to tune", self._choose_family, help_=about)
        self.form = SearchForm()
        self.form.edited.connect(self.redraw)
        self.start = button("Search", self._search, "Cross-validate every candidate", "primary")
        self.stop = button("Stop", self._stop, "What is finished is kept")
        self.search = SearchPage(bench, self._search)
        self._tabs = LazyTabs(
            "Tuning results",
            {"Search": lambda: self.search, "Learning curve": lambda: self.learning},
        )
        self._tabs.setCornerWidget(self.kept)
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
        return self.bench.kind if family_of(self.bench.kind).uses_predictors else "tree"

    @property
    def _running(self) -> list[Job]:
        return [job for job in self._jobs.values() if job.pending]

    def _choose_family(self, kind: str) -> None:
        self.bench.kind, self._chosen = kind, None
        self.bench.changed.emit()

    def _choose_run(self, run: Run) -> None:
        self.bench.kind, self._chosen = run.request.kind, run
        self.bench.changed.emit()

    def _watch(self) -> None:
        if not self._running:
            self._timer.stop()
        self.redraw()

    def _stop(self) -> None:
        for job in self._running:
            self.state.jobs.cancel(job)

    def _begin(self, method: Method, run_trials: TrialRunner) -> None:
        kind, is_curve = self._kind, method is Method.LEARNING_CURVE
        if (request := self.bench.request(kind)) is None:
            return
        self.state.jobs.cancel(self._jobs.get((is_curve, kind)))
        self._chosen = None

        def work(project: Project, progress: Progress) -> Run:
            setup = (project.source, project.recipe, project.partition)
            return make_run(method, *setup, request(project), run_trials, progress)

        self._jobs[is_curve, kind] = self.state.submit(
            Change(
                f"{'Learning curve' if is_curve else 'Tuning'}: {family_of(kind).title}",
                work,
                edits.keep_run,
                lambda project: project.source,
                Effect.FINDING,
                keeps_partial=True,
            )
        )
        self._tabs.setCurrentWidget(self.learning if is_curve else self.search)
        self._timer.start()
        self.redraw()

    def _search(self) -> None:
        try:
            space, effort = self.form.space(), self.form.effort()
        except InputError as error:
            self.state.fail(str(error))
        else:
            method = Method.RANDOM if effort.draws else Method.GRID
            self._begin(method, lambda data, request, p: search(data, request, space, effort, p))

    def _learn(self) -> None:
        effort = self.form.effort()
        self._begin(
            Method.LEARNING_CURVE, lambda data, request, p: learning_curve(data, request, effort, p)
        )

    def _show_run(self, is_curve: bool, kind: str) -> None:
        project, job = self.bench.project, self._jobs.get((is_curve, kind))
        kept = [each for each in project.tuning if each.is_curve == is_curve]
        alike = [each for each in reversed(kept) if each.request.kind == kind]
        present = (
            each
            for each in alike
            if each.request.roles.target == project.choices.target and not each.earlier_table
        )
        run = self._chosen if self._chosen in alike else next(present, None)
        self.kept.offer(
            [(each, f"{at}. {each.describe()}") for at, each in enumerate(kept, 1)], run
        )
        self.kept.setVisible(bool(kept))
        job = job if job and job.pending else None
        if job:
            run = job.progress.partial if isinstance(job.progress.partial, Run) else None
        how = project.run_staleness(run) if run else ""
        again = ("Draw again", self._learn) if is_curve else ("New search", self._search)
        self.outdated.say(how and f"These candidates were fitted {how}.", [again])
        (self.learning if is_curve else self.search).show_run(run, job)

    def refresh(self) -> None:
        family, project = family_of(self._kind), self.bench.project
        offered = [(each.kind, each.title) for each in families() if each.uses_predictors]
        self.family.offer(offered, family.kind)
        settings = {each.name: each.default for each in family.settings}
        settings |= self.bench.drafts.get(family.kind, {})
        declared = tunable(family, settings, bool(self.bench.classes()))
        if self.is_new("form", family.kind, [each.name for each in declared]):
            self.form.build(family.kind, declared)
        self.form.describe(settings, project.partition.by is SplitBy.TIME)
        self.stop.setVisible(bool(self._running))
        self._show_run(self._tabs.currentWidget() is not self.search, family.kind)
