"""The curve that a polynomial or a spline draws."""

import numpy as np

from analysis.families.regression.results.coefficients import linear, ratio_name
from analysis.families.regression.terms import Term, spans
from analysis.models.protocol import Model

_POINTS = 200


def is_curve(term: Term) -> bool:
    return len(term.bases) == 1 and not term.has_flags and term.width > 1


def effect_curve(model: Model, term: Term, equation: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Over the training range, beside the predictor's median. As a multiplier if there is one."""
    form, basis = linear(model).form, term.bases[0]
    low, high = model.predictors[basis.predictor].span or (0, 1)
    x = np.append(np.linspace(low, high, _POINTS), form.fills[basis.predictor])
    coefficients = form.coefficients[equation, spans(form.terms)[form.terms.index(term)]]
    heights = coefficients @ np.array([factor.curve(x) for factor in basis.factors])
    heights = heights[:-1] - heights[-1]
    return x[:-1], np.exp(np.clip(heights, -50, 50)) if ratio_name(model) else heights
