"""From launch to the window, and to a first tree on a sample, as seen from outside the process.

python -m benchmarks.launch [PROGRAM]    It needs X11 with a window manager, and xdotool.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.processes import LEAFWISE

RUNS = 7
BARE_QT = (
    "from PySide6.QtWidgets import *; app = QApplication(); window = QWidget(); "
    "window.setWindowTitle('Leafwise'); window.show(); app.exec()"
)


def xdotool(*words: str) -> str:
    return subprocess.run(["xdotool", *words], capture_output=True, text=True).stdout.strip()


def wait_for_title(pattern: str) -> str:
    deadline = time.monotonic() + 60
    while not (window := xdotool("search", "--onlyvisible", "--name", pattern)):
        if time.monotonic() > deadline:
            sys.exit(f"No window got the title {pattern}")
        time.sleep(0.01)
    return window.split()[0]


def launch(command: list[str], fits: bool) -> tuple[float, float]:
    """The keys are pressed as soon as they can be, so the time holds no human's delay."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"XDG_CONFIG_HOME": home, "LEAFWISE_HOME": home}
        start = time.perf_counter()
        with subprocess.Popen(command, env=environment) as process:
            try:
                window = wait_for_title("^Leafwise$")
                shown = time.perf_counter() - start
                if fits:
                    xdotool("windowfocus", "--sync", window, "key", "alt+f", "m", "Return")
                    wait_for_title("^Breast cancer ")
                    xdotool("key", "ctrl+Return")
                    wait_for_title(r"^Breast cancer\*")  # the mark of unsaved work
                return shown, time.perf_counter() - start
            finally:
                process.kill()


def main() -> None:
    print("| Program | Window | First tree |\n|---|--:|--:|")
    contenders = {
        "An empty Qt window": [sys.executable, "-c", BARE_QT],
        "Leafwise": sys.argv[1:] or LEAFWISE,
    }
    for name, command in contenders.items():
        runs = [launch(command, name == "Leafwise") for _ in range(RUNS)]
        shown, fitted = map(statistics.median, zip(*runs, strict=True))
        print(f"| {name} | {shown:.2f} s | {f'{fitted:.2f} s' * (name == 'Leafwise')} |")


if __name__ == "__main__":
    main()
