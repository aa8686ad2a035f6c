import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox, QSplitter, QWidget

from analysis.data.samples import SAMPLES
from analysis.families.tree import fitting as tree_fitting
from gui import user_folder
from tests.gui.driver import choosing, clicking

CRASH = """
import os, signal
from gui.app import make_application
from gui.window import Window
from tests.gui.driver import Driver

application = make_application()
app = Driver(Window())
app.window.show()
app.press("Diabetes")
app.fit()
app.window.recovery.autosave.timer.start(0)
app.settle()
print(app.model.fitted.tree.leaf_count, flush=True)
os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
"""


def copies():
    return sorted(path.suffix for path in (user_folder.user_folder() / "autosave").glob("*"))


def autosave(app):
    timer = app.window.recovery.autosave.timer
    assert timer.isActive()
    timer.start(0)
    app.settle()


def test_work_is_recovered_after_a_crash(next_run, tmp_path):
    root = Path(__file__).parents[2]
    crashed = subprocess.run(
        [sys.executable, "-c", CRASH], cwd=root, capture_output=True, text=True
    )
    assert crashed.returncode != 0 and crashed.stdout, crashed.stderr
    later = next_run()
    assert "unsaved work on “Diabetes”" in later.window.recovery.text.text()
    later.press("Recover")
    assert later.model.fitted.tree.leaf_count == int(crashed.stdout)
    assert later.state.unsaved and ".leafwise" in copies() and not later.window.recovery.isVisible()
    later.answering(choosing(tmp_path / "kept"))
    later.menu("File", "Save")
    assert copies() == []


def test_a_living_windows_copy_is_not_offered_and_goes_with_its_work(app, next_run):
    app.press("Diabetes")
    assert not app.window.recovery.autosave.timer.isActive()
    app.fit()
    autosave(app)
    assert copies() == [".json", ".leafwise", ".lock"]
    assert os.name == "nt" or user_folder.user_folder().stat().st_mode & 0o077 == 0
    assert not next_run().window.recovery.isVisible()
    app.answering(clicking(QMessageBox.StandardButton.Discard))
    app.menu("File", "Close project")
    assert copies() == []


def test_an_autosave_that_cannot_write_says_so(app):
    user_folder.user_folder().write_text("a file is in the way")
    app.press("Diabetes")
    app.fit()
    autosave(app)
    assert app.message.startswith("Autosave is not working")


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda *_: np.empty(1 << 60, np.uint8), "not enough memory"),
        (lambda *_: 1 / 0, "did not expect"),
    ],
)
def test_a_failing_job_is_logged_and_leaves_the_project_usable(app, monkeypatch, fault, said):
    monkeypatch.setattr(user_folder.log, "handlers", [])
    monkeypatch.setattr(user_folder.faulthandler, "enable", lambda file: file.close())
    user_folder.start_log()
    app.press("Diabetes")
    before = app.project
    with monkeypatch.context() as broken:
        broken.setattr(tree_fitting, "grow_and_validate", fault)
        app.fit()
    assert said in app.message and app.project is before
    assert "Traceback" in Path(app.message.partition("details are in ")[2]).read_text("utf-8")
    user_folder.log.handlers[0].close()
    app.fit()
    assert app.model.name == "Tree 1"


def test_the_layout_is_remembered(app, next_run):
    app.press("Diabetes")
    app.window.resize(770, 640)
    divider = app.go("Data").findChildren(QSplitter)[0]
    divider.moveSplitter(divider.sizes()[0] - 40, 1)
    sizes, size = divider.sizes(), app.window.size()
    app.window.close()
    later = next_run()
    later.window.files.open_sample(SAMPLES[1])
    later.settle()
    assert later.window.height() == size.height()
    assert later.go("Data").findChildren(QSplitter)[0].sizes() == pytest.approx(sizes, abs=3)


def test_help_opens_on_the_panes_topic(app):
    app.press("Diabetes")
    app.go("Evaluate")
    app.menu("Help", "Help topics")
    pages = app.window.menus.help
    assert pages.page.toPlainText().startswith("ROC and cutoffs") and pages.topics.count() > 11
    for row in range(pages.topics.count()):
        pages.topics.setCurrentRow(row)
        text = pages.page.toPlainText()
        assert text.startswith(pages.topics.currentItem().text()) and not {"|", "*"} & set(text)
    pages.close()


def test_the_window_shows_before_the_heavy_libraries_load():
    code = (
        "import sys; from gui.app import make_application; from gui.window import Window\n"
        "application = make_application(); Window().show(); print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True
    )
    heavy = {"numba", "pandas", "pyarrow", "pyqtgraph", "scipy", "sklearn", "lightgbm", "docx"}
    assert "gui.window" in loaded.split() and not heavy & set(loaded.split())


def test_an_error_in_a_method_that_qt_calls_is_an_ordinary_error(app):
    class Faulty(QWidget):
        def showEvent(self, event):
            [].pop()

    with pytest.raises(IndexError):
        Faulty(app.window).show()


def test_a_project_can_be_closed_from_behind_the_import_preview(app, tmp_path):
    app.press("Diabetes")
    (tmp_path / "days.csv").write_text("when,x\n01/02/2024,1\n03/04/2024,2\n")
    app.open(tmp_path / "days.csv")
    assert app.window.files.preview.isVisible()
    app.menu("File", "Close project")
    assert app.window.start.isVisible()
