"""On synthetic sums of a Poisson number of Gamma claims, whose power is known."""

import numpy as np
import pytest
from scipy import stats

from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.families.regression.results.alternatives import alternatives
from analysis.metrics import tweedie
from analysis.prepare.partition import Partition
from tests.tables import fit, table_of


def claims_of(mean, weight, power, dispersion):
    """Their expected number, and each one's shape and scale."""
    spread = dispersion / weight
    count = mean ** (2 - power) / (spread * (2 - power))
    return count, (2 - power) / (power - 1), spread * (power - 1) * mean ** (power - 1)


def costs(power, expected_claims, rows=6000):
    rng = np.random.default_rng(1)
    x, years = rng.normal(size=rows), rng.uniform(0.2, 1, rows)
    dispersion = 300 ** (2 - power) / (2 - power) / expected_claims
    count, shape, scale = claims_of(300 * np.exp(0.5 * x), years, power, dispersion)
    return table_of(x=x, years=years, cost=years * rng.gamma(shape * rng.poisson(count), scale))


@pytest.mark.parametrize("power", [1.02, 1.3, 1.7, 1.98])
@pytest.mark.parametrize("dispersion", [0.01, 1.0, 30.0])
def test_the_density_is_a_poisson_mixture_of_gammas(power, dispersion):
    count, shape, scale = claims_of(2.0, 0.7, power, dispersion)
    claims = np.arange(1, 20_000)
    for y in (0.0, 0.3, 2.0, 11.0):
        each = stats.poisson.logpmf(claims, count) + stats.gamma.logpdf(y, claims * shape, 0, scale)
        expected = np.logaddexp.reduce(each) if y else -count
        found = tweedie.log_likelihood(*np.array([[y], [2.0], [0.7]]), power, dispersion)
        assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("power", "claims"), [(1.15, 0.3), (1.5, 0.3), (1.8, 0.3), (1.6, 3)])
def test_the_estimate_is_near_the_truth(power, claims):
    model = fit(
        costs(power, claims), "cost", "glm", exposure="years", family="tweedie", power="auto"
    )
    assert model.fitted.distribution.parameter == pytest.approx(power, abs=0.02)


def test_folds_estimate_again_and_a_final_fit_keeps_the_estimate():
    table, given = costs(1.7, 0.3, 1500), {"exposure": "years", "partition": Partition()}
    model = fit(table, "cost", "glm", power="auto", **given)
    power = model.fitted.distribution.parameter
    fixed = fit(table, "cost", "glm", power=power, **given)
    np.testing.assert_allclose(model.fitted.form.coefficients, fixed.fitted.form.coefficients, 1e-5)
    assert refitting.fold_settings(model)["power"] == "auto"
    assert refitting.refit_on_all_rows(model, table, Progress()).settings["power"] == power != 1.5
    assert list(alternatives(model))[-1]["Lasso"].settings["power"] == power
