"""One GLM beside another: what differs, whether one is nested, and the test of the larger."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, p_text, rounded
from analysis.data.target import Target
from analysis.families.regression.algebra import block, solve
from analysis.families.regression.design import Design
from analysis.families.regression.fitted import FittedGlm
from analysis.families.regression.links import LINKS
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term, filled, spans
from analysis.models.protocol import Model
from analysis.models.training import target_of
from analysis.prepare.encoding import encode
from analysis.prepare.recipe import apply_recipe

# A column lies in a model if that leaves less than this share of its sum of squares. One row in a
# million on the wrong side of a band's edge leaves a thousand times more.
_LEFT_OVER = 1e-9


@dataclass(frozen=True)
class Contrast:
    """Of another GLM with the selected one. Without a test, its figures are NaN."""

    verdict: str
    changes: str
    same_rows: bool  # and the same target, weights and exposure in them
    df: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan


def glm_of(model: Model) -> FittedGlm:
    assert isinstance(model.fitted, FittedGlm)
    return model.fitted


def statistic_name(fitted: FittedGlm) -> str:
    return "χ²" if fitted.distribution.traits.known_dispersion else "F"


def _training(model: Model) -> tuple[np.ndarray, Target, np.ndarray]:
    """The rows that have weight, their target, and their predictors."""
    table = apply_recipe(model.recipe, model.data)
    target = target_of(table, model.roles, model.outcome)
    rows = np.sort(model.rows[target.weight[model.rows] > 0])
    return rows, target.take(rows), encode(model.predictors, table, rows)


def _terms(model: Model) -> dict[str, list[str]]:
    """Those that it has kept, each with its columns' labels."""
    fitted = glm_of(model)
    terms, used = fitted.form.terms, fitted.in_model[0]
    found = {
        term.label: [fitted.labels[at] for at in span if used[at]]
        for term, span in zip(terms, spans(terms), strict=True)
    }
    if (offset := fitted.form.offset) is not None:
        found[f"the offset {model.predictors[offset].name}"] = [""]
    return {label: columns for label, columns in found.items() if columns}


def _changes(model: Model, other: Model) -> str:
    own, theirs = _terms(model), _terms(other)
    changes = {
        "adds": [label for label in theirs if label not in own],
        "lacks": [label for label in own if label not in theirs],
        "has another form of": [x for x in own if x in theirs and own[x] != theirs[x]],
    }
    said = [f"{verb} {listed(labels, 12)}" for verb, labels in changes.items() if labels]
    return f"It {'; it '.join(said) or 'has the same terms'}."


def _obstacle(model: Model, other: Model) -> str:
    """Why their likelihoods are not one function at two maxima. Empty if they are."""
    own, theirs = glm_of(model), glm_of(other)
    if own.distribution.name != theirs.distribution.name:
        return f"its family is {theirs.distribution.traits.title}"
    if own.distribution.power != theirs.distribution.power:
        return f"its power is {rounded(theirs.distribution.parameter)}"
    if own.form.link != theirs.form.link:
        return f"it has the {LINKS[theirs.form.link].title.lower()} link"
    if own.form.modelled != theirs.form.modelled and not LINKS[own.form.link].symmetric:
        return "it models the other class"
    for name, fitted in ((model.name, own), (other.name, theirs)):
        if fitted.by_hand:
            return f"{name} was edited by hand"
        if fitted.ridged or fitted.form.tables:
            return f"{name} has shrunken coefficients"
    return ""


def _offset(fitted: FittedGlm, values: np.ndarray) -> np.ndarray:
    if (at := fitted.form.offset) is None:
        return np.zeros(values.shape[1])
    return filled(values[at, None], fitted.form.fills[at, None])[0]


def _containment(
    one: FittedGlm, other: FittedGlm, values: np.ndarray, others: np.ndarray, progress: Progress
) -> tuple[bool, bool]:
    """Whether the first can give every linear predictor that the other can, and the reverse.

    That is decided on the rows, so it holds however the terms and the recipes are written.
    """
    moved = [
        replace(
            term, bases=tuple(replace(b, predictor=b.predictor + len(values)) for b in term.bases)
        )
        for term in other.form.terms
    ]
    # Each must also make up for the difference between their offsets.
    gap = Term("offset", (Basis(len(values) + len(others), (Factor(FactorKind.POWER, ""),)),))
    every = np.vstack([values, others, _offset(one, values) - _offset(other, others)])
    fills = np.concatenate([one.form.fills, other.form.fills, [0]])
    design = Design([*one.form.terms, *moved, gap], every, fills, progress)
    gram = design.cross_products(np.ones(design.rows))
    first, second = (np.flatnonzero(each.in_model[0, 1:]) + 1 for each in (one, other))
    second += len(one.labels) - 1

    def holds(outer: np.ndarray, inner: np.ndarray) -> bool:
        outer, inner = np.append(0, outer), np.append(inner, design.width - 1)
        crossed, squares = block(gram, outer, inner), np.diag(gram)[inner]
        explained = np.sum(crossed * solve(block(gram, outer), crossed, progress), axis=0)
        return bool(np.all(squares - explained <= _LEFT_OVER * squares))

    return holds(first, second), holds(second, first)


def _tested(contrast: Contrast, smaller: Model, larger: Model) -> Contrast:
    """As R's anova, with the larger model's dispersion."""
    from scipy.special import chdtrc, fdtrc

    fitted, less = glm_of(larger), glm_of(smaller).figures
    more, nested = fitted.figures, f"{smaller.name} is nested in {larger.name}"
    df, gain = less.residual_df - more.residual_df, less.deviance - more.deviance
    if not more.dispersion > 0:
        return replace(contrast, verdict=f"No test: {nested}, which fits the rows exactly.")
    if fitted.distribution.name == "negative_binomial" and less.aic and more.aic:
        gain = less.aic - more.aic + 2 * df  # each has its own theta, and so its own deviance
    statistic = max(gain, 0)
    if fitted.distribution.traits.known_dispersion:
        p = float(chdtrc(df, statistic))
    else:
        statistic /= df * more.dispersion
        p = float(fdtrc(df, more.residual_df, statistic))
    judged = (
        "Its gain is more than chance explains" if p < 0.05 else "Chance could explain its gain"
    )
    verdict = f"{nested}, which has {counted(df, 'more parameter')}. "
    verdict += f"{judged} ({p_text(p, named=True)})."
    if fitted.trace or glm_of(smaller).trace:
        verdict += " Stepwise chose terms on these rows, so take the p-value as a rough guide."
    return replace(contrast, verdict=verdict, df=df, statistic=statistic, p_value=p)


@one_blas_thread()
def contrast(model: Model, other: Model, progress: Progress) -> Contrast:
    def untested(why: str, same_rows: bool = False) -> Contrast:
        return Contrast(f"No test: {why}.", _changes(model, other), same_rows)

    if model.source is None or other.source is None:
        return untested(f"{other.name if model.source else model.name} has lost its rows")
    (rows, target, values), (their_rows, their_target, others) = map(_training, (model, other))
    if not np.array_equal(rows, their_rows):
        return untested(f"it was fitted to other rows ({len(their_rows):,}, against {len(rows):,})")
    names = ("values of the target", "weights", "exposures")
    for name, own, theirs in zip(names, target, their_target, strict=True):
        if not np.array_equal(own, theirs):
            return untested(f"it has other {name}")
    if why := _obstacle(model, other):
        return untested(why, True)
    is_larger, is_smaller = _containment(glm_of(model), glm_of(other), values, others, progress)
    if not (is_larger or is_smaller):
        return untested("neither is a special case of the other", True)
    if glm_of(model).figures.residual_df == glm_of(other).figures.residual_df:
        return untested("on these rows they are the same model", True)
    return _tested(untested("", True), *((other, model) if is_larger else (model, other)))
