"""The Explore pane: a tab for each way of looking, above the rows that are selected in one."""

from functools import partial
from typing import TypeVar, cast

from PySide6.QtCore import Qt

from analysis.explore.scope import Rows
from analysis.explore.selection import Selection
from gui import theme
from gui.panes.explore.clusters import ClustersTab
from gui.panes.explore.components import ComponentsTab
from gui.panes.explore.correlation import CorrelationTab
from gui.panes.explore.distributions import DistributionTab, ScatterTab
from gui.panes.explore.overview import OverviewTab
from gui.panes.explore.selected_rows import SelectedRows
from gui.panes.explore.summary import MissingTab, SummaryTab
from gui.panes.explore.tab import Tab
from gui.panes.explore.tabulation import CrossTableTab
from gui.panes.explore.target import TargetTab
from gui.widgets.basic import Picker, column, splitter
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import Showing, View
from gui.workbench import Workbench

SomeTab = TypeVar("SomeTab", bound=Tab)
TABS: dict[type[Tab], str] = {
    OverviewTab: "All columns",
    SummaryTab: "Summary",
    DistributionTab: "Distribution",
    TargetTab: "Target by level",
    ScatterTab: "Scatter",
    CrossTableTab: "Cross-table",
    MissingTab: "Missing",
    CorrelationTab: "Correlation",
    ComponentsTab: "PCA",
    ClustersTab: "Clusters",
}


class ExplorePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._built: dict[type[Tab], Tab] = {}
        self._chosen_rows: dict[bool, Rows] = {}
        pages = {title: partial(self.tab_of, kind) for kind, title in TABS.items()}
        self.tabs = LazyTabs("Ways to explore", pages)
        self.tabs.setDocumentMode(True)
        self.row_picker = Picker(
            "Rows to explore",
            self._choose_rows,
            11,
            help_="All the rows that the recipe keeps, or those that train.",
        )
        self.tabs.setCornerWidget(self.row_picker)
        self.selection = SelectedRows(self.state, lambda: self._select(None))
        self.tabs.currentChanged.connect(self._tab_changed)
        both = splitter(Qt.Orientation.Vertical, {self.tabs: 420, self.selection: 190})
        self.setLayout(column(both, margin=theme.GAP))

    def tab_of(self, kind: type[SomeTab]) -> SomeTab:
        """Built when first needed."""
        if kind not in self._built:
            tab = self._built[kind] = kind(self.bench)
            tab.chosen_rows = self._chosen_rows
            tab.selected.connect(self._select)
            tab.column_wanted.connect(self._show_distribution)
            tab.pair_wanted.connect(self._show_scatter)
        return cast(SomeTab, self._built[kind])

    @property
    def tab(self) -> Tab:
        return self.tab_of(list(TABS)[self.tabs.currentIndex()])

    def _tab_changed(self) -> None:
        self._select(None)
        self.refresh()

    def _choose_rows(self, which: Rows) -> None:
        self._chosen_rows[self.tab.learns] = which
        self.tab.refresh()
        self.refresh()

    def _select(self, selection: Selection | None) -> None:
        self.selection.show_selection(selection, self.tab.scope())
        if selection is None:
            for tab in self._built.values():
                tab.unmark()

    def _show_distribution(self, name: str) -> None:
        self.tab_of(DistributionTab).columns.choose(name)
        self.tabs.turn_to(TABS[DistributionTab])

    def _show_scatter(self, x: str, y: str) -> None:
        scatter = self.tab_of(ScatterTab)
        scatter.across.pick(x)
        scatter.up.pick(y)
        self.tabs.turn_to(TABS[ScatterTab])

    def showing(self) -> Showing:
        return Showing([])

    def refresh(self) -> None:
        scope = self.tab.scope()
        if self.is_new("scope", scope):
            self._select(None)
        if scope:
            names = dict.fromkeys(Rows, "Training rows") | {Rows.ALL: "All rows"}
            options = [(which, names[which]) for which in Rows if which in self.tab.row_options]
            self.row_picker.offer(options, scope.which)
