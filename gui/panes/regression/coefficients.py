"""The coefficient table, with a sentence on the selected row."""

from collections.abc import Mapping

from PySide6.QtCore import Qt

from analysis.core.wording import column_format, p_text
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.results.coefficients import (
    Coefficient,
    coefficient_table,
    has_intervals,
    linear,
    ratio_name,
)
from analysis.families.regression.results.sentences import estimate_format, sentence
from analysis.models.protocol import Model
from gui import theme
from gui.panes.regression.views import RegressionView
from gui.state import State
from gui.widgets.basic import STRETCH, column, label, row, tool
from gui.widgets.grid import Field, Format, Grid, numbers, texts


def _inference(fitted: FittedGlm, rows: list[Coefficient]) -> list[Field]:
    letter = "z" if fitted.distribution.traits.known_dispersion else "t"
    chance = "How often a term with no effect would show an estimate this far from zero."
    return [
        numbers(
            "Std.",
            [each.standard_error for each in rows],
            subtitle="error",
            help="The standard error: how much the estimate would vary from sample to sample.",
        ),
        numbers(
            letter,
            [each.statistic for each in rows],
            "{:,.2f}".format,
            help="The estimate over its standard error.",
        ),
        numbers(
            "p",
            [each.p_value for each in rows],
            p_text,
            subtitle="optimistic" if fitted.trace else "",
            help=f"{chance} After stepwise selection it is too small." if fitted.trace else chance,
        ),
    ]


def _interval(rows: list[Coefficient], of: str, text: Format | None = None) -> list[Field]:
    meaning = f"An end of the {of.lower()}'s 95% Wald interval."
    lows, highs = [each.low for each in rows], [each.high for each in rows]
    text = text or column_format([*lows, *highs])
    return [numbers("2.5%", lows, text, help=meaning), numbers("97.5%", highs, text, help=meaning)]


class CoefficientGrid(Grid):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, stretch=0)
        self.rows: list[Coefficient] = []

    def _stretch_column(self) -> None:
        """The estimates keep room for any value, so the table holds still while lambda moves."""
        self.setColumnWidth(1, self.fontMetrics().horizontalAdvance("-8.88888e-08") + 18)
        super()._stretch_column()

    def show_model(
        self, model: Model, colors: Mapping[str, str] | None = None, as_ratios: bool = True
    ) -> None:
        """`as_ratios` puts the intervals on the multipliers, if the link has any."""
        fitted = linear(model)
        self.rows = rows = coefficient_table(model)
        several = len(fitted.form.coefficients) > 1
        names = [f"{each.modelled}: {each.label}" if several else each.label for each in rows]
        noted = [f"{a} ({b.note})" if b.note else a for a, b in zip(names, rows, strict=True)]

        def shade(at: int) -> str | None:
            return theme.colors().muted if rows[at].note else None

        def shown(each: Coefficient) -> float:
            return each.estimate if each.has_value else float("nan")

        meaning, estimate_text = (
            "What the term adds to the linear predictor.",
            estimate_format(rows),
        )
        fields = [
            texts(
                "Term",
                noted,
                brief=names.__getitem__,
                color=lambda at: shade(at) or (colors or {}).get(rows[at].label),
            ),
            numbers(
                "Estimate",
                [*map(shown, rows)],
                brief=lambda at: rows[at].note or estimate_text(rows[at].estimate),
                color=shade,
                help=meaning,
                tips=lambda at: sentence(model, rows[at]),
            ),
        ]
        name, tested = ratio_name(model), has_intervals(fitted)
        if isinstance(fitted, FittedGlm) and tested:
            fields += _inference(fitted, rows)
            fields += [] if name and as_ratios else _interval(rows, "estimate")
        if name:
            ratios = [each.exponentiated() for each in rows]
            meaning = "The exponential of the estimate: a multiplier, which is 1 at the base."
            text = column_format(map(shown, ratios), around=1)
            fields.append(numbers(name, [*map(shown, ratios)], text, color=shade, help=meaning))
            fields += _interval(ratios, name, text) if tested and as_ratios else []
        self.fill(fields, len(rows))


class Coefficients(RegressionView):
    def build(self) -> None:
        self.grid = CoefficientGrid(self.state, "Coefficients")
        self.grid.row_chosen.connect(self._explain)
        self.sentence = label(wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        copy = tool("Copy", self.grid.copy, "Copy the table")
        self.scale = self.picker("Intervals for", "Which column the 95% intervals belong to", 19)
        below = row((self.sentence, 1), column(self.scale, row(STRETCH, copy), STRETCH))
        self.setLayout(column((self.grid, 1), below, margin=4))

    def _explain(self, at: int) -> None:
        self.sentence.setText(sentence(self._model, self.grid.rows[at]))

    def show_model(self, model: Model) -> None:
        name = ratio_name(model)
        scales = [(True, f"{name} intervals"), (False, "Estimate intervals")]
        as_ratios = self.scale.choice(scales, True)
        self.scale.setVisible(bool(name) and has_intervals(linear(model)))
        if not self.is_new("table", model.fitted, as_ratios):
            return
        before = [self.grid.rows[at].label for at in self.grid.chosen_rows()]
        self._model = model
        self.grid.show_model(model, as_ratios=as_ratios)
        rows = list(enumerate(self.grid.rows))
        estimated = (at for at, each in rows[1:] if each.is_estimated)
        chosen = next((at for at, each in rows if each.label in before), next(estimated, 0))
        self.grid.choose(chosen)
        self._explain(chosen)
