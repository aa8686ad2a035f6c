"""Regressions off the plain path: resampled, from a tree, on amounts, and nearly separated."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import InputError
from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.evaluate.refitting import cross_validate, refit, refit_on_all_rows
from analysis.families.regression.formula import parse_formula
from analysis.families.regression.from_tree import request_from_tree
from analysis.families.regression.results.coefficients import BASE, coefficient_table
from analysis.families.regression.results.sentences import sentence
from analysis.families.regression.results.study import study_of
from analysis.families.regression.tree_terms import repeats_in_folds
from analysis.families.tree.by_hand import prune_here
from analysis.metrics.roc import roc_curve
from analysis.models.fitting import fit_model
from analysis.prepare.partition import Partition
from analysis.prepare.steps.multivariate import KeepComponents
from analysis.prepare.steps.rows import FilterRows, Resample, Sampling
from analysis.prepare.steps.scales import Standardise
from tests.tables import ALL_ROWS, fit, mixed_table, predict, table_of

OVER, UNDER = (Resample(Sampling.OVER),), (Resample(Sampling.UNDER),)
MIXED = mixed_table(600, missing=0)


def rare_events(rows=6000):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, rows))
    odds = np.exp([0 * x, x - 3, -x - 2])
    grade = (rng.random(rows) > np.cumsum(odds / odds.sum(0), 0)).sum(0)
    return table_of(x=x, noise=noise, y=grade == 1, grade=np.array(["a", "b", "c"])[grade])


RARE = rare_events()


def fit_rare(target, kind="glm", **options):
    return fit(RARE, target, kind, predictors=("x", "noise"), **options)


def sentences(model):
    return {row.label: sentence(model, row) for row in coefficient_table(model)}


@pytest.mark.parametrize(
    ("target", "settings"), [("y", {"link": "probit"}), ("y", {"stepwise": "both"}), ("grade", {})]
)
def test_copies_change_no_estimate_test_or_criterion(target, settings):
    plain, copied = (fit_rare(target, recipe=recipe, **settings) for recipe in ((), OVER))
    assert copied.fitted.figures == plain.fitted.figures
    assert copied.fitted.trace == plain.fitted.trace
    assert copied.fitted.p_values == approx(plain.fitted.p_values, nan_ok=True)
    assert predict(copied, RARE) == approx(predict(plain, RARE))


def test_copies_do_not_choose_lambda():
    plain, copied = (fit_rare("y", "elastic_net", recipe=r, folds=3) for r in ((), OVER))
    assert copied.fitted.path.cv_error == approx(plain.fitted.path.cv_error)


def test_under_sampling_moves_the_intercept_by_the_log_of_the_share_kept():
    model = fit_rare("y", recipe=UNDER)
    sample = fit(RARE.take(model.rows), "y", "glm", predictors=("x", "noise"), event="1")
    events = RARE["y"].values.sum()
    shift = [np.log(events / (RARE.row_count - events)), 0, 0]
    assert model.fitted.form.coefficients == approx(sample.fitted.form.coefficients + shift)
    assert model.fitted.standard_errors == approx(sample.fitted.standard_errors, rel=1e-4)
    assert study_of(model, RARE, Progress()).point.deviance == approx(
        sample.fitted.figures.deviance
    )


@pytest.mark.parametrize(
    ("target", "kind", "settings"),
    [("y", "glm", {"link": "cloglog"}), ("grade", "glm", {}), ("y", "elastic_net", {"folds": 3})],
)
def test_an_under_sampled_form_is_on_the_true_scale_in_folds_too(target, kind, settings):
    model = fit_rare(target, kind, recipe=UNDER, **settings)
    shares = np.bincount(RARE[target].values.astype(int)) / RARE.row_count
    assert model.fitted.form.predict(model.values(RARE)).mean(0) == approx(shares, rel=0.1)
    assert cross_validate(model, RARE, Progress()).mean(0) == approx(shares, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "more"), [("glm", {}), ("elastic_net", {"folds": 2}), ("tree", {})]
)
def test_an_amount_is_priced_alike_in_any_currency(kind, more):
    rng = np.random.default_rng(1)
    x, years = rng.normal(size=3000), rng.uniform(0.05, 1, 3000)
    cost = rng.poisson(0.3 * years**0.5 * np.exp(0.7 * x)) * rng.gamma(2, 500, 3000)
    tables = [table_of(x=x, years=years, cost=cost * unit) for unit in (1, 1e-4, 1e3)]
    dollars, large, small = (
        predict(fit(t, "cost", kind, exposure="years", **more), t) for t in tables
    )
    assert np.ptp(dollars) > 0 and dollars @ years == approx(cost.sum(), rel=0.03)
    assert large * 1e4 == approx(dollars, rel=1e-4) and small / 1e3 == approx(dollars, rel=1e-4)


def test_a_level_without_a_claim_is_credited_with_one():
    group = np.repeat(["usual", "other", "rare"], [600, 300, 20])
    cost = np.where((np.arange(920) % 10 == 0) & (group != "rare"), 500.0, 0)
    table = table_of(group=group, years=np.full(920, 0.5), cost=cost)
    rates = predict(fit(table, "cost", "glm", exposure="years"), table)[[0, 600, 900]]
    assert rates == approx([100, 100, 100 * 500 / (500 + 10 * 100)])


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("events", [3, 30, 300])
def test_a_tiny_level_with_a_high_rate_converges_to_its_own_rate(events, link):
    group = np.repeat(["usual", "odd", "other"], [5000, 3, 2])
    y = np.concatenate([np.arange(5000) < events, [1, 1, 0, 1, 0]])
    table = table_of(group=group, y=y)
    chances = predict(fit(table, "y", "glm", link=link), table)[[0, 5000, 5003], 1]
    assert chances == approx([events / 5000, 2 / 3, 1 / 2], rel=1e-5)


@pytest.mark.parametrize("cuts", [[20], [5, 60]])
def test_the_ridge_leaves_classes_apart_on_a_long_tail(cuts):
    amount = np.exp(np.random.default_rng(2).normal(3, 2, 300))
    codes = np.digitize(amount, cuts)
    table = table_of(amount=amount, size=np.array(["a", "b", "c"])[codes])
    model = fit(table, "size", "logistic")
    assert model.fitted.ridged and np.mean(predict(model, table).argmax(1) == codes) >= 0.99


def test_a_kept_score_stands_in_for_its_sources():
    recipe = (KeepComponents(("x", "z"), names=("PC1",)),)
    options = {"predictors": ("x", "z", "small", "PC1"), "recipe": recipe}
    model = fit(MIXED, "amount", "linear", **options)
    assert [(row.label, row.note) for row in coefficient_table(model)[1:]] == [
        ("small", ""),
        ("PC1", ""),
    ]
    assert "x" in fit(MIXED, "amount", "linear", terms=". + x", **options).fitted.labels


def test_frequency_and_severity_have_the_same_bases():
    rng = np.random.default_rng(3)
    young = rng.random(2000) < 0.3
    claims = rng.poisson(np.where(young, 1, 0.05))
    table = table_of(
        group=np.where(young, "young", "old"),
        age=np.where(young, 20, 50),
        claims=claims,
        cost=claims * rng.gamma(2, size=2000),
    )
    recipe = (FilterRows("claims = 0", only_for="cost"),)
    options = {"predictors": ("group", "age"), "recipe": recipe, "terms": ". + bands(age, 30)"}
    for target in ("claims", "cost"):
        rows = coefficient_table(fit(table, target, "glm", partition=Partition(), **options))
        assert [row.label for row in rows if row.note == BASE] == ["group = old", "age ≥ 30"]


def glm_from(tree):
    return fit_model(tree.source, (), tree.partition, request_from_tree(tree), Progress())


def test_a_glm_from_a_tree_is_at_chance_on_noise():
    rng = np.random.default_rng(4)
    y = rng.random(600) < 0.5
    table = table_of(**{f"x{at}": rng.normal(size=600) for at in range(6)}, y=y)
    model = glm_from(fit(table, "y", prune="none", cp=0.005, folds=0))

    def auc(chances):
        return roc_curve(chances[:, 1], y, np.ones(600)).auc

    assert repeats_in_folds(model.settings) and auc(predict(model, table)) > 0.68
    assert auc(cross_validate(model, table, Progress())) == approx(0.5, abs=0.06)


def test_a_tree_is_grown_again_only_where_it_saw_held_out_rows():
    model = glm_from(fit(MIXED, "yes", partition=Partition()))
    moved = refit(model, MIXED, (), Partition(seed=2), model.settings, Progress())
    assert moved.fitted.labels != model.fitted.labels and "grown again" in in_words(moved.notices)
    final = refit_on_all_rows(model, MIXED, Progress())
    assert [t.label for t in final.fitted.form.terms] == [t.label for t in model.fitted.form.terms]


def test_choices_by_hand_cannot_be_repeated_in_folds():
    tree = fit(MIXED, "yes", partition=ALL_ROWS, prune="none", cp=0.01)
    settings = request_from_tree(tree).settings
    formula = parse_formula(settings["terms"])
    assert not repeats_in_folds(settings | {"terms": formula.without(formula.interactions).text})
    by_hand = replace(tree, fitted=prune_here(tree.fitted, 1))
    assert not repeats_in_folds(request_from_tree(by_hand).settings)
    with pytest.raises(InputError, match="not for typing"):
        fit(MIXED, "yes", "glm", from_tree="Tree 1")


def test_sentences_say_what_a_unit_and_the_intercept_are():
    model = fit(MIXED, "amount", "linear", predictors=("x", "z"), recipe=(Standardise("z"),))
    said, deviation = sentences(model), MIXED["z"].values.std(ddof=1)
    assert said["z"].startswith(f"Each extra standard deviation ({deviation:.4g}) of “z”")
    assert said["x"].startswith("Each extra unit")
    assert said["(Intercept)"].startswith("With “z” at the training mean and every other number at")
    years = table_of(year=2000 + MIXED["small"].values, amount=MIXED["amount"])
    assert "centred" in sentences(fit(years, "amount", "polynomial"))["(Intercept)"]


@pytest.mark.parametrize(
    ("terms", "opening"),
    [
        ("plan*region", "Beyond their separate effects"),
        ("plan + plan:region", "Beyond the effect of “plan”"),
        ("plan:region", "Compared with rows"),
    ],
)
def test_an_interaction_speaks_only_of_main_effects_that_exist(terms, opening):
    model = fit(MIXED, "amount", "linear", terms=terms)
    row = next(row for row in coefficient_table(model) if "×" in row.label and row.is_estimated)
    assert sentence(model, row).startswith(opening)


def test_classes_that_part_by_chance_keep_a_ridge_that_predicts_new_rows():
    rng = np.random.default_rng(3)
    member = rng.integers(30, size=1300)
    x = rng.normal(rng.normal(size=(30, 16))[member])
    table = table_of(
        y=[f"c{each:02}" for each in member], **{f"x{at}": x[:, at] for at in range(16)}
    )
    model = fit(table.take(np.arange(300)), "y", "logistic")
    assert model.notices[0].code == "separation"
    assert -np.log(predict(model, table)[np.arange(1300), member][300:]).mean() < 0.3 * np.log(30)
