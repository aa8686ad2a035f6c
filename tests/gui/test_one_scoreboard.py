"""The lists of models agree, and what would mislead a fit is settled before it."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from analysis.data.table import number_column
from analysis.evaluate.scoreboard import CROSS_VALIDATED, TEST
from analysis.prepare.partition import SplitBy
from tests.gui.test_jobs_landing import listed
from tests.tables import PREDICTORS, mixed_table, table_of, write

MIXED = mixed_table(300)
COST = MIXED["claims"].values * np.random.default_rng(1).gamma(2, 500, 300)


def opened(app, tmp_path, target, **more):
    columns = {name: MIXED[name] for name in PREDICTORS}
    app.open(write(table_of(**columns, **more), tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, target)


@pytest.mark.parametrize("metric", ["Deviance", "Cost"])
def test_every_list_shows_the_same_figures_in_the_same_order(app, tmp_path, metric):
    if metric == "Deviance":
        opened(app, tmp_path, "cost", cost=number_column("cost", COST), years=MIXED["exposure"])
        app.pick(app.go("Models").predictors.exposure, "exposure")
    else:
        opened(app, tmp_path, "yes", yes=MIXED["yes"])
    app.menu("Model", "Fit a first set")
    assert app.model is app.project.scoreboard(app.model).lines[0].model
    app.go("Evaluate")
    compare = app.tab("Compare")
    app.pick(compare.metric_picker, metric)
    board = app.project.scoreboard(app.model)
    expected = [
        [line.model.name, *(board.text(line.figure(x)) for x in (CROSS_VALIDATED, TEST))]
        for line in board.lines
    ]
    assert board.measure.title == metric and len(board.ranked) == 6
    for grid in (compare.board, app.go("Models").comparison):
        assert [[line[0], *line[2:4]] for line in app.cells(grid)] == expected
    heading, *lines = listed(app)
    assert heading[1] == {"Deviance": "Test Tweedie deviance", "Cost": "Test cost at 0.5"}[metric]
    assert sorted(lines) == sorted((name, test) for name, _, test in expected)


@pytest.mark.parametrize("answer", ["Leave it out", "Keep it"])
def test_a_column_that_gives_the_target_away_holds_up_the_fit(app, tmp_path, answer):
    opened(app, tmp_path, "yes", yes=MIXED["yes"], closed=MIXED["yes"].values * 5.0)
    app.fit()
    question = app.workspace.target_bar.question
    assert not app.project.models and "“closed” predicts “yes”" in question.text.text()
    app.press(f"{answer} and fit")
    app.fit()
    assert app.model.name == "Tree 2" and not question.isVisible()
    assert ("closed" in app.model.roles.predictors) == (answer == "Keep it")


def test_a_split_by_time_holds_as_soon_as_it_is_chosen(app, tmp_path):
    opened(app, tmp_path, "yes", yes=MIXED["yes"], year=2000 + np.arange(300) // 20)
    app.pick(app.field("Split method"), "by time")
    assert app.field("Split column").currentText() == "year"
    app.fit()
    assert (app.model.partition.by, app.model.partition.column) == (SplitBy.TIME, "year")


def test_subjects_stay_together_until_the_box_is_cleared(app, tmp_path):
    opened(app, tmp_path, "yes", yes=MIXED["yes"], patient_id=np.arange(300) // 5)
    assert np.ptp(app.project.parts.reshape(-1, 5), axis=1).max() == 0
    box = app.button("Keep each patient_id together")
    app.click(box, QPoint(8, box.height() // 2))
    assert np.ptp(app.project.parts.reshape(-1, 5), axis=1).max() > 0


def test_a_split_by_time_asks_when_no_column_looks_like_one(app, tmp_path):
    opened(app, tmp_path, "yes", yes=MIXED["yes"])
    app.pick(app.field("Split method"), "by time")
    assert app.field("Split method").currentText() == "stratified"
    menu = QApplication.activePopupWidget()
    next(each for each in menu.actions() if each.text() == "z").trigger()
    menu.close()
    app.settle()
    assert (app.project.partition.by, app.project.partition.column) == (SplitBy.TIME, "z")


def test_an_unnamed_subject_can_be_made_the_split(app, tmp_path):
    who = np.arange(300) // 6
    opened(app, tmp_path, "y", y=np.random.default_rng(0).integers(2, size=50)[who], who=who)
    app.fit()
    app.press("It names subjects: split by it")
    assert app.model.partition.column == "who" and "who" not in app.model.roles.predictors
