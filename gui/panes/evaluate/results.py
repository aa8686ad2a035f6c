"""One model's results on one part of the rows."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from analysis.core.notices import in_words
from analysis.evaluate.assessment import (
    Assessment,
    BinaryResult,
    ClassesResult,
    NumberResult,
    Result,
)
from analysis.evaluate.comparison import Chart, class_lines, overfitting
from analysis.evaluate.decision import rows_of
from analysis.evaluate.new_rows import New, Rows, rows_label
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from analysis.project import edits
from gui import theme
from gui.panes.evaluate.confusion import Cell, CellRows, ConfusionGrid
from gui.panes.evaluate.cutoff import CutoffControls
from gui.panes.evaluate.figures import HINT, FiguresGrid
from gui.panes.evaluate.totals import Totals
from gui.plots.comparison import MOST_LINES, CurvesPlot, class_colors
from gui.plots.cutoff import BenefitPlot, CostPlot, ScoreHistograms, ScorePlot
from gui.plots.evaluation import PredictedPlot, ResidualHistogram, ResidualPlot, RocPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, scrolling, show_text, stack
from gui.widgets.view import Section
from gui.workbench import Workbench

_CHARTS = ((True, "Lift, and actual against expected"), (False, "Predictions and residuals"))


class Results(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        state = self.state
        self._roc: Roc | None = None
        self._cell: Cell | None = None
        self.controls, self.figures = CutoffControls(bench), FiguresGrid(state)
        self.large_matrix = ConfusionGrid(state)
        self.rows = CellRows(bench, lambda: self._choose_cell(None))
        for matrix in (self.controls.matrix, self.large_matrix):
            matrix.cell_chosen.connect(self._choose_cell)
        self._above, self._below = stack(), stack(self.large_matrix)
        self._pages: dict[type, tuple[QWidget, QWidget]] = {}
        self.warning, self.note = label(look="warning", wrap=True), label(look="muted", wrap=True)
        self._notes = panel(column(self.warning, self.note))
        hint = label(HINT, "muted", wrap=True)
        self.charts = self.picker("Charts", "Totals by band, or the error of each row.")
        self._columns = (
            column(column(self.charts, self.figures, hint), STRETCH),
            column(self.controls, STRETCH),
        )
        self._beside, self._side = map(scrolling, self._columns)
        self._side.setFixedWidth(330)
        upper = panel(row((self._above, 1), self._beside))
        lower = panel(row((self._below, 3), (self.rows.widget, 2)))
        for band in (upper, lower):  # their shares of the height, whatever they hold
            band.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._main = column((upper, 5), (lower, 3))
        self.setLayout(row((self._main, 1), self._side, margin=theme.GAP))

    def _make_pages(self, kind: type) -> tuple[QWidget, QWidget]:
        """Above and below. Plots are slow to make, so each kind of target waits for its turn."""
        state = self.state
        if kind is ClassesResult:
            self.class_curves = CurvesPlot(state, "Each class against the rest")
            return self.class_curves, self.large_matrix
        if kind is Totals:
            self.totals = Totals(self.bench)
            return self.totals, self.totals.below
        if kind is NumberResult:
            self.number_plots = (
                PredictedPlot(state),
                ResidualPlot(state, "Residuals"),
                ResidualHistogram(state, "Spread of the residuals"),
            )
            return self.number_plots[0], panel(row(*self.number_plots[1:]))
        self.roc_plot = RocPlot(state)
        self.histograms = ScoreHistograms(state, "Scores of the two classes")
        self.cost_plot = CostPlot(state, "Cost against the cutoff")
        self._along_scores = (self.histograms, self.cost_plot, BenefitPlot(state, "Net benefit"))
        self.roc_plot.dragged.connect(self._drag_on_roc)
        for plot in self._along_scores:
            plot.dragged.connect(partial(self._drag_on_scores, plot))
        for each in (self.roc_plot, *self._along_scores):
            each.stepped.connect(partial(self._step, each))
            each.setToolTip("Drag to set the cutoff.")
        return self.roc_plot, panel(row(*self._along_scores))

    def _turn_to(self, kind: type) -> None:
        if kind not in self._pages:
            self._pages[kind] = self._make_pages(kind)
        for pages, page in zip((self._above, self._below), self._pages[kind], strict=True):
            if pages.indexOf(page) < 0:
                pages.addWidget(page)
            pages.setCurrentWidget(page)
        self._main.setStretch(1, 5 if kind is Totals else 3)

    def _choose_cell(self, cell: Cell | None) -> None:
        self._cell = cell
        self.bench.changed.emit()

    def _move_to(self, point: int, gesture: object) -> None:
        if (roc := self._roc) and (model := self.bench.model) and point != roc.point(model.cutoff):
            self.controls.set_cutoff(roc.cutoff(point), gesture)

    def _drag_on_roc(self, x: float, y: float) -> None:
        if self._roc and self._roc.has_both_classes:
            self._move_to(self._roc.nearest_point(x, y), self.roc_plot.gesture)

    def _drag_on_scores(self, plot: ScorePlot, x: float, _y: float) -> None:
        self.controls.set_cutoff(plot.cutoff_at(x), plot.gesture)

    def _step(self, plot: RocPlot | ScorePlot, step: int) -> None:
        if (roc := self._roc) and (model := self.bench.model):
            stride = max(1, len(roc.scores) // 200) * (1 if plot is self.roc_plot else -1)
            point = roc.point(model.cutoff) + step * stride
            self._move_to(min(max(point, 0), len(roc.scores)), plot.gesture)

    def show_part(
        self, model: Model, assessment: Assessment, shown: Mapping[Rows, Result], part: Rows
    ) -> None:
        result, self._roc = shown[part], None
        if self.is_new("classes", model.outcome):
            self._cell = None
            self._columns[model.outcome.binary].insertWidget(1, self._notes)  # where there is room
        self.charts.setVisible(isinstance(result, NumberResult))
        in_totals = isinstance(result, NumberResult) and self.charts.choice(
            _CHARTS, bool(result.power)
        )
        self._turn_to(Totals if in_totals else type(result))
        self._side.setVisible(model.outcome.binary)
        self._below.setVisible(not (self._cell and model.outcome.binary))
        self.rows.widget.setVisible(self._cell is not None)
        if isinstance(result, BinaryResult):
            self._roc = result.roc
            curves = {at: r.roc for at, r in shown.items() if isinstance(r, BinaryResult)}
            self.roc_plot.show_curves(curves, part, model)
            for plot in self._along_scores:
                plot.show_scores(model, result.roc)
            self.controls.show_cutoff(model, result.roc, part)
        elif in_totals:
            self.totals.show_part(model, part)
        elif self.is_new("plots", result):
            self._show_plots(model, result, part)
        if self._cell:
            self.rows.show_cell(model, part, self._cell)
        self._show_figures(model, shown, part)
        show_text(self.warning, overfitting(model, assessment))

    def _show_plots(self, model: Model, result: ClassesResult | NumberResult, part: Rows) -> None:
        if isinstance(result, NumberResult):
            for plot in self.number_plots:
                plot.show_result(result, part, model.roles.target)
        else:
            classes = model.outcome.classes
            self.large_matrix.show_many(model, result)
            self.class_curves.show_lines(
                Chart.ROC, class_lines(classes, result), class_colors(classes)
            )

    def _show_figures(self, model: Model, shown: Mapping[Rows, Result], part: Rows) -> None:
        columns = {rows_label(model, at): (model, result) for at, result in shown.items()}
        notes, rows = list[str](), rows_of(part)
        baseline = edits.baseline_for(self.bench.project, model)
        if baseline and baseline is not model:
            if part is New.DATA:
                theirs = self.bench.new_result(baseline)
            else:
                theirs = (self.bench.assessment(baseline) or {}).get(part)
            if theirs:
                columns["Baseline"] = (baseline, theirs)
                notes.append(f"The baseline is on the {rows}.")
        if self._roc and not self._roc.has_both_classes:
            notes.append(f"The {rows} hold one class, so they have no curve.")
        if len(model.outcome.classes) > MOST_LINES:
            notes.append(f"The curves are of the first {MOST_LINES} classes.")
        if model.final:
            notes.append("This model was fitted to all rows, so it has no test figure.")
        self.figures.show_figures(columns, rows_label(model, part))
        needed = sum(self.figures.columnWidth(at + 1) for at in range(len(columns)))  # by money
        self._beside.setFixedWidth(max(120 + 72 * max(len(columns), 2), needed * 4 // 3 + 24))
        show_text(self.note, in_words([*notes, *model.notices]))
