"""Regressions against R's answers, which regression.R wrote."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from analysis.core.progress import Progress
from analysis.data.reading import read_table
from analysis.families.regression import penalised, quadratic
from analysis.families.regression.results.coefficients import BASE, coefficient_table
from analysis.families.regression.results.figures import fit_figures
from analysis.families.regression.results.residuals import residuals_of
from analysis.families.regression.results.term_tests import term_tests
from analysis.models.training import TrainingData
from analysis.prepare.folds import Folds
from tests.tables import fit, predict

HERE = Path(__file__).parent
ANSWERS = json.loads((HERE / "regression.json").read_text("utf-8"))
TABLE = read_table(HERE / "regression.csv").table
USUAL = ("x", "z", "small", "plan", "region")


def fit_case(case, kind="glm", **changes):
    roles = {name: case[name] for name in ("predictors", "weights", "exposure")}
    return fit(TABLE, case["target"], kind, **roles, **case["settings"] | changes)


def in_r(label):
    """R orders the parts of an interaction in its own way."""
    return frozenset(label.replace(" = ", "").replace(" × ", ":").split(":"))


def by_term(answers):
    return {in_r(name): value for name, value in answers.items()}


@pytest.fixture(scope="module", params=ANSWERS["glms"])
def glm(request):
    case = ANSWERS["glms"][request.param]
    return case, fit_case(case)


def test_figures_and_fitted_values(glm):
    case, model = glm
    figures = model.fitted.figures
    assert figures.residual_df == case["df"]
    for name in ("deviance", "null_deviance", "dispersion", "aic", "bic"):
        assert getattr(figures, name) == (case[name] and approx(case[name], rel=1e-6)), name
    rows, predicted = model.rows[:10], predict(model, TABLE)
    predicted = predicted[:, model.event] if model.outcome.classes else predicted
    exposure = TABLE["exposure"].values[rows] if case["exposure"] else 1
    assert predicted[rows] * exposure == approx(case["fitted"], rel=2e-5)
    if case["theta"]:
        assert model.fitted.distribution.parameter == approx(case["theta"], rel=1e-6)


def test_coefficients(glm):
    case, model = glm
    rows = [row for row in coefficient_table(model) if row.note != BASE]
    assert len(rows) == len(case["coefficients"]) + len(case["aliased"])
    assert {in_r(row.label) for row in rows if row.note} == set(map(in_r, case["aliased"]))
    expected = by_term(case["coefficients"])
    for row in (each for each in rows if each.is_estimated and case["same_basis"]):
        estimate, error, _, p_value = expected[in_r(row.label)]
        assert row.estimate == approx(estimate, abs=1e-4 * error), row.label
        assert row.standard_error == approx(error, rel=1e-4), row.label
        assert row.p_value == approx(p_value, rel=2e-3), row.label


def test_drop_one_and_inflation(glm):
    case, model = glm
    tests = term_tests(model, TABLE, Progress())
    made = [test for test in tests if "interaction" not in test.note]
    assert sorted(test.df for test in made) == sorted(r[0] for r in case["drop_one"].values())
    inflations = [test.inflation for test in tests if not np.isnan(test.inflation)]
    assert sorted(inflations) == approx(sorted(case["inflation"].values()), rel=1e-3)
    expected = sorted((r for r in case["drop_one"].values() if r[0]), key=lambda r: r[1])
    found = sorted((test for test in made if test.df), key=lambda test: test.deviance)
    for test, (_, deviance, aic, statistic, p_value) in zip(found, expected, strict=True):
        assert (test.deviance, test.statistic) == approx((deviance, statistic), rel=1e-4)
        assert test.p_value == approx(p_value, rel=2e-3)
        aic = np.nan if aic is None else aic + 2 * bool(case["theta"])  # drop1 forgets theta
        assert test.aic == approx(aic, rel=1e-6, nan_ok=True)


def test_residuals(glm):
    case, model = glm
    found = residuals_of(model, TABLE, Progress())
    assert found.leverage[:10] == approx(case["leverage"], rel=1e-3)
    assert found.standardised(found.deviance)[:10] == approx(case["standardised"], abs=1e-4)
    assert found.cooks_distance[:10] == approx(case["cooks"], rel=2e-3, abs=1e-8)


@pytest.mark.parametrize("name", ANSWERS["steps"])
def test_stepwise_takes_the_steps_of_stepaic(name):
    case = ANSWERS["steps"][name]
    fitted = fit_case(case).fitted
    steps = [("-" if step.action == "drop" else "+", in_r(step.term)) for step in fitted.trace[1:]]
    assert steps and steps == [(step[0], in_r(step[2:])) for step in case["steps"]]
    assert fitted.figures.deviance == approx(case["deviance"])
    # stepAIC does not count the dispersion as a parameter in BIC, so compare the changes.
    criteria = [step.criterion for step in fitted.trace]
    assert np.diff(criteria) == approx(np.diff(case["criteria"]), abs=1e-4)


@pytest.fixture(params=[quadratic.ByMatrix, quadratic.ByRows])
def either_way(request, monkeypatch):
    monkeypatch.setattr(penalised, "quadratic_of", request.param)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("name", ANSWERS["nets"])
def test_elastic_net_has_the_coefficients_of_glmnet(name):
    case = ANSWERS["nets"][name]
    fitted = fit_case(case, "elastic_net", folds=0).fitted
    for own, theirs in zip(fitted.form.coefficients, case["coefficients"], strict=True):
        found, expected = dict(zip(map(in_r, fitted.labels), own, strict=True)), by_term(theirs)
        assert found == approx(expected, rel=1e-4, abs=1e-6)
        assert {t for t in found if not found[t]} == {t for t in expected if not expected[t]}


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    "name", [name for name, case in ANSWERS["nets"].items() if case["lambdas"]]
)
def test_cross_validation_on_the_same_folds_agrees_with_cv_glmnet(name, monkeypatch):
    case = ANSWERS["nets"][name]
    monkeypatch.setattr(TrainingData, "folds", lambda *_: Folds(TABLE["fold"].values.astype(int)))
    path = fit_case(case, "elastic_net", **{"lambda": "cv_min"}).fitted.path
    both = slice(min(len(path.lambdas), len(case["lambdas"])))
    assert path.lambdas[both] == approx(case["lambdas"][both], rel=1e-5)
    assert path.cv_error[both] == approx(case["cv_error"][both], rel=1e-3)
    assert path.cv_standard_error[both] == approx(case["cv_standard_error"][both], rel=1e-2)
    for rule, step in path.choices.items():
        assert path.lambdas[step] == approx(case[rule], rel=1e-5)


def test_multinomial_agrees_with_multinom():
    case = ANSWERS["multinomial"]
    model = fit(TABLE, "grade", "logistic", predictors=USUAL, weights="weight")
    fitted, terms = model.fitted, [in_r(term) for term in case["terms"]]
    order = [terms.index(in_r(label)) for label in fitted.labels]
    assert fitted.form.coefficients == approx(np.array(case["coefficients"])[:, order], abs=1e-5)
    assert fitted.standard_errors == approx(np.array(case["errors"])[:, order], rel=1e-4)
    assert (fitted.figures.deviance, fitted.figures.aic) == approx((case["deviance"], case["aic"]))
    assert predict(model, TABLE)[:10] == approx(np.array(case["fitted"]), abs=1e-5)
    region = term_tests(model, TABLE, Progress())[-1]
    assert (region.df, region.deviance) == (8, approx(case["without_region"]))


def test_linear_regression_has_the_summary_of_lm():
    case, model = ANSWERS["least_squares"], fit(TABLE, "amount", "linear", predictors=USUAL)
    figures = {figure.name: figure.value for figure in fit_figures(model)}
    found = [figures[name] for name in ("R²", "Adjusted R²", "Residual SE", "F")]
    assert found == approx([case[name] for name in ("r.squared", "adj.r.squared", "sigma", "f")])
    slope = coefficient_table(model)[1]
    assert [slope.low, slope.high] == approx(case["interval"])
