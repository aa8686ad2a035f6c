"""AdaBoost round by round."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from analysis.core.wording import percent, rounded
from analysis.families.ensembles.adaboost import FittedAdaBoost
from analysis.families.ensembles.adaboost_rounds import Rounds, rounds_of
from analysis.models.protocol import Model
from gui import theme
from gui.plots.ensemble.history import HistoryPlot
from gui.plots.ensemble.weights import WeightsPlot
from gui.widgets.basic import column, label, panel, row
from gui.widgets.grid import Grid, numbers, whole
from gui.widgets.notices import Placeholder
from gui.widgets.view import Section
from gui.workbench import Workbench

NOTE = (
    "Click a round, or step with the arrow keys. A row's area is its weight in that round, and the "
    "ringed rows weigh more in the next. Double-click a round to see its tree."
)


class RoundByRound(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.title, self._waiting = label(look="heading", wrap=True), Placeholder()
        self.weights, self.history = (
            WeightsPlot(self.state, "Weights of the rows"),
            HistoryPlot(self.state),
        )
        self.weights.legend_beside()
        self.grid = Grid(self.state, "Rounds")
        self.grid.selectionModel().selectionChanged.connect(
            self.redraw, Qt.ConnectionType.QueuedConnection
        )
        self.grid.row_opened.connect(bench.show_member)
        side = panel(column((self.history, 2), (self.grid, 3)))
        side.setFixedWidth(420)
        main = column(self.title, (self.weights, 1), label(NOTE, "muted", wrap=True))
        self._pages = self.paged(self._waiting, panel(row((main, 1), side, margin=theme.GAP)))

    def _list(self, model: Model, votes: np.ndarray, rounds: Rounds) -> None:
        text = percent if model.outcome.classes else rounded
        fields = [
            numbers("Round", range(1, len(votes) + 1), whole),
            numbers(
                "Its error", rounds.errors, percent, help="Of that tree, on the weighted rows."
            ),
            numbers("Its say", votes, "{:.3f}".format, help="The weight of its vote."),
        ]
        for curve in rounds.history.curves:
            so_far = np.full(len(votes), math.nan)
            so_far[curve.members.astype(int) - 1] = curve.loss
            about = f"{rounds.history.loss_name}, of the trees so far together."
            fields.append(numbers(curve.name, so_far, text, subtitle="so far", help=about))
        self.grid.fill(fields, len(votes))
        self.grid.choose(0)
        self.history.show_history(rounds.history)

    def show_model(self, model: Model, fitted: FittedAdaBoost) -> None:
        job = self.bench.job(
            "rounds", model, fitted, partial(rounds_of, model), "Replaying the rounds"
        )
        self._pages.setCurrentIndex(job.ready)
        if not job.ready:
            self._waiting.account_for(job, self.state.results)
            return
        if self.is_new("rounds", job.value):
            self._list(model, fitted.votes, job.value)
        at = next(iter(self.grid.chosen_rows()), 0)
        if self.is_new("round", job.value, at, model.event):
            self.weights.show_round(job.value, at, model)
            self.title.setText(
                f"Round {at + 1:,}: a weighted error of {percent(job.value.errors[at])} gives its "
                f"tree a say of {fitted.votes[at]:.3f}"
            )
