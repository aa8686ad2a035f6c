import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.metrics.errors import errors
from analysis.metrics.roc import roc_curve
from analysis.prepare.partition import Part, Partition
from tests.tables import fit, mixed_table, predict


@given(st.integers(0, 10_000), st.integers(1, 17))
def test_the_curve_with_ties_and_weights(seed, decimals):
    rng = np.random.default_rng(seed)
    scores, weight = rng.random(60).round(decimals), rng.uniform(0.1, 2, 60)
    event = np.append(rng.random(58) < scores[:58], [True, False])
    roc = roc_curve(scores, event, weight)
    assert roc.auc == pytest.approx(metrics.roc_auc_score(event, scores, sample_weight=weight))
    for cutoff in (0, scores[0], 0.5, 1):
        matrix = metrics.confusion_matrix(event, scores >= cutoff, sample_weight=weight).ravel()
        found = roc.confusion(cutoff)
        assert [found.cleared, found.false_alarms, found.missed, found.caught] == pytest.approx(
            matrix
        )
    points = range(len(roc.scores) + 1)
    assert [roc.point(roc.cutoff(point)) for point in points] == list(points)


def test_errors_by_hand():
    found = errors(np.array([1.0, 2, 6]), np.array([2.0, 2, 4]), np.array([1.0, 1, 2]))
    assert (found.rmse, found.mae, found.r2) == pytest.approx((1.5, 1.25, 1 - 9 / 20.75))
    assert math.isnan(errors(np.ones(2), np.zeros(2), np.ones(2)).r2)


@pytest.mark.parametrize("target", ["yes", "grade", "claims"])
def test_a_trees_figures_by_leaf_equal_those_by_row(target):
    table, exposure = mixed_table(), "exposure" if target == "claims" else None
    model = fit(table, target, weights="weight", exposure=exposure, partition=Partition())
    found = figures(model, assess(model, score_parts(model, table))[Part.TEST])
    test = table.take(np.flatnonzero(model.parts == Part.TEST))
    actual, predicted, weight = test[target].values, predict(model, test), test["weight"].values
    if target == "claims":
        expected = predicted * test["exposure"].values
        assert found["deviance"] == pytest.approx(
            metrics.mean_poisson_deviance(actual, expected, sample_weight=weight)
        )
        return
    scores = predicted[:, 1] if target == "yes" else predicted
    assert found["auc"] == pytest.approx(
        metrics.roc_auc_score(actual, scores, sample_weight=weight, multi_class="ovr")
    )
    assert found["accuracy"] == pytest.approx(
        np.average(model.decide(predicted) == actual, weights=weight)
    )
