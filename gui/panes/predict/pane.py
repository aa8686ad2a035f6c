"""The Predict pane."""

from functools import cached_property

from gui import theme
from gui.panes.predict.case import WhatIf
from gui.panes.predict.file import FileScoring
from gui.panes.predict.profiler import Profiler
from gui.widgets.basic import column, panel, tool
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import Showing, View
from gui.workbench import Workbench


class PredictPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.case = WhatIf(bench)
        about = (
            "A new model with the same settings, fitted to the test rows too. It has no test "
            "figure."
        )
        self._refit = tool("Refit on all rows", self._refit_on_all_rows, about)
        self._tabs = LazyTabs(
            "What to predict",
            {
                "One case": lambda: self.case,
                "Profiler": lambda: self.profiler,
                "A file": lambda: self.file,
            },
        )
        self._tabs.setCornerWidget(self._refit)
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._empty = Placeholder("Fit a model to predict with.", "Fit", bench.fit)
        self._pages = self.paged(self._empty, panel(column(self._tabs, margin=theme.GAP)))

    @cached_property
    def profiler(self) -> Profiler:
        return Profiler(self.bench)

    @cached_property
    def file(self) -> FileScoring:
        return FileScoring(self.bench)

    def _refit_on_all_rows(self) -> None:
        if model := self.bench.model:
            self.bench.refit_on_all_rows(model)

    def showing(self) -> Showing:
        shown = super().showing()
        if shown.models and self._tabs.current == "Profiler":
            return self.profiler.showing(shown.models[0])
        return shown

    def refresh(self) -> None:
        model = self.bench.model
        self._pages.setCurrentIndex(model is not None)
        if model:
            self._refit.setEnabled(not model.final)
            tab = self._tabs.currentWidget()
            assert isinstance(tab, WhatIf | Profiler | FileScoring)
            tab.show_model(model)
