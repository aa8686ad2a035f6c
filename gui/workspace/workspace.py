"""The panes of an open project, with the sidebar that switches among them."""

from dataclasses import replace
from types import UnionType

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QWidget

from analysis.core.notices import in_words
from analysis.families.ensembles.combined import Combined
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.regression.fitted import FittedGlm, FittedLinear, FittedNet
from analysis.families.tree.fitted import FittedTree
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.project.report import Snapshot
from analysis.project.snapshots import with_snapshot
from gui import theme
from gui.navigation import Pane
from gui.panes.data.pane import DataPane
from gui.panes.ensemble.pane import EnsemblePane
from gui.panes.evaluate.pane import EvaluatePane
from gui.panes.explain.pane import ExplainPane
from gui.panes.explore.pane import ExplorePane
from gui.panes.export.pane import ExportPane
from gui.panes.factors.pane import FactorsPane
from gui.panes.models.pane import ModelsPane
from gui.panes.monitor.pane import MonitorPane
from gui.panes.predict.pane import PredictPane
from gui.panes.regression.pane import RegressionPane
from gui.panes.tree.pane import TreePane
from gui.panes.tune.pane import TunePane
from gui.state import State
from gui.widgets.basic import column, panel, row
from gui.widgets.floating import Floating, Toast
from gui.widgets.notices import Banner
from gui.widgets.view import View
from gui.workbench import Workbench
from gui.workspace.file_watch import FileWatch
from gui.workspace.gallery import Gallery
from gui.workspace.model_list import ModelList
from gui.workspace.sidebar import PaneList
from gui.workspace.target_bar import TargetBar

PANES: dict[Pane, type[View]] = {
    Pane.DATA: DataPane,
    Pane.EXPLORE: ExplorePane,
    Pane.MODELS: ModelsPane,
    Pane.TREE: TreePane,
    Pane.REGRESSION: RegressionPane,
    Pane.FACTORS: FactorsPane,
    Pane.ENSEMBLE: EnsemblePane,
    Pane.TUNE: TunePane,
    Pane.EXPLAIN: ExplainPane,
    Pane.EVALUATE: EvaluatePane,
    Pane.MONITOR: MonitorPane,
    Pane.PREDICT: PredictPane,
    Pane.EXPORT: ExportPane,
}
# A family's pane turns to its latest model, if the selected one is of none of these types.
SHOWN_IN: dict[Pane, UnionType | type] = {
    Pane.TREE: FittedTree | TreeEnsemble,
    Pane.REGRESSION: FittedGlm | FittedNet,
    Pane.FACTORS: FittedLinear,
    Pane.ENSEMBLE: TreeEnsemble | Combined,
}
NO_ROWS = "This project does not hold those rows, but the model still scores and exports as code."


def _remember_dividers(name: Pane, pane: View) -> None:
    """Where the user drags them to, for later projects and later runs."""
    for number, splitter in enumerate(pane.findChildren(QSplitter)):
        key = f"layout/{name}-{number}"
        if isinstance(saved := QSettings().value(key), QByteArray):
            splitter.restoreState(saved)
        splitter.splitterMoved.connect(
            lambda *_, key=key, moved=splitter: QSettings().setValue(key, moved.saveState())
        )


class Workspace(QWidget):
    """Made anew for each project, so that nothing of the last one lingers."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.bench = Workbench(state, self)
        self._panes: dict[Pane, View] = {}
        self._stack = QStackedWidget()
        self.navigation, self._is_led = PaneList(), False
        self.navigation.pane_changed.connect(self._show)
        self.models, self.target_bar = ModelList(self.bench), TargetBar(self.bench)
        sidebar = QFrame()
        sidebar.setProperty("look", "sidebar")
        sidebar.setFixedWidth(188)
        sidebar.setLayout(column(self.navigation, (self.models, 1), margin=6))
        self.messages, self.stale, self.file_watch = Toast(), Banner(), FileWatch(state)
        # What stays true has a place of its own, in the window's status bar.
        self.standing = panel(row(self.file_watch, self.stale))
        for each in (self.file_watch, self.stale):
            each.layout().setContentsMargins(theme.GAP, 0, 2, 0)  # type: ignore[union-attr]
        main = panel(column(self.target_bar, (self._stack, 1), gap=4))
        self.news = Floating(main, self.target_bar.advice, self.target_bar.question, self.messages)
        self.setLayout(row(sidebar, (main, 1), gap=0))
        self.bench.gallery_wanted.connect(lambda: Gallery(self.bench, self).open())
        state.snapshot_taken.connect(self._keep_snapshot)
        self.bench.model_chosen.connect(self._follow_model)
        self.bench.changed.connect(self.navigation.follow_theme)
        self.bench.pane_wanted.connect(self.go_to)
        # Built during the fit, so that building and first showing it are not one long stall.
        self.bench.pane_expected.connect(self.pane, Qt.ConnectionType.QueuedConnection)
        self.bench.changed.connect(self._mark_stale)
        self.go_to(Pane(family_of(self.bench.model.kind).pane) if self.bench.model else Pane.DATA)

    def pane(self, name: Pane) -> View:
        """Built when first needed."""
        if name not in self._panes:
            self._panes[name] = PANES[name](self.bench)
            self._stack.addWidget(self._panes[name])
            _remember_dividers(name, self._panes[name])
        return self._panes[name]

    def go_to(self, name: Pane) -> None:
        """With the model that is selected. `visit` is for the user's own choice of a pane."""
        self._is_led = True
        self.visit(name)
        self._is_led = False

    def visit(self, name: Pane) -> None:
        self.navigation.turn_to(name)

    @property
    def current(self) -> Pane:
        return self.navigation.pane

    def _keep_snapshot(self, title: str, snapshot: Snapshot) -> None:
        state, (models, remark, at_cutoff) = self.bench.state, self.pane(self.current).showing()
        snapshot = replace(
            snapshot, remark=in_words([remark, snapshot.remark]), at_cutoff=at_cutoff
        )
        state.edit_slowly(
            "Add to the report",
            lambda project: with_snapshot(project, title, snapshot, [x.name for x in models]),
            done=lambda _: state.message.emit("It is in the report, in the Export pane.", False),
        )

    def _suits_pane(self, model: Model) -> bool:
        return isinstance(model.fitted, SHOWN_IN.get(self.current, object))

    def _follow_model(self) -> None:
        if (model := self.bench.model) and not self._suits_pane(model):
            self.go_to(Pane(family_of(model.kind).pane))

    def _show(self) -> None:
        if self.navigation.hasFocus():
            self.messages.say("")  # it was about the pane that the user is leaving
        if (model := self.bench.model) and not (self._is_led or self._suits_pane(model)):
            own = (
                x for x in self.bench.project.models[::-1] if x.roles.target == model.roles.target
            )
            if latest := next(filter(self._suits_pane, own), None):
                self.bench.select(latest.name)
        self._stack.setCurrentWidget(self.pane(self.current))
        self._mark_stale()

    def _mark_stale(self) -> None:
        project, model = self.bench.project, self.bench.model
        how, text = project.staleness(model) if model else "", ""
        actions = [("Refit", self.models.refit), ("Refit all", self.bench.refit_all)]
        if model and how:
            holds = (
                "Refit replaces it, and Refit all adds new versions." if model.source else NO_ROWS
            )
            if later := project.version_after(model):
                holds, actions = f"{later.name} is its next version.", []
            text = f"{model.name} was fitted {how}. {holds}"
        self.stale.say(text, actions)
