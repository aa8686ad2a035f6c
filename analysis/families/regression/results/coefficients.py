"""The coefficient table, and its odds ratios or relativities. Neither reads any row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.families.regression.fitted import FittedGlm, FittedLinear, Status
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term, spans
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor

BASE, SHRUNK = "base", "shrunk"
NOTES = {
    Status.ESTIMATED: "",
    Status.ALIASED: "aliased",
    Status.DROPPED: "dropped",
    Status.UNBOUNDED: "unbounded",
}


@dataclass(frozen=True)
class Coefficient:
    """A row of the table. A figure that does not exist is NaN."""

    label: str
    estimate: float  # what the model scores with: 0 for a base, or an aliased or dropped column
    term: Term | None = None  # None for the intercept
    factors: tuple[Factor, ...] = ()  # one for each of the term's bases
    equation: int = 0
    modelled: str = ""  # the class whose odds or probability the equation describes
    note: str = ""
    standard_error: float = math.nan
    statistic: float = math.nan  # t or z
    p_value: float = math.nan
    low: float = math.nan  # Wald's interval
    high: float = math.nan

    @property
    def is_estimated(self) -> bool:
        return not self.note

    @property
    def has_value(self) -> bool:
        """Whether the estimate means something. That of an aliased column is only a stand-in."""
        return self.note not in (NOTES[Status.ALIASED], NOTES[Status.UNBOUNDED])

    def exponentiated(self) -> "Coefficient":
        with np.errstate(over="ignore"):
            estimate, low, high = np.exp([self.estimate, self.low, self.high]).tolist()
        return replace(self, estimate=estimate, low=low, high=high, standard_error=math.nan)


def linear(model: Model) -> FittedLinear:
    assert isinstance(model.fitted, FittedLinear)
    return model.fitted


def has_intervals(fitted: FittedLinear) -> bool:
    """A penalised fit has no standard errors, tests or leverage."""
    return isinstance(fitted, FittedGlm) and not fitted.ridged


def ratio_name(model: Model) -> str:
    """What the exponential of a coefficient is called; empty if it means nothing."""
    return linear(model).scale.name if linear(model).scale.multiplies else ""


def _base(basis: Basis, predictor: Predictor) -> tuple[int, Factor]:
    """The level or band at which every flag is down, and its place among the flags."""
    if basis.factors[0].kind is FactorKind.LEVELS:
        flagged = {code for factor in basis.factors for code in factor.levels}
        codes = tuple(code for code in range(len(predictor.levels)) if code not in flagged)
        place = sum(factor.levels[0] < codes[0] for factor in basis.factors) if codes else 0
        return place, Factor(FactorKind.LEVELS, basis.base, levels=codes)
    lows = [*(factor.low for factor in basis.factors), None]
    highs = [None, *(factor.high for factor in basis.factors)]
    gaps = (at for at, ends in enumerate(zip(highs, lows, strict=True)) if ends[0] != ends[1])
    place = next(gaps)
    return place, Factor(FactorKind.BAND, basis.base, low=highs[place], high=lows[place])


def _equation(model: Model, equation: int) -> Iterator[Coefficient]:
    fitted = linear(model)
    form = fitted.form
    modelled = fitted.classes[form.modelled[equation]] if form.modelled else ""

    def row(at: int, term: Term | None, factors: tuple[Factor, ...]) -> Coefficient:
        estimate = float(form.coefficients[equation, at])
        if isinstance(fitted, FittedGlm):
            note = NOTES[Status(fitted.status[equation, at])]
            figures = fitted.inference[equation, at].tolist()
        else:
            note, figures = SHRUNK if at and not estimate else "", []
        label = fitted.labels[at]
        return Coefficient(label, estimate, term, factors, equation, modelled, note, *figures)

    yield row(0, None, ())
    for term, span in zip(form.terms, spans(form.terms), strict=True):
        rows = [
            row(at, term, tuple(factor for _, factor in column))
            for at, column in zip(span, term.columns(), strict=True)
        ]
        basis = term.bases[0]
        if len(term.bases) == 1 and basis.base:
            place, base = _base(basis, model.predictors[basis.predictor])
            rows.insert(place, Coefficient(base.label, 0, term, (base,), equation, modelled, BASE))
        yield from rows


def coefficient_table(model: Model, only: int | None = None) -> list[Coefficient]:
    """Equation by equation: the intercept, then each term's columns, with its base among them."""
    equations = range(len(linear(model).form.coefficients)) if only is None else [only]
    return [row for equation in equations for row in _equation(model, equation)]
