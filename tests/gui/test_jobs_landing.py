"""What happens to a job's result when the project has moved on."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel

from analysis.data.roles import Role
from analysis.data.table import Table
from analysis.prepare.steps.columns import AddLog
from analysis.prepare.steps.rows import FilterRows, Resample
from analysis.project import edits
from analysis.project.recipe_edits import add_steps
from analysis.project.storage import load_project
from gui.jobs import Job, Lane, Status
from tests.gui.driver import choosing
from tests.tables import mixed_table, write

MODEL_PANES = ("Models", "Tree", "Regression", "Explain", "Evaluate", "Predict", "Export")


@pytest.fixture
def fitted(app, tmp_path):
    app.open(write(mixed_table(300), tmp_path / "january.csv"))
    app.fit("yes")
    return app


def names(app):
    return [model.name for model in app.project.models]


def add(app, label, step):
    app.state.edit_slowly(label, lambda project: add_steps(project, [step]))
    app.settle()


def listed(app):
    """The sidebar's lines: a heading or a model, each with two cells, or a note."""
    tree, lines = app.workspace.models.list, []
    for item in map(tree.topLevelItem, range(tree.topLevelItemCount())):
        if isinstance(widget := tree.itemWidget(item, 0), QLabel):
            lines.append(widget.text())
        elif widget:
            lines.append(tuple(each.text() for each in widget.findChildren(QLabel)))
        else:
            lines.append((item.text(0), item.text(1)))
    return lines


def import_rows(app, path, rows):
    if rows:
        write(mixed_table(rows, seed=5), path)
    app.window.files._pasted.clear()
    app.state.view(lambda project: replace(project, file=None))  # as in a project of format 1
    app.answering(choosing(path))
    app.menu("File", "Import settings")
    app.press("Apply")


def test_a_fit_keeps_its_own_table_when_another_is_imported_meanwhile(fitted, hold, tmp_path):
    app, release = fitted, hold("Fitting")
    january = app.project.source
    app.fit()
    import_rows(app, tmp_path / "february.csv", 200)
    release()
    assert app.project.source.row_count == 200 and app.model.source is january
    app.answering(choosing(tmp_path / "work.leafwise"))
    app.menu("File", "Save")
    opened = load_project(tmp_path / "work.leafwise")
    assert opened.staleness(opened.model("Tree 2")) == "to january.csv (300 rows)"


def test_models_outlive_their_table_with_their_figures_in_every_pane(fitted, tmp_path):
    app = fitted
    app.workspace.bench.fit("glm")
    app.settle()
    before = listed(app)
    import_rows(app, tmp_path / "february.csv", 40)
    assert listed(app) == [before[0], "Fitted to january.csv (300 rows):", *before[1:]]
    for name in ("Tree 1", "GLM 1"):
        app.select_model(name)
        app.visit_every_tab(MODEL_PANES)
    app.fit()
    assert names(app) == ["Baseline", "Tree 1", "GLM 1", "Baseline 2", "GLM 2"]
    assert app.model.source is app.project.source


def test_a_model_that_has_lost_its_rows_can_be_seen_in_every_pane(app, damaged):
    app.open(damaged)
    for model in app.project.models:
        app.select_model(model.name)
        assert "was fitted to other data" in app.workspace.stale.text.text()
        app.visit_every_tab(MODEL_PANES)
    app.press("Refit")
    assert app.model.source is app.project.source


def test_undo_cancels_a_slow_edit_and_leaves_the_one_before(fitted, hold):
    app, first = fitted, AddLog("weight")
    add(app, "A", first)
    release = hold("B")
    add(app, "B", AddLog("exposure"))
    app.menu("Edit", "Undo: B")
    release()
    assert app.project.recipe == (first,) and app.state.undo_label == "A"


def test_undo_cancels_a_fit_and_leaves_the_model_before(fitted, hold):
    app, release = fitted, hold("Fitting")
    app.fit()
    app.menu("Edit", "Undo: Fit Tree")
    release()
    assert names(app) == ["Baseline", "Tree 1"] and "cancelled" in app.message


def test_a_slow_edit_keeps_a_quick_one_that_is_made_meanwhile(fitted, hold):
    app, release = fitted, hold("B")
    add(app, "B", AddLog("weight"))
    app.state.edit("Move cutoff", lambda project: edits.set_cutoff(project, "Tree 1", 0.2))
    release()
    assert app.model.cutoff == 0.2 and len(app.project.recipe) == 1


def test_a_refit_takes_the_name_and_cutoff_that_were_set_meanwhile(fitted, hold):
    app, release, old = fitted, hold("Fitting"), fitted.model.fitted
    app.menu("Model", "Refit")
    app.state.edit("Move cutoff", lambda project: edits.set_cutoff(project, "Tree 1", 0.2))
    app.state.edit("Rename", lambda project: edits.rename_model(project, "Tree 1", "Mine"))
    release()
    assert names(app) == ["Baseline", "Mine"]
    assert app.model.cutoff == 0.2 and app.model.fitted is not old


def test_a_model_that_is_deleted_during_its_refit_stays_deleted(fitted, hold):
    app, release = fitted, hold("Fitting")
    app.menu("Model", "Refit")
    app.menu("Model", "Delete")
    assert not app.state.jobs.running
    release()
    assert names(app) == ["Baseline"]


def test_a_chosen_cutoff_gives_way_to_one_that_is_typed_meanwhile(fitted, hold):
    app, release = fitted, hold("Choosing")
    controls = app.go("Evaluate").results.controls
    app.press("Choose")
    app.type(controls.cutoff, "0.123")
    release()
    assert app.model.cutoff == 0.123 and "was stopped" in app.message


def test_a_fit_behind_a_refused_step_does_not_run_and_the_error_stays(fitted, hold):
    app, release = fitted, hold("Bad step")
    add(app, "Bad step", FilterRows("absent > 1"))
    app.fit()
    release()
    assert names(app) == ["Baseline", "Tree 1"]
    assert "absent" in app.message and "“Fit Tree” waited" in app.message


def test_a_fit_behind_a_step_follows_it(fitted, hold):
    app, release = fitted, hold("Step")
    add(app, "Step", FilterRows("z > 0"))
    app.fit()
    release()
    assert app.model.recipe == app.project.recipe != ()


def test_a_fit_that_ends_leaves_an_error_in_view(fitted, hold):
    app, release = fitted, hold("Fitting")
    app.fit()
    add(app, "Bad step", FilterRows("absent > 1"))
    release()
    assert app.model.name == "Tree 2" and "absent" in app.message


def test_models_with_and_without_under_sampling_are_compared(fitted):
    app, before = fitted, listed(fitted)
    add(app, "Under-sample", Resample())
    app.fit()
    lines = listed(app)
    assert lines[1][0] == "Tree 2" and lines[2].startswith("Fitted without “")
    assert lines[3:] == before[1:]
    compare = app.go("Evaluate") and app.tab("Compare")
    assert "DeLong" in compare.sentence.text() and "Tree 1" in compare.sentence.text()
    assert all("–" not in line[1:4] for line in app.cells(compare.board))


def test_findings_are_unsaved_work_and_outlast_undo_and_reopening(fitted, tmp_path):
    app = fitted
    app.state.edit("Move cutoff", lambda project: edits.set_cutoff(project, "Tree 1", 0.2))
    app.answering(choosing(tmp_path / "work.leafwise"))
    app.menu("File", "Save")
    pane = app.go("Tune")
    app.click(pane.start)
    assert app.state.unsaved
    found = app.cells(pane.search.grid)
    app.tab("Learning curve")
    app.press("Draw the learning curve")
    curve = app.cells(pane.learning.grid)
    app.go("Evaluate")
    app.tab("Compare")
    app.menu("Edit", "Undo: Move cutoff")
    app.menu("File", "Save")
    app.open(tmp_path / "work.leafwise")
    assert all(model.out_of_fold is not None for model in app.project.models)
    pane = app.go("Tune")
    assert app.cells(pane.search.grid) == found != []
    app.tab("Learning curve")
    assert app.cells(pane.learning.grid) == curve != []


def test_a_search_of_a_replaced_table_is_kept_but_shown_only_on_request(fitted, hold, tmp_path):
    app = fitted
    pane = app.go("Tune")
    app.click(pane.start)
    release = hold("Tuning")
    app.click(pane.start)
    import_rows(app, tmp_path / "february.csv", 200)
    release()
    assert len(app.project.tuning) == 1 and not pane.search.grid.isVisible()
    app.pick(pane.kept, "1. Decision tree for yes in january.csv")
    assert pane.search.grid.isVisible() and "another table" in pane.outdated.text.text()


def test_undo_stops_a_search_and_that_spares_the_one_before(fitted, hold):
    app = fitted
    pane = app.go("Tune")
    app.click(pane.start)
    (first,), release = app.project.tuning, hold("Tuning")
    app.click(pane.start)
    stopped = replace(first, trials=replace(first.trials, done=first.trials.done[:1]))
    next(iter(app.held)).progress.partial = stopped
    app.menu("Edit", "Undo: Tuning")
    release()
    assert app.project.tuning == (first, stopped) and names(app) == ["Baseline", "Tree 1"]


def test_a_new_table_names_the_roles_that_it_lacks_and_gets_its_own_event(fitted, tmp_path):
    app, table = fitted, mixed_table(200)
    app.state.edit("Weights", lambda project: edits.assign_role(project, ["weight"], Role.WEIGHTS))
    renamed = {"weight": replace(table["weight"], name="Weight")}
    renamed["yes"] = replace(table["yes"], levels=("stay", "left"))
    path = write(Table(tuple(renamed.get(c.name, c) for c in table.columns)), tmp_path / "new.csv")
    import_rows(app, path, None)
    assert "lacks the weights “weight”, so none is set. Did you mean “Weight”?" in app.message
    app.fit()
    assert app.workspace.target_bar.event_class.value == app.project.events["yes"] == "left"


def test_no_more_jobs_of_a_kind_run_than_there_are_cores(app, monkeypatch):
    monkeypatch.setenv("LEAFWISE_THREADS", "2")
    jobs, gate, started = app.state.jobs, threading.Event(), []

    def work(number):
        return lambda _: (started.append(number), gate.wait())

    long = [jobs.start(Job("Long", work(number), lane=Lane.LONG)) for number in range(5)]
    quick = jobs.start(Job("", lambda _: 7))
    app.until(lambda: quick.ready and len(started) == 2)
    assert [jobs.is_queued(each) for each in long] == [False, False, True, True, True]
    jobs.cancel(long[2])
    gate.set()
    app.settle()
    assert sorted(started) == [0, 1, 3, 4] and long[2].status is Status.CANCELLED
