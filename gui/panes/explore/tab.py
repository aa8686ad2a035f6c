"""What the tabs share: their rows, their choices, and the notes under their plots."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLayout

from analysis.core.wording import counted
from analysis.data.roles import Role, unsuitability
from analysis.data.table import Column, Kind
from analysis.explore.distributions import Scatter
from analysis.explore.scope import Rows, Scope
from analysis.project.overview import scope_of
from gui.panes.explore.answer import Answer
from gui.plots.explore.base import ExplorePlot
from gui.widgets.basic import STRETCH, Picker, check_box, column, label, row
from gui.widgets.grid import Grid
from gui.widgets.view import View
from gui.workbench import Workbench

FEW_VALUES = 20


class Tab(View):
    selected = Signal(object)  # a Selection, or None
    column_wanted, pair_wanted = Signal(str), Signal(str, str)  # for a closer look in another tab
    learns = False
    _selecting_grid: Grid | None = None

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.chosen_rows: dict[bool, Rows] = {}  # shared among the tabs, by whether they learn
        self._scope: Scope | None = None
        self._predictors: list[Column] = []
        self.note = label(look="muted", wrap=True)

    @property
    def row_options(self) -> tuple[Rows, ...]:
        """The default first. Where something is learned for a target, test rows stay out."""
        if not self.learns:
            return Rows.ALL, Rows.TRAINING
        targeted = self.bench.project.choices.target is not None
        return (Rows.ORIGINAL, Rows.ALL) if targeted else (Rows.ALL, Rows.ORIGINAL)

    def scope(self) -> Scope | None:
        """None until the target has been looked at."""
        project, overview = self.bench.project, self.bench.overview()
        if project.choices.target is not None and overview is None:
            return None
        scope = scope_of(project, overview, self.chosen_rows.get(self.learns, self.row_options[0]))
        if scope != self._scope:  # the one at hand has already found its rows
            self._scope = scope
        return self._scope

    def refresh(self) -> None:
        if scope := self.scope():
            self.show_scope(scope)
        else:
            for answer in self.findChildren(Answer):
                answer.say("Reading the target…")

    def show_scope(self, scope: Scope) -> None:
        raise NotImplementedError

    def answer(self, title: str, content: QLayout) -> Answer:
        answer = Answer(self.state, title, content)
        answer.replaced.connect(lambda: self.selected.emit(None))
        return answer

    def lay_out(self, pickers: Sequence[Picker], answer: Answer) -> None:
        controls = [part for each in pickers for part in (label(each.accessibleName()), each)]
        self.setLayout(column(row(*controls, STRETCH), (answer, 1), margin=4))

    def column_choice(self, picker: Picker, scope: Scope, default: str) -> str:
        return str(picker.choice(((name, name) for name in scope.table.names), default))

    def split_choice(self, picker: Picker, scope: Scope) -> str | None:
        options = [(None, "nothing"), *((name, name) for name in scope.table.names)]
        return picker.choice(options, scope.target)

    def check_box(self, text: str, help_: str, checked: bool = False) -> QCheckBox:
        box = check_box(text, checked, help_)
        box.clicked.connect(self.redraw)
        return box

    def selecting(self, *plots: ExplorePlot, grid: Grid | None = None) -> None:
        self._selecting_grid = grid
        for plot in plots:
            plot.selected.connect(self.selected)

    def unmark(self) -> None:
        for plot in self.findChildren(ExplorePlot):
            plot.unmark()
        if self._selecting_grid:
            self._selecting_grid.choose(None)

    def predictors(self) -> list[Column]:
        project = self.bench.project
        if self.is_new("predictors", project.prepared, project.choices):
            columns = project.table.columns
            self._predictors = [c for c in columns if project.role(c.name)[0] is Role.PREDICTOR]
        return self._predictors

    def likely_pair(self, kind: Kind) -> list[str]:
        """Two columns to begin with: predictors, and of that kind, if there are such."""
        columns = [*self.predictors(), *self.bench.project.table.columns]

        def drawbacks(of: Column) -> tuple[bool, ...]:
            few_values = of.distinct_count <= FEW_VALUES
            return bool(unsuitability(of)), of.kind != kind, few_values == (kind is Kind.NUMBER)

        return (list(dict.fromkeys(each.name for each in sorted(columns, key=drawbacks))) * 2)[:2]


def sentences(*parts: object) -> str:
    """Those parts that are text, so that `condition and text` is left out if false."""
    return " ".join(part for part in parts if part and isinstance(part, str))


def scatter_note(scatter: Scatter) -> str:
    return sentences(
        len(scatter.shown) < scatter.plottable
        and f"A random {len(scatter.shown):,} of {scatter.plottable:,} rows are drawn; "
        "a selection takes from all.",
        undrawn_note(scatter.undrawn),
    )


def undrawn_note(count: int) -> str:
    return f"Not drawn: {counted(count, 'row')} with a missing or infinite value." if count else ""
