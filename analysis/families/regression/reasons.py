"""Exact Shapley values of a regression's linear predictor."""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.explain.shapley import by_enumeration
from analysis.families.ensembles.tree_ensemble import softmax
from analysis.families.regression.form import LinearForm
from analysis.families.regression.terms import spans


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
