"""The Ensemble pane: how an ensemble grew or is growing, and its members."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from analysis.families.ensembles.combined import Combined
from analysis.families.ensembles.forest import FOREST
from analysis.families.ensembles.tree_ensemble import History, TreeEnsemble
from gui import theme
from gui.jobs import Job
from gui.panes.ensemble.combined import CombinedMembers
from gui.panes.ensemble.trees import MemberTrees
from gui.plots.ensemble.history import HistoryPlot
from gui.widgets.basic import column, label, panel
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench

WATCH_MILLISECONDS = 150


class EnsemblePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.trees, self.combined = MemberTrees(bench), CombinedMembers(bench)
        self.live, self._title = HistoryPlot(self.state), label(look="heading")
        self._growing = panel(column(self._title, (self.live, 1), margin=theme.GAP))
        self._empty = Placeholder()
        self._pages = self.paged(self._empty, self._growing, self.trees, self.combined)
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
            self._pages.setCurrentWidget(self.trees)
            self.trees.show_model(model, model.fitted)
        elif model and isinstance(model.fitted, Combined):
            self._pages.setCurrentWidget(self.combined)
            self.combined.show_model(model, model.fitted)
        else:
            text = (
                f"{model.name} is not an ensemble."
                if model
                else "Choose a target above, then fit an ensemble."
            )
            self._empty.say(text, "Fit a forest", partial(self.bench.fit, FOREST.kind))
            self._pages.setCurrentWidget(self._empty)
