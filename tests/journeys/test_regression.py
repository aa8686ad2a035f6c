"""Building and reading regressions by mouse, on the synthetic table that R also fitted."""

import threading

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel
from pytest import approx

from analysis.families.regression.results import term_tests
from analysis.models.scoring import score
from gui.navigation import Pane
from tests.prepare.mouse import select, start, write_in
from tests.reference.test_regression import ANSWERS, HERE, TABLE, USUAL
from tests.tables import fit, table_of, write

WIDE = ANSWERS["steps"]["levels"]["predictors"]


def hold_out(app, percent):
    app.type(app.go("Data").split.test, str(percent))


def set_role(app, name, role):
    select(app, name)
    app.pick(app.field("Role"), role)


def choose_model(app, title):
    app.pick(app.go("Models").family, title)


def duplicate_as(app, entry):
    app.go("Regression")
    menu = app.button("Duplicate as").menu()
    menu.popup(app.window.pos())
    action = next(each for each in menu.actions() if each.text().startswith(entry))
    app.click(menu, menu.actionGeometry(action).center())


def enter_as(app, predictor, shape):
    app.click_row(app.field("Terms"), predictor)
    app.pick(app.field("Enters as"), shape)


def flag(app, predictor, *levels):
    enter_as(app, predictor, "A flag for each")
    ticks = app.field("Levels to flag")
    items = [ticks.item(at) for at in range(ticks.count())]
    for item in sorted(items, key=lambda each: each.text() not in levels):
        if (item.checkState() == Qt.CheckState.Checked) != (item.text() in levels):
            ticks.scrollToItem(item)
            box = ticks.visualItemRect(item)
            app.click(ticks.viewport(), QPoint(box.left() + 10, box.center().y()))


def table_row(app, label):
    grid = app.tab("Coefficients").grid
    line = next(line for line in app.cells(grid) if line[0] == label)
    return dict(zip((field.title for field in grid.cells.fields), line, strict=True))


def figures(app):
    return dict(map(tuple, app.cells(app.go("Regression").summary.figures)))


def notices(app):
    return " ".join(each.text() for each in app.go("Regression").summary.notices)


def begin(app, target, predictors, model, percent=0):
    app.open(HERE / "regression.csv")
    app.pick(app.workspace.target_bar.target, target)
    hold_out(app, percent)
    app.tick(*predictors)
    choose_model(app, model)


def test_logit_probit_single_levels_and_a_refit_with_flags(app):
    begin(app, "yes", WIDE, "Logistic", 25)
    app.fit()
    duplicate_as(app, "Probit")
    compared = app.cells(app.go("Models").comparison)
    assert [line[0] for line in compared] == ["Logistic 1", "GLM 1", "Baseline"]
    assert float(compared[0][2]) == approx(float(compared[1][2]), abs=0.01) != 0.5

    hold_out(app, 0)
    app.press("Refit")
    app.go("Regression")
    duplicate_as(app, "Backward AIC on single levels")
    case, steps = ANSWERS["steps"]["levels"], app.cells(app.tab("Steps").grid)
    assert [line[1].replace(" = ", "") for line in steps[1:]] == [
        f"Drop {step[2:]}" for step in case["steps"]
    ]
    assert [float(line[4]) for line in steps] == approx(case["criteria"], abs=0.006)
    assert "optimistic" in notices(app)

    app.press("Edit terms…")
    app.pick(app.field("Stepwise"), "None")
    app.tick("x", "region")
    flag(app, "region", "R1", "R3")
    app.fit()
    region = np.array(TABLE["region"].levels)[TABLE["region"].values]
    by_hand = table_of(x=TABLE["x"], a=region == "R1", b=region == "R3", yes=TABLE["yes"])
    expected = fit(by_hand, "yes", "glm", link="probit").fitted.form.coefficients
    assert app.model.fitted.form.coefficients == approx(expected)
    assert table_row(app, "(Intercept)")["Estimate"] == f"{expected.flat[0]:.7f}"
    assert table_row(app, "region = R2, R4 or R5")["Estimate"] == "base"


def test_frequency_a_tree_its_glm_and_severity(app):
    begin(app, "visits", USUAL, "Generalised")
    set_role(app, "exposure", "exposure")
    app.go("Models")
    advice = app.workspace.pane(Pane.MODELS).extra_editor.advice
    zeros = np.sum(TABLE["visits"].values == 0)
    assert f"{zeros} zeros: Gamma and Inverse Gaussian need positive values" in advice.others.text()
    app.pick(app.field("Family"), "Gamma")
    assert f"{zeros} zeros: Gamma needs" in advice.warning.text()
    app.press("Poisson")
    assert app.field("Family").currentText() == "Poisson" and app.field("Link").count() == 4
    app.fit()
    case = ANSWERS["glms"]["quasi_poisson"]
    assert figures(app)["Deviance"] == f"{case['deviance']:,.1f} on {case['df']} df"
    assert f"vary {case['dispersion']:.2f} times" in notices(app)
    app.press("Fit as Quasi-Poisson")
    estimate, error, *_ = case["coefficients"]["planA"]
    shown = table_row(app, "plan = A")
    assert (float(shown["Relativity"]), float(shown["Std."])) == approx(
        (np.exp(estimate), error), 1e-3
    )
    pane = app.workspace.pane(Pane.REGRESSION)
    app.click_row(pane.coefficients.grid, "plan = A")
    assert pane.coefficients.sentence.text().startswith(
        "Compared with plan = B, plan = A multiplies the expected “visits” per unit of "
        f"“exposure” by {shown['Relativity'].rstrip('0')}"
    )
    assert app.cells(app.tab("Term tests").grid)[2][2] == f"{case['drop_one']['plan'][1]:,.2f}"
    assert len(app.tab("Residuals").plots["Leverage"].picture().encoded(".svg")) > 1000
    totals = app.tab("Actual vs expected").totals.grid
    app.pick(app.field("By column"), "region")
    assert [line[-1] for line in app.cells(totals)] == ["1.000"] * 5  # as Poisson must
    app.pick(app.field("By column"), "fold")
    assert sum(float(line[3]) for line in app.cells(totals)) == TABLE["visits"].values.sum()
    assert {line[-1] for line in app.cells(totals)} != {"1.000"}

    choose_model(app, "Decision")
    app.fit()
    leaves = app.model.fitted.tree.leaf_count
    app.model_menu("From tree to GLM")
    assert app.model.fitted.in_model.sum() >= leaves > 1 and "Poisson" in pane.heading.text()

    start(app, "Columns", "Formula")
    for picker, entry in (("column", "loss"), ("operator", "/"), ("column", "claims")):
        app.pick(app.field(f"Insert {picker}"), entry)
    app.press("Add step")
    set_role(app, "exposure", "ignored")
    set_role(app, "loss / claims", "target")
    set_role(app, "claims", "weights")
    app.tick("plan")
    choose_model(app, "Generalised")
    app.press("Gamma")
    app.fit()
    claims, loss, in_b = TABLE["claims"].values, TABLE["loss"].values, TABLE["plan"].values == 1
    assert f"{np.sum(claims == 0)} rows are left out" in notices(app)
    priced, _ = score(app.model, table_of(plan=["B"]))
    assert priced["prediction"].values[0] == approx(loss[in_b].sum() / claims[in_b].sum())


def test_the_term_builder_writes_curves_interactions_a_base_and_an_offset(app):
    begin(app, "yes", ("x", "z", "small", "year"), "Logistic")
    enter_as(app, "x", "Spline")
    enter_as(app, "small", "Polynomial")
    enter_as(app, "year", "Polynomial")
    app.key(app.field("Size of the curve"), Qt.Key.Key_Up)
    enter_as(app, "z", "Bands")
    assert app.field("Cut points").text().count(";") == 2
    app.type(app.field("Cut points"), "soon")
    assert "z takes a number" in app.message
    app.type(app.field("Cut points"), "0.5; -1")
    app.fit()
    assert app.model.fitted.figures.deviance == approx(ANSWERS["glms"]["curves"]["deviance"])
    effects = app.tab("Effects")
    app.pick(effects.term, "x")
    assert effects.curve.isVisible()
    app.pick(effects.term, "z")
    assert effects.intervals.tip_at(0, 1) == "-1 ≤ z < 0.5: base"

    app.tick("x", "plan", "prior")
    app.press("Reset")
    enter_as(app, "prior", "Offset")
    app.click_row(app.field("Terms"), "plan")
    app.pick(app.field("Base level"), "C")
    app.pick(app.field("Interact with"), "x")
    app.fit()
    assert app.model.fitted.labels[-2:] == ["plan = A × x", "plan = B × x"]
    app.press("Edit terms…")
    app.click_row(app.field("Terms"), "plan × x")
    app.press("Remove")
    app.fit()
    assert app.model.fitted.figures.deviance == approx(ANSWERS["glms"]["logit_offset"]["deviance"])
    assert table_row(app, "plan = C")["Odds ratio"] == "1.000"


def test_the_coefficients_follow_a_drag_of_lambda(app, tmp_path):
    begin(app, "amount", WIDE, "Ridge, lasso")
    app.fit()
    view, chosen = app.workspace.pane(Pane.REGRESSION).penalty, app.model.fitted
    assert view.isVisible() and chosen.step == chosen.path.choices["cv_min"]
    assert "p" not in [field.title for field in view.grid.cells.fields]
    plot, shrunk = view.error_plot, []
    height = chosen.path.cv_error[0]
    app.drag_plot(
        plot,
        *((plot.positions[step], height) for step in (40, 20, 10, 2)),
        each=lambda: shrunk.append([line[1] for line in app.cells(view.grid)].count("shrunk")),
    )
    assert shrunk[0] < shrunk[-1] and app.model.fitted.step == 2
    assert figures(app)["Not zero"] == str(chosen.path.sizes[2])
    app.menu("Edit", "Undo: Change lambda")
    assert app.model.fitted is chosen
    app.press("1 SE")
    app.key(plot, Qt.Key.Key_Right)
    app.until(lambda: app.model.fitted.step == chosen.path.choices["cv_1se"] - 1)


def test_the_event_turns_the_odds_round(app):
    begin(app, "yes", ["x"], "Logistic")
    app.fit()
    before = float(table_row(app, "x")["Estimate"])
    app.pick(app.workspace.target_bar.event_class, "no")
    assert float(table_row(app, "x")["Estimate"]) == -before != 0
    duplicate_as(app, "Complementary")
    assert "is “no”" in app.workspace.pane(Pane.REGRESSION).heading.text()


def test_separation_has_a_way_on_and_a_failed_fit_leaves_no_model(app, tmp_path):
    x = np.arange(60) / 7
    app.open(
        write(table_of(**{"<b>나이</b>": x}, noise=np.sin(9 * x), y=x > 5), tmp_path / "t.csv")
    )
    choose_model(app, "Logistic")
    app.press("More settings")
    app.pick(app.workspace.target_bar.target, "y")
    app.pick(app.field("If the classes separate"), "Stop")
    app.fit()
    app.press("Keep it and fit")
    assert "told apart by “<b>나이</b>”" in app.message and not app.project.models
    app.press("Defaults")
    app.fit()
    assert "light ridge" in notices(app) and "p" not in table_row(app, "noise")
    app.press("Fit as Lasso")
    assert app.model.kind == "elastic_net"


def test_term_tests_can_be_stopped_and_started_again(app, monkeypatch):
    begin(app, "amount", USUAL, "Linear")
    app.fit()
    go, study_of = threading.Event(), term_tests.study_of
    monkeypatch.setattr(term_tests, "study_of", lambda *a: go.wait(60) and study_of(*a))
    pane = app.workspace.pane(Pane.REGRESSION)
    pane.tabs.setCurrentWidget(pane.tests)
    app.state.jobs.cancel_all()
    go.set()
    assert not pane.tests.grid.isVisible()
    app.press("Start again")
    assert [line[0] for line in app.cells(pane.tests.grid)] == list(app.model.roles.predictors)


def test_typed_cuts_are_read_as_a_list_in_the_recipe_and_in_the_terms(app):
    app.open(HERE / "regression.csv")
    app.pick(app.workspace.target_bar.target, "amount")
    choose_model(app, "Linear")
    enter_as(app, "small", "Bands")
    app.type(app.field("Cut points"), "1,2")
    assert "could be the one number 1.2, or 1 and 2" in app.message
    app.type(app.field("Cut points"), "1, 2")
    assert app.field("Cut points").text() == "1; 2"
    editor = start(app, "Numbers", "Cut at my own edges", "small")
    write_in(app, "Edges", "1 2 3")
    assert "Read as 3 values: 1; 2; 3" in [each.text() for each in editor.findChildren(QLabel)]
    app.press("Add step")
    assert app.project.recipe[-1].edges == (1, 2, 3)
