"""Which terms matter: the steps of a stepwise search, and the test of dropping each term."""

from PySide6.QtWidgets import QLayout

from analysis.core.wording import p_text, rounded
from analysis.families.regression.fitted import FittedGlm, FittedLinear
from analysis.families.regression.results.coefficients import has_intervals
from analysis.families.regression.results.term_tests import TermTest, term_tests, uses_f
from analysis.models.protocol import Model
from gui.panes.regression.views import RegressionView, StudiedView
from gui.plots.regression.diagnostics import TracePlot, step_text
from gui.widgets.basic import column, label
from gui.widgets.grid import Grid, numbers, texts, whole


def _total(value: float) -> str:
    return f"{value:,.2f}" if 10 <= abs(value) < 1e12 else rounded(value)


class Steps(RegressionView):
    def build(self) -> None:
        self.grid = Grid(self.state, "Stepwise steps", 1)
        self.plot = TracePlot(self.state, "The criterion at each step")
        self._note = label(look="muted", wrap=True)
        self.setLayout(column((self.plot, 1), (self.grid, 1), self._note, margin=4))

    def suits(self, fitted: FittedLinear) -> bool:
        return isinstance(fitted, FittedGlm) and bool(fitted.trace)

    def show_model(self, model: Model) -> None:
        assert isinstance(model.fitted, FittedGlm)
        if not self.is_new("trace", model.fitted):
            return
        trace, name = model.fitted.trace, str(model.settings["penalty"]).upper()
        name = f"Q{name}" if model.fitted.figures.aic is None else name
        fields = [
            numbers("Step", range(len(trace)), whole),
            texts("Move", [step_text(step) for step in trace]),
            numbers("Coefficients", [step.coefficients for step in trace], whole),
            numbers("Deviance", [step.deviance for step in trace], _total, help="After the step."),
            numbers(name, [step.criterion for step in trace], _total, help="Lower is better."),
        ]
        self.grid.fill(fields, len(trace))
        self.plot.show_trace(trace, name)
        self._note.setText(
            f"Each step is the one that lowers {name} most. The search ends when none lowers it."
        )


class TermTests(StudiedView):
    title, work = "Testing the terms", staticmethod(term_tests)

    def content(self) -> QLayout:
        self.grid, self._note = Grid(self.state, "Term tests", 0), label(look="muted", wrap=True)
        return column((self.grid, 1), self._note, margin=4)

    def suits(self, fitted: FittedLinear) -> bool:
        return has_intervals(fitted)

    def show_result(self, model: Model, result: list[TermTest]) -> None:
        fitted = model.fitted
        assert isinstance(fitted, FittedGlm)
        rise = "The rise in deviance without the term, over the dispersion"
        names = [f"{each.term}  ({each.note})" if each.note else each.term for each in result]
        fields = [
            texts("Term", names),
            numbers("df", [each.df for each in result], whole, help="Its coefficients."),
            numbers(
                "Deviance",
                [each.deviance for each in result],
                _total,
                subtitle="without it",
                help=f"With all terms it is {_total(fitted.figures.deviance)}.",
            ),
            numbers(
                "AIC",
                [each.aic for each in result],
                _total,
                subtitle="without it",
                help="If it is below the model's own AIC, the term does not earn its place.",
            ),
            numbers(
                "F" if uses_f(fitted) else "χ²",
                [each.statistic for each in result],
                help=f"{rise}, per df." if uses_f(fitted) else f"{rise}.",
            ),
            numbers(
                "p",
                [each.p_value for each in result],
                p_text,
                subtitle="optimistic" if fitted.trace else "",
                help="How often a term with no effect would gain this much.",
            ),
            numbers(
                "VIF",
                [each.inflation for each in result],
                3,
                help="Variance inflation: how many times the other terms multiply this one's "
                "variance. For several df it is the generalised VIF, which grows with them.",
            ),
            numbers(
                "VIF",
                [each.inflation_per_df for each in result],
                3,
                subtitle="per df",
                help="VIF to the power 1 / df. Above 5 or 10, the term's coefficients are hard to "
                "tell from those of others.",
            ),
        ]
        self.grid.fill(fields, len(result))
        self._note.setText(
            "Each row compares the model with one that is refitted without that term (drop1 in R)."
        )
