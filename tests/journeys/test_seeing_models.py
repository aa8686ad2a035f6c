"""Choosing, finding and looking into models by mouse, on a synthetic table."""

import math

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QTabBar

from analysis.core.progress import Progress
from analysis.data.table import number_column
from analysis.explore.bands import bands_of
from analysis.families.ensembles.adaboost_rounds import rounds_of
from analysis.metrics.curves import net_benefit
from analysis.metrics.roc import roc_curve
from gui.navigation import Pane
from tests.tables import PREDICTORS, fit, mixed_table, write

TABLE = mixed_table()


def start(app, tmp_path, target):
    app.open(write(TABLE, tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, target)
    app.tick(*PREDICTORS)


def fit_from_gallery(app, title):
    app.press("Choose a model…")
    app.press(title)
    app.fit()


def test_the_gallery_the_palette_and_each_familys_pane(app, tmp_path):
    start(app, tmp_path, "yes")
    button = app.workspace.target_bar.fit_button
    place = button.geometry()
    app.press("Choose a model…")
    assert not app.button("Linear and multiple regression").isEnabled()
    app.press("Generalised linear model (GLM)")
    assert (button.text(), button.geometry()) == ("Fit GLM", place)
    app.fit()
    fit_from_gallery(app, "Pasting")
    assert (app.model.name, app.model.settings["replace"]) == ("Pasting 1", False)
    app.menu("Help", "Find a command")
    app.type(QApplication.activeModalWidget().words, "fit ridge")
    assert (app.model.name, app.model.settings["alpha"]) == ("Ridge 1", 0)
    bar = app.workspace.pane(Pane.REGRESSION).findChild(QTabBar)
    assert bar.tabRect(0).width() > 0 and bar.tabText(0) == "Lambda"
    app.select_model("Pasting 1")
    assert app.workspace.current is Pane.ENSEMBLE
    pane = app.go("Regression")
    assert app.model.name == "Ridge 1"
    place = pane.geometry(), pane.mapTo(app.window, pane.rect().topLeft())
    app.state.fail("A long message. " * 30)
    app.settle()
    assert app.message and place == (pane.geometry(), pane.mapTo(app.window, pane.rect().topLeft()))


def test_a_drag_in_the_profiler_moves_the_case(app, tmp_path):
    start(app, tmp_path, "amount")
    fit_from_gallery(app, "Linear and multiple regression")
    case = app.go("Predict").case
    assert "the mean of all such rows" in case.interval.text()
    plot = app.tab("Profiler").plot
    first, before = plot.profiles.dials[0], plot.profiles.curves[1].copy()
    app.drag(plot, plot.box(0).center(), plot.box(0).topRight())
    assert (
        np.ptp(plot.profiles.curves[1] - before)
        < 1e-9
        < abs(plot.profiles.curves[1] - before).min()
    )
    app.tab("One case")
    assert float(case.fields[first.entry.name].text()) == first.value_at(1)
    assert float(case.figure.text()) == pytest.approx(plot.profiles.own[0], 1e-5)


def test_help_is_searched(app):
    app.menu("Help", "Help topics")
    pages = app.window.menus.help
    app.type(pages.words, "Tariff build")
    assert pages.page.toPlainText().startswith("How to build a tariff")
    assert pages.topics.isRowHidden(0) and pages.page.extraSelections()


def test_adaboosts_rounds_are_those_of_its_fit():
    model = fit(TABLE, "yes", "adaboost", rounds=12, weights="weight", learning_rate=1)
    rounds = rounds_of(model, Progress())
    np.testing.assert_allclose(np.log((1 - rounds.errors) / rounds.errors), model.fitted.votes)
    growth = rounds.weights[1] / rounds.weights[0]
    wrong = rounds.losses[0] == 1
    assert growth[wrong][0] / growth[~wrong][0] == pytest.approx(math.exp(model.fitted.votes[0]))


def test_the_out_of_bag_error_rate_and_the_net_benefit_by_hand():
    model = fit(TABLE, "grade", "forest", trees=40)
    wrong = model.fitted.out_of_bag.argmax(1) != TABLE["grade"].values[model.rows]
    assert model.fitted.history.error_rates[0].loss[-1] == pytest.approx(wrong.mean())
    scores, events = np.array([0.9, 0.6, 0.55, 0.1]), np.array([True, False, True, False])
    own, of_all = net_benefit(roc_curve(scores, events, np.ones(4)))
    at = np.searchsorted(own.x, 0.2)
    odds = own.x[at] / (1 - own.x[at])
    assert (own.y[at], of_all.y[at]) == pytest.approx(((2 - odds) / 4, (2 - 2 * odds) / 4))


def test_a_mostly_zero_column_gets_all_its_bands():
    counts = bands_of(number_column("x", np.append(np.zeros(9000), np.arange(1, 901))), 30).counts
    assert counts.tolist() == [9000, *[100] * 9]
