"""Pruning as the textbook does it: type α, and see each subtree's error + α × leaves."""

import math

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, rounded
from analysis.families.tree.cost_complexity import CostComplexity, errors_of, subtree_errors
from analysis.prepare.partition import Part
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.widgets.basic import Picker, column, label, line_edit, row, tool
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.typed_values import read_number


class CostComplexityView(TreeView):
    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._least = 0
        self.alpha = line_edit("α", "The price of a leaf, in the error's own units.", "0")
        self.alpha.setFixedWidth(80)
        self.alpha.textEdited.connect(lambda _: self.refresh())
        self.error = Picker("Error", lambda _: self.refresh(), 12, "What counts as the error.")
        self.part = Picker(
            "Rows of the error",
            lambda _: self.refresh(),
            8,
            "Test rows only report, so they cannot choose a size.",
        )
        self.verdict = label(wrap=True)
        self._take = tool(
            "Prune to it",
            lambda: explorer.prune_to(self._least),
            "Keep the subtree with the least CC(T)",
        )
        self.grid = Grid(self.state, "Cost-complexity of each subtree")
        self.grid.row_chosen.connect(explorer.prune_to)
        controls = row(label("α"), self.alpha, self.error, self.part, (self.verdict, 1), self._take)
        self.setLayout(column(controls, (self.grid, 1), margin=4, gap=4))

    def _fill(self, found: CostComplexity, title: str) -> None:
        accent, least = theme.colors().accent, found.least

        def color(at: int) -> str | None:
            return accent if at == least else None

        figures = ((title, found.errors), ("α × leaves", found.penalties), ("CC(T)", found.costs))
        fields = [numbers("Leaves", found.leaves, whole, color=color)]
        fields += [numbers(name, values, 6, color=color) for name, values in figures]
        marks = np.where(np.arange(len(found.costs)) == least, "← least", "").tolist()
        self.grid.fill([*fields, texts("", marks, color=color)], len(marks))
        size = counted(int(found.leaves[least]), "leaf", "leaves")
        self.verdict.setText(f"Least: {rounded(found.costs[least], 6)}, with {size}")
        self._least = least

    def show_tree(self) -> None:
        fitted, study = self.explorer.fitted, self.explorer.study
        self._take.setEnabled(False)
        if study is None:
            self.grid.fill([], 0)
            return
        errors, parts = (
            errors_of(fitted.grown.objective),
            [each for each in study.scored if each is not Part.TEST],
        )
        error = self.error.value if self.error.value in errors else errors[0]
        part = self.part.value if self.part.value in parts else Part.TRAIN
        self.error.offer([(each, each.title) for each in errors], error)
        self.part.offer([(each, each.label) for each in parts], part)
        key = (study, part, error)
        risks = self.bench.derived("subtree errors", None, key, lambda _: subtree_errors(*key))
        try:
            alpha = read_number(self.alpha.text() or "0", "α", 0, 1e100)
        except InputError as fault:
            self.verdict.setText(str(fault))
            alpha = math.nan
        is_ready = risks is not None and not math.isnan(alpha)
        self.grid.setEnabled(is_ready)
        self._take.setEnabled(is_ready)
        if self.is_new("table", key, alpha, is_ready) and risks is not None and is_ready:
            self._fill(CostComplexity(fitted.grown.sequence.splits + 1, risks, alpha), error.title)
            self.grid.choose(fitted.step)
            self.grid.scrollTo(self.grid.cells.index(self._least, 0))
        elif self.is_new("step", fitted.step) and is_ready:
            self.grid.choose(fitted.step)
