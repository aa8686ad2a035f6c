"""The Evaluate pane."""

from functools import cached_property

from gui import theme
from gui.panes.evaluate.compare import Compare
from gui.panes.evaluate.results import Results
from gui.panes.evaluate.versions import VERSIONS, OldAgainstNew
from gui.widgets.basic import column, label, panel, row
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import View
from gui.workbench import Workbench


class EvaluatePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.results = Results(bench)
        self.part_picker = self.picker(
            "Rows to evaluate", "Training rows flatter a model. Held-out rows do not.", 9
        )
        self._tabs = LazyTabs(
            "Ways to evaluate",
            {
                "This model": lambda: self.results,
                "Compare": lambda: self.compare,
                VERSIONS: lambda: self.versions,
            },
        )
        self._tabs.setCornerWidget(panel(row(label("Rows"), self.part_picker)))
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._content = panel(column(self._tabs, margin=theme.GAP))
        bench.versions_wanted.connect(lambda: self._tabs.turn_to(VERSIONS))
        self._empty = Placeholder()
        self._pages = self.paged(self._empty, self._content)

    @cached_property
    def compare(self) -> Compare:
        return Compare(self.bench)

    @cached_property
    def versions(self) -> OldAgainstNew:
        return OldAgainstNew(self.bench)

    def refresh(self) -> None:
        model = self.bench.model
        assessment = self.bench.assessment(model) if model else None
        self._pages.setCurrentWidget(self._content if assessment else self._empty)
        if model is None:
            self._empty.say("Fit a model to see how well it does.", "Fit", self.bench.fit)
        elif model.source is None:
            self._empty.say("Without its rows, it has no figures.")
        elif assessment is None:
            self._empty.say(f"Scoring the rows with {model.name}…")
        else:
            parts = [(each, model.part_label(each)) for each in assessment]
            part = self.part_picker.choice(parts, max(assessment))
            tab = self._tabs.currentWidget()
            assert isinstance(tab, Results | Compare | OldAgainstNew)
            self.part_picker.setEnabled(not isinstance(tab, OldAgainstNew))
            tab.show_part(model, assessment, part)
