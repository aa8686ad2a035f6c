"""The Factors pane: a list of the model's factors, beside their views."""

from enum import StrEnum
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QListWidget

from analysis.families.additive.family import ADDITIVE
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.results.figures import description
from analysis.families.regression.tables import Key, columns_named, factor_name
from analysis.families.scorecard.card import is_scorecard
from analysis.models.protocol import Model
from gui import theme
from gui.panes.factors.chart import ChartView
from gui.panes.factors.editor import Editor
from gui.panes.factors.history import History
from gui.panes.factors.omissions import Omissions
from gui.panes.factors.overview import Overview
from gui.panes.factors.scorecard import Card, Scores
from gui.widgets.basic import column, label, name_list, panel, row, tip
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs, Pages
from gui.widgets.view import View
from gui.workbench import Workbench

LIST_WIDTH = 190


class Tab(StrEnum):
    CHART, ALL, CARD, SCORES = "Chart", "All factors", "Card", "Scores"
    MISSING, EDITS = "What is missing?", "Edits"


class FactorsPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.editor = editor = Editor(bench, self)
        self.chart, self._keys = ChartView(editor), list[Key]()
        pages: Pages = {
            Tab.CHART: lambda: self.chart,
            Tab.ALL: partial(Overview, editor),
            Tab.CARD: partial(Card, editor),
            Tab.SCORES: partial(Scores, editor),
            Tab.MISSING: partial(Omissions, editor),
            Tab.EDITS: partial(History, editor),
        }
        self.tabs = LazyTabs("Views of the factors", pages)
        self.list = name_list(QListWidget(), "Factors")
        self.list.setFixedWidth(LIST_WIDTH)
        self.list.currentRowChanged.connect(self._chosen)
        self.list.itemClicked.connect(editor.chart_wanted)
        editor.chart_wanted.connect(lambda: self.tabs.turn_to(Tab.CHART))
        editor.changed.connect(self.redraw)
        self.heading = label(wrap=True)
        content = column(self.heading, (row(self.list, (self.tabs, 1)), 1))
        content.setContentsMargins(theme.GAP, 0, theme.GAP, 0)
        self._content, self._empty = panel(content), Placeholder()
        self._pages = self.paged(self._empty, self._content)

    def _chosen(self, at: int) -> None:
        if at >= 0 and self.editor.study:
            self.editor.show(self._keys[at])

    def _list_factors(self, study: Factors, model: Model) -> None:
        edited = {edit.columns for edit in model.fitted.edits}
        with QSignalBlocker(self.list):
            if self.is_new("list", study, edited):
                self._keys = list(study.ranking)
                self.list.clear()
                for key, size in study.ranking.items():
                    name = factor_name(key, model.predictors)
                    is_edited = columns_named(key, model.predictors) in edited
                    self.list.addItem(f"{name} (edited)" if is_edited else name)
                    item = self.list.item(self.list.count() - 1)
                    item.setToolTip(tip(name if size or is_edited else f"{name} has no effect."))
                    item.setFont(theme.font(bold=is_edited))
                    if not (size or is_edited):
                        item.setForeground(
                            theme.blend(theme.colors().muted, theme.colors().base, 0.3)
                        )
            self.list.setCurrentRow(self._keys.index(self.editor.key(study)))

    def refresh(self) -> None:
        model, job, study = self.bench.model, self.editor.reading, self.editor.study
        self._pages.setCurrentWidget(self._content if study and study.ranking else self._empty)
        if model and study and study.ranking:
            self.heading.setText(f"{model.name}: {description(model)}.")
            self._list_factors(study, model)
            for tab in (Tab.CARD, Tab.SCORES):
                self.tabs.offer(tab, is_scorecard(model), instead=Tab.CHART)
        elif job and not job.ready:
            self._empty.account_for(job, self.state.results)
        else:
            text = (
                f"{model.name} has no factors to chart. An additive model, a scorecard or a "
                "regression of one equation has."
                if model
                else "Choose a target above, then fit an additive model, a scorecard or a GLM."
            )
            self._empty.say(text, "Fit an additive model", partial(self.bench.fit, ADDITIVE.kind))
