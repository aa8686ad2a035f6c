"""The gains table by leaf or by segment, with its chart."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from analysis.core.wording import percent, rounded
from analysis.evaluate.comparison import Chart, Line
from analysis.families.tree.gains import GainsTable, gains_table
from analysis.prepare.partition import Part
from gui import theme
from gui.panes.tree import menus
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.comparison import CurvesPlot
from gui.widgets.basic import STRETCH, Picker, column, menu_tool, row, splitter, tool
from gui.widgets.grid import Field, Grid, numbers, texts, whole

PROFIT = (
    "What flagging these rows saves against leaving them, at the costs under Evaluate, Cutoff: "
    "{saved} for each event, less {spent} for each other row."
)


class GainsView(TreeView):
    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._table: GainsTable | None = None
        self.part, self.lines, self.of_class = (
            Picker(name, lambda _: self.refresh(), 8, help_)
            for name, help_ in (
                (
                    "Rows of the gains",
                    "The order is that of the training rows, whichever are shown.",
                ),
                ("Lines", "A line for each leaf, or for each segment that you have named."),
                ("Class", "The class whose rows count as events."),
            )
        )
        self.lines.offer([(False, "By leaf"), (True, "By segment")], False)
        self.grid, self.plot = (
            Grid(self.state, "Gains by leaf"),
            CurvesPlot(self.state, "Gains by leaf"),
        )
        self.grid.row_chosen.connect(self._choose)
        other = menu_tool(
            "Other column",
            partial(menus.add_other_columns, explorer),
            "Add a column's mean or total",
        )
        buttons = (other, tool("Copy table", self.grid.copy), tool("Save table…", self.grid.save))
        controls = row(self.part, self.lines, self.of_class, STRETCH, *buttons, gap=4)
        halves = splitter(Qt.Orientation.Vertical, {self.grid: 220, self.plot: 170})
        self.setLayout(column(controls, (halves, 1), margin=4))

    def _choose(self, at: int) -> None:
        if self._table:
            self.explorer.select(int(self._table.leaves[at][0]))

    def _fields(self, table: GainsTable, part: Part) -> list[Field]:
        narrator, gains = self.explorer.narrator, table.parts[part]
        model, outcome, costs = narrator.model, narrator.model.outcome, narrator.model.costs
        has_events = outcome.classes or (outcome.counts and not outcome.amounts)
        mass = "exposure" if model.roles.exposure else "weight" if model.roles.weights else "rows"

        def rules(at: int) -> str:
            return "\n".join(narrator.rule(int(leaf), 6) for leaf in table.leaves[at][:12])

        fields = [
            texts(
                "Segment" if self.lines.value else "Leaf",
                table.titles,
                tips=rules,
                keys=-np.arange(len(table.titles)),
            ),
            numbers("Rows", gains.rows, whole),
            *([numbers(mass.capitalize(), gains.mass)] if mass != "rows" else []),
            numbers("Events" if has_events else "Total", gains.events),
            numbers(
                "Rate" if has_events or outcome.counts else "Mean", gains.rate, narrator.scalar_text
            ),
            numbers(
                "Index",
                gains.index,
                partial(percent, decimals=0),
                help="Against that of all the rows",
            ),
            numbers(
                f"Cum. {mass}",
                gains.cumulative_share,
                percent,
                help=f"The share of the {mass} down to this line",
            ),
            numbers(
                "Cum. gain",
                gains.cumulative_gain,
                percent,
                help="The share of all events, or of the total, down to this line",
            ),
        ]
        if outcome.binary:
            about = PROFIT.format(saved=rounded(costs.saved), spent=rounded(costs.risked))
            fields.append(numbers("Profit", gains.profit(costs), help=about))
            fields.append(numbers("Cum. profit", gains.cumulative_profit(costs), help=about))
        if gains.other is not None and (other := self.explorer.other):
            fields.append(numbers(other.title, gains.other))
        return fields

    def show_tree(self) -> None:
        explorer, model = self.explorer, self.explorer.model
        scored, classes = self.bench.scored(model), model.outcome.classes
        if scored is None:
            self.grid.fill([], 0)
            return
        part = self.part.value if self.part.value in scored else Part.TRAIN
        self.part.offer([(each, each.label) for each in scored], part)
        code = model.event if len(classes) < 3 else min(self.of_class.value or 0, len(classes) - 1)
        self.of_class.offer(enumerate(classes), code)
        self.of_class.setVisible(len(classes) > 2)
        choices = (code, self.lines.value, explorer.other)
        work = partial(gains_table, model, scored, *choices)
        self._table = table = self.bench.derived(
            "gains", None, (model.fitted, *choices), lambda _: work()
        )
        for each in (self.grid, self.plot):
            each.setEnabled(table is not None)
        if table and self.is_new("table", table, part, model.costs):
            self.grid.fill(self._fields(table, part), len(table.titles))
            lines = [
                Line(each.label, each.label, gains.curve) for each, gains in table.parts.items()
            ]
            colors = {each.label: theme.series(at) for at, each in enumerate(table.parts)}
            self.plot.show_lines(Chart.GAINS_BY_LEAF, lines, colors, part.label)
        if table:
            self.grid.choose(table.line_of(explorer.selected))
