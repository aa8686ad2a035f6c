"""Scorecards, by hand calculation."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ks_2samp

from analysis.data.table import number_column
from analysis.families.scorecard import card, evidence
from analysis.models.hand_edits import Edit
from analysis.models.scoring import score
from analysis.prepare.partition import Part, Partition
from analysis.prepare.steps.rows import Resample
from tests.factors.shaping import Edited
from tests.tables import fit, mixed_table, predict, table_of

TABLE = mixed_table(4000)


def test_the_evidence_of_german_credits_checking_balance():
    """The counts of rows and of bads in Hofmann's Statlog data, at the UCI repository."""
    counts = {
        "< 0 DM": (274, 135),
        "1 - 200 DM": (269, 105),
        "> 200 DM": (63, 14),
        "none": (394, 46),
    }
    levels = np.repeat(list(counts), [rows for rows, _ in counts.values()])
    bad = np.concatenate([np.arange(rows) < bads for rows, bads in counts.values()])
    model = fit(table_of(balance=levels, bad=bad), "bad", "scorecard")
    lines = {line.bin: line for line in card.card_lines(Edited(model).study, model)}
    assert (round(lines["< 0 DM"].evidence, 4), round(lines["none"].information, 4)) == (
        -0.8181,
        0.666,
    )
    # Alone, its slope is 1, so a bin's points are its evidence × 20 / ln 2.
    assert [lines[each].points for each in counts] == [-24, -12, 12, 34]


@pytest.mark.parametrize(("base", "odds", "pdo"), [(600, 50, 20), (200, 1, 40)])
def test_whole_points_add_up_to_a_score_that_gives_the_odds(base, odds, pdo):
    model = fit(TABLE, "yes", "scorecard", base_score=base, base_odds=odds, pdo=pdo)
    scored, bad = score(model, TABLE)[0], predict(model, TABLE)[:, model.event]
    points = scored["score"].values
    assert_allclose((1 - bad) / bad, odds * 2 ** ((points - base) / pdo))
    assert np.mean(bad) == pytest.approx(np.mean(TABLE["yes"].values == model.event), rel=0.02)
    tables = [each for each in model.fitted.form.tables if each.values.any()]
    each = np.array([model.fitted.scale.shown(x.at(model.values(TABLE))) for x in tables])
    assert_array_equal(points, model.fitted.report(model.predictors)["base_points"] + each.sum(0))
    lost = np.array([[model.fitted.scale.shown(x.values[:-1]).max()] for x in tables]) - each
    names = [model.predictors[x.key[0]].name for x in tables]
    expected = [
        names[at] if most > 0 else "" for at, most in zip(lost.argmax(0), lost.max(0), strict=True)
    ]
    assert [scored["reason_1"].text(row) for row in range(4000)] == expected


def test_bins_are_monotone_and_the_slopes_are_a_logistic_regressions():
    model = fit(TABLE, "yes", "scorecard", pdo=5000)
    own, values = Edited(model), model.values(TABLE)
    tables = [each for each in model.fitted.form.tables if each.values.any()]
    assert [model.predictors[x.key[0]].name for x in tables][:1] == ["x"] and len(tables) >= 4
    totals = own.chart("x").totals
    assert np.all(np.diff(totals.per_unit(totals.actual)[:-1]) > 0) and 3 <= len(totals.rows) <= 9
    weights = [
        evidence.weights_of_evidence(own.study.totals(model.fitted.form, x.axes)) for x in tables
    ]
    design = np.array(
        [w[x.axes[0].cells(values[x.key[0]])] for w, x in zip(weights, tables, strict=True)]
    )
    peer = sm.Logit(TABLE["yes"].values == model.event, sm.add_constant(design.T)).fit(disp=0)
    assert_allclose(predict(model, TABLE)[:, model.event], peer.predict(), atol=1e-3)


def test_new_bins_follow_their_evidence_and_stay_whole():
    own = Edited(fit(TABLE, "yes", "scorecard"))
    own.apply(own.shaper("x").with_cuts([-1, 0, 1]))
    chart = own.chart("x")
    points, weights = (
        chart.shaper.scale.shown(chart.shaper.values),
        evidence.weights_of_evidence(chart.by_cell),
    )
    assert_allclose(points, np.polyfit(weights, points, 1)[0] * weights, atol=0.7)
    own.apply(chart.shaper.set_to([0], 55)).apply(Edit())
    assert own.shaper("x").scale.shown(own.shaper("x").values[0]) == 55
    bad, points = (
        predict(own.model, TABLE)[:, own.model.event],
        score(own.model, TABLE)[0]["score"].values,
    )
    assert_allclose((1 - bad) / bad, 50 * 2 ** ((points - 600) / 20))


def test_ks_and_the_bands_of_scores():
    model = fit(TABLE, "yes", "scorecard", partition=Partition())
    bands, test = card.score_bands(Edited(model).study, model, Part.TEST), model.parts == Part.TEST
    points, bad = (
        score(model, TABLE)[0]["score"].values[test],
        TABLE["yes"].values[test] == model.event,
    )
    peer = ks_2samp(points[bad], points[~bad])
    assert (bands.ks, bands.ks_score) == pytest.approx((peer.statistic, peer.statistic_location))
    low, high = map(float, bands.labels[4].split(" to "))
    inside = (points >= low) & (points <= high)
    assert (bands.totals.rows[4], bands.totals.actual[4]) == (inside.sum(), bad[inside].sum())
    assert bands.accepted[1][4] == pytest.approx(bad[points >= low].mean())


def test_resampling_changes_nothing():
    plain, sampled = (fit(TABLE, "yes", "scorecard", recipe=steps) for steps in ((), (Resample(),)))
    assert_allclose(predict(sampled, TABLE), predict(plain, TABLE))


@pytest.mark.parametrize("rows", [30, 3000])
def test_awkward_columns_give_a_sensible_card(rows):
    rng = np.random.default_rng(rows)
    bad = np.arange(rows) % 3 == 0
    table = table_of(
        constant=np.ones(rows),
        empty=np.full(rows, np.nan),
        many=[f"L{at}" for at in rng.integers(0, 2000, rows)],
        separates=bad + rng.random(rows) / 2,
        bad=bad,
    )
    model = fit(table, "bad", "scorecard", many_levels="keep")
    assert [x.key for x in model.fitted.form.tables if x.values.any()] == [(3,)]
    assert np.mean((predict(model, table)[:, 1] > 0.5) == bad) > 0.95


@pytest.mark.parametrize("kind", ["scorecard", "additive"])
def test_weighting_up_the_goods_moves_only_the_base(kind):
    table = mixed_table(800)
    table = table.with_column(number_column("w", np.where(table["yes"].values == 0, 20.0, 1)))
    plain, weighted = (predict(fit(table, "yes", kind, weights=x), table) for x in (None, "w"))
    shifts = np.log(weighted[:, 0] / weighted[:, 1]) - np.log(plain[:, 0] / plain[:, 1])
    # The additive model's joined bands take their mean by weight, which moves them a little.
    spread = 1e-4 if kind == "scorecard" else 0.05
    assert np.ptp(shifts) < spread and shifts[0] == pytest.approx(np.log(20), abs=0.25)


def test_neither_many_columns_nor_many_thin_levels_put_noise_on_the_card():
    rng = np.random.default_rng(0)
    noise = {f"n{at}": rng.normal(size=500) for at in range(600)}
    y = np.where(rng.logistic(size=500) < 1.5 * noise["n0"], "bad", "good")
    table = table_of(**noise, town=[f"T{x}" for x in rng.integers(0, 120, 500)], y=y)
    model = fit(table, "y", "scorecard", many_levels="keep")
    used = [each.key[0] for each in model.fitted.form.tables if each.values.any()]
    assert used[0] == 0 and len(used) <= 2 and 600 not in used
