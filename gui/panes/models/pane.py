"""The Models pane."""

import math

from analysis.core.wording import counted, listed
from analysis.evaluate.assessment import REPORTED_PARTS, figures
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.measures import loss_sign
from analysis.models.ensembles.members import MEMBERS
from analysis.models.protocol import Model
from analysis.models.registry import FAMILIES
from analysis.prepare.partition import Part
from gui import theme
from gui.panes.models import ensemble_editors, regression_editors
from gui.panes.models.predictors import PredictorList
from gui.widgets.basic import STRETCH, Picker, button, clear, column, label, row, scrolling, tool
from gui.widgets.grid import Field, Grid, numbers, texts
from gui.widgets.settings_form import SettingsForm
from gui.widgets.view import View
from gui.workbench import Workbench

# What some families need beyond the generated form: editors of their Structured settings.
EDITORS = regression_editors.EDITORS | ensemble_editors.EDITORS


def _part_field(models: list[Model], part: Part, name: str, values: list[float]) -> Field:
    metric, bagged = METRICS[name], [model.part_label(part) != part.label for model in models]

    def marked(at: int) -> str:
        return "" if math.isnan(values[at]) else "OOB " * bagged[at] + metric.text(values[at])

    about = metric.help + " OOB is out-of-bag: by the trees that never saw the row." * any(bagged)
    return numbers(part.label, values, metric.text, subtitle=metric.title, help=about, brief=marked)


class ModelsPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._listed: list[Model] = []
        self.family = Picker("Kind of model", self._choose_family, help_="What Fit will fit.")
        self._summary = label(look="muted", wrap=True)
        self.form, self.predictors = SettingsForm(), PredictorList(bench)
        self.form.edited.connect(bench.changed)
        self._extras = column()
        self.extra_editor: View | None = None
        self.fit_button = button("Fit", bench.fit, look="primary")
        first_set = button(
            "Fit a first set",
            bench.fit_first_set,
            "A baseline, a tree, a GLM, a lasso, a forest and boosting, with their default "
            "settings, ranked by cross-validation",
        )
        defaults = tool("Defaults", self._reset, "Put every setting back")
        settings = scrolling(column(self._summary, self.form, self._extras, STRETCH))
        settings.setMinimumWidth(420)
        left = column(
            row(label("Model", "heading"), (self.family, 1), defaults),
            (settings, 1),
            row(self.fit_button, first_set, STRETCH),
        )
        self._heading = label(look="heading", wrap=True)
        self.comparison = Grid(self.state, "Models compared", stretch=0)
        self.comparison.row_chosen.connect(lambda at: bench.select(self._listed[at].name))
        self._details = label(wrap=True)
        right = column(
            self._heading, self.comparison, (scrolling(column(self._details, STRETCH)), 1)
        )
        layout = row((self.predictors, 4), (left, 6), (right, 5), margin=theme.GAP)
        layout.setSpacing(2 * theme.GAP)
        self.setLayout(layout)

    def _choose_family(self, kind: str) -> None:
        self.bench.kind = kind
        self.bench.changed.emit()

    def _reset(self) -> None:
        self.bench.drafts[self.bench.kind] = {}
        self.refresh()

    def refresh(self) -> None:
        family, project = FAMILIES[self.bench.kind], self.bench.project
        self.family.offer([(each.kind, each.title) for each in FAMILIES.values()], family.kind)
        self._summary.setText(family.summary)
        draft, classes = self.bench.drafts.setdefault(family.kind, {}), self.bench.classes()
        # The form writes into the draft, so it is rebuilt only when the draft is replaced.
        if self.is_new("form", family.kind, id(draft), draft, classes):
            self.form.build(family.settings, draft, classes)
        if self.is_new("editor", family.kind):
            clear(self._extras)
            self.extra_editor = EDITORS[family.kind](self.bench) if family.kind in EDITORS else None
            if self.extra_editor:
                self._extras.addWidget(self.extra_editor)
        self._compare([m for m in project.models if m.roles.target == project.choices.target])
        self._describe(self.bench.model)

    def _cross_validated(self, model: Model) -> dict[str, float]:
        result = self.bench.cross_validated(model)
        return figures(model, result) if result else {}

    def _compare(self, models: list[Model]) -> None:
        """Those that have been cross-validated come first, from the best down."""
        validated = {model: self._cross_validated(model) for model in models}
        ranked_by = next((name for each in validated.values() for name in each), "")

        def loss(model: Model) -> float:
            value = validated[model].get(ranked_by, math.nan)
            return math.inf if math.isnan(value) else loss_sign(ranked_by) * value

        project, models = self.bench.project, sorted(models, key=loss)
        self._listed = models
        self._heading.setText(f"Models of {project.choices.target}" if models else "No model yet")
        self.comparison.setVisible(bool(models))
        results = [
            {
                part: figures(model, result)
                for part, result in (self.bench.assessment(model) or {}).items()
            }
            for model in models
        ]
        name = next((next(iter(each)) for by_part in results for each in by_part.values()), "")
        names = [f"{m.name} (earlier)" if project.staleness(m) else m.name for m in models]
        fields = [texts("Model", names)]
        if ranked_by:
            metric, values = (
                METRICS[ranked_by],
                [validated[m].get(ranked_by, math.nan) for m in models],
            )
            about = f"Cross-validated on the training rows. {metric.help}"
            fields.append(numbers("CV", values, metric.text, subtitle=metric.title, help=about))
        for part in REPORTED_PARTS:
            if any(part in by_part for by_part in results):
                values = [by_part.get(part, {}).get(name, math.nan) for by_part in results]
                fields.append(_part_field(models, part, name, values))
        self.comparison.fill(fields, len(models))
        self.comparison.fit_height()
        self.comparison.choose(
            next((at for at, m in enumerate(models) if m.name == project.selected), None)
        )

    def _describe(self, model: Model | None) -> None:
        if model is None or model not in self._listed:
            first = "the settings" if self.bench.project.choices.target else "the target above"
            self._details.setText(f"Choose {first}, then press Fit." * (not self._listed))
            return
        family = FAMILIES[model.kind]
        changed = [
            f"{s.name} = {s.shown(model.settings[s.name])}"
            for s in family.settings
            if model.settings[s.name] != s.default and s is not MEMBERS
        ]
        lines = [
            f"{model.name} was fitted to {counted(len(model.rows), 'row')} in "
            f"{model.fit_seconds:.2f} s.",
            *model.notices,
            f"Predictors: {listed(model.roles.predictors, 30) or 'none'}.",
            *([f"Weights: {model.roles.weights}."] if model.roles.weights else []),
            *([f"Exposure: {model.roles.exposure}."] if model.roles.exposure else []),
            *([f"Settings: {', '.join(changed) or 'the defaults'}."] if family.settings else []),
        ]
        self._details.setText("\n\n".join(lines))
