"""The coefficients as a plot: all of them, or one term's."""

from analysis.families.regression.results.coefficients import coefficient_table, linear, ratio_name
from analysis.families.regression.results.effects import effect_curve, is_curve
from analysis.models.protocol import Model
from gui.panes.regression.views import RegressionView
from gui.plots.regression.effects import CurvePlot, IntervalPlot
from gui.widgets.basic import STRETCH, column, label, row, show_text, stack


class Effects(RegressionView):
    def build(self) -> None:
        self.term = self.picker("Term to plot", "All the coefficients, or one term's.", 24)
        self.equation = self.picker("Class to plot", "Each class has its own coefficients.")
        self.intervals = IntervalPlot(self.state, "Coefficients and their intervals")
        self.curve = CurvePlot(self.state, "The curve of a term")
        self._plots, self._hint = stack(self.intervals, self.curve), label(look="muted", wrap=True)
        controls = row(label("Show"), self.term, self.equation, STRETCH)
        self.setLayout(column(controls, (self._plots, 1), self._hint, margin=4))

    def show_model(self, model: Model) -> None:
        fitted = linear(model)
        terms = {term.label: term for term in fitted.form.terms}
        options = [(None, "All terms"), *zip(terms, terms, strict=True)]
        term = terms.get(self.term.choice(options, None))
        classes = [fitted.classes[code] for code in fitted.form.modelled]
        equation = self.equation.choice(enumerate(classes), 0)
        self.equation.setVisible(len(classes) > 1)
        if not self.is_new("plot", fitted, term, equation):
            return
        if term and is_curve(term):
            predictor = model.predictors[term.bases[0].predictor]
            curve = effect_curve(model, term, equation)
            self.curve.show_curve(predictor, *curve, ratio_name(model))
            self._plots.setCurrentWidget(self.curve)
            show_text(self._hint, "")
            return
        rows = [
            each
            for each in coefficient_table(model, equation)
            if each.term and each.has_value
            if term is None or each.term is term
        ]
        self.intervals.show_rows(rows, ratio_name(model))
        self._plots.setCurrentWidget(self.intervals)
        show_text(self._hint, "A ring is a base, or a coefficient of zero. Numbers are per unit.")
