"""The Ensemble pane: how an ensemble grew or is growing, and its members."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from analysis.families.ensembles.adaboost import FittedAdaBoost
from analysis.families.ensembles.combined import Combined
from analysis.families.ensembles.forest import FOREST
from analysis.families.ensembles.tree_ensemble import History, TreeEnsemble
from analysis.models.protocol import Model
from gui import theme
from gui.jobs import Job
from gui.panes.ensemble.combined import CombinedMembers
from gui.panes.ensemble.rounds import RoundByRound
from gui.panes.ensemble.trees import MemberTrees
from gui.plots.ensemble.history import HistoryPlot
from gui.widgets.basic import column, label, panel
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs, Pages
from gui.widgets.view import View
from gui.workbench import Workbench

WATCH_MILLISECONDS = 150
ROUNDS = "Round by round"


class EnsemblePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.trees, self.combined = MemberTrees(bench), CombinedMembers(bench)
        self.live, self._title = HistoryPlot(self.state), label(look="heading")
        self._growing = panel(column(self._title, (self.live, 1), margin=theme.GAP))
        self._empty = Placeholder()
        pages: Pages = {"Overview": lambda: self.trees, ROUNDS: partial(RoundByRound, bench)}
        self._tabs = LazyTabs("Views of the ensemble", pages)
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._pages = self.paged(self._empty, self._growing, self._tabs, self.combined)
        self._timer = QTimer(self, interval=WATCH_MILLISECONDS)
        self._timer.timeout.connect(self._watch)
        self._watched: Job | None = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _watch(self) -> None:
        job = self.bench.fitting
        if self.state.is_open and (self._watched or (job and job.pending)):
            self.refresh()

    def _show_trees(self, model: Model, fitted: TreeEnsemble) -> None:
        has_rounds = isinstance(fitted, FittedAdaBoost) and model.source is not None
        self._pages.setCurrentWidget(self._tabs)
        self._tabs.offer(ROUNDS, has_rounds, "Overview")
        self._tabs.tabBar().setVisible(has_rounds)
        page = self._tabs.currentWidget()
        if isinstance(page, RoundByRound) and isinstance(fitted, FittedAdaBoost):
            page.show_model(model, fitted)
        else:
            self.trees.show_model(model, fitted)

    def refresh(self) -> None:
        job, model = self.bench.fitting, self.bench.model
        job = self._watched = job if job and job.pending else None
        history = job.progress.partial if job else None
        if job and isinstance(history, History):
            self._title.setText(f"{job.title}…")
            if self.is_new("live", history):
                self.live.show_history(history)
            self._pages.setCurrentWidget(self._growing)
        elif job:
            self._empty.say(f"{job.title}…")
            self._pages.setCurrentWidget(self._empty)
        elif model and isinstance(model.fitted, TreeEnsemble):
            self._show_trees(model, model.fitted)
        elif model and isinstance(model.fitted, Combined):
            self._pages.setCurrentWidget(self.combined)
            self.combined.show_model(model, model.fitted)
        else:
            text = (
                f"There is no ensemble for {model.roles.target} yet."
                if model
                else "Choose a target above, then fit an ensemble."
            )
            self._empty.say(text, "Fit a forest", partial(self.bench.fit, FOREST.kind))
            self._pages.setCurrentWidget(self._empty)
