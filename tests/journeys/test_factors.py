"""A tariff and a scorecard, edited by mouse."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from analysis.data.roles import RoleChoices
from analysis.project.project import Project
from tests.gui.driver import choosing
from tests.tables import mixed_table, predict

TABLE = mixed_table(1200)
CONTROL = Qt.KeyboardModifier.ControlModifier


def start(app, title, target, exposure=None):
    predicts = {name: name in ("x", "small", "plan") for name in TABLE.names}
    app.state.open(
        Project("synthetic", TABLE, choices=RoleChoices(target, None, exposure, predicts))
    )
    app.pick(app.go("Models").family, title)
    app.fit()
    return app.go("Factors")


def show(app, pane, name):
    (item,) = pane.list.findItems(name, Qt.MatchFlag.MatchStartsWith)[:1]
    app.click(pane.list.viewport(), pane.list.visualItemRect(item).center())
    return pane.chart


def on_effect(view, entry):
    chart = view.chart
    return chart.spans[entry].mean(), chart.height(chart.shaper.values)[entry]


def test_a_tariff_is_banded_dragged_grouped_refitted_and_reported(app, tmp_path):
    pane = start(app, "Generalised linear", "claims", "exposure")
    first, view = predict(app.model, TABLE), show(app, pane, "x")
    app.type(view.edges, "-1; 0; 1")
    assert app.model.name == "GLM 1 by hand" and pane.list.currentItem().text() == "x (edited)"
    foot, place = view.plot._handle_height, view.chart.ruler.place
    app.drag_plot(view.plot, (place(1), foot), (place(0.8), foot), (place(0.5), foot))
    assert view.chart.shaper.axis.cuts == pytest.approx((-1, 0, 0.5), abs=0.05)
    (x, y), old = on_effect(view, 1), view.chart.shaper.values[1]
    app.drag_plot(view.plot, (x, y), (x, 1.2 * y), (x, 1.4 * y))
    assert np.exp(view.chart.shaper.values[1] - old) == pytest.approx(1.4, rel=0.04)
    assert view.fixed.isChecked() and "Train" in view.figures.text() and "(+" in view.figures.text()
    app.type(view.reason, "As the market")
    app.type(view.value, "-2")
    assert "must be above 0" in app.message and len(app.model.fitted.edits) == 3
    show(app, pane, "plan")
    app.click_row(view.grid, "A")
    app.click_row(view.grid, "C", CONTROL)
    app.press("Group")
    app.press("Refit the rest")
    assert view.chart.shaper.values[0] == view.chart.shaper.values[2]
    assert view.chart.totals.ratio[1] == pytest.approx(1, abs=0.05)
    assert [line[1] for line in app.cells(app.tab("Edits").grid)] == ["As the market"] * 3 + [
        ""
    ] * 2
    app.go("Export")
    app.answering(choosing(tmp_path / "report.html"))
    app.press("HTML…")
    app.until((tmp_path / "report.html").exists)
    assert "As the market" in (tmp_path / "report.html").read_text("utf-8")
    for _ in range(6):
        app.menu("Edit", "Undo")
    assert np.array_equal(predict(app.model, TABLE), first) and app.model.name == "GLM 1"


def test_what_is_missing_is_added_in_a_click_and_keys_step_through_the_factors(app):
    pane = start(app, "Additive", "amount")
    names = [pane.list.item(at).text() for at in range(pane.list.count())]
    app.key(pane.chart.plot, Qt.Key.Key_Down)
    assert pane.chart.chart.name == names[1]
    tile = app.tab("All factors").tiles[2]
    app.click(tile.plot.viewport())
    assert (pane.tabs.current, pane.chart.chart.name) == ("Chart", names[2])
    app.click_row(app.tab("What is missing?").grid, "region")
    app.press("Add it")
    assert app.model.name == "Additive 2" and "region" in app.model.roles.predictors


def test_a_scorecards_bins_and_points_are_edited_and_its_card_is_saved(app, tmp_path):
    view = show(app, start(app, "Credit scorecard", "yes"), "x")
    bins = len(view.chart.shaper.values)
    top = view.plot._range[1]
    app.drag_plot(view.plot, (view.chart.spans[0].mean(), top), (view.chart.spans[1].mean(), top))
    app.press("Group")
    assert len(view.chart.shaper.values) == bins - 1
    app.click_row(view.grid, 0)
    app.type(view.value, "41")
    assert app.cells(app.tab("Card").grid)[0][:3:2] == ["x (edited)", "41"]
    app.answering(choosing(tmp_path / "card.pdf"))
    app.press("Save the card…")
    app.until((tmp_path / "card.pdf").exists)
    assert b"/Count 1\n" in (tmp_path / "card.pdf").read_bytes()
    assert "KS is" in app.tab("Scores").separation.text()
    app.tab("Chart")
    app.press("Reset")
    assert not app.model.fitted.edits and len(view.chart.shaper.values) == bins
