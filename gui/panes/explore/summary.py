"""The tabs about the whole table: notices and summaries, and missing values."""

from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.core.notices import Notice
from analysis.core.wording import counted, percent, rounded
from analysis.data.roles import Role
from analysis.data.table import Kind
from analysis.explore.notices import notices
from analysis.explore.scope import Scope
from analysis.explore.selection import Condition, Selection, value_text
from analysis.explore.summaries import Summary, missing_map, summaries
from gui import theme
from gui.panes.explore.tab import Tab, sentences
from gui.plots.explore.maps import MissingPlot
from gui.widgets.basic import STRETCH, clear, column, label, row, scrolling
from gui.widgets.grid import Field, Grid, numbers, texts, whole
from gui.widgets.notices import Banner
from gui.workbench import Workbench

QUARTILES = {
    "Min": "The least value",
    "Q1": "The lower quartile: a quarter of the values are lower",
    "Median": "Half of the values are lower",
    "Q3": "The upper quartile: a quarter of the values are higher",
    "Max": "The greatest value",
}
TALLEST_NOTICES = 200


def _summary_fields(lines: list[Summary]) -> list[Field]:
    def on_its_scale(title: str, help_: str, figure: Callable[[Summary], float]) -> Field:
        def cell(at: int) -> str | float:
            value, is_date = figure(lines[at]), lines[at].kind is Kind.DATE
            return value_text(Kind.DATE, np.floor(value)) if is_date and value == value else value

        return Field(title, cell, rounded, help_, keys=np.array([figure(line) for line in lines]))

    def commonest(at: int) -> str:
        line = lines[at]
        return line.commonest and f"{line.commonest} ({percent(line.commonest_share)})"

    fields = [
        texts("Column", [line.name for line in lines], keys=-np.arange(len(lines))),
        texts("Kind", [str(line.kind) for line in lines]),
        Field("Most frequent", commonest, help="With its share of the rows that have a value"),
        numbers("Missing", [line.missing for line in lines], whole, help="Rows with no value"),
        numbers("Distinct", [line.distinct for line in lines], whole, help="Different values"),
        on_its_scale("Mean", "Of the rows that have a value", lambda line: line.mean),
        numbers("SD", [line.sd for line in lines], help="Standard deviation; in days for dates"),
        *(
            on_its_scale(title, help_, partial(lambda at, line: line.quartiles[at], at))
            for at, (title, help_) in enumerate(QUARTILES.items())
        ),
    ]
    if any(infinite := [line.infinite for line in lines]):
        fields.insert(4, numbers("Infinite", infinite, whole, help="Left out of the figures"))
    return fields


class SummaryTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._banners = column(gap=4)
        self._scroller = scrolling(column(self._banners, STRETCH))
        self.notices = self.answer("Looking for pitfalls", column(self._scroller))
        self.grid = Grid(self.state, "Column summaries")
        self.grid.row_opened.connect(
            lambda at: self.column_wanted.emit(bench.project.table.names[at])
        )
        self._figures = self.answer("Summarising the columns", column((self.grid, 1), self.note))
        self.setLayout(column(self.notices, (self._figures, 1), margin=4))

    def _show_notices(self, found: list[Notice]) -> None:
        clear(self._banners)
        for notice in found:
            used = [n for n in notice.columns if self.bench.project.role(n)[0] is Role.PREDICTOR]
            them = "them" if notice.columns[1:] else "it"
            banner = Banner()
            self._banners.addWidget(banner)
            if used:
                leave_out = partial(self.bench.assign_role, used, Role.IGNORED)
                banner.say(notice.text, [(f"Leave {them} out", leave_out)])
            else:
                banner.say(sentences(notice.text, notice.columns and f"Models leave {them} out."))
        if not found:
            target = (
                "" if self.bench.project.choices.target else " Choose a target to check it too."
            )
            text = f"No identifiers, constants or other pitfalls were noticed.{target}"
            self._banners.addWidget(label(text, "muted"))
        width = self.width() - 30
        needed = max(self._banners.totalHeightForWidth(width), self.fontMetrics().height())
        self.notices.setFixedHeight(min(needed + 4, TALLEST_NOTICES))

    def show_scope(self, scope: Scope) -> None:
        found = self.notices.of(scope, partial(notices, scope))
        if self.is_new("notices", found, self.bench.project.choices):
            if found is None:
                self.notices.setFixedHeight(self.notices.placeholder.sizeHint().height() + 30)
            else:
                self._show_notices(found)
        lines = self._figures.of((scope.prepared, scope.which), partial(summaries, scope))
        if lines and self.is_new("figures", id(lines), scope):
            self.grid.fill(_summary_fields(lines), len(lines))
            self.note.setText(
                f"{counted(len(scope.rows), 'row')}. Double-click a column to see its distribution."
            )


class MissingTab(Tab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.plot, self.grid = MissingPlot(self.state), Grid(self.state, "Missing values", 0)
        self.grid.setFixedWidth(310)
        self.grid.row_chosen.connect(self._select_column)
        self.selecting(self.plot, grid=self.grid)
        self.note = label(wrap=True)
        content = column(self.note, (row((self.plot, 1), self.grid), 1))
        self._answer = self.answer("Mapping the missing values", content)
        self.setLayout(column(self._answer, margin=theme.GAP // 2))

    def _select_column(self, at: int) -> None:
        chosen = self._columns[at]
        self.plot.mark(None, (at - 0.5, at + 0.5))
        self.selected.emit(Selection(((Condition(chosen.name, chosen.kind, missing=True),),)))

    def show_scope(self, scope: Scope) -> None:
        found = self._answer.of((scope.prepared, scope.which), partial(missing_map, scope))
        if found is None or not self.is_new("map", found):
            return
        self._columns = found.columns
        if not found.columns:
            self._answer.explain(f"No value is missing in these {found.rows:,} rows.")
            return
        names, drawn = [each.name for each in found.columns], len(found.shares)
        self.note.setText(
            sentences(
                f"{found.complete_rows:,} of {counted(found.rows, 'row')} are complete "
                f"({percent(found.complete_share)}).",
                drawn < len(names) and f"The map shows the {drawn} columns with most gaps.",
                "Click a column to see the rows that lack it.",
            )
        )
        self.plot.show_map(found)
        fields = [
            texts("Column", names),
            numbers("Missing", found.counts, whole),
            numbers("Share", found.column_shares, percent),
        ]
        self.grid.fill(fields, len(names))
