"""The correlation tab."""

from analysis.core.wording import counted
from analysis.data.roles import unsuitability
from analysis.explore.correlation import Correlations, correlations, has_order
from analysis.explore.scope import Scope
from gui.panes.explore.column_lists import ColumnTicks
from gui.panes.explore.tab import Tab, sentences
from gui.plots.explore.maps import HeatMap, correlation_text
from gui.widgets.basic import STRETCH, column, row
from gui.widgets.grid import Field, Grid, numbers
from gui.workbench import Workbench

MOST_TICKED_AT_FIRST = 40
CORRELATION_HELP = "1 if two columns rise together exactly, −1 if one falls as the other rises."


class CorrelationTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.columns = ColumnTicks(self.redraw)
        self.method = self.picker("Method", "Spearman's is the correlation of the ranks.", 9)
        self.balanced = self.check_box(
            "Balance the classes",
            "Use all the rows of the target's rarest class, and as many of each other at random. "
            "It needs a target with classes.",
        )
        self.plot, self.grid = HeatMap(self.state), Grid(self.state, "Strongest pairs", 0)
        self.grid.setFixedWidth(260)
        self.grid.setWordWrap(True)
        self.grid.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 8)
        self.grid.row_opened.connect(lambda at: self.pair_wanted.emit(*self._pair(at)))
        self.plot.pair_chosen.connect(self.pair_wanted)
        content = column((row((self.plot, 1), self.grid), 1), self.note)
        self._answer = self.answer("Correlating the columns", content)
        main = column(row(self.method, self.balanced, STRETCH), (self._answer, 1))
        self.setLayout(row(self.columns, (main, 1), margin=4))

    def show_scope(self, scope: Scope) -> None:
        offered = [each for each in scope.table.columns if has_order(each)]
        usual = [c.name for c in offered if not unsuitability(c)]
        usual = [*usual[:MOST_TICKED_AT_FIRST], *filter(None, [scope.target])]
        names = self.columns.offer([each.name for each in offered], usual)
        by_rank = self.method.choice([(False, "Pearson"), (True, "Spearman")], False)
        self.balanced.setEnabled(bool(scope.classes))
        balanced = self.balanced.isChecked() and bool(scope.classes)
        found = self._answer.of(
            (scope, names, by_rank, balanced),
            lambda progress: correlations(scope, names, by_rank, balanced, progress),
        )
        if found and self.is_new("map", found):
            self._show_correlations(scope, found, balanced)

    def _show_correlations(self, scope: Scope, found: Correlations, balanced: bool) -> None:
        self.plot.show_correlations(found)
        first, second = pairs = found.strongest_pairs()
        self._pair = lambda at: (found.names[first[at]], found.names[second[at]])
        fields = [
            Field(
                "Strongest pairs",
                lambda at: f"{found.labels[first[at]]} and {found.labels[second[at]]}",
            ),
            numbers("r", found.matrix[pairs], correlation_text, help=CORRELATION_HELP),
        ]
        self.grid.fill(fields, len(first))
        sample = f"a random {found.rows:,} of " if found.rows < found.sampled_from else ""
        balance = f", equally many of each class of {scope.target}" if balanced else ""
        has_gaps = (found.pair_rows < found.rows).any()
        has_levels = any(scope.table[name].coded for name in found.names)
        self.note.setText(
            sentences(
                f"On {sample}{counted(found.sampled_from, 'row')}{balance}.",
                has_gaps and "Each pair uses the rows that have both values.",
                has_levels and "Levels count by their order.",
                "Click a cell to see its scatter plot.",
            )
        )
