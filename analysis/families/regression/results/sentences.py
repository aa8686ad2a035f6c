"""What a coefficient means, in plain words and with its own figures."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from analysis.core.wording import listed, named, percent, quoted, rounded
from analysis.data.table import Kind
from analysis.families.regression.coding import knot_text, middle_knot
from analysis.families.regression.fitted import CONFIDENCE, FittedGlm, Status
from analysis.families.regression.links import LINKS
from analysis.families.regression.results.coefficients import (
    BASE,
    NOTES,
    SHRUNK,
    Coefficient,
    linear,
    ratio_name,
)
from analysis.families.regression.results.figures import base_class
from analysis.families.regression.terms import FactorKind, Term
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor
from analysis.prepare.recipe import trace_back
from analysis.prepare.steps.columns import Rename
from analysis.prepare.steps.missing import FillWith, Impute
from analysis.prepare.steps.outliers import CapOutliers
from analysis.prepare.steps.scales import Smooth, Standardise

_POWER = FactorKind.POWER
_KEEP_SCALE = (Rename, Impute, FillWith, CapOutliers, Smooth)
_AT_ZERO = {
    FactorKind.POWER: "every number at 0",
    FactorKind.SPLINE: "every spline at its middle knot",
    FactorKind.BAND: "every banded number in its base",
    FactorKind.LEVELS: "every category at its base",
    FactorKind.MISSING: "nothing missing",
}
_WHY_NO_ESTIMATE = {
    BASE: "is the base, with which the term's other rows are compared.",
    SHRUNK: "has been shrunk to zero at this lambda, and plays no part.",
    NOTES[Status.ALIASED]: "follows from earlier terms, so it has no coefficient of its own.",
    NOTES[Status.DROPPED]: "was left out by stepwise selection. A dropped level joins its base.",
    NOTES[Status.UNBOUNDED]: "has no finite estimate, because it picks out rows that all have the "
    "same outcome. Pool it with another level, or leave the term out.",
}


def estimate_format(rows: Sequence[Coefficient]) -> Callable[[float], str]:
    """With the seven decimals or so that R prints, so that the two can be compared."""
    largest = max((abs(each.estimate) for each in rows if each.has_value), default=0)
    decimals = max(min(7, 9 - len(f"{largest:.0f}")), 0)

    def text(value: float) -> str:
        is_plain = 10.0 ** (3 - decimals) <= abs(value) < 1e12
        return f"{value:,.{decimals}f}" if is_plain else f"{value:.6g}" if value else "0"

    return text


def _mean(model: Model, row: Coefficient) -> str:
    if model.outcome.classes:
        return f"the chance of {quoted(row.modelled)}"
    per = f" per unit of {quoted(model.roles.exposure)}" if model.roles.exposure else ""
    return f"the expected {quoted(model.roles.target)}{per}"


def _subject(model: Model, row: Coefficient) -> str:
    """What the coefficient adds to or multiplies."""
    link = linear(model).form.link
    if link == "logit":
        several = len(model.outcome.classes) > 2
        against = f" against {quoted(base_class(model))}" if several else ""
        return f"the odds of {quoted(row.modelled or model.roles.target)}{against}"
    if link in ("identity", "log"):
        return _mean(model, row)
    return f"the {LINKS[link].title.lower()} of {_mean(model, row)}"


def _change(model: Model, row: Coefficient) -> str:
    if not ratio_name(model):
        verb = "raises" if row.estimate >= 0 else "lowers"
        return f"{verb} {_subject(model, row)} by {rounded(abs(row.estimate))}"
    ratio = row.exponentiated().estimate
    share = f" ({percent(abs(ratio - 1))} {'more' if ratio >= 1 else 'less'})" if ratio < 3 else ""
    return f"multiplies {_subject(model, row)} by {_multiplier(ratio)}{share}"


def _multiplier(ratio: float) -> str:
    """With enough digits to differ from 1."""
    gap = abs(ratio - 1)
    return rounded(ratio, 2 - math.floor(math.log10(gap)) if 1e-12 < gap < 0.01 else 4)


def _standardised(model: Model, name: str) -> Standardise | None:
    """The step that gave the column its scale, if that is in standard deviations."""
    steps = (
        s for s in reversed(trace_back(model.recipe, [name])[0]) if not isinstance(s, _KEEP_SCALE)
    )
    last = next(steps, None)
    return last if isinstance(last, Standardise) else None


def _unit(model: Model, predictor: Predictor) -> str:
    if step := _standardised(model, predictor.name):
        return f"standard deviation ({rounded(step.deviation)})"
    return "day" if predictor.kind is Kind.DATE else "unit"


def _intercept(model: Model, row: Coefficient) -> str:
    form = linear(model).form
    bases = [basis for term in form.terms for basis in term.bases]
    if any(f.centre for basis in bases for f in basis.factors):
        return (
            "The powers are centred, so the intercept only sets the height of the curve, and is "
            "the prediction for no particular row. The Effects tab draws the curve."
        )
    kinds = {basis.factors[0].kind for basis in bases}
    held = [text for kind, text in _AT_ZERO.items() if kind in kinds]
    numbers = {model.predictors[b.predictor].name for b in bases if b.factors[0].kind is _POWER}
    if scaled := [quoted(name) for name in sorted(numbers) if _standardised(model, name)]:
        others = ["every other number at 0"] if len(scaled) < len(numbers) else []
        held[:1] = [f"{listed(scaled, 3)} at the training mean", *others]
    held += ["the offset at 0"] if form.offset is not None else []
    start = f"With {listed(held) or 'no predictor'},"
    if len(model.outcome.classes) > 2:
        return f"{start} {_subject(model, row)} are {rounded(row.exponentiated().estimate)}."
    mean = float(linear(model).form.inverse_link(np.array(row.estimate)))
    return f"{start} {_mean(model, row)} is {rounded(mean)}."


def _slope(model: Model, row: Coefficient, term: Term) -> str:
    predictor = model.predictors[term.bases[0].predictor]
    text = f"Each extra {_unit(model, predictor)} of {quoted(predictor.name)} {_change(model, row)}"
    low, high = predictor.span or (0, 0)
    step = 10 ** math.floor(math.log10(max(high - low, 4) / 4))
    if step > 1 and ratio_name(model) and abs(row.estimate * step) < 100:
        text += f", and {step:,} more by {_multiplier(math.exp(row.estimate * step))}"
    return text


def _interaction(model: Model, row: Coefficient, term: Term) -> str:
    mains = {each.bases[0].predictor for each in linear(model).form.terms if len(each.bases) == 1}
    alone = [model.predictors[b.predictor].name for b in term.bases if b.predictor in mains]
    parts = list(zip(row.factors, term.bases, strict=True))
    flags = [f.label for f, b in parts if b.is_flags]
    numbers = [x for x in parts if not x[1].is_flags]
    if not numbers:
        change = f"{listed(flags)} together {_change(model, row)}."
        if len(alone) == len(parts):
            return f"Beyond their separate effects, {change}"
        if alone:
            return f"Beyond the effect of {named(alone)}, {change}"
        return f"Compared with rows that have no coefficient in this term, {change}"
    (factor, basis), *more = numbers
    plain = not more and factor.kind is _POWER and factor.power == 1
    unit = _unit(model, model.predictors[basis.predictor]) if plain else "unit"
    where = f"Where {listed(flags)}, each" if flags else "Each"
    also = "also " if any(b.predictor in mains for _, b in numbers) else ""
    product = " × ".join(f.label for f, _ in numbers)
    return f"{where} extra {unit} of {product} {also}{_change(model, row)}."


def _effect(model: Model, row: Coefficient, term: Term) -> str:
    basis, factor = term.bases[0], row.factors[0]
    predictor = model.predictors[basis.predictor]
    if len(term.bases) > 1:
        return _interaction(model, row, term)
    if basis.is_flags:
        rest = "the value that fills it in" if factor.kind is FactorKind.MISSING else "other rows"
        text = f"Compared with {basis.base or rest}, {factor.label} {_change(model, row)}"
    elif factor.kind is FactorKind.SPLINE:
        knots = [knot_text(predictor, knot) for knot in factor.knots]
        start, end = knots.pop(middle_knot(factor.knots)), knots[basis.factors.index(factor)]
        text = f"Going from {quoted(predictor.name)} {start} to {end} {_change(model, row)}"
    elif term.width > 1:
        return (
            f"{row.label} is one part of the curve for {quoted(predictor.name)}, and means little "
            "alone. The Effects tab draws the curve."
        )
    else:
        text = _slope(model, row, term)
    crossed = [
        [each.predictor for each in other.bases]
        for other in linear(model).form.terms
        if len(other.bases) > 1
    ]
    partners = sorted({at for of in crossed if basis.predictor in of for at in of})
    names = [quoted(model.predictors[at].name) for at in partners if at != basis.predictor]
    caveat = f" Its interactions with {listed(names)} come on top." if names else ""
    return f"{text}, other things being equal.{caveat}"


def _certainty(model: Model, row: Coefficient) -> str:
    if math.isnan(row.low):
        return ""
    fitted, as_ratio = linear(model), bool(ratio_name(model)) and row.term is not None
    shown, text = (row.exponentiated(), _multiplier) if as_ratio else (row, rounded)
    of = "" if as_ratio else " of the coefficient"
    interval = f" The {CONFIDENCE:.0%} interval{of} is {text(shown.low)} to {text(shown.high)}"
    if row.term is not None and row.low <= 0 <= row.high:
        interval += ", so it may have no effect at all"
    chosen = isinstance(fitted, FittedGlm) and fitted.trace
    return interval + (". After stepwise selection, that is optimistic." if chosen else ".")


def sentence(model: Model, row: Coefficient) -> str:
    if row.note:
        return f"{row.label} {_WHY_NO_ESTIMATE[row.note]}"
    meaning = _intercept(model, row) if row.term is None else _effect(model, row, row.term)
    if model.correction is not None and (row.term is None or linear(model).form.link != "logit"):
        meaning += " That is among the resampled rows. Refit the model for the true shares."
    return meaning + _certainty(model, row)
