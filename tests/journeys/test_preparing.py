"""Preparing a table by mouse. All data are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

from analysis.data.roles import Role
from analysis.data.table import Kind
from analysis.models.scoring import score
from analysis.prepare.partition import Part
from analysis.prepare.steps import columns, levels, missing, outliers, rows, scales, selection
from analysis.project.project import Project
from tests.prepare.mouse import choose, click_items, select, start, write_in
from tests.prepare.recipes import RECIPE, TABLE, project_with_every_step
from tests.tables import table_of, write

COUNT = 600
RNG = np.random.default_rng(3)
AT = np.arange(COUNT)


def opened(app, tmp_path, target, **table):
    app.open(write(table_of(**table), tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, target)
    return app.go("Data")


def set_role(app, name, role):
    select(app, name)
    app.pick(app.field("Role"), role)


def test_logs_a_filter_and_a_fused_factor(app, tmp_path):
    stay, kinds = 1 + AT % 9, np.where(AT % 2, "SURG", "MED")
    problem = np.where((AT % 2 == 0) & (AT % 3 == 0) | (AT < 12), "Medical", "Other")
    pane = opened(
        app, tmp_path, "back", back=AT % 8 == 1, stay=stay, risk=0.5 + AT % 7, visits=AT % 3,
        kind=kinds, problem=problem,
    )  # fmt: skip
    select(app, "stay", "risk")
    app.press("Add log")
    assert np.array_equal(app.project.table["log(stay)"].values, np.log(stay))
    editor = start(app, "Numbers", "Log", "visits")
    assert "“visits” has 200 zeros" in editor.effect.fault.text() and not editor.accept.isEnabled()
    app.key(editor, Qt.Key.Key_Escape)

    editor = start(app, "Rows", "Filter rows", "kind")
    app.pick(app.field("Value"), "SURG")
    app.press("Add")
    app.pick(app.field("Column"), "problem")
    app.pick(app.field("Value"), "Medical")
    app.press("Add")
    assert [line[:4] for line in app.cells(editor.effect.grid)] == [
        ["0", "525", "521", "-4"],
        ["1", "75", "73", "-2"],
    ]
    app.press("Add step")
    assert (
        "594 rows" in pane.title.text() and app.cells(pane.recipe.grid)[2][1] == "Removes 6 rows."
    )
    app.menu("Edit", "Undo: Filter rows")
    assert pane.table.cells.count == COUNT
    app.menu("Edit", "Redo")
    assert pane.table.cells.count == 594 and pane.table.cells.row_title(1) == "3"

    editor = start(app, "Levels", "Fuse", "kind", "problem")
    assert "with 3 levels" in editor.effect.text.text()
    app.press("Add step")
    app.fit()
    assert "kind / problem" in app.model.roles.predictors and len(app.model.rows) == 416


def test_frequency_stays_current_beside_severity(app, tmp_path):
    claims = RNG.poisson(1.0, COUNT)
    pane = opened(
        app, tmp_path, "claims", zone=1 + AT % 4, bonus=1 + AT % 3, years=1 + AT % 5,
        claims=claims, paid=claims * RNG.gamma(2, 500, COUNT),
    )  # fmt: skip
    start(app, "Levels", "Set the base level", "zone", "bonus")
    app.press("Add step")
    assert [(x.kind, x.base) for x in app.project.table.columns[:2]] == [(Kind.CATEGORY, "1")] * 2
    set_role(app, "years", "exposure")
    set_role(app, "paid", "ignored")
    train = app.project.parts == Part.TRAIN
    rate = claims[train].sum() / (1 + AT % 5)[train].sum()
    assert float(app.cells(pane.split.parts)[0][2]) == pytest.approx(rate, abs=1e-4)
    app.fit()
    frequency = app.model

    start(app, "Columns", "Formula")
    for picker, entry in (("column", "paid"), ("operator", "/"), ("column", "claims")):
        app.pick(app.field(f"Insert {picker}"), entry)
    app.press("Add step")
    set_role(app, "years", "ignored")
    set_role(app, "paid / claims", "target")
    set_role(app, "claims", "weights")
    start(app, "Rows", "Filter rows", "claims")
    write_in(app, "Condition", "claims = 0")
    app.press("Add step")
    app.fit()
    assert f"{np.sum(claims == 0)} rows are left out" in app.model.notices[0].text
    assert app.model.roles.predictors == ("zone", "bonus")
    assert [app.project.staleness(model) for model in app.project.models] == [""] * 4
    app.select_model(frequency.name)
    assert app.go("Data").table.cells.count == COUNT
    assert app.cells(pane.recipe.grid)[-1][1] == "Only for models of “paid / claims”."


@pytest.mark.parametrize(("way", "used"), [("Remove these", 540), ("Give them the least", 600)])
def test_zero_exposures_have_a_way_on(app, tmp_path, way, used):
    opened(app, tmp_path, "claims", x=AT % 7, years=AT % 10 / 4, claims=AT % 150 // 10 == 0)
    set_role(app, "years", "exposure")
    advice = app.workspace.target_bar.advice
    assert "zero in 60 rows, 4 of them with events" in advice.text.text()
    app.click(next(x for x in advice.findChildren(QAbstractButton) if way in x.text()))
    app.fit()
    assert not advice.isVisible() and np.sum(app.model.parts != Part.UNUSED) == used


def test_codes_rare_levels_a_split_by_time_and_outliers(app, tmp_path):
    age = np.where(AT % 30 == 0, 0, np.rint(20 + RNG.lognormal(2.5, 0.6, COUNT)))
    make, year = np.where(AT < 2, "Rare", np.where(AT % 2, "Kia", "Audi")), 1994 + AT // 220
    fraud = AT % 20 == 3
    pane = opened(
        app, tmp_path, "fraud", PolicyNumber=AT, age=age, make=make, year=year, fraud=fraud
    )
    assert pane.notes.text() == (
        "Always saying “0” is 95.0% accurate. Not used as predictors: “PolicyNumber” (identifier)."
    )
    editor = start(app, "Missing", "Declare", "age")
    click_items(app, "Values that mean missing", "0")
    assert editor.effect.text.text().startswith("Changes 20 values")
    app.press("Add step")
    app.pick(app.field("Split method"), "by time")
    app.pick(app.field("Split column"), "year")
    assert app.cells(pane.split.parts) == [
        ["Train", "1994 to 1995", "440", "22", "5.00%"],
        ["Test", "1996", "160", "8", "5.00%"],
    ]
    start(app, "Levels", "Pool rare", "make")
    app.press("Add step")

    editor, known = start(app, "Rows", "Outliers", "age"), (year < 1996) & (age > 0)
    lower, upper = np.quantile(age[known], [0.25, 0.75])
    fence = upper + (upper - lower)
    app.drag_plot(app.field("Box plot"), (upper, 0), (fence, 0))
    assert app.field("Multiplier").value() == 10
    lost = known & ((age > fence) | (age < 2 * lower - upper))
    assert [int(line[3]) for line in app.cells(editor.effect.grid)] == [
        -np.sum(lost & ~fraud),
        -np.sum(lost & fraud),
    ]
    app.press("Add step")
    app.fit()
    assert (len(app.model.rows), np.sum(app.model.parts == Part.TEST)) == (440 - lost.sum(), 160)
    scored, _ = score(app.model, table_of(age=[0, 900], make=["Kia", "New"], year=[1995] * 2))
    assert scored.row_count == 2 and "unseen level of make" in scored["flag"].text(1)


def test_splits_by_group_and_by_marks(app, tmp_path):
    marks = np.array(["fit", "fit", "valid", "test", "spare"])[AT % 5]
    pane = opened(app, tmp_path, "y", y=AT % 11, family=AT % 20, mark=marks)
    app.pick(app.field("Split method"), "by group")
    app.pick(app.field("Split column"), "family")
    assert np.ptp(app.project.parts.reshape(-1, 20), axis=0).max() == 0
    assert app.project.role("family")[0] is Role.IGNORED
    app.pick(app.field("Split method"), "by a column")
    app.pick(app.field("Split column"), "mark")
    choose(app, "Test values", "spare")
    assert [line[1] for line in app.cells(pane.split.parts)] == ["240", "120", "240"]
    choose(app, "Validation values", "fit")
    assert "Leave at least one value" in app.message
    app.pick(app.field("Split method"), "at random")
    assert [line[1] for line in app.cells(pane.split.parts)] == ["420", "180"]


@pytest.fixture
def plain(app):
    app.state.open(Project("synthetic", TABLE))
    app.pick(app.workspace.target_bar.target, "yes")
    return app


def test_the_other_tools_add_their_steps(plain):
    app, added = plain, []

    def add(*steps):
        app.press("Add step")
        added.extend(steps)
        assert app.project.recipe == tuple(added) and not app.message

    start(app, "Missing", "Impute", "x", "plan")
    app.press("Add an indicator too")
    add(
        *map(missing.MarkMissing, ("x", "plan")),
        missing.Impute("x"),
        missing.Impute("plan", missing.Average.MOST_FREQUENT),
    )
    start(app, "Missing", "Impute", "small")
    app.pick(app.field("Fill with"), "a constant")
    write_in(app, "Value", "2,5")
    add(missing.FillWith("small", "2.5"))
    start(app, "Levels", "Merge", "region")
    click_items(app, "Levels", "R1", "R2")
    add(levels.MergeLevels("region", ("R1", "R2")))
    start(app, "Levels", "Ordinal", "grade")
    app.press("Move the level down")
    add(levels.Ordinal("grade", ("mid", "low", "top")))
    start(app, "Levels", "One-hot", "plan")
    click_items(app, "Levels", "A")
    add(levels.OneHot("plan", ("B", "C"), known=("A",)))
    start(app, "Numbers", "Cut", "z")
    write_in(app, "Edges", "-1; 0,5")
    add(scales.Cut("z", (-1, 0.5)))
    start(app, "Rows", "Outliers", "z")
    click_items(app, "Columns to use", "amount")
    app.pick(app.field("Action"), "Cap")
    add(*map(outliers.CapOutliers, ("z", "amount")))
    start(app, "Columns", "Rename", "z")
    write_in(app, "New name", "<b>나이")
    add(columns.Rename("z", "<b>나이"))
    start(app, "Rows", "Balance")
    add(rows.Resample(only_for="yes"))
    start(app, "Columns", "Keep the best")
    add(selection.KeepBest(only_for="yes"))


def test_every_step_opens_for_editing_as_it_stands(app):
    app.state.open(project_with_every_step())
    pane = app.go("Data")
    for position, step in enumerate(RECIPE):
        app.click_row(pane.recipe.grid, position)
        if step.shaped_by:  # a tree's leaves have no settings
            assert not app.button("Edit", pane).isEnabled()
            continue
        app.press("Edit", pane)
        assert pane.editor.effect.text.text(), (step, pane.editor.effect.fault.text())
        app.press("Change step")
        if isinstance(step, rows.Resample):  # it is tied to the target that it balances
            assert app.project.recipe[position] == replace(step, only_for="yes")
        elif isinstance(step, levels.OneHot):
            assert set(app.project.recipe[position].known) == set(step.known)
        elif isinstance(step, columns.OrderLevels | levels.Ordinal):
            assert app.project.recipe[position].levels == step.levels
        else:
            assert app.project.recipe[position] == step
        assert pane.editor is None


def test_steps_are_changed_moved_and_removed(plain):
    app, pane = plain, plain.go("Data")
    start(app, "Numbers", "Power", "x", "z")
    app.press("Add step")
    app.click_row(pane.recipe.grid, 1)
    app.press("Move the step up")
    app.press("Edit", pane)
    app.type(app.field("Exponent"), "3")
    app.press("Change step")
    assert app.project.recipe == (columns.AddPower("z", 3), columns.AddPower("x"))
    app.press("Remove")
    assert app.project.recipe == (columns.AddPower("x"),)


def test_undo_runs_a_forgotten_recipe_in_a_job(plain):
    app = plain
    for seed in range(2, 10):
        app.state.edit("Seed", lambda p, s=seed: replace(p, partition=replace(p.partition, seed=s)))
        app.settle()
    for _ in range(8):
        app.state.undo()
        assert app.project.is_prepared
        app.settle()
    assert app.project.partition.seed == 1
