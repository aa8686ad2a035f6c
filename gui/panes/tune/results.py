"""A search's results: a picture, a table, and the buttons that fit a candidate."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from analysis.core.wording import counted
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.measures import loss_sign
from analysis.models.registry import family_of
from analysis.tuning.candidates import in_order, value_text
from analysis.tuning.runs import Method, Run
from analysis.tuning.trials import Trials
from gui import theme
from gui.panes.tune.figures import figure_fields, progress_text
from gui.panes.tune.runs import RunPage
from gui.plots.surface import Surface, SurfacePlot
from gui.plots.tune.curves import Curves, CurvesPlot, Series
from gui.widgets.basic import STRETCH, button, column, label, row, stack
from gui.widgets.grid import Field, Grid, numbers, texts
from gui.workbench import Workbench

INVITATION = "Tick the settings to tune, and list the values to try. Test rows play no part."
HEAT_MAP = ""  # in place of a setting's name
MOST_SERIES = 9
_MARKS = ("best", "simplest")


class SearchPage(RunPage):
    def __init__(self, bench: Workbench, start: Callable[[], Any]) -> None:
        super().__init__(bench, (INVITATION, "Start the search", start))
        self._shown: Run | None = None
        self._choices: dict[str, int | None] = {}
        self._cells: dict[tuple[int, int], int] = {}
        self.status = label(look="muted", wrap=True)
        self.view = self.picker(
            "Picture", "Curves along one setting, or a heat map of the first two", 16
        )
        self.curves = CurvesPlot(self.state, "Tuning curves")
        self.surface = SurfacePlot(self.state, "Tuning heat map")
        self.surface.cell_chosen.connect(lambda *cell: self._select(self._cells.get(cell)))
        self._plots = stack(self.curves, self.surface)
        self.grid = Grid(self.state, "Candidates")
        self.grid.horizontalHeader().setStretchLastSection(True)
        self.grid.row_chosen.connect(self._select)
        self.buttons = {
            "best": button(
                "Apply the best",
                partial(self._apply, "best"),
                "Fit a model with these settings to all the training rows",
                "primary",
            ),
            "simplest": button(
                "Apply the simplest within 1 SE",
                partial(self._apply, "simplest"),
                "Of the candidates within one standard error of the best, the most restrained",
            ),
            "selected": button("Apply the selected", partial(self._apply, "selected")),
        }
        bar = row((self.status, 1), self.measure, self.view)
        actions = row(*self.buttons.values(), STRETCH)
        self.content.setLayout(
            column(bar, (self._plots, 5), (self.grid, 4), actions, margin=theme.GAP)
        )

    def _select(self, trial: int | None) -> None:
        self._choices["selected"] = trial
        self.redraw()

    def _apply(self, choice: str) -> None:
        if self._shown and (trial := self._choices[choice]) is not None:
            request = self._shown.request_for(trial)
            self.bench.drafts[request.kind] = dict(request.settings)
            self.bench.fit(request.kind)

    def show_trials(self, run: Run, trials: Trials, measure: str, running: bool) -> None:
        best, simplest = trials.choices(run.request.kind, measure) or (None, None)
        goes_on = self._shown and self._shown.trials.plan is trials.plan
        selected = self._choices.get("selected") if goes_on else None
        self._choices = {"best": best, "simplest": simplest, "selected": selected}
        self._shown = run
        for name, trial in self._choices.items():
            self.buttons[name].setEnabled(trial is not None and not trials.done[trial].fault)
        self.status.setText(progress_text(trials, "candidates", running))
        labels = {each.name: each.label for each in family_of(run.request.kind).settings}
        names = list(trials.done[0].settings)
        views = [(name, f"Along {name}") for name in names]
        if run.method is Method.GRID and len(names) > 1:
            views.append((HEAT_MAP, "Heat map"))
        view = self.view.choice(views, names[0])
        if self.is_new("table", trials, measure):
            self._fill_table(run, measure, labels)
            if best is not None and selected is None and not running:
                self.grid.show_row(best)
        self.grid.choose(selected)
        self._plots.setVisible(best is not None)
        if best is not None and self.is_new("picture", trials, measure, view, selected):
            marked = best if selected is None or trials.done[selected].fault else selected
            self._plots.setCurrentWidget(self.surface if view == HEAT_MAP else self.curves)
            if view == HEAT_MAP:
                self._draw_surface(trials, measure, (labels[names[0]], labels[names[1]]), marked)
            else:
                self._draw_curves(run, trials, measure, labels[view], best, marked)

    def _fill_table(self, run: Run, measure: str, labels: dict[str, str]) -> None:
        trials = run.trials

        def verdict(at: int) -> str:
            trial, marks = trials.done[at], (x for x in _MARKS if self._choices[x] == at)
            if trial.fault or trial.dropped:
                return trial.fault or f"Dropped after {counted(trial.folds, 'fold')}"
            text = " and ".join(marks).capitalize()
            if trial.folds < (folds := len(trials.plan.splits)):
                return ", ".join(filter(None, (text, f"{trial.folds} of {folds} folds")))
            return text

        def setting_field(name: str) -> Field:
            values = [each.settings[name] for each in trials.done]
            if any(isinstance(each, str | bool) for each in values):
                return texts(name, list(map(value_text, values)), help=labels[name])
            return numbers(name, values, value_text, help=labels[name])

        verdicts = [
            ". ".join(filter(None, ("As before" * run.is_untuned(at), verdict(at))))
            for at in range(len(trials.done))
        ]
        accent, chosen = theme.colors().accent, [self._choices[name] for name in _MARKS]
        fields = [
            *map(setting_field, trials.done[0].settings),
            *figure_fields(trials, measure),
            texts("", verdicts, color=lambda at: accent if at in chosen else None),
        ]
        self.grid.fill(fields, len(verdicts))

    def _draw_curves(
        self, run: Run, trials: Trials, measure: str, title: str, best: int, marked: int
    ) -> None:
        name, groups = self.view.value, dict[str, list[int]]()
        for at, trial in enumerate(trials.done):
            others = (f"{k} {value_text(v)}" for k, v in trial.settings.items() if k != name)
            groups.setdefault(", ".join(others), []).append(at)
        joined = len(groups) <= (MOST_SERIES if run.method is Method.GRID else 1)
        series = groups.items() if joined else [("", list(range(len(trials.done))))]
        bar = trials.one_error_from(best, measure)
        self.curves.show_curves(
            Curves(
                (title, METRICS[measure].title),
                [each.settings[name] for each in trials.done],
                *trials.figures(measure),
                trials.train_label,
                [Series(*each) for each in series],
                joined,
                marked,
                None if np.isnan(bar) else bar,
            )
        )

    def _draw_surface(
        self, trials: Trials, measure: str, titles: tuple[str, str], marked: int
    ) -> None:
        held, sign = trials.figures(measure)[1], loss_sign(measure)
        pairs = [tuple(each.settings.values())[:2] for each in trials.done]
        across, up = (in_order(side) for side in zip(*pairs, strict=True))
        cells = [(across.index(x), up.index(y)) for x, y in pairs]
        self._cells = trials.best_of_each(cells, measure)  # further settings may vary in a cell
        values = np.full((len(across), len(up)), np.nan)
        for cell, at in self._cells.items():
            values[cell] = held[at]
        labels = (list(map(value_text, across)), list(map(value_text, up)))
        metric = METRICS[measure]
        best = "best " if len(trials.done[0].settings) > 2 else ""
        name = f"{best}cross-validated {metric.title}"
        self.surface.show_surface(
            Surface(titles, labels, values, metric.text, name, -sign, cells[marked])
        )
