"""The Evaluate pane."""

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QStackedLayout, QStackedWidget

from analysis.core.wording import quoted, rounded
from analysis.evaluate.assessment import (
    Assessment,
    BinaryResult,
    ClassesResult,
    NumberResult,
    figures,
)
from analysis.metrics.roc import Roc
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from analysis.project import edits
from gui import theme
from gui.panes.evaluate.confusion import ConfusionGrid
from gui.plots.evaluation import PredictedPlot, RocPlot
from gui.widgets.basic import STRETCH, Picker, column, label, panel, row, show_text, tip, tool
from gui.widgets.figures import METRICS
from gui.widgets.grid import Field, Grid, texts
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench


class EvaluatePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._part = Part.TEST
        self._roc: Roc | None = None
        self.roc_plot, self.scatter = RocPlot(self.state), PredictedPlot(self.state)
        self.roc_plot.dragged.connect(self._drag_cutoff)
        self.roc_plot.stepped.connect(self._step_cutoff)
        self.matrix, self.large_matrix = ConfusionGrid(self.state), ConfusionGrid(self.state)
        self._pictures = QStackedWidget()
        for picture in (self.roc_plot, self.scatter, self.large_matrix):
            self._pictures.addWidget(picture)
        self.part_picker = Picker("Rows to evaluate", self._choose_part, 9)
        self.cutoff = QDoubleSpinBox()
        self.cutoff.setAccessibleName("Cutoff")
        self.cutoff.setToolTip(tip("A row is flagged when its probability is at or above this."))
        self.cutoff.setRange(0, 1)
        self.cutoff.setDecimals(4)
        self.cutoff.setSingleStep(0.01)
        self.cutoff.setKeyboardTracking(False)
        self.cutoff.valueChanged.connect(self._set_cutoff)
        self._title, self._hint = label(look="heading", wrap=True), label(look="muted")
        self.sentence = label(wrap=True)
        reset = tool("Reset", self._reset_cutoff, "Back to the model's own cutoff")
        cutoff_row = row(label("Cutoff", "heading"), self.cutoff, reset, STRETCH)
        self._binary = panel(column(cutoff_row, self.sentence, self.matrix))
        self.figures = Grid(self.state, "Figures", stretch=0)
        self.figures.setSelectionMode(Grid.SelectionMode.NoSelection)
        self._note = label(look="muted", wrap=True)
        side = panel(column(self._binary, self.figures, self._note, STRETCH))
        side.setFixedWidth(370)
        top = row((self._title, 1), self._hint, label("Rows"), self.part_picker)
        self._content = panel(column(top, (row((self._pictures, 1), side), 1), margin=theme.GAP))
        self._empty = Placeholder()
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._content)

    def _choose_part(self, part: Part) -> None:
        self._part = part
        self.refresh()

    def _set_cutoff(self, cutoff: float, gesture: object = None) -> None:
        model = self.bench.model
        if model and cutoff != model.cutoff:
            self.state.edit(
                "Move cutoff", lambda p: edits.set_cutoff(p, model.name, cutoff), gesture
            )

    def _reset_cutoff(self) -> None:
        if model := self.bench.model:
            self._set_cutoff(model.fitted.default_cutoff(model.event))

    def _move_to(self, point: int) -> None:
        roc, model = self._roc, self.bench.model
        if roc and model and 0 <= point <= len(roc.scores) and point != roc.point(model.cutoff):
            self._set_cutoff(roc.cutoff(point), self.roc_plot.gesture)

    def _drag_cutoff(self, x: float, y: float) -> None:
        if self._roc and self._roc.has_both_classes:
            self._move_to(self._roc.nearest_point(x, y))

    def _step_cutoff(self, step: int) -> None:
        if self._roc and (model := self.bench.model):
            stride = max(1, len(self._roc.scores) // 200)
            point = self._roc.point(model.cutoff) + step * stride
            self._move_to(min(max(point, 0), len(self._roc.scores)))

    def refresh(self) -> None:
        model = self.bench.model
        assessment = self.bench.assessment(model) if model else None
        self._pages.setCurrentWidget(self._content if assessment else self._empty)
        if model is None:
            self._empty.say("Fit a model to see how well it does.", "Fit", self.bench.fit)
        elif assessment is None:
            self._empty.say(f"Scoring the rows with {model.name}…")
        else:
            part = self._part if self._part in assessment else max(assessment)
            self.part_picker.offer([(each, each.label) for each in assessment], part)
            self._title.setText(f"{model.name} for {model.roles.target}")
            self._show_result(model, assessment, part)
            self._show_figures(model, assessment, part)

    def _show_result(self, model: Model, assessment: Assessment, part: Part) -> None:
        result, self._roc = assessment[part], None
        self._binary.setVisible(isinstance(result, BinaryResult))
        show_text(self._hint, "Drag along the curve to set the cutoff." * model.outcome.binary)
        if isinstance(result, NumberResult):
            self._pictures.setCurrentWidget(self.scatter)
            if self.is_new("scatter", result):
                self.scatter.show_result(result, part, model.roles.target)
        elif isinstance(result, ClassesResult):
            self._pictures.setCurrentWidget(self.large_matrix)
            self.large_matrix.show_matrix(model.outcome.classes, result.matrix)
        else:
            self._pictures.setCurrentWidget(self.roc_plot)
            curves = {at: r.roc for at, r in assessment.items() if isinstance(r, BinaryResult)}
            self.roc_plot.show_curves(curves, part, model.cutoff)
            self._roc = result.roc
            self._show_cutoff(model, result.roc, part)

    def _show_cutoff(self, model: Model, roc: Roc, part: Part) -> None:
        self.cutoff.blockSignals(True)
        self.cutoff.setDecimals(
            next(n for n in range(4, 11) if n == 10 or round(model.cutoff, n) == model.cutoff)
        )
        self.cutoff.setValue(model.cutoff)
        self.cutoff.blockSignals(False)
        c, classes = roc.confusion(model.cutoff), model.outcome.classes
        event, other = classes[model.event], classes[1 - model.event]
        cells = np.array([[c.caught, c.missed], [c.false_alarms, c.cleared]])
        self.matrix.show_matrix([event, other], cells)
        self.matrix.fit_height()
        amount = rounded if model.roles.weights else "{:,.0f}".format
        self.sentence.setText(
            f"Of {amount(cells.sum())} {part.label.lower()} rows"
            f"{' by weight' if model.roles.weights else ''}, {amount(c.flagged)} are flagged as "
            f"{quoted(event)}. That catches {amount(c.caught)} and misses {amount(c.missed)}."
        )

    def _show_figures(self, model: Model, assessment: Assessment, part: Part) -> None:
        columns = {each.label: figures(model, result) for each, result in assessment.items()}
        baseline = edits.baseline_for(self.bench.project, model)
        notes = list(model.notices)
        comparable = baseline and baseline is not model and baseline.partition == model.partition
        if baseline and comparable and part in (theirs := self.bench.assessment(baseline) or {}):
            columns["Baseline"] = figures(baseline, theirs[part])
            notes.insert(0, f"The baseline is on the {part.label.lower()} rows.")
        if self._roc and not self._roc.has_both_classes:
            notes.insert(0, f"The {part.label.lower()} rows hold one class, so they have no curve.")
        names = list(columns[part.label])

        def field(title: str) -> Field:
            cells = [METRICS[name].text(columns[title][name]) for name in names]
            return Field(title, cells.__getitem__, str)

        titles = texts(
            "",
            [METRICS[name].title for name in names],
            tips=[METRICS[name].help for name in names].__getitem__,
        )
        self.figures.fill([titles, *map(field, columns)], len(names))
        self.figures.fit_height()
        show_text(self._note, "\n".join(notes))
