"""The tree as tables: its leaves as rules, a node's rows, and its variables' importance."""

from functools import cache

import numpy as np
from PySide6.QtWidgets import QInputDialog

from analysis.core.wording import counted, percent
from analysis.prepare.partition import Part
from analysis.tree.labels import Label
from analysis.tree.rules import EVERY_LEVEL
from gui import theme
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.ranking import RankingPlot
from gui.widgets.basic import STRETCH, column, label, row, tool
from gui.widgets.grid import Field, Grid, column_field, numbers, texts, whole

LONGEST_WHOLE_RULE = 160  # characters; in a longer one, lists of levels are cut short


class Leaves(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._leaves = np.zeros(0, int)
        self.grid = Grid(self.state, "Leaves as rules", stretch=0)
        self.grid.setWordWrap(True)
        self.grid.row_chosen.connect(lambda at: explorer.select(int(self._leaves[at])))
        self.grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        hint = label("Click a heading to sort.", "muted")
        self._group = tool(
            "Group as a segment…", self._ask_for_segment, "Put the selected leaves in one segment"
        )
        buttons = (
            self._group,
            tool("Copy table", self.grid.copy),
            tool("Save table…", self.grid.save),
        )
        self.setLayout(column(row(hint, STRETCH, *buttons), (self.grid, 1), margin=4))

    def _ask_for_segment(self) -> None:
        leaves = self._leaves[self.grid.chosen_rows()].tolist()
        if not leaves:
            self.state.fail("Select the leaves first. Hold Ctrl to select several.")
            return
        prompt = f"The segment of {counted(len(leaves), 'leaf', 'leaves')}:"
        name, agreed = QInputDialog.getItem(
            self, "Segment", prompt, ["", *self.explorer.fitted.segments]
        )
        if agreed:
            self.explorer.label(leaves, segment=name.strip())

    def _fields(self, leaves: np.ndarray) -> list[Field]:
        narrator, study = self.explorer.narrator, self.explorer.study
        grown, classes = narrator.fitted.grown, narrator.model.outcome.classes
        rows = grown.tree.nodes["rows"]

        @cache
        def rule(at: int, most_levels: int = EVERY_LEVEL) -> str:
            return narrator.rule(int(leaves[at]), most_levels)

        def brief(at: int) -> str:
            return rule(at) if len(rule(at)) <= LONGEST_WHOLE_RULE else rule(at, 3)

        fields = [Field("Rule", rule, keys=-leaves, brief=brief, tips=rule)]
        fields += [
            numbers(
                narrator.measure, narrator.scalars(grown.estimates)[leaves], narrator.scalar_text
            ),
            numbers("Rows", rows[leaves], whole),
        ]
        if classes:
            decided = narrator.decisions[leaves]
            predicts = Field("Predicts", lambda at: classes[decided[at]], keys=decided)
            fields.insert(1 if len(classes) > 2 else 3, predicts)
        about = "The share of the training rows"
        fields.append(numbers("Support", narrator.shares[leaves], percent, help=about))
        if not narrator.adds:
            lifts, about = narrator.lifts()[leaves], "As a multiple of the root's"
            fields.append(numbers("Lift", lifts, "{:.2f}".format, help=about))
        if study and (held := study.held_out):
            unusual, warning = self.explorer.unusual_leaves(), theme.colors().warning
            fields.append(
                numbers(
                    held.part.label,
                    narrator.scalars(held.estimates)[leaves],
                    narrator.scalar_text,
                    help="The same figure on held-out rows. Amber: beyond what chance explains.",
                    color=lambda at: warning if leaves[at] in unusual else None,
                )
            )
        if narrator.reading and (outside := narrator.reading.outside_rule[leaves]).any():
            about = "Rows that lack a value in the rule. A surrogate or the majority placed them."
            fields.append(numbers("Missing", outside, whole, help=about))
        if not narrator.fitted.labels:
            return fields
        written = zip(*(narrator.fitted.label(leaf).texts for leaf in leaves.tolist()), strict=True)
        labels = [
            texts(title, values, keys=-np.unique(values, return_inverse=True)[1])
            for title, values in zip(Label.TITLES, written, strict=True)
            if any(values)
        ]
        names = [each for each in labels if each.title in Label.TITLES[:2]]
        return [fields[0], *names, *fields[1:], *labels[len(names) :]]

    def show_tree(self) -> None:
        explorer, fitted = self.explorer, self.explorer.fitted
        self._group.setVisible(explorer.is_own)
        if self.is_new("leaves", explorer.narrator, explorer.study):
            self._leaves = fitted.leaves
            self.grid.fill(self._fields(self._leaves), len(self._leaves))
        at = None
        if explorer.number and fitted.is_leaf[explorer.node]:
            at = int(np.searchsorted(self._leaves, explorer.node))
        current = self.grid.currentIndex()
        if not current.isValid() or self.grid.cells.source_row(current.row()) != at:
            self.grid.choose(at)  # which would end a selection of several


class NodeRows(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.rows = np.zeros(0, int)
        self._title = label(look="muted")
        self.grid = Grid(self.state, "Rows of the node")
        self.grid.cells.missing_text = "missing"
        self.grid.cells.row_title = lambda at: f"{self.rows[at] + 1:,}"
        self.grid.verticalHeader().show()
        self.grid.row_chosen.connect(lambda at: explorer.follow_row(int(self.rows[at])))
        self.setLayout(column(self._title, (self.grid, 1), margin=4, gap=2))

    def show_tree(self) -> None:
        explorer, study = self.explorer, self.explorer.study
        table = explorer.table
        if not self.is_new("rows", study, explorer.node, table):
            return
        model = explorer.model
        self.rows = rows = study.rows_in(explorer.node) if study else np.zeros(0, int)
        number = explorer.fitted.grown.tree.number(explorer.node)
        self._title.setText(
            f"{counted(len(rows), 'row')} in node {number}. Pick one to light up its path."
            if study
            else ""
        )
        names = dict.fromkeys(
            [*(name for name in model.roles.columns if name in table), *table.names]
        )
        part = Field("Part", lambda at: Part(model.parts[rows[at]]).label)
        self.grid.fill([part, *(column_field(table[name], rows) for name in names)], len(rows))
        self.grid.choose(None)


class Importance(TreeView):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self.plot, self.grid = (
            RankingPlot(self.state, "Importance"),
            Grid(self.state, "Importance", 0),
        )
        self.grid.setFixedWidth(270)
        note = "The gain of each variable's splits, with part credit where it is a surrogate."
        self.setLayout(
            column(label(note, "muted", wrap=True), (row((self.plot, 1), self.grid), 1), margin=4)
        )

    def show_tree(self) -> None:
        model = self.explorer.model
        if self.is_new("importance", model.fitted):
            names, gains, shares = self.explorer.narrator.importance()
            self.plot.show_ranking(names, 100 * shares, "Share of the total, %")
            fields = [
                texts("Variable", names),
                numbers("Gain", gains),
                numbers("Share", shares, percent),
            ]
            self.grid.fill(fields, len(names))
