"""The Explain pane: what a model of any kind relies on, and why it predicts what it does."""

from PySide6.QtWidgets import QStackedLayout, QTabWidget

from gui import theme
from gui.panes.explain.dependence import DependencePage
from gui.panes.explain.importance import ImportancePage
from gui.panes.explain.reasons import ReasonsPage
from gui.widgets.basic import column, panel
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench


class ExplainPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.importance, self.dependence = ImportancePage(bench), DependencePage(bench)
        self.reasons, tabs = ReasonsPage(bench), QTabWidget()
        tabs.setAccessibleName("Explanations")
        tabs.addTab(self.importance, "Importance")
        tabs.addTab(self.dependence, "Partial dependence")
        tabs.addTab(self.reasons, "Reasons for one case")
        self._content, self._empty = panel(column(tabs, margin=theme.GAP)), Placeholder()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._content)

    def refresh(self) -> None:
        model = self.bench.model
        self._pages.setCurrentWidget(self._content if model and model.predictors else self._empty)
        text = (
            f"{model.name} uses no predictor, so there is nothing to explain. Choose another model."
            if model
            else "Choose a target above, then fit a model."
        )
        self._empty.say(text, "Fit a first set", self.bench.fit_first_set)
