"""Estimating the rest of a model again, around the tables that a user has fixed."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.evaluate.refitting import request_for
from analysis.families.regression.tables import Axis, FactorTable
from analysis.models.fitting import training_data
from tests.tables import fit, mixed_table, table_of


def refitted(model, tables, fixed=()):
    data = training_data(model.data, (), model.partition, request_for(model))
    form = replace(model.fitted.form, tables=tuple(tables))
    return model.fitted.refitted(form, set(fixed), data, model.settings, Progress())


def blank(*axes):
    return FactorTable(axes, np.zeros([axis.size for axis in axes]))


@pytest.mark.parametrize(
    ("target", "event"), [("amount", ""), ("claims", ""), ("yes", "no"), ("yes", "yes")]
)
def test_a_fixed_table_stays_and_the_rest_come_back(target, event):
    table, exposure = mixed_table(2000), "exposure" if target == "claims" else None
    model = fit(table, target, "additive", exposure=exposure, event=event)
    old, values = model.fitted.form, model.values(table)
    first, *rest = old.tables
    new = refitted(model, [first, *(blank(*each.axes) for each in rest)], [first.key])
    new.check(model.predictors, model.outcome)
    np.testing.assert_array_equal(new.tables[0].values, first.values)
    assert [each.axes for each in new.tables] == [each.axes for each in old.tables]
    assert all(each.errors.any() for each in new.tables)
    assert np.std(new.linear_predictor(values) - old.linear_predictor(values)) < 0.06
    assert new.coefficients == pytest.approx(old.coefficients, abs=0.02)


def test_a_correlated_predictor_takes_over_from_one_that_is_fixed_at_zero():
    rng = np.random.default_rng(0)
    a = rng.normal(size=4000)
    table = table_of(a=a, b=a + rng.normal(size=4000), y=7 * a + rng.normal(size=4000))
    model = fit(table, "y", "additive")
    axis = Axis(1, tuple(np.arange(-4, 4.1, 0.25)))
    new = refitted(model, [blank(Axis(0, (0.0,))), blank(axis)], [(0,)])
    grid = np.linspace(-2, 2, 99)
    assert np.polyfit(grid, new.predict(np.array([grid, grid])), 1)[0] == pytest.approx(3.5, 0.04)


def test_new_bands_groups_and_a_new_pair_get_their_rows_means():
    rng = np.random.default_rng(1)
    x, code = rng.uniform(0, 10, 6000), rng.integers(4, size=6000)
    y = (x >= 4) * (1.0 + (code % 3 == 0)) + rng.normal(0, 0.3, 6000)
    model = fit(table_of(x=x, c=np.array(list("abcd"))[code], y=y), "y", "additive")
    bands, groups = Axis(0, (-5.0, 4.0, 20.0, 30.0)), Axis(1, groups=((0, 3), (1, 2)))
    new = refitted(model, [blank(bands), blank(groups), blank(bands, groups)])
    cases = np.array([[1.0, 1, 5, 5], [0, 1, 2, 3]])
    assert new.predict(cases) == pytest.approx([0, 0, 1, 2], abs=0.03)


def test_an_axis_of_one_band_or_with_all_rows_in_one_gives_a_flat_table():
    model = fit(mixed_table(300, missing=0), "amount", "additive")
    one, beyond = Axis(0), Axis(1, (100.0, 200.0, 300.0))
    new = refitted(model, [blank(one), blank(beyond), blank(one, beyond)])
    assert np.ptp(new.predict(model.values(model.data))) == 0
    assert all(np.abs(each.values).max() < 1e-6 for each in new.tables)
