import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.explain.dependence import partial_dependence
from analysis.explain.importance import impurity_importance, permutation_importance
from analysis.explain.sampling import sample_of
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import apply_recipe
from analysis.prepare.steps.levels import OneHot
from tests.tables import fit, mixed_table, predict, table_of

RNG = np.random.default_rng(0)
X, Z, IDLE = RNG.normal(size=(3, 3000))
LINE = table_of(x=X, z=Z, idle=IDLE, y=3 * X + Z + RNG.normal(size=3000))


def test_shuffling_a_linear_term_adds_twice_its_variance_to_the_squared_error():
    found = permutation_importance(
        fit(LINE, "y", "linear", partition=Partition()), LINE, Progress()
    )
    names, rises, spreads = found.ranked()
    assert (names, found.measure, found.rows) == (["x", "z", "idle"], "rmse", "900 test rows")
    np.testing.assert_allclose(rises, np.sqrt([1 + 2 * 9, 1 + 2, 1]) - 1, rtol=0.07, atol=0.01)
    assert 0 < spreads[0] < rises[0] / 10


def test_a_forest_is_judged_out_of_bag_so_memorised_noise_earns_nothing():
    model = fit(LINE, "y", "forest", trees=30, minbucket=1)
    found = permutation_importance(model, LINE, Progress())
    assert found.rows == "3,000 out-of-bag rows"
    error = np.sqrt(np.mean((model.fitted.out_of_bag - LINE["y"].values) ** 2))
    assert found.intact["rmse"] == pytest.approx(error)
    assert abs(found.ranked()[1][-1]) < 0.02 < impurity_importance(model)["idle"]


def test_dummies_count_as_the_column_that_they_came_from():
    table = mixed_table(500)
    recipe = (OneHot("region", table["region"].levels),)
    model = fit(table, "amount", "tree", predictors=["x", "region"], recipe=recipe)
    assert len(model.predictors) > 3 and "region" not in apply_recipe(model.recipe, table)
    assert permutation_importance(model, table, Progress()).names == ("x", "region")
    shares = impurity_importance(model)
    assert list(shares) == ["x", "region"] and sum(shares.values()) == pytest.approx(1)


def test_dependence_is_the_weighted_mean_prediction_with_the_column_replaced():
    table = mixed_table(150)
    model = fit(table, "yes", "forest", trees=10, weights="weight")
    background = sample_of(model, table)
    found = partial_dependence(model, background, (2, 3), Progress())
    assert [axis.labels for axis in found.axes] == [list("012345"), list("ABC")]
    changed = table
    for column in table_of(small=[4] * 150, plan=["B"] * 150).columns:
        changed = changed.with_column(column)
    expected = predict(model, changed)[:, model.event]
    np.testing.assert_allclose(found.by_row[4, 1], expected[background.rows])
    assert found.mean[4, 1] == pytest.approx(np.average(expected, weights=table["weight"].values))


def test_every_ice_line_of_a_linear_model_has_its_coefficient_as_slope():
    model = fit(LINE, "y", "linear")
    found = partial_dependence(model, sample_of(model, LINE), (0,), Progress())
    slopes = np.diff(found.by_row, axis=0) / np.diff(found.axes[0].values)[:, None]
    np.testing.assert_allclose(slopes, model.fitted.form.coefficients[0, 1])
