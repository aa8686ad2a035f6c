"""Exact Shapley values of a regression's linear predictor."""

from dataclasses import replace
from functools import partial

import numpy as np

from analysis.explain.shapley import SCALE_NAMES, by_enumeration
from analysis.families.regression.form import LinearForm
from analysis.families.regression.terms import filled
from analysis.models.protocol import Decomposition


def _centred(form: LinearForm, eta: np.ndarray) -> np.ndarray:
    """[row, score]. The scores of three or more classes sum to 0, so that none is the reference."""
    scores = form.scores(eta)
    return scores - scores.mean(axis=1, keepdims=True) if len(form.modelled) > 1 else scores


def _scores(form: LinearForm, values: np.ndarray) -> np.ndarray:
    return _centred(form, form.linear_predictor(values))


def shapley_values(form: LinearForm, background: np.ndarray, case: np.ndarray) -> np.ndarray:
    """A main effect is measured from its mean over all training rows.

    An interaction or a table is a game among its own few predictors, played against the background.
    """
    values, beta = case[:, None], form.coefficients
    main, games = np.zeros((len(beta), len(case))), []
    bare = replace(form, terms=(), coefficients=beta[:, :1], offset=None, tables=())
    for table in form.tables:
        alone = replace(bare, tables=(table,))
        games.append(by_enumeration(partial(_scores, alone), list(table.key), background, case))
    for term, span, effect in form.effects(values):
        columns = sorted({basis.predictor for basis in term.bases})
        if len(columns) > 1:
            alone = replace(bare, terms=(term,), coefficients=beta[:, [0, *span]])
            games.append(by_enumeration(partial(_scores, alone), columns, background, case))
        else:
            main[:, columns[0]] += effect[:, 0] - beta[:, span] @ form.column_means[span]
    if form.offset is not None:
        main[:, form.offset] += filled(values, form.fills)[form.offset] - form.offset_mean
    return sum(games, _centred(form, main))


def decomposition(form: LinearForm, background: np.ndarray, case: np.ndarray) -> Decomposition:
    link = "softmax" if len(form.modelled) > 1 else form.link
    is_prediction = link == "identity" and not form.modelled
    return Decomposition(
        _scores(form, case[:, None].copy())[0],
        shapley_values(form, background, case),
        form.from_scores,
        "" if is_prediction else SCALE_NAMES.get(link, "Linear predictor"),
    )
