"""From a file to a saved model, by mouse."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from analysis.data.samples import SAMPLES
from analysis.families.tree import fitting as tree_fitting
from analysis.prepare.partition import Part
from tests.gui.driver import LEFT, PLAIN, choosing, clicking
from tests.tables import PREDICTORS, mixed_table, predict, write

TABLE = mixed_table(600)
Answer = QMessageBox.StandardButton


@pytest.fixture
def fitted(app, tmp_path):
    app.open(write(TABLE, tmp_path / "t.csv"))
    app.pick(app.workspace.target_bar.target, "yes")
    app.tick(*PREDICTORS)
    app.fit()
    return app


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_open_fit_cut_save_and_reopen(app, tmp_path, suffix):
    app.answering(choosing(write(TABLE, tmp_path / f"t{suffix}")))
    app.press("Open a table or a project…")
    assert ["x", "number", "predictor", str(TABLE["x"].missing_count)] in app.cells(
        app.go("Data").columns.grid
    )
    app.fit("yes")
    assert [model.name for model in app.project.models] == ["Baseline", "Tree 1"]
    canvas = app.tree.diagram.canvas
    boxes = [canvas.box(node).toRect() for node in canvas.drawing.layout.nodes]
    assert canvas.isVisible() and len(boxes) > 1 and all(map(canvas.rect().contains, boxes))

    pane = app.go("Evaluate")
    app.drag_plot(pane.results.roc_plot, (0.1, 0.5), (0.4, 0.8), (0.7, 0.95))
    model, test = app.model, app.model.parts == Part.TEST
    flagged = predict(model, TABLE)[test, model.event] >= model.cutoff
    event = TABLE["yes"].values[test] == model.event
    assert model.cutoff < 0.5
    assert [line[1:3] for line in app.cells(pane.results.controls.matrix)[:2]] == [
        [str(np.sum(flagged & actual)), str(np.sum(~flagged & actual))]
        for actual in (event, ~event)
    ]
    shown = app.cells(pane.results.figures)
    assert f"{flagged[event].mean():.1%}" in next(
        line for line in shown if line[0] == "Sensitivity"
    )
    app.menu("Edit", "Undo: Move cutoff")
    assert app.model.cutoff == 0.5  # the whole drag was one step
    app.menu("Edit", "Redo")

    app.answering(choosing(tmp_path / "work"))
    app.menu("File", "Save")
    assert not app.window.isWindowModified()
    app.menu("File", "Close project")
    app.press("work.leafwise")
    assert app.cells(app.go("Evaluate").results.figures) == shown


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_a_sample_fits_in_one_click(app, sample):
    app.press(sample.title)
    app.fit()
    assert app.model.fitted.tree.leaf_count > 2 and not app.message
    names = {line[0] for line in app.cells(app.go("Evaluate").results.figures)}
    assert names >= ({"AUC", "Precision"} if app.model.outcome.classes else {"RMSE", "MAE", "R²"})


def test_a_dropped_file_opens(app, tmp_path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(write(TABLE, tmp_path / "표.csv"))])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            app.window, kind(QPoint(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        )
    app.settle()
    assert app.project.title == "표.csv"


def test_a_bad_file_or_setting_loses_nothing(fitted, tmp_path):
    app, before = fitted, fitted.project
    (tmp_path / "empty.csv").touch()
    app.open(tmp_path / "empty.csv")
    assert "empty" in app.message and app.project is before
    app.go("Models")
    app.type(app.field("Complexity (cp)"), "much")
    app.fit()
    assert "cp must be a number" in app.message and app.project is before


def test_the_form_sets_the_next_model(fitted):
    app = fitted
    app.go("Models")
    app.type(app.field("Complexity (cp)"), "0,02")
    app.press("More settings")
    app.pick(app.field("Loss matrix"), "My own")
    app.type(app.field("Loss matrix yes no"), "4")
    app.fit()
    assert (app.model.name, app.model.settings["cp"], app.model.settings["loss"]) == (
        "Tree 2",
        0.02,
        "0,1;4,0",
    )
    assert app.model.cutoff == 0.2


def test_a_new_split_makes_models_stale_until_refitted(fitted):
    app = fitted
    app.go("Data")
    app.type(app.field("Seed"), "2")
    models = app.workspace.models.list
    assert models.currentItem().text(1) not in ("", "…") and app.workspace.stale.isVisible()
    app.press("Refit")
    assert [app.project.staleness(model) for model in app.project.models] == ["", ""]
    assert float(models.currentItem().text(1)) > 0.6


def test_switching_the_event_swaps_the_rates(fitted):
    app, pane = fitted, fitted.go("Evaluate")
    app.type(pane.results.controls.cutoff, "0.4321")
    before = {line[0]: line[1:3] for line in app.cells(pane.results.figures)}
    app.pick(app.workspace.target_bar.event_class, "no")
    after = {line[0]: line[1:3] for line in app.cells(pane.results.figures)}
    assert (after["AUC"], after["Sensitivity"]) == (before["AUC"], before["Specificity"])


def test_unsaved_work_is_offered_for_saving(fitted, tmp_path):
    app = fitted
    app.answering(clicking(Answer.Cancel))
    app.menu("File", "Quit")
    assert app.window.isVisible()
    app.answering(clicking(Answer.Save), choosing(tmp_path / "kept.leafwise"))
    app.menu("File", "Quit")
    app.until(lambda: not app.window.isVisible())
    assert (tmp_path / "kept.leafwise").exists()


@pytest.mark.parametrize("way_out", ["cancel", "close"])
def test_a_running_fit_can_be_left(fitted, monkeypatch, way_out):
    app, started, grow = fitted, threading.Event(), tree_fitting.grow_and_validate

    def endless(*arguments):
        started.set()
        while True:
            grow(*arguments)

    monkeypatch.setattr(tree_fitting, "grow_and_validate", endless)
    app.workspace.target_bar.fit_button.click()
    app.until(started.is_set)
    assert app.window.job_bar.text.text().startswith("Fitting Tree 2")
    if way_out == "cancel":
        app.press("Cancel")
        assert len(app.project.models) == 2 and not app.message
    else:
        app.answering(clicking(Answer.Discard))
        app.window.close()
        app.until(lambda: not app.window.isVisible())
    assert app.state.jobs.wait(60)
