"""The learning curve."""

from collections.abc import Callable
from typing import Any

from analysis.evaluate.glossary import METRICS
from analysis.tuning.runs import Run
from analysis.tuning.search import ROWS, would_more_rows_help
from analysis.tuning.trials import Trials
from gui import theme
from gui.panes.tune.figures import figure_fields, progress_text
from gui.panes.tune.runs import RunPage
from gui.plots.tune.curves import Curves, CurvesPlot, Series
from gui.widgets.basic import column, label, row, tool
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.workbench import Workbench

INVITATION = (
    "Would more rows help? A learning curve fits this model, with the settings of the Models "
    "pane, to ever more of the training rows."
)


class LearningPage(RunPage):
    def __init__(self, bench: Workbench, start: Callable[[], Any]) -> None:
        super().__init__(bench, (INVITATION, "Draw the learning curve", start))
        self.status, self.verdict = label(look="muted", wrap=True), label(wrap=True)
        self.plot = CurvesPlot(self.state, "Learning curve")
        self.grid = Grid(self.state, "Learning curve", stretch=5)
        again = tool("Draw again", start, "With today's rows and settings")
        bar = row((self.status, 1), self.measure, again)
        self.content.setLayout(
            column(bar, (self.plot, 1), self.verdict, self.grid, margin=theme.GAP)
        )

    def show_trials(self, run: Run, trials: Trials, measure: str, running: bool) -> None:
        self.status.setText(progress_text(trials, "sizes", running))
        if not self.is_new("curve", trials, measure):
            return
        sizes, title = [each.settings[ROWS] for each in trials.done], METRICS[measure].title
        fields = [
            numbers("Rows", sizes, whole, help="Per fold, before any resampling"),
            *figure_fields(trials, measure),
            texts("", [each.fault for each in trials.done]),
        ]
        self.grid.fill(fields, len(sizes))
        self.grid.fit_height()
        self.verdict.setText(would_more_rows_help(trials, measure, title))
        every = [Series("", range(len(sizes)))]
        self.plot.show_curves(
            Curves(
                ("Training rows", title), sizes, *trials.figures(measure), trials.train_label, every
            )
        )
