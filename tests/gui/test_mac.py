"""What a Mac does in its own way, which Qt lets us act out on any system."""

import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from analysis.prepare.steps.scales import Bin
from analysis.project.recipe_edits import add_steps

ROOT = Path(__file__).parents[2]
DOUBLE_CLICK = """
import os, sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent
from gui import app

folder, file = sys.argv[1:]
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
os.environ["LEAFWISE_HOME"] = folder

class Watched(app.Window):
    def __init__(self):
        super().__init__()
        # As at a launch from the Finder, the event is waiting before the window shows.
        app.QApplication.postEvent(app.QApplication.instance(), QFileOpenEvent(file))
        self.state.opened.connect(self.tell)
        QTimer.singleShot(120_000, lambda: os._exit(1))

    def tell(self):
        print(self.state.title, flush=True)
        os._exit(0)

app.Window, app._load_engine = Watched, lambda progress: None
app.main()
"""


def test_a_file_from_the_finder_opens(tmp_path):
    command = [sys.executable, "-c", DOUBLE_CLICK, tmp_path, ROOT / "resources/formats/loans.csv"]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "loans.csv"


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_either_key_deletes_a_model_and_a_step(app, key):
    app.press("Diabetes")
    app.fit()
    name = app.model.name
    app.select_model(name)
    app.key(app.workspace.models.list, key)
    assert name not in [model.name for model in app.project.models]

    app.state.edit("Step", lambda project: add_steps(project, [Bin("age")]))
    recipe = app.go("Data").recipe.grid
    app.click_row(recipe, 0)
    app.key(recipe, key)
    assert app.project.recipe == ()
