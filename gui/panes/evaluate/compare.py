"""The selected model beside the others of its target."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QTabBar

from analysis.evaluate import refitting
from analysis.evaluate.assessment import Assessment
from analysis.evaluate.comparison import (
    CHART_NOTES,
    Chart,
    Comparison,
    charts_for,
    compare,
    overfitting,
    paired_sentence,
)
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.new_rows import New, Rows
from analysis.evaluate.scoreboard import Cutoffs, Line, Ranking, same_question
from analysis.models.protocol import Model
from analysis.project import edits
from gui import theme
from gui.jobs import Job, Status
from gui.panes.evaluate.leaderboard import Leaderboard
from gui.plots.comparison import MOST_LINES, CurvesPlot, model_colors
from gui.widgets.basic import Picker, column, described, label, row, show_text, tip, tool
from gui.widgets.view import Section
from gui.workbench import Workbench

_CUTOFFS = {Cutoffs.BY_COSTS: "at one cutoff, from the costs", Cutoffs.OWN: "at their own cutoffs"}
_WHY_BLANK = {
    Chart.LORENZ: "A Lorenz curve needs a target that is never negative, and not always zero.",
    Chart.DOUBLE_LIFT: "A double lift needs a second model of the same rows.",
}


class Compare(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._stopped: list[Job] = []
        self.board, self.plot = Leaderboard(self.state), CurvesPlot(self.state, "Models compared")
        self.board.clicked.connect(self._select)
        self.board.activated.connect(self._select)
        self.metric_picker = Picker("Metric", lambda name: self._rank_by(metric=name))
        self.cutoffs = Picker(
            "Cutoffs",
            lambda rule: self._rank_by(cutoffs=rule),
            22,
            "The costs are set under This model.",
        )
        self.caption = label(look="muted", wrap=True)
        self.rival = self.picker("Model to compare with", "The selected model is set against it.")
        self.class_picker = self.picker(
            "Class against the rest", "The class that counts as the event."
        )
        self.charts = described(QTabBar(drawBase=False, expanding=False), "Chart", "")
        self.charts.currentChanged.connect(lambda _: self.bench.changed.emit())
        self.resume = tool(
            "Cross-validate",
            lambda: self.state.results.retry(*self._stopped),
            "Fit each model again in five folds",
        )
        self._rival_title, self._class_title = label("Against"), label("Class")
        self.sentence, self.warning = label(wrap=True), label(look="warning", wrap=True)
        top = row(label("Metric"), self.metric_picker, self.cutoffs, (self.caption, 1), self.resume)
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

    def _rank_by(self, **choice: Any) -> None:
        """For every list of this target's models."""
        if model := self.bench.model:
            target = model.roles.target
            ranking = replace(self.bench.project.measures.get(target, Ranking()), **choice)
            self.state.edit("Choose measure", lambda p: edits.set_measure(p, target, ranking))

    def _select(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self.bench.select(self.board.names[self.board.cells.source_row(index.row())])

    def _cross_validate(self, models: list[Model]) -> None:
        """One model at a time. After Cancel, nothing starts until the user asks."""
        jobs: list[Job] = []
        for model in models:
            if model.out_of_fold is None and model.source and refitting.has_folds(model):
                jobs.append(self.bench.cross_validation(model))
                if jobs[-1].status in (Status.PENDING, Status.CANCELLED):
                    break
        self._stopped = [] if any(job.pending for job in jobs) else jobs
        self.resume.setVisible(bool(self._stopped))

    def _remark(self, line: Line, is_deviance: bool) -> str:
        model, assessment = line.model, self.bench.assessment(line.model)
        bagged = model.fitted.out_of_bag is not None
        is_earlier = bool(self.bench.project.staleness(model))  # the sidebar says how
        lacks_folds = model.out_of_fold is None and not refitting.has_folds(model)
        lacks_deviance = is_deviance and any(map(math.isnan, line.figures.values()))
        new = self.bench.new_rows(model)
        remarks = {
            f"fitted {line.apart}": bool(line.apart),
            "earlier setup": is_earlier and not line.apart,
            "refit it for folds" if model.outdated else "by hand: no folds": lacks_folds,
            "predicts zero or less, so has no deviance": lacks_deviance,
            "cannot score the new data": bool(new and new.fault),
            "train is out-of-bag": bagged,
            "overfitted?": bool(assessment and overfitting(model, assessment)) and not bagged,
        }
        return "; ".join(text for text, applies in remarks.items() if applies)

    def _comparison(self, models: list[Model], part: Rows, code: int) -> Comparison | None:
        scored = [self.bench.scored_on(model, part) for model in models]
        if not all(scored):
            return None
        entrants = [(model, rows) for model, rows in zip(models, scored, strict=True) if rows]
        key = (tuple((model.name, model.fitted, rows) for model, rows in entrants), code)
        return self.bench.derived(
            "comparison", None, key, lambda progress: compare(entrants, code, progress)
        )

    def _rivals_on_new_data(self, model: Model) -> list[Model]:
        """Also those fitted to all rows or to an earlier table, if they keep the same new rows."""
        own, rivals = self.bench.scored_on(model, New.DATA), []
        for each in self.bench.project.models:
            if own and each is not model and same_question(each, model):
                theirs = self.bench.scored_on(each, New.DATA)
                if theirs and np.array_equal(theirs.rows, own.rows):
                    rivals.append(each)
        return rivals

    def show_part(self, model: Model, assessment: Assessment, part: Rows) -> None:
        board, classes = self.bench.scoreboard(model, with_new=True), model.outcome.classes
        ranked = {line.model for line in board.ranked}
        peers = [each for each in self.bench.project.models if each in ranked]
        rivals, measure = [each for each in peers if each is not model], board.measure
        self._cross_validate(peers)
        if part is New.DATA:
            rivals = self._rivals_on_new_data(model)
        self.metric_picker.offer([(x, METRICS[x].title) for x in measure.offered], measure.name)
        self.metric_picker.setToolTip(tip(METRICS[measure.name].help))
        self.cutoffs.setVisible(measure.cutoffs is not None)
        self.cutoffs.offer(_CUTOFFS.items(), measure.cutoffs)
        only_reports = " The new data ranks nothing: click its header to sort."
        self.caption.setText(board.caption(model) + (only_reports if part is New.DATA else ""))
        code = self.class_picker.choice(enumerate(classes), 0)
        rival = self.rival.choice(
            [(m.name, m.name) for m in rivals], rivals[-1].name if rivals else None
        )
        comparison = self._comparison(
            [model, *rivals], part, model.event if model.outcome.binary else code
        )
        remarks = [self._remark(line, measure.name == "deviance") for line in board.lines]
        self.board.show_board(board, remarks, part.label, comparison or Comparison())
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
