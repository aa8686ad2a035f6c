"""The Explore pane: a tab for each way of looking, above the rows that are selected in one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from analysis.explore.scope import Rows
from analysis.explore.selection import Selection
from gui import theme
from gui.panes.explore.clusters import ClustersTab
from gui.panes.explore.components import ComponentsTab
from gui.panes.explore.correlation import CorrelationTab
from gui.panes.explore.distributions import DistributionTab, ScatterTab
from gui.panes.explore.selected_rows import SelectedRows
from gui.panes.explore.summary import MissingTab, SummaryTab
from gui.panes.explore.tab import Tab
from gui.panes.explore.tabulation import CrossTableTab, TargetTab
from gui.widgets.basic import Picker, column, tip
from gui.widgets.view import View
from gui.workbench import Workbench


class ExplorePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.summary, self.distribution = SummaryTab(bench), DistributionTab(bench)
        self.scatter, self.correlation = ScatterTab(bench), CorrelationTab(bench)
        self._tabs: dict[str, Tab] = {
            "Summary": self.summary,
            "Distribution": self.distribution,
            "Target by level": TargetTab(bench),
            "Scatter": self.scatter,
            "Cross-table": CrossTableTab(bench),
            "Missing": MissingTab(bench),
            "Correlation": self.correlation,
            "PCA": ComponentsTab(bench),
            "Clusters": ClustersTab(bench),
        }
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Ways to explore")
        self.tabs.setDocumentMode(True)
        for title, tab in self._tabs.items():
            self.tabs.addTab(tab, title)
            tab.selected.connect(self._select)
        self.row_picker = Picker("Rows to explore", self._choose_rows, 11)
        self.row_picker.setToolTip(tip("All the rows that the recipe keeps, or those that train."))
        self.tabs.setCornerWidget(self.row_picker)
        self.selection = SelectedRows(self.state, lambda: self._select(None))
        self.tabs.currentChanged.connect(self._tab_changed)
        self.summary.column_wanted.connect(self._show_distribution)
        self.correlation.pair_wanted.connect(self._show_scatter)
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.setChildrenCollapsible(False)
        splitter.addWidget(self.tabs)
        splitter.addWidget(self.selection)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([420, 190])
        self.setLayout(column(splitter, margin=theme.GAP))

    @property
    def tab(self) -> Tab:
        return self._tabs[self.tabs.tabText(self.tabs.currentIndex())]

    def _tab_changed(self) -> None:
        self._select(None)
        self.refresh()

    def _choose_rows(self, which: Rows) -> None:
        """For every tab that has the same options. Those that learn have others."""
        for tab in self._tabs.values():
            if {*tab.row_options} == {*self.tab.row_options}:
                tab.chosen_rows = which
        self.tab.refresh()
        self.refresh()

    def _select(self, selection: Selection | None) -> None:
        scope = self.tab.scope()
        self.selection.show_selection(selection, scope)
        if selection is None:
            for tab in self._tabs.values():
                tab.unmark()

    def _show_distribution(self, name: str) -> None:
        self.tabs.setCurrentWidget(self.distribution)
        self.distribution.columns.setCurrentRow(self.bench.project.table.names.index(name))

    def _show_scatter(self, x: str, y: str) -> None:
        self.scatter.choose(self.scatter.across, x)
        self.scatter.choose(self.scatter.up, y)
        self.tabs.setCurrentWidget(self.scatter)

    def refresh(self) -> None:
        scope = self.tab.scope()
        if self.is_new("scope", scope):
            self._select(None)
        if scope:
            names = dict.fromkeys(Rows, "Training rows") | {Rows.ALL: "All rows"}
            options = [(which, names[which]) for which in Rows if which in self.tab.row_options]
            self.row_picker.offer(options, scope.which)
