"""Each fault is named with its columns, and no failed fit becomes a model. Synthetic data."""

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import InputError
from analysis.core.notices import in_words
from analysis.families.regression import newton
from analysis.families.regression.results.coefficients import coefficient_table
from tests.tables import fit, predict, table_of

RNG = np.random.default_rng(2)
X, NOISE = RNG.normal(size=(2, 200))
GROUP = np.array(["a", "b", "b", "c"] * 50)
COIN = RNG.random(200) < 0.4


def said(model):
    return in_words(model.notices)


def test_separation_stops_or_gives_a_ridge_fit_without_p_values():
    table = table_of(x=X, noise=NOISE, y=X > 0.3)
    with pytest.raises(InputError, match=r"Separation.*“x”.*Leave out"):
        fit(table, "y", "logistic", separation="stop")
    model = fit(table, "y", "logistic")
    assert "told apart by “x”" in said(model) and np.isnan(model.fitted.p_values).all()
    assert np.abs(model.fitted.form.coefficients).max() < 20


@pytest.mark.parametrize("family", ["binomial", "poisson", "tweedie"])
def test_a_level_with_no_event_has_no_estimate_and_spoils_no_other(family):
    table = table_of(x=X, group=GROUP, y=COIN & (GROUP != "c"))
    model = fit(table, "y", "glm", family=family)
    assert "50 training rows" in said(model) and "estimate for “group = c”" in said(model)
    rows = {row.label: row for row in coefficient_table(model)}
    assert not rows["group = c"].has_value and np.isnan(rows["group = c"].p_value)
    rest = fit(table.take(np.flatnonzero(GROUP != "c")), "y", "glm", family=family)
    assert rows["x"].estimate == approx(coefficient_table(rest)[1].estimate, 1e-5)


def test_the_later_of_two_aliased_terms_is_dropped_and_named():
    model = fit(table_of(x=X, z=NOISE, total=X + NOISE, y=X + COIN), "y", "linear")
    assert "“total” (follows from “x” and “z”)" in said(model)


def test_a_column_far_from_zero_is_not_taken_for_aliased():
    y = X * (GROUP == "a") + NOISE
    near, far = (
        fit(table_of(x=x, group=GROUP, y=y), "y", "linear", terms="poly(x, 3)*group")
        for x in (X, 2e7 + X)
    )
    assert not far.notices
    assert far.fitted.figures.deviance == approx(near.fitted.figures.deviance)


def test_a_factor_with_one_level_is_left_out_and_named():
    model = fit(table_of(x=X, plan=["A"] * 200, y=X + NOISE), "y", "linear")
    assert "only one level or value in the training rows: “plan”" in said(model)


def test_more_coefficients_than_rows_is_refused_but_not_with_a_penalty():
    table = table_of(x=X[:20], who=[f"p{at}" for at in range(20)], y=NOISE[:20])
    with pytest.raises(InputError, match=r"21 coefficients but only 20.*“who” \(19\).*lasso"):
        fit(table, "y", "linear")
    assert np.isfinite(predict(fit(table, "y", "elastic_net"), table)).all()


def test_more_than_5000_coefficients_is_refused():
    at = np.arange(6400)
    table = table_of(a=[f"a{i % 80}" for i in at], b=[f"b{i // 80}" for i in at], y=np.sin(at))
    with pytest.raises(InputError, match=r"6,400 coefficients.*limit is 5,000.*“a × b”"):
        fit(table, "y", "glm", terms="a*b", many_levels="keep")


def test_zero_exposures_are_counted_with_their_events():
    table = table_of(x=X, years=np.arange(200) % 50, y=np.arange(200) % 100 < 30)
    assert "4 rows are left out: the exposure “years” is zero, though 2" in said(
        fit(table, "y", "glm", exposure="years")
    )


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "MOST_ITERATIONS", 2)
    with pytest.raises(InputError, match=r"did not converge in 2 iterations.*“x”"):
        fit(table_of(x=X, y=np.exp(3 * X + NOISE)), "y", "glm", family="gamma")


@pytest.mark.parametrize(
    ("family", "link", "y"),
    [("poisson", "identity", np.rint(np.exp(1.5 * X))), ("binomial", "log", 3 * X + NOISE > 1)],
)
def test_a_link_that_leaves_the_possible_means_is_refused(family, link, y):
    with pytest.raises(InputError, match=rf"the {link} link, “x” would give.*Use the log"):
        fit(table_of(x=X, y=y), "y", "glm", family=family, link=link)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "gamma"}, "“y” has 100 zeros: Gamma needs positive values"),
        ({"family": "binomial"}, "50 values outside 0 to 1"),
        ({"family": "poisson", "link": "logit"}, "log, sqrt or identity, not logit"),
        ({"terms": "poly(group, 2)"}, "needs numbers, but “group” holds categories"),
        ({"terms": "x + (group"}, "need a name"),
        ({"terms": "poly(x, 99)"}, "from 1 to 10"),
        ({"offset": "group"}, "“group” must be a number"),
    ],
)
def test_settings_that_do_not_fit_the_data(settings, message):
    with pytest.raises(InputError, match=message):
        fit(table_of(x=X, group=GROUP, y=[0, 0, 1, 5] * 50), "y", "glm", **settings)
