"""The Regression pane: a fit's tables and plots, beside its figures and notices."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from analysis.data.roles import RoleChoices
from analysis.families.pricing.combining import is_frequency, likely_products
from analysis.families.regression.family import GLM
from analysis.families.regression.fitted import FittedGlm, FittedLinear, FittedNet
from analysis.families.regression.results.alternatives import alternatives
from analysis.families.regression.results.figures import description
from analysis.families.tree.fitted import FittedTree
from analysis.models.protocol import Model
from gui import theme
from gui.navigation import Pane
from gui.panes.regression.checks import ActualExpected, Residuals
from gui.panes.regression.coefficients import Coefficients
from gui.panes.regression.effects import Effects
from gui.panes.regression.other_glms import OtherGlms
from gui.panes.regression.penalty import Penalty
from gui.panes.regression.selection import Steps, TermTests
from gui.panes.regression.summary import Summary
from gui.panes.regression.views import RegressionView
from gui.widgets.basic import button, column, label, panel, row, tabs, tip
from gui.widgets.model_menu import glm_from_tree
from gui.widgets.notices import Placeholder
from gui.widgets.pricing_menu import HELP, fill_pricing
from gui.widgets.tabs import show_tab
from gui.widgets.view import Showing, View
from gui.workbench import Workbench

SUMMARY_WIDTH = 280


class RegressionPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.penalty, self.coefficients = Penalty(bench), Coefficients(bench)
        self.effects, self.steps, self.tests = Effects(bench), Steps(bench), TermTests(bench)
        self.residuals, self.experience = Residuals(bench), ActualExpected(bench)
        self._views: dict[str, RegressionView] = {
            "Lambda": self.penalty,
            "Coefficients": self.coefficients,
            "Effects": self.effects,
            "Steps": self.steps,
            "Term tests": self.tests,
            "Other GLMs": OtherGlms(bench),
            "Residuals": self.residuals,
            "Actual vs expected": self.experience,
        }
        self.tabs = tabs("Views of the regression", self._views)
        self.summary = Summary(bench)
        self.summary.setFixedWidth(SUMMARY_WIDTH)
        self.heading = label(wrap=True)
        self.duplicates = QMenu(self)
        self.duplicates.aboutToShow.connect(self._offer_duplicates)
        duplicate = QPushButton("Duplicate as")
        duplicate.setToolTip(tip("A new model on the same columns and terms, with one change"))
        duplicate.setMenu(self.duplicates)
        edit = button("Edit terms…", self._edit, "Open this model's settings in the Models pane")
        self._pricing, ways = QPushButton("Pricing"), QMenu(self)
        self._pricing.setToolTip(tip(HELP))
        self._pricing.setMenu(ways)
        ways.aboutToShow.connect(lambda: fill_pricing(ways, bench, bench.model))
        content = column(
            row((self.heading, 1), self._pricing, edit, duplicate),
            (row((self.tabs, 1), self.summary), 1),
        )
        content.setContentsMargins(theme.GAP, 0, theme.GAP, theme.GAP)
        self._content, self._empty = panel(content), Placeholder()
        self._pages = self.paged(self._empty, self._content)

    def _offer_duplicates(self) -> None:
        self.duplicates.clear()
        for group in alternatives(self.bench.model) if self.bench.model else ():
            for title, request in group.items():
                self.duplicates.addAction(title, partial(self.bench.start_fit, request))
            self.duplicates.addSeparator()

    def _edit(self) -> None:
        if model := self.bench.model:
            project = self.bench.project
            present = all(name in project.table for name in model.roles.columns)
            if present and (project.choices.target is None or project.roles() != model.roles):
                choices = RoleChoices.of(model.roles, project.table.names)
                self.state.edit("Change roles", lambda now: replace(now, choices=choices))
            self.bench.kind, self.bench.drafts[model.kind] = model.kind, dict(model.settings)
            self.bench.pane_wanted.emit(Pane.MODELS)

    def _offer_a_start(self, model: Model | None) -> None:
        if model and isinstance(model.fitted, FittedTree):
            self._empty.say(
                f"{model.name} is a tree. Its cuts and level groups can become the bands, merged "
                "levels and interactions of a new GLM. Its p-values will be optimistic.",
                "From tree to GLM",
                partial(glm_from_tree, self.bench, model),
            )
        elif model and isinstance(model.fitted, FittedLinear):
            text = f"{model.name} is made of tables, and has no coefficients to test."
            self._empty.say(
                text, "Show its factors", partial(self.bench.pane_wanted.emit, Pane.FACTORS)
            )
        elif model and (parts := model.fitted.components):
            self._empty.say(
                f"{model.name} is {' × '.join(each.name for each in parts)}. Its rating workbook "
                "has their relativities side by side.",
                "Go to Export",
                partial(self.bench.pane_wanted.emit, Pane.EXPORT),
            )
        else:
            text = (
                f"There is no regression of {model.roles.target} yet."
                if model
                else "Choose a target above, then fit a regression."
            )
            self._empty.say(text, "Fit a GLM", partial(self.bench.fit, GLM.kind))

    def showing(self) -> Showing:
        shown = super().showing()
        if shown.models and isinstance(self.tabs.currentWidget(), OtherGlms):
            target = shown.models[0].roles.target
            own = (x for x in self.bench.project.models if x.roles.target == target)
            return Showing([each for each in own if isinstance(each.fitted, FittedGlm)])
        return shown

    def refresh(self) -> None:
        model = self.bench.model
        if model is None or not isinstance(model.fitted, FittedGlm | FittedNet):
            self._offer_a_start(model)
            self._pages.setCurrentWidget(self._empty)
            return
        self.heading.setText(f"{model.name}: {description(model)}, on {len(model.rows):,} rows.")
        paired = any(model in pair for pair in likely_products(self.bench.project.models))
        self._pricing.setVisible(paired or is_frequency(model))
        suited = [view.suits(model.fitted) for view in self._views.values()]
        current = self.tabs.currentIndex()
        # The tab that stays on top is chosen first, or Qt would show others on the way to it.
        newly_penalised = self.is_new("penalised", suited[0]) and suited[0]
        if newly_penalised or not suited[current]:
            self.tabs.setCurrentIndex(suited.index(True))
        for at, is_suited in enumerate(suited):
            show_tab(self.tabs, at, is_suited)
        self._pages.setCurrentWidget(self._content)
