"""The Tree pane: the views of a tree, above its pruning and beside its inspector."""

from functools import cached_property, partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout

from analysis.core.errors import InputError
from analysis.families.regression.from_tree import request_from_tree
from analysis.families.tree.family import TREE
from analysis.families.tree.narration import RISK_NAMES, Remedy
from gui import theme
from gui.panes.tree.case import CaseForm
from gui.panes.tree.diagram import Diagram
from gui.panes.tree.explorer import Explorer
from gui.panes.tree.inspector import Inspector
from gui.panes.tree.members import MemberBar
from gui.panes.tree.partition import Partition
from gui.panes.tree.pruning import CpTable, Pruning
from gui.panes.tree.split_editor import SplitEditor
from gui.panes.tree.tables import Importance, Leaves, NodeRows
from gui.widgets.basic import column, label, panel, row, splitter, tool
from gui.widgets.notices import Banner, Placeholder
from gui.widgets.tabs import LazyTabs, Pages
from gui.widgets.view import View
from gui.workbench import Workbench


class TreePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.explorer = explorer = Explorer(bench, self)
        self.diagram, self.pruning = Diagram(explorer), Pruning(explorer)
        self.inspector = Inspector(explorer)
        views: Pages = {
            "Tree": lambda: self.diagram,
            "Rules": partial(Leaves, explorer),
            "Partition": partial(Partition, explorer),
            "Importance": partial(Importance, explorer),
        }
        below: Pages = {
            "Pruning": lambda: self.pruning,
            "cp table": partial(CpTable, explorer),
            "Rows": self._make_rows,
        }
        beside: Pages = {
            "Node": lambda: self.inspector,
            "Split by hand": lambda: self.editor,
            "Case": lambda: self.case,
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
        self.views.setCornerWidget(self._to_glm)
        stacked = splitter(Qt.Orientation.Vertical, {self.views: 420, self.below: 190})
        halves = splitter(Qt.Orientation.Horizontal, {stacked: 750, self.beside: 325})
        for each in (stacked, halves):
            each.setCollapsible(1, True)  # to give the tree the whole pane
        self.members = MemberBar(explorer)
        self._content = panel(column(self.members, self.only_root, (halves, 1)))
        self._content.layout().setContentsMargins(theme.GAP, 0, theme.GAP, 0)  # type: ignore[union-attr]
        self._empty = Placeholder()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._content)

    @cached_property
    def editor(self) -> SplitEditor:
        return SplitEditor(self.explorer)

    @cached_property
    def case(self) -> CaseForm:
        return CaseForm(self.explorer)

    def _make_rows(self) -> NodeRows:
        rows = NodeRows(self.explorer)
        rows.grid.row_chosen.connect(lambda: self.beside.turn_to("Case"))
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
        try:
            self.bench.start_fit(request_from_tree(self.explorer.model))
        except InputError as error:
            self.state.fail(str(error))

    def _offer_what_applies(self) -> None:
        is_own = self.explorer.ensemble is None
        if not self.is_new("tabs", is_own, self.explorer.has_rows):
            return
        self.members.setVisible(not is_own)
        self.below.setVisible(self.explorer.has_rows)
        self._to_glm.setVisible(is_own)
        self.views.offer("Partition", is_own, instead="Tree")
        self.below.offer("cp table", is_own, instead="Rows")
        self.below.offer("Pruning", is_own, instead="Rows")
        self.beside.offer("Split by hand", is_own and self.explorer.has_rows, instead="Node")
        if is_own:
            self.below.turn_to("Pruning")

    def refresh(self) -> None:
        explorer, model = self.explorer, self.bench.model
        self._pages.setCurrentWidget(self._content if explorer.has_tree else self._empty)
        if not explorer.has_tree:
            text = (
                f"{model.name} is not a tree."
                if model
                else "Choose a target above, then fit a tree."
            )
            self._empty.say(text, "Fit a tree", partial(self.bench.fit, TREE.kind))
            return
        self._offer_what_applies()
        if explorer.ensemble:
            self.risk.clear()
            self.other_risk.hide()
            self.only_root.say("")
            return
        risk = RISK_NAMES[explorer.fitted.grown.objective.risk_name]
        other = explorer.narrator.other_risk()
        self.risk.setText(
            f"The error is {risk}. {'' if other else 'Drag along the plot to prune. '}"
        )
        self.other_risk.setVisible(other is not None)
        self.other_risk.setText(other.label if other else "")
        if explorer.fitted.step > 0:
            self.only_root.say("")
        else:
            why, remedies = explorer.narrator.why_only_a_root()
            self.only_root.say(why, [(each.label, partial(self._take, each)) for each in remedies])
            if explorer.fitted.grown.by_hand and self.is_new("bare", explorer.fitted):
                self.beside.turn_to("Split by hand")
