"""Steps by conjugate gradients end where exact steps do."""

import numpy as np
import pytest

from analysis.families.regression import newton
from tests.tables import fit, mixed_table, predict

TABLE = mixed_table(400)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("yes", {"link": "probit", "weights": "weight"}),
        ("grade", {"weights": "weight"}),
        ("claims", {"family": "negative_binomial", "exposure": "exposure"}),
        ("weight", {"family": "gamma", "stepwise": "backward"}),
    ],
)
def test_a_factor_that_serves_several_steps_gives_the_same_fit(monkeypatch, target, options):
    exact, rough_steps = fit(TABLE, target, "glm", **options), []
    usual = newton.Factored.solve_near

    def counted(*arguments):
        rough_steps.append(usual(*arguments))
        return rough_steps[-1]

    monkeypatch.setattr(newton, "MANY_COEFFICIENTS", 2)
    monkeypatch.setattr(newton.Factored, "solve_near", counted)
    model = fit(TABLE, target, "glm", **options)
    assert rough_steps and all(each is not None for each in rough_steps)
    np.testing.assert_allclose(predict(model, TABLE), predict(exact, TABLE), rtol=1e-5)
