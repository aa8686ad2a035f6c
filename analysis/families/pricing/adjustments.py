"""What the plain product would get wrong: claims that cost nothing, and levels without a claim."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.core.notices import Notice
from analysis.core.wording import named, percent, quoted
from analysis.data.target import Target
from analysis.families.pricing.fitted import Credit, FittedProduct, decoded

_ALL_BUT_ZERO = 1e-4  # of the average frequency


def adjusted(
    fitted: FittedProduct, values: np.ndarray, claims: Target, is_nil: np.ndarray
) -> FittedProduct:
    """From the training rows. `is_nil` marks those whose claims the severity left out as free.

    A level that a GLM puts at a frequency of zero gets 1 / (1 + E) of the average, where E is its
    claims at that average. So it is credited with one claim, as in a tree or a Tweedie GLM.
    """
    counts, at_risk = claims.weight * claims.response, claims.weight * claims.exposure
    expected = at_risk * fitted.frequency.predict(decoded(fitted.predictors, values))
    average, credits = at_risk * counts.sum() / at_risk.sum(), []
    for at, predictor in enumerate(fitted.predictors):
        if not predictor.levels:
            continue
        codes = np.nan_to_num(values[at], nan=len(predictor.levels)).astype(np.intp)
        own, usual, seen = (np.bincount(codes, each) for each in (expected, average, counts))
        is_free = (seen == 0) & (own > 0) & (own < _ALL_BUT_ZERO * usual)
        for code in np.flatnonzero(is_free[: len(predictor.levels)]).tolist():
            credits.append(Credit(at, code, float(usual[code] / (1 + usual[code]) / own[code])))
            expected[codes == code] *= credits[-1].factor
    share = 1 - float(counts[is_nil].sum() / counts.sum())
    return replace(fitted, paid_share=share, credits=tuple(credits))


def product_notices(fitted: FittedProduct) -> Iterator[Notice]:
    if fitted.paid_share < 1:
        yield Notice(
            "paid_share",
            f"{percent(fitted.paid_share)} of the training claims cost something, so the product "
            "is multiplied by that share.",
        )
    credited = [(fitted.predictors[each.predictor], each.level) for each in fitted.credits]
    if labels := [f"{predictor.name} = {predictor.levels[code]}" for predictor, code in credited]:
        yield Notice(
            "credited",
            f"The frequency is zero for {named(labels)}, with no claim in training. So that "
            "nothing is priced at zero, each such level is credited with one claim.",
        )
    known = {each.name: each.seen_levels for each in fitted.frequency.model.predictors}
    for each in fitted.severity.model.predictors:
        seen = set(each.seen_levels)
        lacking = [level for level in known.get(each.name, ()) if level not in seen]
        if lacking and each.levels and not each.pooled:
            text = f"The severity has no claim for {named(lacking)} in {quoted(each.name)}"
            yield Notice("no_severity", f"{text}, and takes it as missing there.", (each.name,))
