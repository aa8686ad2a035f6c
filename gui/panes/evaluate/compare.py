"""The selected model beside the others of its target."""

from typing import Any

from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QTabBar

from analysis.evaluate import refitting
from analysis.evaluate.assessment import Assessment, figures
from analysis.evaluate.comparison import (
    CHART_NOTES,
    Chart,
    Comparison,
    charts_for,
    common_power,
    compare,
    overfitting,
    paired_sentence,
    same_rows,
)
from analysis.evaluate.glossary import METRICS
from analysis.models.protocol import Model
from analysis.prepare.partition import Part
from gui import theme
from gui.jobs import Job, Status
from gui.panes.evaluate.leaderboard import CROSS_VALIDATED, Entry, Leaderboard
from gui.plots.comparison import MOST_LINES, CurvesPlot, model_colors
from gui.widgets.basic import STRETCH, Picker, column, label, row, show_text, tip, tool
from gui.widgets.view import Section
from gui.workbench import Workbench

_WHY_BLANK = {
    Chart.LORENZ: "A Lorenz curve needs a target that is never negative, and not always zero.",
    Chart.DOUBLE_LIFT: "A double lift needs a second model of the same rows.",
}


class Compare(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._choices: dict[str, object] = {}
        self._stopped: list[Job] = []
        self.board, self.plot = Leaderboard(self.state), CurvesPlot(self.state, "Models compared")
        self.board.clicked.connect(self._select)
        self.board.activated.connect(self._select)
        self.metric_picker = self._picker("Metric")
        self.rival = self._picker("Model to compare with", "The selected model is set against it.")
        self.class_picker = self._picker(
            "Class against the rest", "The class that counts as the event."
        )
        self.charts = QTabBar()
        self.charts.setAccessibleName("Chart")
        self.charts.setDrawBase(False)
        self.charts.setExpanding(False)
        self.charts.currentChanged.connect(lambda _: self.bench.changed.emit())
        self.resume = tool("Cross-validate", self._resume, "Fit each model again in five folds")
        self._rival_title, self._class_title = label("Against"), label("Class")
        self.sentence, self.warning = label(wrap=True), label(look="warning", wrap=True)
        top = row(label("Metric"), self.metric_picker, self.resume, STRETCH)
        middle = row(
            (self.charts, 1), self._class_title, self.class_picker, self._rival_title, self.rival
        )
        self.setLayout(
            column(
                top,
                self.board,
                self.warning,
                middle,
                (self.plot, 1),
                self.sentence,
                margin=theme.GAP,
            )
        )

    def _picker(self, name: str, help_: str = "") -> Picker:
        def choose(value: object) -> None:
            self._choices[name] = value
            self.bench.changed.emit()

        return Picker(name, choose, help_=help_)

    def _offer(self, picker: Picker, options: dict[Any, str], default: Any) -> Any:
        chosen = self._choices.get(picker.accessibleName())
        picker.offer(options.items(), chosen if chosen in options else default)
        return picker.value

    def _select(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self.bench.select(self.board.names[self.board.cells.source_row(index.row())])

    def _resume(self) -> None:
        self.state.results.retry(*self._stopped)

    def _cross_validate(self, models: list[Model]) -> None:
        """One model at a time. After Cancel, nothing starts until the user asks."""
        jobs: list[Job] = []
        for model in models:
            if model.out_of_fold is None and model.source and not refitting.is_hand_made(model):
                jobs.append(self.bench.cross_validation(model))
                if jobs[-1].status in (Status.PENDING, Status.CANCELLED):
                    break
        self._stopped = [] if any(job.pending for job in jobs) else jobs
        self.resume.setVisible(bool(self._stopped))

    def _entry(self, model: Model, selected: Model, power: float | None) -> Entry:
        assessment = self.bench.assessment(model, power) or {}
        results = {part.label: result for part, result in assessment.items()}
        if validated := self.bench.cross_validated(model, power):
            results[CROSS_VALIDATED] = validated
        comparable, stale = same_rows(model, selected), self.bench.project.staleness(model)
        bagged, falls = (
            model.fitted.out_of_bag is not None,
            assessment and overfitting(model, assessment),
        )
        remarks = {
            f"fitted {stale}": bool(stale),
            "fitted to all rows": model.final,
            "on other rows": not comparable and not model.final,
            "by hand: no folds": refitting.is_hand_made(model),
            "train is out-of-bag": bagged,
            "overfitted?": bool(falls) and not bagged,
        }
        return Entry(
            model,
            results,
            "; ".join(text for text, applies in remarks.items() if applies),
            comparable,
        )

    def _comparison(self, models: list[Model], part: Part, code: int) -> Comparison | None:
        scored = [self.bench.scored(model) for model in models]
        if not all(scored):
            return None
        entrants = [(model, rows[part]) for model, rows in zip(models, scored, strict=True) if rows]
        key = (tuple((model.name, model.fitted) for model in models), part, code)
        return self.bench.derived(
            "comparison", None, key, lambda progress: compare(entrants, code, progress)
        )

    def show_part(self, model: Model, assessment: Assessment, part: Part) -> None:
        project, classes = self.bench.project, model.outcome.classes
        peers = [
            m
            for m in project.models
            if (m.roles.target, m.outcome.classes) == (model.roles.target, classes)
        ]
        rivals = [each for each in peers if each is not model and same_rows(each, model)]
        self._cross_validate([each for each in peers if each is model or each in rivals])
        power = common_power(model, rivals)
        result = (self.bench.assessment(model, power) or assessment)[part]
        metrics = {name: METRICS[name].title for name in figures(model, result)}
        metric = self._offer(self.metric_picker, metrics, next(iter(metrics)))
        self.metric_picker.setToolTip(tip(METRICS[metric].help))
        code = self._offer(self.class_picker, dict(enumerate(classes)), 0)
        rival = self._offer(
            self.rival, {m.name: m.name for m in rivals}, rivals[-1].name if rivals else None
        )
        comparison = self._comparison(
            [model, *rivals], part, model.event if model.outcome.binary else code
        )
        entries = [self._entry(each, model, power) for each in peers]
        held = [
            each.label
            for each in Part
            if each is not Part.TRAIN and any(each.label in e.results for e in entries)
        ]
        columns = [Part.TRAIN.label, CROSS_VALIDATED, *held]
        self.board.show_entries(entries, columns, metric, part.label, comparison or Comparison())
        self.board.choose(self.board.names.index(model.name))
        show_text(self.warning, overfitting(model, assessment))
        for widget in (self._class_title, self.class_picker):
            widget.setVisible(len(classes) > 2)
        self._show_chart(model, comparison or Comparison(), rival, len(rivals))

    def _show_chart(
        self, model: Model, comparison: Comparison, rival: str | None, rivals: int
    ) -> None:
        charts = charts_for(model.outcome)
        if self.is_new("charts", charts):
            with QSignalBlocker(self.charts):
                while self.charts.count():
                    self.charts.removeTab(0)
                for each in charts:
                    self.charts.addTab(each)
        chart = charts[self.charts.currentIndex()]
        for widget in (self._rival_title, self.rival):
            widget.setVisible(rival is not None and chart in (Chart.ROC, Chart.DOUBLE_LIFT))
        lines = (
            comparison.double_lifts.get(rival or "")
            if chart is Chart.DOUBLE_LIFT
            else comparison.lines.get(chart)
        )
        colors = model_colors(self.bench.project.models)
        if self.is_new("plot", chart, rival, colors, comparison if lines else None):
            self.plot.show_lines(chart, lines or [], colors, model.name)
        text = CHART_NOTES[chart]
        if comparison.lines and not lines:
            text = _WHY_BLANK[chart]
        if chart is Chart.ROC and rival in comparison.differences:
            text = paired_sentence(model.name, rival, comparison.differences[rival])
        if rivals >= MOST_LINES:
            text += f" Only {MOST_LINES} models are drawn."
        self.sentence.setText(text)
