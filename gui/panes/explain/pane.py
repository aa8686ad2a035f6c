"""The Explain pane: what a model of any kind relies on, and why it predicts what it does."""

from functools import partial

from gui import theme
from gui.panes.explain.boundary import BoundaryPage
from gui.panes.explain.dependence import DependencePage
from gui.panes.explain.importance import ImportancePage
from gui.panes.explain.reasons import ReasonsPage
from gui.widgets.basic import column, panel, tool
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs, Pages
from gui.widgets.view import View
from gui.workbench import Workbench


class ExplainPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.importance = ImportancePage(bench)
        pages: Pages = {
            "Importance": lambda: self.importance,
            "Partial dependence": partial(DependencePage, bench),
            "Boundary and fit": partial(BoundaryPage, bench),
            "Reasons for one case": partial(ReasonsPage, bench),
        }
        tabs = LazyTabs("Explanations", pages)
        about = "Fit a small tree to this model's predictions, and see how faithful it is"
        self._as_tree = tool("Explain as a tree", bench.explain_as_tree, about)
        tabs.setCornerWidget(self._as_tree)
        self._content, self._empty = panel(column(tabs, margin=theme.GAP)), Placeholder()
        self._pages = self.paged(self._empty, self._content)

    def refresh(self) -> None:
        model = self.bench.model
        explains = model and model.predictors and model.source
        self._pages.setCurrentWidget(self._content if explains else self._empty)
        self._as_tree.setVisible(bool(model and not model.fitted.cells))
        if model and model.source is None:
            self._empty.say("Without its rows, it cannot be explained.")
            return
        text = (
            f"{model.name} uses no predictor, so there is nothing to explain. Choose another model."
            if model
            else "Choose a target above, then fit a model."
        )
        self._empty.say(text, "Fit a first set", self.bench.fit_first_set)
