import os
import threading

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def app(qtbot, tmp_path, monkeypatch):
    """A driver of the real window. The test fails if it leaves a thread behind."""
    import gc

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
    assert not [each for each in threading.enumerate() if each.name.startswith("leafwise")]
