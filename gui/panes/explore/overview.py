"""The tab that shows every column at once."""

from functools import partial

from PySide6.QtGui import QPixmap

from analysis.core.wording import counted
from analysis.data.roles import Role
from analysis.explore.bands import Bands
from analysis.explore.scope import Scope
from analysis.explore.survey import survey
from gui import theme
from gui.panes.explore.tab import Tab, sentences
from gui.plots.explore.base import group_color
from gui.plots.explore.tiles import Tiles
from gui.widgets.basic import STRETCH, clear, column, label, row, tip
from gui.widgets.names import fitted
from gui.workbench import Workbench

RANKING = (
    "Ranked by the share of the target's variance that each explains alone. "
    "See Summary for pitfalls."
)
_TITLE_PIXELS, _LEGEND_PIXELS, _SWATCH_PIXELS = 200, 740, 26


class OverviewTab(Tab):
    learns = True  # the user does, in choosing predictors by the target

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tiles, self._legend = Tiles(self.state), row(gap=4)
        for signal in (self.tiles.itemClicked, self.tiles.itemActivated):
            signal.connect(lambda item: self.column_wanted.emit(item.text()))
        self.shares = self.check_box("As shares", "Stretch each bar to 100%, to compare groups.")
        content = column(row(self._legend, STRETCH, self.shares), (self.tiles, 1), self.note)
        self._answer = self.answer("Looking at every column", content)
        self.setLayout(column((self._answer, 1), margin=4))

    def _show_legend(self, groups: Bands) -> None:
        clear(self._legend)
        if not groups.name:
            self._legend.addWidget(label("Choose a target to split and rank these.", "muted"))
            return
        (title,) = fitted([groups.name], theme.font(bold=True), _TITLE_PIXELS)
        self._legend.addWidget(label(title, "heading"))
        room = _LEGEND_PIXELS / len(groups) - _SWATCH_PIXELS
        for at, name in enumerate(fitted(groups.labels, theme.font(), room)):
            swatch, square, text = label(), QPixmap(10, 10), label(name)
            square.fill(group_color(groups, at, theme.colors()))
            swatch.setPixmap(square)
            swatch.setContentsMargins(8, 0, 0, 0)
            text.setToolTip(tip(groups.labels[at]))
            self._legend.addWidget(swatch)
            self._legend.addWidget(text)

    def show_scope(self, scope: Scope) -> None:
        found, project = self._answer.of(scope, partial(survey, scope)), self.bench.project
        as_shares = self.shares.isChecked() and scope.target is not None
        if found is None or not self.is_new("tiles", found, as_shares, project.choices):
            return
        unused = {x for x in scope.table.names if project.role(x)[0] is Role.IGNORED}
        self.shares.setEnabled(scope.target is not None)
        self.tiles.show_survey(found, as_shares, unused)
        self._show_legend(found.groups)
        rows = counted(len(scope.rows), "row")
        rows = f"A random {found.rows:,} of {rows}" if found.rows < len(scope.rows) else rows
        self.note.setText(sentences(f"{rows}.", scope.target and RANKING))
