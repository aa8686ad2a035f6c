"""Charts and edits of a GLM's factors, against statsmodels and against what must stay true."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.evaluate.assessment import assess, figures, score_parts
from analysis.families.regression.factors.omissions import omissions, with_omission
from analysis.models.hand_edits import Edit, Grouping
from analysis.models.registry import family_of
from analysis.prepare.partition import Part, Partition
from analysis.project import edits
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.factors.shaping import Edited, edited_in_every_way
from tests.tables import fit, mixed_table, predict, table_of

WHOLE, GAPS = mixed_table(1500, missing=0), mixed_table(1500)
FRAME = pd.DataFrame(
    {c.name: np.take(c.levels, c.values) if c.coded else c.values for c in WHOLE.columns}
)
REFIT = Edit()
MODELS = {
    "Poisson": ("claims", "glm", {"exposure": "exposure", "weights": "weight"}),
    "curves and pairs": ("amount", "glm", {"terms": ". + spline(z, 3) + x:plan + plan:region"}),
    "logit": ("yes", "logistic", {}),
    "cloglog": ("yes", "glm", {"link": "cloglog"}),
    "lasso": ("amount", "elastic_net", {}),
    "additive": ("claims", "additive", {"exposure": "exposure", "with_pairs": "z:plan"}),
}


def poisson(formula, frame=FRAME, offset=0):
    offset = np.log(frame.exposure) + offset
    return smf.glm(formula, frame, family=sm.families.Poisson(), offset=offset).fit(tol=1e-12)


def frequency(**settings):
    return fit(WHOLE, "claims", "glm", exposure="exposure", **settings)


@pytest.fixture(params=MODELS)
def model(request):
    target, kind, options = MODELS[request.param]
    return fit(GAPS, target, kind, partition=Partition(), **options)


def total(model):
    part = score_parts(model, model.data)[Part.TRAIN]
    means = part.scores[:, model.fitted.event] if model.outcome.classes else part.scores
    return np.sum(part.target.weight * part.target.exposure * means)


def test_edits_keep_the_total_and_their_figures_are_the_assessments(model):
    edited = edited_in_every_way(model)
    assert total(edited) == pytest.approx(total(model), rel=1e-8)
    assert not np.allclose(predict(edited, GAPS), predict(model, GAPS), rtol=1e-2)
    assert not refitting.has_folds(edited)
    study = Edited(edited).study
    for part, result in assess(edited, score_parts(edited, GAPS)).items():
        own = study.figures(edited.fitted.form)[part][0]
        assert own == pytest.approx(figures(edited, result)[study.measure])


@pytest.mark.parametrize("names", [("plan",), ("small",), ("plan", "region")])
def test_a_discrete_factor_becomes_a_table_with_no_prediction_moved(model, names):
    own = Edited(model)
    own.apply(own.shaper(*names).fixed(True))
    assert_allclose(predict(own.model, GAPS), predict(model, GAPS), rtol=1e-7, atol=1e-9)


def test_edits_are_saved_explained_reported_and_repeated_by_a_refit(model, tmp_path):
    edited = edited_in_every_way(model)
    history = (replace(edited.fitted.edits[0], reason="<b>Market"), *edited.fitted.edits[1:])
    edited = replace(edited, fitted=replace(edited.fitted, history=history))
    project = edits.add_models(Project("synthetic", GAPS, partition=model.partition), [edited])
    save_project(project, tmp_path / "p.leafwise")
    (again,) = load_project(tmp_path / "p.leafwise").models
    assert again.fitted.edits == history
    refitted = refitting.refit(again, GAPS, (), model.partition, model.settings, Progress())
    assert_array_equal(predict(again, GAPS), predict(edited, GAPS))
    assert_allclose(predict(refitted, GAPS), predict(edited, GAPS), rtol=1e-8, atol=1e-10)
    final = refitting.refit_on_all_rows(again, GAPS, Progress())
    assert Edited(final).shaper("x").values[4] == Edited(edited).shaper("x").values[4]
    tables = [each for each in family_of(model.kind).report(edited) if hasattr(each, "rows")]
    assert list(tables[0].rows[0]) == ["x", "Banded at -1, 0 and 0.5", "<b>Market"]
    values = edited.values(GAPS)
    parts = edited.fitted.decompose(values[:, model.rows], values[:, 7], Progress())
    etas = edited.fitted.form.linear_predictor(values)[0]
    assert parts.parts.sum() == pytest.approx(etas[7] - etas[model.rows].mean(), abs=0.02)


def test_the_chart_holds_the_tables_own_totals_and_statsmodels_intervals():
    chart = Edited(frequency(terms=". + base(plan, A) + poly(x, 2)")).chart("plan")
    peer = poisson("claims ~ x + I(x**2) + z + small + plan + region")
    sums = (
        FRAME.assign(mean=peer.fittedvalues).groupby("plan")[["exposure", "claims", "mean"]].sum()
    )
    totals = chart.totals
    assert_allclose(np.c_[totals.volume, totals.actual, totals.expected][:3], sums, rtol=1e-7)
    assert_allclose(
        chart.interval[:, 1:3].T, peer.conf_int().filter(like="plan", axis=0), rtol=1e-6
    )
    own = Edited(frequency(terms=". + poly(x, 2)"))
    table, median = own.shaper("x").table, FRAME.x.median()
    x = own.study.centres(table.axes[0])[:-1]
    contrast = pd.DataFrame(0.0, range(len(x)), peer.params.index)
    contrast["x"], contrast["I(x ** 2)"] = x - median, x**2 - median**2
    test = peer.t_test(contrast.to_numpy())
    assert_allclose(np.c_[table.values, table.errors][:-1], np.c_[test.effect, test.sd], rtol=1e-5)


def test_grouping_and_banding_then_a_refit_give_the_glm_of_those_groups():
    own = Edited(frequency())
    before = own.chart("region").totals.expected
    own.apply(own.shaper("region").grouped([0, 3, 6]))
    after = own.chart("region").totals.expected
    assert after[[0, 3, 6]].sum() == pytest.approx(before[[0, 3, 6]].sum())
    assert_allclose(after[[1, 2, 4, 5]], before[[1, 2, 4, 5]])
    own.apply(own.shaper("x").with_cuts([-0.5, 1])).apply(REFIT)
    frame = FRAME.assign(
        region=FRAME.region.replace(["R3", "R6"], "R0"), x=np.digitize(FRAME.x, [-0.5, 1])
    )
    peer = poisson("claims ~ C(x) + z + small + plan + region", frame)
    assert_allclose(predict(own.model, WHOLE) * FRAME.exposure, peer.fittedvalues, rtol=1e-5)


def test_a_fixed_factor_is_an_offset_in_the_refit():
    own = Edited(frequency())
    own.apply(own.shaper("plan").set_to([1], 1.5))
    fixed = own.shaper("plan").values
    own.apply(REFIT)
    assert_array_equal(own.shaper("plan").values, fixed)
    assert np.exp(fixed[1]) == pytest.approx(1.5)
    peer = poisson("claims ~ x + z + small + region", offset=fixed[WHOLE["plan"].values])
    assert_allclose(predict(own.model, WHOLE) * FRAME.exposure, peer.fittedvalues, rtol=1e-6)


def test_smoothing_keeps_a_line_and_monotone_pools_by_volume():
    own = Edited(frequency())
    line, volume = own.shaper("small"), own.chart("small").training.volume
    assert_allclose(line.smoothed([], volume).values, line.table.values, atol=1e-9)
    own.apply(line.set_to([2], 5))
    spiked = own.shaper("small")
    values = spiked.values
    assert values[2] > spiked.smoothed([], volume).values[2] > line.values[2]
    rising = np.array(spiked.monotone([], volume, True, True).values[:6])
    assert np.all(np.diff(rising) >= 0) and rising[0] == values[0]
    assert rising[2] == pytest.approx(np.average(values[2:6], weights=volume[2:6]), rel=1e-5)


def test_an_impossible_mean_is_refused():
    own = Edited(frequency(predictors=["plan", "region"], link="identity"))
    with pytest.raises(InputError, match="a mean that is not above 0"):
        own.apply(own.shaper("plan").set_to([0], -50))
    with pytest.raises(InputError, match="too extreme"):
        own.apply(own.shaper("plan").set_to([0], 1e25))
    with pytest.raises(InputError, match="must be above 0"):
        Edited(frequency()).shaper("plan").set_to([0], 0)
    for edit, why in (
        (Edit((Grouping("x", cuts=(2, 1)),)), "cuts that rise"),
        (Edit((Grouping("plan", groups=(("A", "B"), ("B",))),)), "share no level"),
        (Edit((Grouping("x", cuts=(1,)),), (0.1,)), "needs 3 values"),
        (Edit((Grouping("x"),), (900, 0)), "too extreme"),
        (Edit((Grouping("absent"),)), "not a predictor"),
    ):
        with pytest.raises(InputError, match=why):
            refitting.with_edits(frequency(), [edit], Progress())


def test_what_is_missing_is_raos_score_test():
    model = frequency(predictors=["x", "small", "plan"])
    found = omissions(Edited(model).study, model, [WHOLE["region"]], Progress())
    by_name = {(each.name, each.is_curve): each for each in found}
    assert found[0].name == "region"
    peer = poisson("claims ~ x + small + plan")
    for key, column in ((("region", False), FRAME.region), (("small", True), FRAME.small)):
        flags = pd.get_dummies(column, dtype=float).to_numpy()[:, 1 + key[1] :]
        statistic, df = peer.score_test(exog_extra=flags, observed=False)[0], flags.shape[1]
        assert (by_name[key].statistic, by_name[key].df) == (pytest.approx(statistic[0]), df)
    wider = with_omission(model, found[0], (), model.partition, Progress())
    expected = poisson("claims ~ x + small + plan + region").deviance
    assert wider.fitted.figures.deviance == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["glm", "additive"])
def test_a_missing_pair_is_found_and_added(kind):
    rng = np.random.default_rng(2)
    a, b, c = rng.integers(0, 3, (3, 3000))
    y = a + b + c + 1.0 * (a == 1) * (b == 2) + rng.normal(size=3000)
    table = table_of(
        **{k: np.take(list("pqr"), x) for k, x in zip("abc", (a, b, c), strict=True)}, y=y
    )
    model = fit(table, "y", kind, **({"pairs": 0} if kind == "additive" else {}))
    first, *rest = omissions(Edited(model).study, model, [], Progress())
    assert (first.name, first.df) == ("a × b", 4) and all(each.log_p > -6 for each in rest)
    wider = with_omission(model, first, (), model.partition, Progress())
    assert (
        np.mean((predict(wider, table) - y) ** 2) < np.mean((predict(model, table) - y) ** 2) - 0.03
    )


def test_a_trees_branch_for_missing_values_reaches_its_glm():
    from analysis.families.regression.from_tree import request_from_tree

    rng = np.random.default_rng(1)
    x, z, gap = rng.integers(0, 4, 3000) * 1.0, rng.integers(0, 2, 3000), rng.random(3000) < 0.2
    table = table_of(
        x=np.where(gap, np.nan, x), z=z, y=np.where(gap, 9 + 3 * z, x) + rng.normal(size=3000)
    )
    tree = fit(table, "y", "chaid", alpha_split=1e-4)
    glm = fit(table, "y", "glm", **request_from_tree(tree).settings)
    assert "x is missing" in glm.fitted.labels
    assert_allclose(predict(glm, table), predict(tree, table), atol=0.15)


def test_a_line_that_becomes_a_table_keeps_the_prices_of_its_thin_tail():
    rng = np.random.default_rng(0)
    x = 50 + rng.exponential(12, 20_000) * (rng.random(20_000) < 0.4)
    table = table_of(x=x, y=rng.poisson(np.exp(0.025 * x - 2)))
    own = Edited(model := fit(table, "y", "glm", family="poisson"))
    own.apply(own.shaper("x").fixed(True))
    assert_allclose(predict(own.model, table), predict(model, table), 0.015)


def test_a_typed_value_outlasts_a_grouping_of_other_levels_and_a_refit():
    own = Edited(frequency())
    own.apply(own.shaper("region").set_to([5], 1.5))
    own.apply(own.shaper("region").grouped([1, 2])).apply(REFIT)
    assert np.exp(own.shaper("region").values[5]) == pytest.approx(1.5)
    own.apply(own.shaper("region").fixed(False)).apply(REFIT)
    assert np.exp(own.shaper("region").values[5]) != pytest.approx(1.5, 0.02)


@pytest.mark.parametrize("refits", [(), (REFIT,)])
def test_groups_bands_and_directions_hold_for_the_price_despite_pairs(refits):
    rng = np.random.default_rng(1)
    a, b, kind = *rng.uniform(0, 10, (2, 6000)), rng.integers(0, 4, 6000)
    y = a * np.sin(b) + kind * (b - a) / 2 + rng.normal(size=6000)
    own = Edited(fit(table_of(a=a, b=b, kind=np.array([*"wxyz"])[kind], y=y), "y", "additive"))
    assert own.shaper("a").pairs == own.shaper("kind").pairs == 2
    own.apply(own.shaper("kind").grouped([0, 3])).apply(own.shaper("b").with_cuts([2.5, 5, 7]))
    own.apply(own.shaper("a").monotone([], own.chart("a").training.volume, True, True))
    for edit in refits:
        own.apply(edit)
    grid = np.meshgrid(np.arange(0, 10, 0.25), [2.6, 3.5, 4.9], [*"wzx"], indexing="ij")
    cases = table_of(a=grid[0].ravel(), b=grid[1].ravel(), kind=grid[2].ravel())
    prices = predict(own.model, cases).reshape(grid[0].shape)
    assert np.diff(prices, axis=0).min() > -1e-12 and np.ptp(prices, axis=1).max() < 1e-12
    assert_allclose(prices[..., 0], prices[..., 1])
    assert own.shaper("b").pairs == 1
