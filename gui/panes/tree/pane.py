"""The Tree pane: the views of a tree, above its pruning and beside its inspector."""

from enum import StrEnum
from functools import cached_property, partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from analysis.families.tree.family import TREE
from analysis.families.tree.narration import RISK_NAMES, Remedy
from gui import theme
from gui.panes.tree.case import CaseForm
from gui.panes.tree.cost_complexity import CostComplexityView
from gui.panes.tree.diagram import Diagram
from gui.panes.tree.explorer import Explorer
from gui.panes.tree.flow import FlowView
from gui.panes.tree.gains import GainsView
from gui.panes.tree.inspector import Inspector
from gui.panes.tree.members import MemberBar, SurrogateBar
from gui.panes.tree.naming import Naming
from gui.panes.tree.outline import Outline
from gui.panes.tree.partition import Partition
from gui.panes.tree.pruning import CpTable, Pruning
from gui.panes.tree.split_editor import SplitEditor
from gui.panes.tree.tables import Importance, Leaves, NodeRows
from gui.widgets.basic import column, label, panel, row, splitter, tool
from gui.widgets.model_menu import glm_from_tree
from gui.widgets.notices import Banner, Placeholder
from gui.widgets.tabs import LazyTabs, Pages
from gui.widgets.view import Showing, View
from gui.workbench import Workbench


class Tab(StrEnum):
    TREE, FLOW, OUTLINE, RULES, GAINS = "Tree", "Flow", "Outline", "Rules", "Gains"
    PARTITION, IMPORTANCE = "Partition", "Importance"
    PRUNING, CP_TABLE, ALPHA, ROWS = "Pruning", "cp table", "Prune by α", "Rows"
    NODE, SPLIT, NAME, CASE = "Node", "Split by hand", "Name", "Case"


class TreePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.explorer = explorer = Explorer(bench, self)
        self.diagram, self.pruning = Diagram(explorer), Pruning(explorer)
        self.inspector = Inspector(explorer)
        views: Pages = {
            Tab.TREE: lambda: self.diagram,
            Tab.FLOW: partial(FlowView, explorer),
            Tab.OUTLINE: partial(Outline, explorer),
            Tab.RULES: partial(Leaves, explorer),
            Tab.GAINS: partial(GainsView, explorer),
            Tab.PARTITION: partial(Partition, explorer),
            Tab.IMPORTANCE: partial(Importance, explorer),
        }
        below: Pages = {
            Tab.PRUNING: lambda: self.pruning,
            Tab.CP_TABLE: partial(CpTable, explorer),
            Tab.ALPHA: partial(CostComplexityView, explorer),
            Tab.ROWS: self._make_rows,
        }
        beside: Pages = {
            Tab.NODE: lambda: self.inspector,
            Tab.SPLIT: lambda: self.editor,
            Tab.NAME: lambda: self.naming,
            Tab.CASE: lambda: self.case,
        }
        self.views = LazyTabs("Views of the tree", views)
        self.below = LazyTabs("Pruning and rows", below)
        self.beside = LazyTabs("The selected node", beside)
        self.beside.setMinimumWidth(300)
        self.only_root, self.risk = Banner(), label(look="muted")
        self.other_risk = tool(
            "Prune as rpart does",
            self._prune_on_other_risk,
            "Refit with the other error. rpart prunes on misclassification, which overlooks splits "
            "that change only the probabilities.",
        )
        self.below.setCornerWidget(panel(row(self.risk, self.other_risk)))
        self._to_glm = tool("To GLM", self._fit_glm, "Fit a GLM with terms from this tree's splits")
        self._panels = [
            self._switch(text, about)
            for text, about in (
                ("Lower panel", "the pruning and rows"),
                ("Side panel", "the selected node"),
            )
        ]
        corner = row(self._to_glm, *self._panels, gap=4)
        self.views.setCornerWidget(panel(corner))
        stacked = splitter(Qt.Orientation.Vertical, {self.views: 430, self.below: 170})
        halves = splitter(Qt.Orientation.Horizontal, {stacked: 750, self.beside: 310})
        self.members, self.surrogate = MemberBar(explorer), SurrogateBar(explorer)
        explorer.naming_wanted.connect(self._name)
        self._content = panel(column(self.members, self.surrogate, self.only_root, (halves, 1)))
        self._content.layout().setContentsMargins(theme.GAP, 0, theme.GAP, 0)  # type: ignore[union-attr]
        self._empty = Placeholder()
        self._pages = self.paged(self._empty, self._content)

    @cached_property
    def editor(self) -> SplitEditor:
        return SplitEditor(self.explorer)

    @cached_property
    def case(self) -> CaseForm:
        return CaseForm(self.explorer)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.explorer)

    def _switch(self, text: str, about: str) -> QToolButton:
        switch = tool(
            text, self._show_panels, f"Show the panel of {about}, or give the tree its room"
        )
        switch.setCheckable(True)
        switch.setChecked(True)
        return switch

    def _show_panels(self) -> None:
        self._panels[0].setEnabled(self.explorer.has_rows)
        self.below.setVisible(self._panels[0].isChecked() and self.explorer.has_rows)
        self.beside.setVisible(self._panels[1].isChecked())

    def _turn_beside(self, tab: Tab) -> None:
        self._panels[1].setChecked(True)
        self._show_panels()
        self.beside.turn_to(tab)

    def _name(self) -> None:
        self._turn_beside(Tab.NAME)
        self.naming.fields["name"].setFocus()

    def _make_rows(self) -> NodeRows:
        rows = NodeRows(self.explorer)
        rows.grid.row_chosen.connect(lambda: self._turn_beside(Tab.CASE))
        return rows

    def _take(self, remedy: Remedy) -> None:
        if remedy.settings:
            self.bench.refit(self.explorer.model, remedy.settings)
        else:
            self.explorer.prune_to(1)

    def _prune_on_other_risk(self) -> None:
        if remedy := self.explorer.narrator.other_risk():
            self._take(remedy)

    def _fit_glm(self) -> None:
        glm_from_tree(self.bench, self.explorer.model)

    def _offer_what_applies(self) -> None:
        explorer = self.explorer
        is_own, has_rows = explorer.is_own, explorer.has_rows
        if not self.is_new("tabs", is_own, has_rows, explorer.ensemble is None):
            return
        self.members.setVisible(explorer.ensemble is not None)
        self.surrogate.setVisible(explorer.surrogate is not None)
        self._show_panels()
        self._to_glm.setVisible(is_own)
        self.views.offer(Tab.PARTITION, is_own, instead=Tab.TREE)
        self.views.offer(Tab.GAINS, is_own and has_rows, instead=Tab.TREE)
        for tab in (Tab.CP_TABLE, Tab.ALPHA, Tab.PRUNING):
            self.below.offer(tab, is_own, instead=Tab.ROWS)
        self.beside.offer(Tab.SPLIT, is_own and has_rows, instead=Tab.NODE)
        self.beside.offer(Tab.NAME, is_own, instead=Tab.NODE)
        if is_own:
            self.below.turn_to(Tab.PRUNING)

    def _say_what_to_do(self) -> None:
        model, fit = self.bench.model, ("Fit a tree", partial(self.bench.fit, TREE.kind))
        if job := self.explorer.explaining:
            self._empty.account_for(job, self.state.results)
        elif model and model.predictors and model.source:
            text = f"A small tree can be fitted to the predictions of {model.name}, to explain it."
            self._empty.say(text, "Explain as a tree", self.bench.explain_as_tree)
        elif model:
            self._empty.say(f"There is no tree for {model.roles.target} yet.", *fit)
        else:
            self._empty.say("Choose a target above, then fit a tree.", *fit)

    def showing(self) -> Showing:
        node = "" if (number := self.explorer.number) is None else f"Node {number} is selected."
        return super().showing()._replace(remark=node)

    def refresh(self) -> None:
        explorer = self.explorer
        self._pages.setCurrentWidget(self._content if explorer.has_tree else self._empty)
        if not explorer.has_tree:
            self._say_what_to_do()
            return
        self._offer_what_applies()
        if not explorer.is_own:
            self.risk.clear()
            self.other_risk.hide()
            self.only_root.say("")
            return
        risk = RISK_NAMES[explorer.fitted.grown.objective.risk_name]
        other = explorer.narrator.other_risk()
        self.risk.setText(f"The error is {risk}. ")
        self.other_risk.setVisible(other is not None)
        self.other_risk.setText(other.label if other else "")
        if explorer.fitted.step > 0:
            self.only_root.say("")
        else:
            why, remedies = explorer.narrator.why_only_a_root()
            self.only_root.say(why, [(each.label, partial(self._take, each)) for each in remedies])
            if explorer.fitted.grown.by_hand and self.is_new("bare", explorer.fitted):
                self._turn_beside(Tab.SPLIT)
