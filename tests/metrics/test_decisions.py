"""DeLong's figures against pROC, and cutoffs and curves against counting by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from analysis.metrics import curves, delong
from analysis.metrics.cutoffs import Costs, Rule, choose_cutoff, cutoff_table
from analysis.metrics.errors import probability_errors, tweedie_deviance
from analysis.metrics.roc import roc_curve
from tests.reference.answers import ANSWERS, TABLE

COSTS = Costs(caught=2, false_alarm=2, missed=9, cleared=-1)


def tied_scores(seed, rows=60):
    rng = np.random.default_rng(seed)
    scores = np.round(rng.random(rows), 1)
    is_event = np.append(rng.random(rows - 2) < scores[2:], [True, False])
    return scores, is_event, rng.integers(1, 4, rows).astype(float)


def test_intervals_and_the_paired_test_agree_with_proc():
    is_event, weight = TABLE["yes"].values == 1, np.ones(TABLE.row_count)
    scores = (TABLE["z"].values, np.round(TABLE["amount"].values))
    placed = [delong.placements(each, is_event, weight) for each in scores]
    for each, expected in zip(placed, ANSWERS["roc"]["intervals"], strict=True):
        found = delong.estimate(each, is_event, weight)
        low, high = found.interval(0, 1)
        assert [low, found.value, high] == pytest.approx(expected, abs=1e-9)
    difference = delong.estimate(placed[0] - placed[1], is_event, weight)
    assert difference.p_value == pytest.approx(ANSWERS["roc"]["paired_p"], rel=1e-7)


@given(st.integers(0, 10_000), st.sampled_from(Rule), st.sampled_from([0, 0.3, 0.8, 1]))
def test_each_rule_finds_the_best_of_all_cutoffs(seed, rule, share):
    scores, is_event, weight = tied_scores(seed)

    def merit(cutoff):
        flagged = scores >= cutoff
        caught, alarms = weight[flagged & is_event].sum(), weight[flagged & ~is_event].sum()
        missed, cleared = weight[is_event].sum() - caught, weight[~is_event].sum() - alarms
        found, clear = caught / (caught + missed), cleared / (cleared + alarms)
        return {
            Rule.COST: -(2 * caught + 2 * alarms + 9 * missed - cleared),
            Rule.YOUDEN: found + clear,
            Rule.F1: 2 * caught / (2 * caught + alarms + missed),
            Rule.SENSITIVITY: clear if found >= share - 1e-12 else -1,
            Rule.SPECIFICITY: found if clear >= share - 1e-12 else -1,
            Rule.FLAGGED: caught + alarms if caught + alarms <= share * weight.sum() + 1e-9 else -1,
        }[rule]

    chosen = choose_cutoff(roc_curve(scores, is_event, weight), rule, COSTS, share)
    assert merit(chosen) == pytest.approx(max(map(merit, [*scores, 2])))


def test_the_table_and_the_cost_curve_count_rows_at_or_above_each_cutoff():
    scores, is_event, weight = tied_scores(1)
    roc = roc_curve(scores, is_event, weight)

    def cost(cutoff):
        return weight @ np.where(scores >= cutoff, 2, np.where(is_event, 9, -1))

    table = cutoff_table(roc, COSTS)
    assert table["cutoff"].tolist() == sorted(set(scores), reverse=True)
    assert table["flagged"].tolist() == [weight[scores >= at].sum() for at in table["cutoff"]]
    assert table["cost"].tolist() == list(map(cost, table["cutoff"]))
    x, y = curves.cost_curve(roc, COSTS)
    assert y.tolist() == list(map(cost, x))


def test_precision_recall_gains_and_calibration():
    scores, is_event, weight = tied_scores(2, 400)
    roc = roc_curve(scores, is_event, weight)
    precision, recall, _ = metrics.precision_recall_curve(is_event, scores, sample_weight=weight)
    drawn = np.column_stack(curves.precision_recall(roc))
    for point in zip(recall[:-1], precision[:-1], strict=True):
        assert np.abs(drawn - point).sum(axis=1).min() < 1e-12
    top = scores >= 0.7
    share, caught = (
        weight[top].sum() / weight.sum(),
        weight[top & is_event].sum() / weight[is_event].sum(),
    )
    assert np.interp(share, *curves.gains(roc)) == pytest.approx(caught)
    assert np.interp(share, *curves.lift(roc)) == pytest.approx(caught / share, rel=0.01)
    even = np.repeat([0.1, 0.8], 10)
    happened = np.arange(20) % 10 < np.repeat([2, 7], 10)
    x, y = curves.calibration(roc_curve(even, happened, np.ones(20)))
    assert [*x, *y] == pytest.approx([0.1, 0.8, 0.2, 0.7])


def test_lorenz_and_deciles_by_hand():
    rate, exposure, actual = np.array([3.0, 1, 1]), np.array([2.0, 1, 1]), np.array([6.0, 2, 0])
    (x, y), gini = curves.lorenz(rate, exposure, actual)
    assert (x.tolist(), y.tolist(), gini) == ([0, 0.5, 1], [0, 0.25, 1], 0.25)
    happened, expected = curves.by_decile(rate, exposure, actual, rate * exposure)
    assert (happened.y.tolist(), expected.y.tolist()) == ([1, 3], [1, 3])


def test_losses_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    actual, predicted, weight = rng.gamma(2, size=(3, 50))
    for power in (1, 1.5, 2, 3):
        theirs = metrics.mean_tweedie_deviance(actual, predicted, sample_weight=weight, power=power)
        assert tweedie_deviance(actual, predicted, weight, power) / weight.sum() == pytest.approx(
            theirs
        )
    for count in (2, 4):
        codes, shares = np.arange(50) % count, rng.dirichlet(np.ones(count), 50)
        found = probability_errors(codes, shares, weight)
        assert found.log_loss == pytest.approx(
            metrics.log_loss(codes, shares, sample_weight=weight)
        )
        assert found.brier == pytest.approx(
            metrics.brier_score_loss(codes, shares, sample_weight=weight)
        )
