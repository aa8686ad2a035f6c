"""The Evaluate pane."""

from functools import cached_property

from PySide6.QtWidgets import QStackedLayout

from analysis.prepare.partition import Part
from gui import theme
from gui.panes.evaluate.compare import Compare
from gui.panes.evaluate.results import Results
from gui.widgets.basic import Picker, column, label, panel, row
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import View
from gui.workbench import Workbench


class EvaluatePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._part = Part.TEST
        self.results = Results(bench)
        self.part_picker = Picker(
            "Rows to evaluate",
            self._choose_part,
            9,
            help_="Training rows flatter a model. Held-out rows do not.",
        )
        self._tabs = LazyTabs(
            "Ways to evaluate",
            {"This model": lambda: self.results, "Compare": lambda: self.compare},
        )
        self._tabs.setCornerWidget(panel(row(label("Rows"), self.part_picker)))
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._content = panel(column(self._tabs, margin=theme.GAP))
        self._empty = Placeholder()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._content)

    @cached_property
    def compare(self) -> Compare:
        return Compare(self.bench)

    def _choose_part(self, part: Part) -> None:
        self._part = part
        self.refresh()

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
            part = self._part if self._part in assessment else max(assessment)
            self.part_picker.offer([(each, model.part_label(each)) for each in assessment], part)
            tab = self.compare if self._tabs.currentIndex() else self.results
            tab.show_part(model, assessment, part)
