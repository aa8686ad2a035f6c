"""statsmodels takes half a second to load, so only a regression may ask for it."""

import os
import subprocess
import sys
from pathlib import Path

from tests.tables import mixed_table, write

PROGRAM = """
import contextlib, sys

import main
from analysis.core.progress import Progress
from analysis.models.registry import families, family_of
from gui.app import make_application
from gui.window import Window

def run(command):
    sys.argv = ["leafwise", *command.split()]
    with contextlib.suppress(SystemExit):
        assert not main.main()

list(families())
run("--help")
for kind in ("tree", "forest --set trees=5"):
    run(f"fit table.csv --target claims --exposure exposure --json --model {kind}")
application, window = make_application(), Window()
window.show()
application.processEvents()
window.close()
assert "statsmodels" not in sys.modules

family_of("glm").warm_up(Progress())
loaded = {name for name in sys.modules if name.startswith("statsmodels")}
assert loaded
run("fit table.csv --target claims --exposure exposure --json --model glm")
assert loaded == {name for name in sys.modules if name.startswith("statsmodels")}
"""


def test_statsmodels_is_loaded_by_the_warm_up_of_a_regression_and_no_sooner(tmp_path):
    write(mixed_table(200), tmp_path / "table.csv")
    settings = {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "QT_QPA_PLATFORM": "offscreen",
        **dict.fromkeys(["LEAFWISE_HOME", "XDG_CONFIG_HOME"], str(tmp_path)),
    }
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('"fit_seconds"') == 3 and "deviance" in done.stdout
