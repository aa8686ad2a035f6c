"""Which payments should we review? Ensembles, tuning and explanation, by mouse."""

import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest

from analysis.data.samples import card_fraud
from analysis.data.table import Table, number_column
from analysis.families import svm
from analysis.families.ensembles import forest
from analysis.models.warm_up import warm_up
from analysis.prepare.steps.rows import Resample
from analysis.tuning import best_model, search
from gui.navigation import Pane
from tests.gui.driver import LEFT
from tests.prepare import mouse
from tests.tables import PREDICTORS, mixed_table, predict, write

TABLE = mixed_table(300)


def begin(app, tmp_path, target, table=TABLE):
    app.open(write(table, tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, target)
    if table is TABLE:
        app.tick(*PREDICTORS)
    if target == "claims":
        app.pick(app.field("Exposure"), "exposure")


def choose(app, title, **typed):
    app.pick(app.go("Models").family, title)
    for name, text in typed.items():
        app.type(app.field(name), text)


def undersample(app):
    app.go("Data")
    mouse.choose(app, "Rows", "Balance")
    app.click(app.workspace.pane(Pane.DATA).editor.accept)
    assert isinstance(app.project.recipe[-1], Resample)


def hold_at(monkeypatch, owner, name, call):
    """Make that call of a function wait, so that a job can be looked at while it runs."""
    reached, released, calls, original = (
        threading.Event(),
        threading.Event(),
        [],
        getattr(owner, name),
    )

    def held(*arguments):
        calls.append(None)
        if len(calls) == call:
            reached.set()
            assert released.wait(60)
        return original(*arguments)

    monkeypatch.setattr(owner, name, held)
    return reached, released


def test_tuning_with_undersampling_then_explaining_one_claim(app, tmp_path, monkeypatch):
    table = card_fraud(4000)
    begin(app, tmp_path, "fraud", table)
    undersample(app)
    choose(app, "Random forest", Trees="30")
    tune = app.go("Tune")
    app.type(app.field("Values of Variables per split (mtry)"), "1, 3")
    app.type(app.field("Values of Smallest leaf (minbucket)"), "3 zero")
    assert "not “zero”" in tune.form.note.text()
    app.type(app.field("Values of Smallest leaf (minbucket)"), "3 60")
    assert "5 candidates, 25 fits" in tune.form.note.text()
    app.click(tune.start)
    lines = app.cells(tune.search.grid)
    best = next(line for line in lines if "Best" in line[-1])
    assert lines[0][:2] == ["auto", "auto"] and lines[0][-1].startswith("As before")
    assert len(lines) == 5 and best[3] == max(line[3] for line in lines) and best[1] == "3"
    app.pick(tune.search.view, "Heat map")
    app.click(tune.search.surface.viewport(), tune.search.surface.pixel_of(2, 1))
    assert tune.search.grid.chosen_rows() == [3]
    app.press("Apply the best")
    assert [app.model.settings[n] for n in ("mtry", "minbucket", "trees")] == [int(best[0]), 3, 30]
    assert predict(app.model, table)[:, 1].mean() < 0.06  # corrected, and not near a half

    app.pick(app.go("Tune").family, "Gradient boosting")
    app.pick(tune.form.method, "Random")
    tune.form.with_present.click()
    reached, released = hold_at(monkeypatch, search, "run_trial", 3)
    QTest.mouseClick(tune.start, LEFT)
    app.until(lambda: reached.is_set() and "2 of 20 candidates so far" in tune.search.status.text())
    app.press("Cancel")
    released.set()
    app.until(lambda: tune.search.status.text().startswith("Stopped after 2 of 20"))
    simplest = next(line for line in app.cells(tune.search.grid) if "implest" in line[-1])
    app.press("Apply the simplest within 1 SE")
    assert (app.model.name, app.model.settings["leaves"]) == ("Boosting 1", int(simplest[1]))

    app.select_model("Forest 1")
    explain = app.go("Explain")
    assert "out-of-bag rows" in explain.importance.caption.text()
    falls = {line[0]: float(line[1]) for line in app.cells(explain.importance.grid)}
    assert len(falls) == 7 and min(falls["abroad"], falls["merchant"]) > 0.01
    app.pick(explain.importance.method, "Impurity")
    shares = [float(line[1].rstrip("%")) for line in app.cells(explain.importance.grid)]
    assert sum(shares) == pytest.approx(100, abs=0.4)
    page = app.tab("Partial dependence")
    app.pick(page.first, "abroad")
    (no, at_home), (yes, abroad) = app.cells(page.grid)
    assert (no, yes) == ("no", "yes") and float(abroad[:-1]) > 1.5 * float(at_home[:-1])
    app.pick(page.second, "channel")
    assert page.surface.isVisible() and page.surface.surface.values.shape == (2, 4)
    page = app.tab("Reasons for one case")
    app.click_row(page.cases, 2)
    number, shown, _ = app.cells(page.cases)[2]
    assert page.title.text() == f"Row {number}: P(fraud = yes) is {shown}"
    reasons, row = page.plot.reasons, int(number.replace(",", "")) - 1
    assert reasons.base + reasons.parts.sum() == pytest.approx(predict(app.model, table)[row, 1])


def test_a_search_is_marked_when_its_rows_change_and_a_learning_curve_is_drawn(app, tmp_path):
    begin(app, tmp_path, "yes")
    tune = app.go("Tune")
    app.press("Smallest leaf (minbucket)")
    app.press("Start the search")
    assert len(app.cells(tune.search.grid)) == 5 and not tune.outdated.isVisible()
    undersample(app)
    app.go("Tune")
    assert "fitted without “Under-sample" in tune.outdated.text.text()
    page = app.tab("Learning curve")
    app.press("Draw the learning curve")
    assert app.cells(page.grid)[-1][0] == "168" and page.verdict.text().startswith("Doubling")


def test_a_first_set_is_ranked_by_cross_validation_and_undone_at_once(app, tmp_path):
    begin(app, tmp_path, "amount")
    app.press("Fit a first set")
    lines = app.cells(app.field("Models compared"))
    names, errors = [line[0] for line in lines], [float(line[2]) for line in lines]
    assert set(names[:5]) == {"Tree 1", "GLM 1", "Lasso 1", "Forest 1", "Boosting 1"}
    assert errors == sorted(errors) and (names[0], names[5]) == (app.model.name, "Baseline")
    assert lines[names.index("Forest 1")][1].startswith("OOB ")
    app.menu("Edit", "Undo")
    assert not app.project.models


def test_the_best_model_is_found_with_a_verdict_and_undone_at_once(app, tmp_path, monkeypatch):
    monkeypatch.setattr(best_model, "_KINDS", ("tree", "glm"))
    begin(app, tmp_path, "amount")
    pane = app.go("Models")
    app.pick(app.field("Time limit"), "in 30 min")
    app.press("Find the best model")
    names = [line[0] for line in app.cells(app.field("Models compared"))]
    assert (names[0], names[-1], len(names)) == (app.model.name, "Baseline", 4)
    assert pane.verdict.isVisible() and "is the most accurate" in pane.verdict.text()
    app.menu("Edit", "Undo")
    assert not app.project.models and not pane.verdict.isVisible()


@pytest.mark.parametrize("pressed_in", ["Models", "Ensemble"])
def test_the_curve_is_drawn_while_a_forest_grows(app, tmp_path, monkeypatch, pressed_in):
    begin(app, tmp_path, "yes")
    choose(app, "Random forest")
    app.go(pressed_in)
    warm_up("forest")  # which grows one too
    reached, released = hold_at(monkeypatch, forest, "map_on_threads", 2)
    QTest.mouseClick(app.workspace.target_bar.fit_button, LEFT)
    pane = app.workspace.pane(Pane.ENSEMBLE)
    app.until(lambda: reached.is_set() and pane.live.isVisible())
    assert pane.live.history.curves[0].members[-1] < 300 and app.model is None
    released.set()
    app.settle()
    assert pane.trees.plot.isVisible() and pane.trees.plot.history.curves[0].members[-1] == 300
    assert [each.title for each in pane.trees.figures.cells.fields] == ["", "Out-of-bag", "Test"]


@pytest.mark.parametrize(
    ("title", "target", "typed"),
    [
        ("Random forest", "grade", {"Trees": "5"}),
        ("Bagging", "claims", {"Trees": "5"}),
        ("Gradient boosting", "grade", {"Rounds": "5"}),
        ("AdaBoost", "yes", {"Rounds": "5"}),
    ],
)
def test_any_member_opens_in_the_viewer_and_cannot_be_changed(app, tmp_path, title, target, typed):
    begin(app, tmp_path, target)
    app.fit()
    choose(app, title, **typed)
    app.fit()
    trees = app.model.fitted.grove.trees
    app.click_row(app.field("Member trees"), 2)
    app.press("Open in the tree viewer")
    canvas = app.tree.diagram.canvas
    assert canvas.isVisible() and canvas.drawing.cards.tree is trees[2]
    app.press("The next tree")
    assert canvas.drawing.cards.tree is trees[3]
    app.click(canvas, canvas.box(1).center())
    assert app.tree.inspector.rule.text().startswith("Rows where")
    assert len(app.cells(app.tab("Rules").grid)) == trees[3].leaf_count
    assert not (app.tree.pruning.isVisible() or app.tree.beside.isTabVisible(1))
    app.select_model("Tree 1")
    assert app.tree.pruning.isVisible() and not app.tree.members.isVisible()
    app.select_model(app.project.models[-1].name)
    app.go("Explain")
    for page in ("Importance", "Partial dependence", "Reasons for one case"):
        assert app.tab(page).plot.isVisible() and not app.message


def test_members_are_picked_from_the_list_and_weighted(app, tmp_path):
    begin(app, tmp_path, "amount")
    app.fit()
    choose(app, "Random forest", Trees="10")
    app.fit()
    choose(app, "Voting")
    app.press("Tree 1")
    app.fit()
    assert "at least two" in app.message
    app.press("Forest 1")
    app.type(app.field("Weight of Forest 1"), "3")
    app.fit()
    lines = app.cells(app.field("Members"))
    assert [line[:2] for line in lines[:2]] == [["Tree 1", "0.250"], ["Forest 1", "0.750"]]
    tree, bagged = (predict(app.project.model(name), TABLE) for name in ("Tree 1", "Forest 1"))
    np.testing.assert_allclose(predict(app.model, TABLE), (tree + 3 * bagged) / 4)


@pytest.mark.parametrize("event", ["yes", "no"])
def test_a_monotone_constraint_speaks_of_the_event(app, tmp_path, event):
    begin(app, tmp_path, "yes")
    app.pick(app.workspace.target_bar.event_class, event)
    choose(app, "Gradient boosting", Rounds="20")
    app.pick(app.field("Add a monotone constraint"), "x")
    app.pick(app.field("Direction of x"), "Only rises" if event == "yes" else "Only falls")
    app.fit()
    app.go("Explain")
    page = app.tab("Partial dependence")
    app.pick(page.first, "x")
    steps = np.diff(page.plot.dependence.by_row, axis=0)
    steps *= 1 if event == "yes" else -1
    assert steps.min() >= 0 < steps.max() and app.model.settings["monotone"] == "+x"


def test_too_many_rows_for_the_radial_kernel_bring_an_offer(app, tmp_path, monkeypatch):
    monkeypatch.setattr(svm, "MOST_KERNEL_ROWS", 100)
    begin(app, tmp_path, "yes")
    choose(app, "Support vector")
    app.pick(app.field("Kernel"), "Radial")
    app.press("Use the linear kernel")
    app.fit()
    assert app.model.settings["kernel"] == "linear"


def test_a_cancelled_explanation_can_be_started_again(app, tmp_path, monkeypatch):
    from gui.panes.explain import importance

    begin(app, tmp_path, "yes")
    app.fit()
    reached, released = hold_at(monkeypatch, importance, "permutation_importance", 1)
    app.workspace.go_to(Pane.EXPLAIN)
    app.until(reached.is_set)
    app.press("Cancel")
    released.set()
    app.press("Start again")
    assert app.cells(app.workspace.pane(Pane.EXPLAIN).importance.grid)[0][0] in ("x", "z")


def test_boosting_is_tuned_when_two_years_train_and_the_third_tests(app, tmp_path):
    years = number_column("year", 1994.0 + np.arange(TABLE.row_count) // 105)
    begin(app, tmp_path, "yes", Table((TABLE["x"], TABLE["z"], years, TABLE["yes"])))
    app.pick(app.field("Split method"), "by time")
    app.pick(app.field("Split column"), "year")
    choose(app, "Gradient boosting", Rounds="10")
    tune = app.go("Tune")
    app.click(tune.start)
    assert "10 candidates, on 1 time-ordered fold" in tune.search.status.text()
