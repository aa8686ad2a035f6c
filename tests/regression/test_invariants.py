"""What must hold of any regression, whatever the data. All data are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from analysis.core.compiled import KERNELS
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.families.regression import algebra, glm
from analysis.families.regression.formula import Formula, Shape, Use, parse_formula
from analysis.families.regression.from_tree import request_from_tree
from analysis.families.regression.results.advice import family_advice
from analysis.families.regression.results.alternatives import alternatives
from analysis.families.regression.results.coefficients import coefficient_table
from analysis.families.regression.results.residuals import MOST_POINTS, residual_plots, residuals_of
from analysis.families.regression.results.sentences import sentence
from analysis.families.regression.warm_up import warm_up
from analysis.models.fitting import fit_model, with_event
from analysis.prepare.partition import Part, Partition
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import ALL_ROWS, fit, mixed_table, predict, table_of

TABLE, COMPLETE = mixed_table(600), mixed_table(600, missing=0)
RICH = ". + spline(x, 3) + bands(z, -1, 1) + poly(small, 2) + x:plan + levels(region, R1|R2, R4)"


def test_reasons_add_up_to_the_linear_predictor_and_average_zero():
    model = fit(TABLE, "claims", "glm", exposure="exposure", terms=RICH)
    values = model.values(TABLE)[:, :40]
    found = [model.fitted.decompose(values, case, Progress()) for case in values.T]
    assert np.exp([each.scores[0] for each in found]) == approx(model.predict(values))
    assert np.ptp([each.scores - each.parts.sum() for each in found]) < 1e-10
    additive = fit(TABLE, "claims", "glm", exposure="exposure", offset="small")
    values = additive.values(TABLE)
    parts = [additive.fitted.decompose(values, case, Progress()).parts for case in values.T]
    assert np.mean(parts, axis=0) == approx(0, abs=1e-10)


def test_relativities_multiply_to_the_prediction():
    model = fit(TABLE, "claims", "glm", predictors=["plan", "z"], terms=". + bands(z, -1, 1)",
                exposure="exposure")  # fmt: skip
    of = {row.label: row.exponentiated().estimate for row in coefficient_table(model)}
    assert list(of)[1:] == ["plan = A", "plan = B", "plan = C", "z < -1", "-1 ≤ z < 1", "z ≥ 1"]
    priced = predict(model, table_of(plan=["A", "B"], z=[1.0, -1.0]))
    by_hand = [of["plan = A"] * of["z ≥ 1"], of["plan = B"] * of["-1 ≤ z < 1"]]
    assert priced == approx(of["(Intercept)"] * np.array(by_hand))


def test_a_spline_coefficient_is_the_rise_that_its_sentence_gives():
    x = np.arange(41.0)
    model = fit(table_of(x=x, y=np.sin(x / 9)), "y", "linear", terms="spline(x, 4)")
    middle, end = predict(model, table_of(x=[20, 30]))
    assert sentence(model, coefficient_table(model)[3]).startswith(
        f"Going from “x” 20 to 30 lowers the expected “y” by {middle - end:.4g},"
    )


def test_whole_weights_are_repeated_rows():
    times = np.arange(600) % 3
    weighted = COMPLETE.with_column(replace(COMPLETE["weight"], values=times.astype(float)))
    repeated = COMPLETE.take(np.repeat(np.arange(600), times))
    one = fit(weighted, "yes", "logistic", weights="weight")
    assert predict(one, COMPLETE) == approx(predict(fit(repeated, "yes", "logistic"), COMPLETE))


def test_missing_values_get_the_training_median():
    model = fit(TABLE, "amount", "linear", predictors=["x"], partition=Partition())
    median = np.nanmedian(TABLE["x"].values[model.parts == Part.TRAIN])
    assert np.ptp(predict(model, table_of(x=[np.nan, median]))) == 0
    assert "imputed" in model.notices[0].text


@pytest.mark.parametrize("kind", ["logistic", "elastic_net"])
def test_another_event_changes_the_signs_and_no_prediction(kind):
    model = fit(TABLE, "yes", kind)
    other = with_event(model, model.outcome.classes[1 - model.event])
    assert np.array_equal(other.fitted.form.coefficients, -model.fitted.form.coefficients)
    assert predict(other, TABLE) == approx(predict(model, TABLE))


def test_a_refit_keeps_the_event_of_an_uneven_link():
    model = with_event(fit(TABLE, "yes", "glm", link="cloglog"), "no")
    again = refitting.refit(model, TABLE, (), ALL_ROWS, model.settings, Progress())
    assert again.fitted.form.modelled == (again.event,) == (0,)


def test_a_dragged_lambda_is_saved_and_repeated_by_a_refit(tmp_path):
    model = fit(TABLE, "yes", "elastic_net", terms=RICH)
    model = replace(model, fitted=model.fitted.at(7))
    save_project(Project("t", TABLE, models=(model,)), tmp_path / "p.leafwise")
    model = load_project(tmp_path / "p.leafwise").models[0]
    again = refitting.refit_on_all_rows(model, TABLE, Progress()).fitted
    assert again.penalty == model.fitted.path.lambdas[7]
    assert again.form.coefficients == approx(model.fitted.form.coefficients, abs=1e-6)


def test_cross_validation_selects_again_in_each_fold(monkeypatch):
    model, rows, select = fit(TABLE, "yes", "glm", stepwise="backward"), [], glm._select

    def watched(likelihood, *rest):
        rows.append(likelihood.design.rows)
        return select(likelihood, *rest)

    monkeypatch.setattr(glm, "_select", watched)
    refitting.cross_validate(model, TABLE, Progress())
    assert rows == [480] * 5


def test_a_wide_lasso_meets_the_conditions_for_a_minimum():
    rng = np.random.default_rng(1)
    level = rng.integers(0, 400, 4000)
    y, penalty = rng.normal(size=400)[level] + rng.normal(size=4000), 5e-4
    table = table_of(level=[f"L{code:03}" for code in level], y=y)
    model = fit(table, "y", "elastic_net", folds=0, **{"lambda": penalty})
    flags, slopes = np.eye(400)[level][:, 1:], model.fitted.form.coefficients[0, 1:]
    pull = (y - predict(model, table)) @ flags / 4000 / flags.std(axis=0) / penalty
    assert np.count_nonzero(slopes) > 350 and np.abs(pull).max() < 1.001
    assert pull[slopes != 0] == approx(np.sign(slopes[slopes != 0]), abs=1e-3)


def test_the_algebra_agrees_with_lapack():
    columns = np.random.default_rng(0).normal(size=(500, 300)) * np.geomspace(0.1, 100, 300)
    matrix, right = columns.T @ columns, columns[:2].T
    assert algebra.solve(matrix, right, Progress()) == approx(np.linalg.solve(matrix, right))
    assert algebra.inverse(matrix, Progress()) == approx(np.linalg.inv(matrix))
    assert algebra.log_determinant(matrix, Progress()) == approx(np.linalg.slogdet(matrix)[1])


def test_a_singular_matrix_is_still_solved():
    matrix = np.ones((3, 3))
    assert matrix @ algebra.solve(matrix, np.ones(3), Progress()) == approx(1)


def test_cross_validation_chooses_lambda_again_unless_it_was_dragged(monkeypatch):
    model, asked = fit(TABLE, "yes", "elastic_net", folds=3), []
    monkeypatch.setattr(refitting, "out_of_fold", lambda *given: asked.append(given[2]["lambda"]))
    for each in (model, replace(model, fitted=model.fitted.at(2))):
        refitting.cross_validate(each, TABLE, Progress())
    assert asked == ["cv_min", model.fitted.path.lambdas[2]]


def test_a_glm_from_a_tree_can_express_the_tree():
    tree = fit(COMPLETE, "amount", cp=0.01, prune="none")
    made = fit_model(COMPLETE, (), ALL_ROWS, request_from_tree(tree), Progress())
    assert any(len(term.bases) > 1 for term in made.fitted.form.terms)
    # Fitted to the tree's own predictions, the same terms give them back exactly.
    echo = COMPLETE.with_column(replace(COMPLETE["amount"], values=predict(tree, COMPLETE)))
    again = fit_model(echo, (), ALL_ROWS, request_from_tree(tree), Progress())
    assert predict(again, COMPLETE) == approx(predict(tree, COMPLETE))


@pytest.mark.parametrize("kind", ["polynomial", "elastic_net"])
def test_every_duplicate_fits_and_keeps_the_terms(kind):
    table = COMPLETE.with_column(replace(COMPLETE["amount"], values=20 + COMPLETE["amount"].values))
    model = fit(table, "amount", kind)
    for request in (each for group in alternatives(model) for each in group.values()):
        again = fit_model(table, (), ALL_ROWS, request, Progress())
        assert len(again.fitted.labels) == len(model.fitted.labels)


def test_sampled_residual_plots_keep_the_oddest_row():
    x = np.linspace(0, 1, 3 * MOST_POINTS)
    table = table_of(x=x, y=np.where(np.arange(len(x)) == 1234, 50, np.sin(999 * x)))
    model = fit(table, "y", "linear")
    assert residuals_of(model, table, Progress()).leverage.sum() == approx(2)
    for plot in residual_plots(model, table, Progress()).values():
        assert len(plot.rows) < 1.2 * MOST_POINTS and plot.rows[plot.named[0]] == 1234


@pytest.mark.parametrize(
    ("y", "first"),
    [
        ([0, 1, 0, 3, 2], "poisson"),
        ([0, 0, 120.5, 0, 9000], "tweedie"),
        ([200, 310, 150, 9000, 420], "gamma"),
        ([-2, 1.5, 30, 4, 0], "gaussian"),
        ([0.2, 0.5, 0, 1, 0.4], "binomial"),
    ],
)
def test_the_suggested_family(y, first):
    advice = family_advice(table_of(y=y)["y"], np.full(5, Part.TRAIN), 0, 1.5, False, True)
    assert advice.suggested[0] == first and not set(advice.suggested) & set(advice.objections)


@given(st.text(min_size=1), st.text(min_size=1), st.text(min_size=1))
def test_any_name_survives_the_formula(column, other, level):
    flags = Use(column, Shape.LEVELS, ((level, "b"), ("c",)))
    formula = Formula(((Use(other),), (flags, Use(other))), every=False)
    assert parse_formula(formula.text) == formula


def test_the_warm_up_leaves_nothing_to_compile():
    warm_up(Progress())
    own = [each for each in KERNELS if ".regression." in each.py_func.__module__]
    assert {len(each.signatures) for each in own} == {1}
    for target, kind in (("grade", "logistic"), ("yes", "elastic_net"), ("claims", "glm")):
        model = fit(TABLE, target, kind, terms=RICH, weights="weight", missing="drop")
    residuals_of(model, TABLE, Progress())
    assert {len(each.signatures) for each in own} == {1}
