import gc
import os
import threading

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # without a screen Qt knows none of Windows' fonts, and draws wide boxes
    os.environ.setdefault("QT_QPA_FONTDIR", os.environ["WINDIR"] + r"\Fonts")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command line has it


@pytest.fixture(scope="session")
def qapp(qapp):
    from PySide6.QtGui import QFont

    if os.name == "nt":  # or Qt would take the first in the folder
        qapp.setFont(QFont("Segoe UI", 9))
    return qapp


@pytest.fixture
def app(qtbot, tmp_path, monkeypatch):
    """A driver of the real window. The test fails if it leaves a thread behind."""
    from PySide6.QtCore import QSettings
    from PySide6.QtGui import QGuiApplication

    from gui.window import Window
    from tests.gui.driver import Driver

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    monkeypatch.setenv("LEAFWISE_HOME", str(tmp_path / "home"))
    gc.disable()  # as in the app: Qt objects must not be collected on a worker
    window = Window()
    window.show()
    driver = Driver(window)
    yield driver
    window.state.open(None)
    assert window.state.jobs.wait(60)
    driver.settle()
    QGuiApplication.clipboard().clear()  # without a screen, Qt would free it after Python has ended
    window.deleteLater()
    driver.settle()
    gc.enable()
    gc.collect()
    gc.freeze()  # or each later test would search all the libraries' objects again
    assert not [each for each in threading.enumerate() if each.name.startswith("leafwise")]


@pytest.fixture
def damaged(tmp_path):
    """Format 1's project with its last rows gone, as when a fit landed on another table."""
    import io
    import json
    import zipfile
    from pathlib import Path

    import numpy as np

    path, kinds = tmp_path / "damaged.leafwise", ("Baseline", "Tree 1", "GLM 1", "Forest 1")
    released = Path(__file__).parent / "project" / "released" / "format-1.leafwise"
    with zipfile.ZipFile(released) as old, zipfile.ZipFile(path, "w") as new:
        document = json.loads(old.read("project.json"))
        project = document["project"]
        project["models"] = [each for each in project["models"] if each["name"] in kinds]
        project["selected"] = "Tree 1"
        new.writestr("project.json", json.dumps(document))
        columns = {each["values"] for each in project["source"]["columns"]}
        for name in set(old.namelist()) - {"project.json"}:
            contents = io.BytesIO(old.read(name))
            if name in columns:
                values, contents = np.load(contents), io.BytesIO()
                np.save(contents, values[:-20])
            new.writestr(name, contents.getvalue())
    return path
