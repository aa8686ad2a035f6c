"""The quick ways for wide tables and many classes agree with the plain ones, on synthetic data."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.families.regression import elastic_net, penalised, quadratic
from analysis.families.regression.neighbours import Neighbours
from analysis.families.regression.results.coefficients import coefficient_table
from analysis.families.regression.results.sentences import sentence
from analysis.families.regression.results.study import study_of
from analysis.families.regression.results.term_tests import term_tests
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import fit, mixed_table, predict, table_of

TABLE, COMPLETE = mixed_table(600), mixed_table(600, missing=0)
LONE_BASE = COMPLETE.with_column(table_of(plan=["A", *"BC" * 299, "B"])["plan"])


def numbers(x, **others):
    return table_of(**{f"x{at}": column for at, column in enumerate(x.T)}, **others)


def wide(family, rows=50, columns=160):
    """Neighbouring columns are correlated, as a spectrum's are."""
    rng = np.random.default_rng(2)
    x = np.cumsum(rng.normal(size=(rows, columns)), axis=1) / np.sqrt(1 + np.arange(columns))
    signal = x[:, 3] - x[:, 90]
    y = {
        "gaussian": signal + rng.normal(size=rows),
        "binomial": (signal > rng.logistic(size=rows)).astype(float),
        "multinomial": np.digitize(signal + rng.normal(size=rows), [-1, 0, 1]),
        "poisson": rng.poisson(np.exp(signal / 2)),
        "gamma": rng.gamma(1, np.exp(signal / 2)),
        "tweedie": rng.poisson(np.exp(signal / 2)) * rng.gamma(2, size=rows),
    }[family]
    return x, y, numbers(x, y=[f"c{code}" for code in y] if family == "multinomial" else y)


@pytest.mark.parametrize("alpha", [0, 0.7])
@pytest.mark.parametrize(
    "family", ["gaussian", "binomial", "multinomial", "poisson", "gamma", "tweedie"]
)
def test_a_wide_path_meets_the_conditions_for_a_minimum(family, alpha, monkeypatch):
    monkeypatch.setattr(quadratic, "_LARGE", 0)
    x, y, table = wide(family)
    model = fit(table, "y", "elastic_net", family=family, alpha=alpha, folds=0, **{"lambda": 1.0})
    spread = x.std(axis=0)
    for step in (10, 50, 99):
        fitted = model.fitted.at(step)
        mean = predict(replace(model, fitted=fitted), table)
        if fitted.classes:
            residuals = (np.eye(mean.shape[1])[y.astype(int)] - mean).T[list(fitted.form.modelled)]
        else:
            residuals = ((y - mean) * mean ** {"gamma": -1, "tweedie": -0.5}.get(family, 0))[None]
        slopes = fitted.form.coefficients[:, 1:] * spread
        ridge = (1 - alpha) / (y.std() if family == "gaussian" else 1)
        pull = residuals @ x / len(x) / spread / fitted.penalty - ridge * slopes
        assert residuals.mean(axis=1) == approx(0, abs=1e-5)
        assert np.abs(pull).max() < alpha + 1e-3
        assert pull[slopes != 0] == approx(alpha * np.sign(slopes[slopes != 0]), abs=1e-3)


@pytest.mark.parametrize("table", [TABLE, COMPLETE, LONE_BASE], ids=["gaps", "complete", "lone"])
@pytest.mark.parametrize(
    ("target", "more"),
    [("grade", {"weights": "weight"}), ("claims", {"exposure": "exposure", "offset": "z"})],
)
def test_folds_that_share_the_terms_judge_as_those_that_learn_them(
    table, target, more, monkeypatch
):
    shared = fit(table, target, "elastic_net", folds=3, **more).fitted.path
    monkeypatch.setattr(elastic_net, "_keeps_its_terms", lambda *_: False)
    own = fit(table, target, "elastic_net", folds=3, **more).fitted.path
    assert shared.cv_error == approx(own.cv_error, rel=1e-4)


def test_the_rough_paths_of_the_folds_judge_as_exact_ones_would(monkeypatch):
    table = wide("binomial")[2]
    rough = fit(table, "y", "elastic_net", folds=3).fitted
    monkeypatch.setattr(elastic_net, "ROUGH", penalised.EXACT)
    exact = fit(table, "y", "elastic_net", folds=3).fitted
    assert exact.path.cv_error[rough.step] == approx(exact.path.cv_error[exact.step], rel=1e-3)
    assert rough.path.cv_error[: exact.step + 1] == approx(
        exact.path.cv_error[: exact.step + 1], rel=2e-3
    )


def test_folds_that_run_ahead_of_the_path_change_no_digit(monkeypatch):
    paths = []
    for threads in "14":
        monkeypatch.setenv("LEAFWISE_THREADS", threads)
        paths.append(fit(COMPLETE, "grade", "elastic_net", folds=3).fitted.path)
    assert len(paths[0].lambdas) < elastic_net.STEPS
    assert np.array_equal(paths[0].cv_error, paths[1].cv_error)


@pytest.mark.parametrize("others", [["a"], ["a", "b"]])
def test_a_class_of_one_row_is_absent_from_a_fold_and_does_no_harm(others):
    x = np.random.default_rng(0).normal(size=(60, 3))
    table = numbers(x, y=["lone", *(others[int(v > 0) % len(others)] for v in x[1:, 0])])
    model = fit(table, "y", "elastic_net", folds=3)
    assert np.isfinite(model.fitted.path.cv_error).all()
    assert predict(model, table).mean(axis=0)[-1] == approx(1 / 60, rel=1e-3)


def test_a_multinomial_lasso_is_saved_and_says_what_it_means(tmp_path):
    model = fit(TABLE, "grade", "elastic_net", folds=3)
    save_project(Project("t", TABLE, models=(model,)), tmp_path / "p.leafwise")
    opened = load_project(tmp_path / "p.leafwise").models[0]
    assert np.array_equal(predict(opened, TABLE), predict(model, TABLE))
    null = replace(opened, fitted=opened.fitted.at(0))
    assert null.fitted.path.sizes[0] == 0
    share = np.mean(TABLE["grade"].values == 0)
    assert f"the chance of “low” is {share:.4}" in sentence(null, coefficient_table(null)[0])
    assert "“low”, against a class that" in sentence(opened, coefficient_table(opened)[1])


def test_an_under_sampled_multinomial_ridge_is_on_the_true_scale():
    model = fit(COMPLETE, "grade", "elastic_net", alpha=0, recipe=(Resample(Sampling.UNDER),))
    shares = np.bincount(COMPLETE["grade"].values) / 600
    assert predict(model, COMPLETE).mean(axis=0) == approx(shares, abs=0.03)


def test_a_penalty_allows_more_coefficients_in_all_than_a_glm():
    rng = np.random.default_rng(0)
    table = numbers(rng.normal(size=(60, 300)), y=[f"c{at % 20}" for at in range(60)])
    with pytest.raises(InputError, match="limit is 5,000"):
        fit(table, "y", "logistic")
    fitted = fit(table, "y", "elastic_net", alpha=0, folds=0, **{"lambda": 5}).fitted
    assert fitted.form.coefficients.shape == (20, 301)


@pytest.mark.parametrize("classes", [3, 12])
def test_a_multinomials_information_is_the_sum_over_its_rows(classes):
    rng = np.random.default_rng(0)
    x, level, weight = rng.normal(size=(400, 5)), rng.integers(3, size=400), rng.uniform(1, 2, 400)
    y = [f"c{code:02}" for code in rng.integers(classes, size=400)]
    table = numbers(x, level=[f"L{code}" for code in level], y=y, w=weight)
    model = fit(table, "y", "logistic", weights="w", terms=". + base(level, L0)")
    study, shares = study_of(model, table, Progress()), predict(model, table)[:, 1:]
    design = np.column_stack([np.ones(400), x - x.mean(axis=0), np.eye(3)[level][:, 1:]])
    for columns in (np.arange(8), np.array([0, 2, 7])):
        expected = sum(
            w * np.kron(np.diag(p) - np.outer(p, p), np.outer(row, row))
            for w, p, row in zip(weight, shares, design[:, columns], strict=True)
        )
        assert study.likelihood.information(study.point, columns) == approx(expected)


@pytest.mark.parametrize(
    ("target", "more"),
    [("yes", {}), ("yes", {"link": "cauchit"}), ("grade", {}), ("weight", {"family": "gamma"})],
)
def test_models_fitted_together_are_those_fitted_alone(target, more, monkeypatch):
    def results():
        tests = term_tests(fit(TABLE, target, "glm", terms=". + x:z", **more), TABLE, Progress())
        steps = [
            fit(TABLE, target, "glm", stepwise=way, moves="levels", **more).fitted.trace
            for way in ("forward", "both")
        ]
        return [each.deviance for each in tests], [[x.term for x in each] for each in steps]

    deviances, steps = results()
    monkeypatch.setattr(Neighbours, "settle", lambda *_: None)
    alone = results()
    assert deviances == approx(alone[0], rel=1e-9, nan_ok=True) and steps == alone[1]
