"""Exact Shapley values of a regression's linear predictor."""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.explain.shapley import SCALE_NAMES, by_enumeration
from analysis.families.regression.form import LinearForm
from analysis.families.regression.terms import spans
from analysis.metrics.errors import softmax
from analysis.models.protocol import Decomposition


def _per_class(form: LinearForm, per_equation: np.ndarray) -> np.ndarray:
    """Of three or more classes each gets a score, centred so that none is the reference."""
    if len(form.modelled) < 2:
        return per_equation
    own = np.zeros((len(per_equation), len(form.modelled) + 1))
    own[:, list(form.modelled)] = per_equation
    return own - own.mean(axis=1, keepdims=True)


def scores(form: LinearForm, values: np.ndarray) -> np.ndarray:
    """[row, score]."""
    return _per_class(form, form.linear_predictor(values).T)


def predictions(form: LinearForm, of_scores: np.ndarray) -> np.ndarray:
    if len(form.modelled) > 1:
        return softmax(of_scores)
    mean = form.inverse_link(of_scores[:, 0])
    if not form.modelled:
        return mean
    own = np.minimum(mean, 1)
    return np.column_stack([1 - own, own] if form.modelled[0] else [own, 1 - own])


def shapley_values(form: LinearForm, background: np.ndarray, case: np.ndarray) -> np.ndarray:
    """A main effect is measured from its mean over all training rows.

    An interaction is a game among its own few predictors, played against the background.
    """
    main, parts = form.coefficients.copy(), []
    for term, span in zip(form.terms, spans(form.terms), strict=True):
        columns = sorted({basis.predictor for basis in term.bases})
        if len(columns) > 1 and main[:, span].any():
            alone = replace(form, terms=(term,), coefficients=main[:, [0, *span]], offset=None)
            parts.append(by_enumeration(partial(scores, alone), columns, background, case))
            main[:, span] = 0
    additive = replace(form, coefficients=main)
    effects = [additive.contributions(case[:, None], at)[1][0] for at in range(len(main))]
    return sum(parts, _per_class(form, np.column_stack(effects)))


def decomposition(form: LinearForm, background: np.ndarray, case: np.ndarray) -> Decomposition:
    link = "softmax" if len(form.modelled) > 1 else form.link
    is_prediction = link == "identity" and not form.modelled
    return Decomposition(
        scores(form, case[:, None].copy())[0],
        shapley_values(form, background, case),
        partial(predictions, form),
        "" if is_prediction else SCALE_NAMES.get(link, "Linear predictor"),
    )
