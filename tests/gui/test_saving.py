"""No save, recovery or quit replaces or drops work unasked."""

import os

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from analysis.core.errors import InputError
from analysis.prepare.steps.rows import FilterRows
from analysis.project.storage import load_project, save_project
from tests.gui.driver import choosing, clicking
from tests.gui.test_jobs_landing import add, import_rows, names
from tests.gui.test_nothing_lost import autosave
from tests.tables import mixed_table, write

Button = QMessageBox.StandardButton


@pytest.fixture
def path(app, tmp_path):
    """A project with one tree, which `app` has saved and still shows."""
    app.open(write(mixed_table(200), tmp_path / "january.csv"))
    app.fit("yes")
    app.answering(choosing(tmp_path / "work.leafwise"))
    app.menu("File", "Save")
    return tmp_path / "work.leafwise"


def saved_names(path):
    return [model.name for model in load_project(path).models][1:]


def pressing(text):
    return lambda box: next(each for each in box.buttons() if each.text() == text).click()


@pytest.mark.parametrize("answer", ["Keep both", "Replace it", "Cancel"])
def test_a_save_over_another_windows_work_asks_first(app, next_run, path, answer):
    other = next_run()
    other.open(path)
    other.workspace.bench.fit("glm")
    other.settle()
    times = path.stat()
    other.menu("File", "Save")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))  # a coarse clock must not hide it
    app.fit()
    app.answering(pressing(answer))
    app.menu("File", "Save")
    assert saved_names(path) == ["Tree 1", "Tree 2" if answer == "Replace it" else "GLM 1"]
    assert app.state.unsaved == (answer == "Cancel")
    if answer == "Keep both":
        assert app.state.file.path.name == "work (2).leafwise"
        assert saved_names(app.state.file.path) == ["Tree 1", "Tree 2"]


def test_a_save_that_is_overtaken_while_it_writes_replaces_nothing(app, path, hold):
    release = hold("Saving")
    app.fit()
    app.menu("File", "Save")
    path.write_bytes(b"newer work")
    release()
    assert path.read_bytes() == b"newer work" and "changed on disk" in app.message


def test_saves_in_quick_succession_ask_nothing_and_the_last_stands(app, path, hold):
    release = hold("Saving")
    for _ in range(2):
        app.fit()
        app.menu("File", "Save")
    release()
    assert saved_names(path) == ["Tree 1", "Tree 2", "Tree 3"] and not app.state.unsaved


def test_next_months_table_does_not_replace_last_months_project_unasked(app, path, tmp_path):
    before = path.read_bytes()
    import_rows(app, tmp_path / "february.csv", 150)
    assert names(app) == ["Baseline", "Tree 1"]
    app.answering(pressing("Keep both"))
    app.menu("File", "Save")
    assert path.read_bytes() == before and saved_names(app.state.file.path) == ["Tree 1"]


def test_recovered_work_is_a_copy_and_spares_what_was_saved_since(app, next_run, path):
    app.fit()
    autosave(app)
    app.window.recovery.autosave._copy.lock.unlock()  # as a crash would
    later = next_run()
    later.open(path)
    later.workspace.bench.fit("glm")
    later.settle()
    later.menu("File", "Save")
    later.press("Recover")
    assert names(later) == ["Baseline", "Tree 1", "Tree 2"] and later.state.unsaved
    assert later.window.windowTitle().startswith("work (recovered)")
    later.answering(lambda dialog: dialog.accept())
    later.menu("File", "Save")
    assert saved_names(path) == ["Tree 1", "GLM 1"]
    assert saved_names(path.with_stem("work (recovered)")) == ["Tree 1", "Tree 2"]


def test_quitting_during_a_fit_asks_and_can_wait_for_it(app, path, hold):
    release, asked = hold("Fitting"), []
    app.fit()
    app.answering(lambda box: (asked.append(box.text()), clicking(Button.Cancel)(box)))
    app.menu("File", "Quit")
    assert "Still running: “Fitting Tree 2”" in asked[0] and app.state.unfinished
    app.answering(pressing("Finish and save"))
    app.menu("File", "Quit")
    assert app.window.isVisible()
    release()
    assert saved_names(path) == ["Tree 1", "Tree 2"] and not app.window.isVisible()


def test_quitting_while_a_save_fails_keeps_the_window_open(app, path, hold):
    release = hold("Saving")
    app.fit()
    app.menu("File", "Save")
    app.menu("File", "Quit")
    path.unlink()
    path.mkdir()
    release()
    assert app.window.isVisible() and "could not be written" in app.message


@pytest.mark.parametrize("how", ["withdrawn", "failed"])
def test_a_quit_that_waits_for_a_job_can_be_withdrawn_and_stops_at_a_fault(app, path, hold, how):
    release, before = hold("Step"), path.read_bytes()
    add(app, "Step", FilterRows("z > 0" if how == "withdrawn" else "absent > 0"))
    app.answering(pressing("Finish and save"))
    app.menu("File", "Quit")
    if how == "withdrawn":
        pressing("Keep the project open")(QApplication.activeModalWidget())
    release()
    assert app.window.isVisible() and path.read_bytes() == before
    assert QApplication.activeModalWidget() is None and ("absent" in app.message) == (
        how == "failed"
    )


def test_opening_the_open_project_again_shows_what_has_just_been_saved(app, path):
    app.fit()
    app.answering(clicking(Button.Save))
    app.open(path)
    assert names(app)[1:] == saved_names(path) == ["Tree 1", "Tree 2"] and not app.state.unsaved


def test_neither_a_script_nor_an_export_replaces_a_project(app, path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="saved from the window"):
        save_project(app.project, path)
    app.state.write(path, lambda _: path.write_text("SELECT 1"))
    app.settle()
    assert path.read_bytes() == before and "is a Leafwise project" in app.message
