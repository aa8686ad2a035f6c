"""statsmodels' own fits, on a dense design, as a second oracle beside R. All data are synthetic."""

import numpy as np
import pytest
from pytest import approx
from statsmodels.discrete.discrete_model import MNLogit, NegativeBinomial
from statsmodels.genmod import families
from statsmodels.genmod.families import links
from statsmodels.genmod.generalized_linear_model import GLM

from analysis.core.progress import Progress
from analysis.families.regression.distributions import TRAITS
from analysis.families.regression.results.coefficients import BASE, coefficient_table
from analysis.families.regression.results.residuals import residuals_of
from tests.tables import fit, table_of

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.DomainWarning")

ROWS, RNG = 500, np.random.default_rng(7)
X, SHIFT = RNG.uniform(size=ROWS), RNG.uniform(0, 0.2, ROWS)
ZONE = RNG.choice(["a", "b", "c"], ROWS, p=[0.5, 0.3, 0.2])
WEIGHT, YEARS = RNG.integers(1, 6, ROWS).astype(float), RNG.uniform(0.5, 2, ROWS)
DESIGN = np.column_stack([np.ones(ROWS), X, ZONE == "b", ZONE == "c"])
MEAN = DESIGN @ [2, 1.5, 0.5, -0.4]
COUNTS = RNG.negative_binomial(3, 3 / (3 + MEAN)).astype(float)
AMOUNTS = RNG.gamma(8, MEAN / 8)
TARGETS = {
    "binomial": RNG.binomial(WEIGHT.astype(int), MEAN / 8) / WEIGHT,
    "tweedie": AMOUNTS * (RNG.random(ROWS) < 0.7),
    **dict.fromkeys(["poisson", "quasi_poisson", "negative_binomial"], COUNTS),
    **dict.fromkeys(["gaussian", "gamma", "inverse_gaussian"], AMOUNTS),
}
LINKS = {
    "identity": links.Identity,
    "log": links.Log,
    "logit": links.Logit,
    "probit": links.Probit,
    "cloglog": links.CLogLog,
    "cauchit": links.Cauchy,
    "inverse": links.InversePower,
    "sqrt": links.Sqrt,
    "inverse_square": links.InverseSquared,
}


def own_fit(y, family, link="auto", offset="", **roles):
    table = table_of(x=X, zone=ZONE, shift=SHIFT, weight=WEIGHT, years=YEARS, y=y)
    predictors = ["x", "zone", "shift"] if offset else ["x", "zone"]
    settings = {"family": family, "link": link, "offset": offset}
    return fit(table, "y", "glm", predictors=predictors, **settings, **roles), table


def peer_fit(model, y, **given):
    name, parameter = model.fitted.distribution.name, model.fitted.distribution.parameter
    link = LINKS[model.fitted.form.link]()
    family = {
        "gaussian": families.Gaussian,
        "binomial": families.Binomial,
        "poisson": families.Poisson,
        "quasi_poisson": families.Poisson,
        "negative_binomial": lambda link: families.NegativeBinomial(link, alpha=1 / parameter),
        "gamma": families.Gamma,
        "inverse_gaussian": families.InverseGaussian,
        "tweedie": lambda link: families.Tweedie(link, var_power=1.5),
    }[name](link)
    known = name in ("binomial", "poisson", "negative_binomial")
    return GLM(y, DESIGN, family, **given).fit(
        tol=1e-11, tol_criterion="params", scale=1.0 if known else "X2", use_t=not known
    )


def assert_same_table(model, estimates, errors, p_values, intervals):
    rows = [row for row in coefficient_table(model) if row.note != BASE]
    assert [row.estimate for row in rows] == approx(estimates, rel=1e-5, abs=1e-6)
    assert [row.standard_error for row in rows] == approx(errors, rel=1e-5)
    assert np.log([row.p_value or 1e-320 for row in rows]) == approx(
        np.log(np.maximum(p_values, 1e-320)), rel=1e-4, abs=1e-4
    )
    assert np.array([(row.low, row.high) for row in rows]) == approx(intervals, rel=1e-5, abs=1e-6)


def assert_same_fit(model, table, peer):
    assert_same_table(model, peer.params, peer.bse, peer.pvalues, peer.conf_int())
    figures = model.fitted.figures
    assert (figures.deviance, figures.null_deviance) == approx((peer.deviance, peer.null_deviance))
    assert figures.dispersion == approx(peer.scale, 1e-5)
    assert figures.pearson == approx(peer.pearson_chi2, 1e-5)
    residuals = residuals_of(model, table, Progress())
    assert residuals.deviance == approx(peer.resid_deviance, abs=1e-5)
    assert residuals.leverage == approx(peer.get_hat_matrix_diag(observed=False), 1e-4)


@pytest.mark.parametrize(
    ("family", "link"), [(name, link) for name in TARGETS for link in TRAITS[name].links]
)
def test_each_family_and_link_with_weights(family, link):
    model, table = own_fit(TARGETS[family], family, link, weights="weight")
    assert_same_fit(model, table, peer_fit(model, TARGETS[family], var_weights=WEIGHT))


@pytest.mark.parametrize("link", TRAITS["binomial"].links)
def test_two_classes_with_an_offset(link):
    y = TARGETS["binomial"] > 0.5
    model, table = own_fit(y, "binomial", link, offset="shift")
    peer = peer_fit(model, y.astype(float), offset=SHIFT)
    assert_same_fit(model, table, peer)
    assert model.fitted.figures.aic == approx(peer.aic)


@pytest.mark.parametrize("family", ["poisson", "quasi_poisson", "negative_binomial"])
def test_the_exposure_of_a_count_is_an_offset(family):
    model, table = own_fit(COUNTS, family, offset="shift", exposure="years")
    assert_same_fit(model, table, peer_fit(model, COUNTS, offset=SHIFT, exposure=YEARS))


@pytest.mark.parametrize("family", ["gaussian", "gamma", "tweedie"])
def test_the_exposure_of_an_amount_is_a_weight(family):
    y = TARGETS[family]
    model, table = own_fit(y, family, weights="weight", exposure="years")
    assert_same_fit(model, table, peer_fit(model, y / YEARS, var_weights=WEIGHT * YEARS))


def test_shares_have_the_aic_of_their_counts():
    shares = TARGETS["binomial"]
    model, _ = own_fit(shares, "binomial", weights="weight")
    peer = peer_fit(model, np.column_stack([shares, 1 - shares]) * WEIGHT[:, None])
    assert model.fitted.figures.aic == approx(peer.aic)


def test_theta_is_the_likeliest():
    fitted = own_fit(COUNTS, "negative_binomial")[0].fitted
    peer = NegativeBinomial(COUNTS, DESIGN).fit(gtol=1e-8, maxiter=200, disp=False)
    assert 1 / fitted.distribution.parameter == approx(peer.params[-1], 1e-5)
    assert fitted.figures.aic == approx(peer.aic)


def test_multinomial():
    codes = np.minimum(COUNTS // 2, 2).astype(int)
    model, _ = own_fit(np.array(["p", "q", "r"])[codes], "multinomial")
    peer = MNLogit(codes, DESIGN).fit(disp=False)
    flat = (each.T.ravel() for each in (peer.params, peer.bse, peer.pvalues))
    assert_same_table(model, *flat, peer.conf_int().reshape(-1, 2))
    figures = model.fitted.figures
    assert (figures.deviance, figures.aic, figures.bic) == approx(
        (-2 * peer.llf, peer.aic, peer.bic)
    )
