"""Shapley values beside their definition, worked out by brute force."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy.special import logit

from analysis.core.progress import Progress
from analysis.explain import shapley
from analysis.explain.reasons import reasons_for
from analysis.explain.sampling import sample_of
from analysis.prepare.steps.rows import Resample
from tests.tables import PREDICTORS, fit, mixed_table

TABLE = mixed_table(100, missing=0.15)  # every row is in the background
BOOSTED = {"rounds": 12, "early_stopping": False}
WHOLE = {"prune": "none", "minbucket": 3}


def brute_force(function, background, case):
    """The mean, over all orders of the columns, of what each adds as it joins."""

    @cache
    def worth(coalition):
        mixed = background.copy()
        mixed[list(coalition)] = case[list(coalition), None]
        return function(mixed).mean()

    orders, parts = list(itertools.permutations(range(len(case)))), np.zeros(len(case))
    for order in orders:
        for at, column in enumerate(order):
            parts[column] += worth(frozenset(order[: at + 1])) - worth(frozenset(order[:at]))
    return parts / len(orders)


def same(predictions):
    return predictions


def of_class(code):
    return lambda predictions: predictions[:, code]


def log_odds(predictions):
    return logit(predictions[:, 1])


@pytest.mark.parametrize(
    ("kind", "target", "settings", "scale"),
    [
        ("tree", "amount", WHOLE, same),
        ("tree", "grade", WHOLE, of_class(1)),
        ("forest", "yes", {"trees": 8}, of_class(1)),
        ("forest", "claims", {"trees": 8, "exposure": "exposure"}, same),
        ("boosting", "amount", BOOSTED, same),
        ("boosting", "yes", BOOSTED, log_odds),
        ("boosting", "claims", BOOSTED | {"exposure": "exposure"}, np.log),
        ("adaboost", "yes", {"rounds": 8}, log_odds),
        ("adaboost", "amount", {"rounds": 8}, same),
        ("glm", "yes", {}, log_odds),
        ("glm", "amount", {"terms": ". + x:plan + x:z:small + poly(z, 2)"}, same),
        ("glm", "claims", {"exposure": "exposure", "terms": ". + x:z"}, np.log),
        ("glm", "grade", {}, lambda p: np.log(p[:, 1]) - np.log(p).mean(axis=1)),
        ("elastic_net", "amount", {}, same),
        ("elastic_net", "grade", {}, lambda p: np.log(p[:, 1]) - np.log(p).mean(axis=1)),
        ("svm", "yes", {}, of_class(1)),
    ],
)
def test_exact_values_are_those_of_brute_force(kind, target, settings, scale):
    model = fit(TABLE, target, kind, **settings)
    background, values = sample_of(model, TABLE), model.values(TABLE)
    incomplete = int(np.flatnonzero(np.isnan(values[0]))[0])
    for case in (values[:, 1], values[:, incomplete]):
        found = reasons_for(model, background, case, Progress(), 1)
        expected = brute_force(lambda v: scale(model.predict(v)), values, case)
        assert found.exact and np.any(expected)
        np.testing.assert_allclose(found.scale_parts, expected, atol=1e-8)
        assert found.base + found.parts.sum() == pytest.approx(found.prediction, abs=1e-12)


def test_parts_keep_their_proportions_and_mirror_for_the_other_class():
    model = fit(TABLE, "yes", "boosting", **BOOSTED)
    background, values = sample_of(model, TABLE), model.values(TABLE)
    no, yes = (reasons_for(model, background, values[:, 0], Progress(), code) for code in (0, 1))
    assert logit(yes.base) == pytest.approx(log_odds(model.predict(values)).mean())
    slope = (yes.prediction - yes.base) / (logit(yes.prediction) - logit(yes.base))
    np.testing.assert_allclose(yes.parts, slope * yes.scale_parts, atol=1e-9)
    np.testing.assert_allclose(
        [no.parts, no.scale_parts], [-yes.parts, -yes.scale_parts], atol=1e-9
    )


@pytest.mark.parametrize("kind", ["tree", "forest", "boosting", "glm", "svm"])
@pytest.mark.parametrize("target", ["yes", "grade"])
def test_steps_add_up_to_the_prediction_after_resampling(kind, target):
    table, predictors = mixed_table(300), (*PREDICTORS, "weight", "exposure")
    settings = {"forest": {"trees": 10}, "boosting": BOOSTED}.get(kind, {})
    model = fit(table, target, kind, predictors=predictors, recipe=(Resample(),), **settings)
    case = model.values(table)[:, [4]]
    found = reasons_for(model, sample_of(model, table), case, Progress())
    assert found.exact == (kind != "svm") and len(found.steps(3)) <= 3
    total = found.base + sum(step.change for step in found.steps(3))
    assert total == pytest.approx(model.predict(case)[0, found.focus.code])


def test_sampled_values_are_near_the_exact_ones():
    model = fit(TABLE, "amount", "svm")
    values = model.values(TABLE)
    exact = brute_force(model.predict, values, values[:, 2])
    sampled = shapley.by_sampling(model.predict, values, values[:, 2], 1, Progress())[:, 0]
    np.testing.assert_allclose(sampled, exact, atol=0.01 * np.abs(exact).max())
    assert sampled.sum() == pytest.approx(exact.sum())
