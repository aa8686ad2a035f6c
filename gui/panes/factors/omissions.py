"""What is missing from the model, with actual against expected for each, to add in a click."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from analysis.core.progress import Progress
from analysis.core.wording import p_text, rounded
from analysis.evaluate.experience import experience
from analysis.families.regression.factors.omissions import Omission, omissions, with_omission
from analysis.families.regression.factors.tabulating import Factors
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.partition import Part
from analysis.project import edits
from analysis.project.overview import further_predictors
from analysis.project.project import Project
from gui.changes import Change
from gui.jobs import Lane
from gui.panes.factors.editor import Editor, FactorView
from gui.plots.experience import ExperiencePlot
from gui.plots.surface import Surface, SurfacePlot
from gui.widgets.basic import button, column, label, panel, row, splitter, stack
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.notices import Placeholder

ABOUT = (
    "A score test of each on the training rows, with no refit. Of many tests, some have a small "
    "p-value by chance. Add no column that is known only after the outcome."
)


class Omissions(FactorView):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.found: list[Omission] = []
        self._at = 0
        self.grid = Grid(self.state, "What is missing", stretch=0)
        self.grid.row_chosen.connect(self._choose)
        self.plot = ExperiencePlot(self.state, "Actual against expected")
        self.surface = SurfacePlot(self.state, "Actual against expected for a pair")
        self._pictures = stack(self.plot, self.surface)
        self.add = button("Add it", self._add, "Fit a new model that has it too", "primary")
        halves = splitter(Qt.Orientation.Vertical, {self._pictures: 300, self.grid: 210})
        top = row((label(ABOUT, "muted", wrap=True), 1), self.add)
        self._waiting, self._content = Placeholder(), panel(column(top, (halves, 1), margin=4))
        self._pages = self.paged(self._waiting, self._content)

    def _choose(self, at: int) -> None:
        self._at = at
        self.refresh()

    def _add(self) -> None:
        model, omission = self.editor.model, self.found[self._at]
        name = family_of(model.kind).short_title

        def work(project: Project, progress: Progress) -> list[Model]:
            recipe = project.recipe if model.source is project.source else model.recipe
            new = with_omission(model, omission, recipe, model.partition, progress)
            return [replace(new, name=name, final=model.final)]

        self.state.submit(
            Change(
                f"Add {omission.name}",
                work,
                edits.add_models,
                title=f"Fitting with {omission.name}",
            )
        )

    def _fill(self, found: list[Omission]) -> None:
        self.found, self._at = found, 0
        fields = [
            texts("Missing", [each.name for each in found]),
            texts("As", [each.what for each in found]),
            numbers("Score χ²", [each.statistic for each in found], "{:,.1f}".format),
            numbers("df", [each.df for each in found], whole),
            numbers("p", [math.exp(each.log_p) for each in found], p_text),
        ]
        self.grid.fill(fields, len(found))
        self.grid.choose(0)

    def _show_omission(self, model: Model, omission: Omission) -> None:
        if len(omission.columns) == 2:
            (across, up), (first, second) = omission.labels, omission.columns
            ratios = omission.totals.ratio.reshape(len(across), len(up))
            ratios = np.where(omission.totals.rows.reshape(ratios.shape) > 0, ratios, np.nan)
            surface = Surface(
                (first, second),
                (across, up),
                ratios,
                partial(rounded, digits=3),
                "actual ÷ expected",
                middle=1,
            )
            if self.is_new("picture", omission):
                self.surface.show_surface(surface)
            self._pictures.setCurrentWidget(self.surface)
        elif scored := self.bench.scored(model):
            code = model.fitted.event if model.outcome.classes else 0
            found = self.bench.derived(
                "experience of an omission",
                None,
                (model.fitted, omission),
                lambda _: experience(model, scored[Part.TRAIN], omission.sources[0], code or 0),
            )
            if found and self.is_new("picture", found):
                self.plot.show_experience(found)
            self._pictures.setCurrentWidget(self.plot)

    def show_factors(self, study: Factors, model: Model) -> None:
        project = self.bench.project

        def work(progress: Progress) -> list[Omission]:
            return omissions(study, model, further_predictors(project, model, progress), progress)

        job = self.bench.job(
            "omissions",
            model,
            (model.fitted, project.recipe),
            work,
            f"Testing what {model.name} lacks",
            Lane.LONG,
        )
        self._pages.setCurrentWidget(self._content if job.value else self._waiting)
        if not job.ready:
            self._waiting.account_for(job, self.state.results)
        elif not job.value:
            self._waiting.say("There is no other column, curve or pair to test.")
        else:
            if self.is_new("found", job):
                self._fill(job.value)
            self._show_omission(model, self.found[self._at])
