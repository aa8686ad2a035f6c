"""Where statsmodels clips or overflows, results must still be right. All data are synthetic."""

import math

import numpy as np
import pytest
from pytest import approx

from analysis.families.regression.distributions import Distribution
from analysis.families.regression.links import LINKS, TINY
from tests.tables import fit, predict, table_of

RNG = np.random.default_rng(3)
X = RNG.normal(size=300)
COUNTS = RNG.negative_binomial(2, 2 / (2 + np.exp(1 + X / 2))).astype(float)


@pytest.mark.parametrize(
    ("link", "eta", "mean"),
    [
        *(
            (link, eta, math.exp(eta))
            for link in ("log", "logit", "cloglog")
            for eta in (-40, -700)
        ),
        ("log", 700, math.exp(700)),
        ("probit", -30, math.erfc(30 / math.sqrt(2)) / 2),
        ("cauchit", -1e20, 1e-20 / math.pi),
        *((link, eta, 1) for link in ("logit", "probit", "cloglog") for eta in (40, 700, 1e4)),
    ],
)
def test_a_mean_keeps_its_digits(link, eta, mean):
    assert LINKS[link].inverse(np.array([eta], float)) == approx([mean], rel=1e-12, abs=0)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_the_slope_of_a_probability_never_vanishes(link):
    eta = np.array([-1e4, -700, -40, 40, 700, 1e4])
    with np.errstate(invalid="ignore"):  # as in a fit
        assert LINKS[link].slope(eta, LINKS[link].inverse(eta)).tolist() == [TINY] * 6


@pytest.mark.parametrize("unit", [1e-18, 1e-60, 1e18, 1e40])
@pytest.mark.parametrize(
    "family", ["gaussian", "quasi_poisson", "gamma", "inverse_gaussian", "tweedie"]
)
def test_the_unit_of_an_amount_moves_only_the_intercept(family, unit):
    usual, scaled = (
        fit(table_of(x=X, y=(COUNTS + 0.5) * each), "y", "glm", family=family, link="log").fitted
        for each in (1, unit)
    )
    assert scaled.form.coefficients - [math.log(unit), 0] == approx(usual.form.coefficients, 1e-5)
    assert scaled.standard_errors == approx(usual.standard_errors, 1e-5)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_a_count_on_a_tiny_exposure_still_pulls_its_weight(family):
    years = np.where(np.arange(300) == COUNTS.argmax(), 1e-20, 1)
    table = table_of(x=X, y=COUNTS, years=years)
    model = fit(table, "y", "glm", family=family, exposure="years")
    mean, theta = predict(model, table) * years, model.fitted.distribution.parameter or math.inf
    assert (COUNTS - mean) / (1 + mean / theta) @ np.column_stack([X**0, X]) == approx(0, abs=1e-3)


def test_gamma_counts_an_amount_that_is_tiny_beside_its_mean():
    gamma, y, one = Distribution("gamma"), np.array([1e-30]), np.ones(1)
    assert gamma.deviances(y, one) == approx(2 * (30 * math.log(10) - 1))
    # At dispersion 2 it is χ² with one degree of freedom.
    assert gamma.log_likelihood(y, one, one, 2.0) == approx(-math.log(2 * math.pi * 1e-30) / 2)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_a_far_row_on_its_own_side_changes_nothing(link):
    y = RNG.random(300) < 1 / (1 + np.exp(1 - X))
    usual = fit(table_of(x=X, y=y), "y", "glm", link=link).fitted
    table = table_of(x=np.append(X, [-2000, 2000]), y=np.append(y, [False, True]))
    far = fit(table, "y", "glm", link=link).fitted
    assert far.form.coefficients == approx(usual.form.coefficients, 1e-4)
    assert far.figures.deviance == approx(usual.figures.deviance)
