"""Awkward synthetic tables give a sensible additive model or a plain message."""

import numpy as np
import pytest

from analysis.core.errors import InputError
from tests.tables import fit, mixed_table, predict, table_of


def additive(table, **settings):
    return fit(table, "y", "additive", **settings)


def test_constant_and_empty_columns_are_named_and_left_out():
    y = np.random.default_rng(0).normal(3, 1, 50)
    table = table_of(one=np.ones(50), none=np.full(50, np.nan), same=["a"] * 50, y=y)
    model = additive(table, with_pairs="one:same")
    assert predict(model, table) == pytest.approx(y.mean())
    assert [n.columns for n in model.notices if n.code == "constant_predictors"] == [
        ("one", "none", "same")
    ]


@pytest.mark.parametrize("rows", [30, 2000])
def test_separated_classes_get_confident_but_finite_odds(rows):
    x = np.linspace(-1, 1, rows)
    table = table_of(x=x, z=np.sin(99 * x), y=np.where(x > 0, "yes", "no"))
    model = additive(table)
    own = predict(model, table)[np.arange(rows), (x > 0).astype(int)]
    assert own.mean() > 0.9 and np.abs(model.fitted.form.tables[0].values).max() < 40


def test_a_level_with_no_claims_gets_a_low_rate_above_zero():
    rng, level = np.random.default_rng(1), np.repeat(list("abcd"), 200)
    table = table_of(c=level, y=rng.poisson(2, 800) * (level != "a"))
    rates = predict(additive(table, family="poisson"), table)
    assert 1e-5 < rates[0] < 0.05 and rates[200:].mean() == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("size", [1e-300, 1e-9, 1e300])
def test_the_size_of_a_predictor_does_not_matter(size):
    rng = np.random.default_rng(2)
    x = rng.normal(size=500)
    table = table_of(x=x * size, y=x + rng.normal(0, 0.3, 500))
    assert np.std(predict(additive(table), table) - x) < 0.1


def test_a_target_with_no_noise_is_fitted_closely():
    a, b = np.random.default_rng(3).integers(6, size=(2, 500))
    table = table_of(a=a, b=b, copy=a, y=a * a - 3.0 * b)
    np.testing.assert_allclose(predict(additive(table), table), a * a - 3 * b, atol=0.01)


@pytest.mark.parametrize(("rows", "columns"), [(30, 5), (30, 60), (1000, 20), (200, 120)])
def test_noise_gives_about_the_mean(rows, columns):
    excess = []
    for seed in range(4):
        x = np.random.default_rng(seed).normal(size=(2, columns + 1, rows))
        known, new = (table_of(y=y, **{f"x{k}": v for k, v in enumerate(rest)}) for y, *rest in x)
        excess.append(np.var(predict(additive(known), new)))
    assert np.mean(excess) < 8 / rows


def test_a_few_predictors_are_found_among_many():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(320, 600))
    y = x[7] + x[300] ** 2 / 2 + rng.normal(size=600)
    model = additive(table_of(y=y, **{f"x{at}": each for at, each in enumerate(x)}))
    read = np.flatnonzero(model.fitted.reads(320))
    assert {7, 300} <= set(read) and len(read) < 6


def test_what_cannot_be_fitted_is_said():
    table = mixed_table(200)
    with pytest.raises(InputError, match="3 classes"):
        fit(table, "grade", "additive")
    with pytest.raises(InputError, match="Gamma needs positive values"):
        fit(table, "amount", "additive", family="gamma")
    with pytest.raises(InputError, match="has no order"):
        fit(table, "amount", "additive", monotone="+region")
