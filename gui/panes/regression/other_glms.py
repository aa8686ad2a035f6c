"""The target's other GLMs beside the selected one, with a test where one is nested."""

import math
from functools import partial

from analysis.core.wording import p_text
from analysis.evaluate.scoreboard import TRAIN
from analysis.families.regression.fitted import FittedGlm, FittedLinear
from analysis.families.regression.results.nesting import Contrast, contrast, glm_of, statistic_name
from analysis.models.protocol import Model
from gui.panes.regression.views import RegressionView
from gui.widgets.basic import STRETCH, column, label, scrolling
from gui.widgets.grid import Field, Grid, numbers, texts, whole

ALONE = (
    "Press Edit terms, and fit another GLM of this target. It will be listed here, with a "
    "likelihood-ratio test if one of the two is a special case of the other."
)


class OtherGlms(RegressionView):
    def build(self) -> None:
        self.grid, self.verdicts = Grid(self.state, "GLMs side by side", 0), label(wrap=True)
        self.grid.row_opened.connect(lambda at: self.bench.select(self._names[at]))
        self.setLayout(column(self.grid, (scrolling(column(self.verdicts, STRETCH)), 1), margin=4))

    def suits(self, fitted: FittedLinear) -> bool:
        return isinstance(fitted, FittedGlm)

    def _contrast(self, model: Model, other: Model) -> Contrast:
        key, work = (model.name, other.name), partial(contrast, model, other)
        job = self.bench.job(("contrast", other.fitted), model, key, work)
        return job.value or Contrast(job.fault or "Comparing…", "", False)

    def show_model(self, model: Model) -> None:
        board = self.bench.scoreboard(model)
        others = [
            each
            for each in self.bench.project.models
            if each is not model
            and isinstance(each.fitted, FittedGlm)
            and each.roles.target == model.roles.target
        ]
        models = [model, *others]
        found = [Contrast("", "", True), *(self._contrast(model, each) for each in others)]
        self._names = [each.name for each in models]

        def figure(title: str, name: str, help_: str) -> Field:
            """Blank where it could not be set against the selected model's."""
            values = [
                getattr(glm_of(each).figures, name) if own.same_rows else None
                for each, own in zip(models, found, strict=True)
            ]
            return numbers(title, values, 7, help=help_)

        counts = [glm_of(each).in_model.sum() for each in models]
        fields = [
            texts("Model", self._names),
            numbers("Parameters", counts, whole, help="Its coefficients, with the intercept."),
            figure("Deviance", "deviance", "On the training rows. Each family has its own scale."),
            figure("AIC", "aic", "Lower is better. It also compares models that are not nested."),
            figure("BIC", "bic", "As AIC, with a higher price for each parameter."),
        ]
        if board.ranked_by != TRAIN:
            lines = map(board.line, models)
            held = [math.nan if each.apart else each.figure(board.ranked_by) for each in lines]
            title, about = board.measure.title, board.measure.full_title(model)
            about = f"The held-out {about}, as in Evaluate."
            fields.append(
                numbers(board.ranked_by, held, board.measure.text, subtitle=title, help=about)
            )
        about = "The fall in deviance from the smaller to the larger; for F, per df and dispersion."
        fields += [
            numbers("df", [each.df for each in found], whole, help="The difference in parameters."),
            numbers(statistic_name(glm_of(model)), [x.statistic for x in found], help=about),
            numbers(
                "p",
                [each.p_value for each in found],
                p_text,
                help="How often parameters with no effect would gain this much (anova in R).",
            ),
        ]
        self.grid.fill(fields, len(models))
        self.grid.fit_height(8)
        said = zip(others, found[1:], strict=True)
        text = "\n\n".join(f"{each.name}: {own.changes} {own.verdict}" for each, own in said)
        self.verdicts.setText(text or ALONE)
