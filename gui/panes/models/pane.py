"""The Models pane."""

import math

from analysis.core.wording import counted, listed
from analysis.evaluate.glossary import METRICS
from analysis.evaluate.scoreboard import CROSS_VALIDATED, TRAIN, Scoreboard
from analysis.families.ensembles.members import MEMBERS
from analysis.families.pricing.family import FREQUENCY_SEVERITY
from analysis.families.regression.family import REGRESSIONS
from analysis.models.protocol import Model
from analysis.models.registry import families, family_of
from analysis.tuning.verdict import VERDICT
from gui import theme
from gui.panes.models.ensemble_editors.kernel import KernelLimit
from gui.panes.models.ensemble_editors.members import MembersEditor
from gui.panes.models.ensemble_editors.monotone import MonotoneEditor
from gui.panes.models.predictors import PredictorList
from gui.panes.models.product_editor import ProductEditor
from gui.panes.models.regression_editors import RegressionEditor
from gui.widgets.basic import (
    STRETCH,
    Picker,
    button,
    clear,
    column,
    label,
    menu_tool,
    row,
    scrolling,
    show_text,
    tool,
)
from gui.widgets.grid import Field, Grid, numbers, texts
from gui.widgets.pricing_menu import HELP, fill_pricing
from gui.widgets.settings_form import SettingsForm
from gui.widgets.view import Section, Showing, View
from gui.workbench import Workbench

# What some families need beyond the generated form: editors of their Structured settings.
EDITORS: dict[str, type[Section]] = {
    **{family.kind: RegressionEditor for family in REGRESSIONS},
    "additive": MonotoneEditor,
    FREQUENCY_SEVERITY.kind: ProductEditor,
    "boosting": MonotoneEditor,
    "voting": MembersEditor,
    "stacking": MembersEditor,
    "svm": KernelLimit,
}
TIME_LIMITS = ((15, "in 15 s"), (60, "in 1 min"), (300, "in 5 min"), (1800, "in 30 min"))


def _column_field(board: Scoreboard, title: str) -> Field:
    measure, values = board.measure, [line.figure(title) for line in board.lines]
    bagged = [title == TRAIN and x.model.fitted.out_of_bag is not None for x in board.lines]
    written = board.text

    def marked(at: int) -> str:
        text = "" if math.isnan(values[at]) else written(values[at])
        return f"OOB {text}" if text and bagged[at] else text

    about = f"{title}. {METRICS[measure.name].help}"
    if any(bagged):
        about += " OOB is out-of-bag: by the trees that never saw the row."
    name = "CV" if title == CROSS_VALIDATED else title
    return numbers(name, values, measure.text, subtitle=measure.title, help=about, brief=marked)


class ModelsPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._listed: list[Model] = []
        self.family = Picker("Kind of model", self._choose_family, help_="What Fit will fit.")
        self._summary = label(look="muted", wrap=True)
        self.form, self.predictors = SettingsForm(), PredictorList(bench)
        self.form.edited.connect(bench.changed)
        self._extras = column()
        self.extra_editor: Section | None = None
        first_set = button(
            "Fit a first set",
            bench.fit_first_set,
            "A baseline, a tree, a GLM, a lasso, a forest and boosting, with their default "
            "settings, ranked by cross-validation",
        )
        best = button(
            "Find the best model",
            bench.find_best_model,
            "Fits, tunes and stacks models within the time limit, and says how much the most "
            "accurate gains over the best that can be read",
        )
        self._time_limit = Picker(
            "Time limit", self._limit_time, 7, "The longest that finding the best model may take"
        )
        self._pricing = menu_tool("Pricing", lambda menu: fill_pricing(menu, bench, None), HELP)
        defaults = tool("Defaults", self._reset, "Put every setting back")
        settings = scrolling(column(self._summary, self.form, self._extras, STRETCH))
        settings.setMinimumWidth(420)
        left = column(
            row(label("Model", "heading"), (self.family, 1), defaults),
            (settings, 1),
            row(first_set, best, self._time_limit, self._pricing, STRETCH),
        )
        self._heading = label(look="heading", wrap=True)
        self.comparison = Grid(self.state, "Models compared", stretch=0)
        self.comparison.row_chosen.connect(lambda at: bench.select(self._listed[at].name))
        self._details, self.caption = label(wrap=True), label(look="muted", wrap=True)
        self.verdict = label(wrap=True)
        right = column(
            self._heading,
            self.verdict,
            self.comparison,
            self.caption,
            (scrolling(column(self._details, STRETCH)), 1),
        )
        self.setLayout(
            row((self.predictors, 4), (left, 6), (right, 5), margin=theme.GAP, gap=2 * theme.GAP)
        )

    def _choose_family(self, kind: str) -> None:
        self.bench.kind = kind
        self.bench.changed.emit()

    def _limit_time(self, seconds: int) -> None:
        self.bench.time_limit = seconds

    def _reset(self) -> None:
        self.bench.drafts[self.bench.kind] = {}
        self.refresh()

    def refresh(self) -> None:
        family = family_of(self.bench.kind)
        self.family.offer([(each.kind, each.title) for each in families()], family.kind)
        self._summary.setText(family.summary)
        draft, classes = self.bench.drafts.setdefault(family.kind, {}), self.bench.classes()
        self._pricing.setVisible(not classes)
        # The form writes into the draft, so it is rebuilt only when the draft is replaced.
        if self.is_new("form", family.kind, id(draft), draft, classes, self.bench.shared_loss):
            self.form.build(family.settings, draft, classes, self.bench.shared_loss)
        if self.is_new("editor", family.kind):
            clear(self._extras)
            self.extra_editor = EDITORS[family.kind](self.bench) if family.kind in EDITORS else None
            if self.extra_editor:
                self._extras.addWidget(self.extra_editor)
        self._time_limit.offer(TIME_LIMITS, self.bench.time_limit)
        self._compare()
        self._give_verdict()
        self._describe(self.bench.model)

    def showing(self) -> Showing:
        return Showing(self._listed)

    def _compare(self) -> None:
        project = self.bench.project
        leader = project.leading_model(project.choices.target)
        self._heading.setText(f"Models of {project.choices.target}" if leader else "No model yet")
        self.comparison.setVisible(leader is not None)
        if leader is None:
            self._listed = []
            show_text(self.caption, "")
            return
        board = self.bench.scoreboard(leader)
        self._listed = [line.model for line in board.lines]
        names = [f"{x.model.name} *" if x.apart else x.model.name for x in board.lines]
        fields = [texts("Model", names), *(_column_field(board, at) for at in board.columns)]
        self.comparison.fill(fields, len(names))
        self.comparison.fit_height()
        self.comparison.choose(
            next((at for at, m in enumerate(self._listed) if m.name == project.selected), None)
        )
        reasons = list(dict.fromkeys(line.apart for line in board.lines if line.apart))
        unranked = f" * Not ranked: fitted {listed(reasons, 3, 'or')}." if reasons else ""
        show_text(self.caption, (board.caption(leader) + unranked).strip())

    def _give_verdict(self) -> None:
        """That of the latest search for the best model, while its winner is up to date."""
        project = self.bench.project
        current = (x for x in project.models if x in self._listed and not project.staleness(x))
        texts = [each.text for model in current for each in model.notices if each.code == VERDICT]
        show_text(self.verdict, texts[-1] if texts else "")

    def _describe(self, model: Model | None) -> None:
        if model is None or model not in self._listed:
            first = "the settings" if self.bench.project.choices.target else "the target above"
            self._details.setText("" if self._listed else f"Choose {first}, then press Fit.")
            return
        family = family_of(model.kind)
        changed = [
            f"{s.label}: {s.in_words(model.settings[s.name])}"
            for s in family.settings
            if model.settings[s.name] != s.default and s.name != MEMBERS.name
        ]
        lines = [
            f"{model.name} was fitted to {counted(len(model.rows), 'row')} in "
            f"{model.fit_seconds:.2f} s.",
            *([f"It was fitted {how}."] if (how := self.bench.project.staleness(model)) else []),
            *(each.text for each in model.notices if each.text != self.verdict.text()),
            f"Predictors: {listed(model.roles.predictors, 30) or 'none'}.",
            *([f"Weights: {model.roles.weights}."] if model.roles.weights else []),
            *([f"Exposure: {model.roles.exposure}."] if model.roles.exposure else []),
            *(
                [f"{'. '.join(changed) or 'It has the default settings'}."]
                if family.settings
                else []
            ),
        ]
        self._details.setText("\n\n".join(lines))
