"""Installs Leafwise, uses it as a person would, and uninstalls it. It needs nothing but Python.

On a Windows that has no Leafwise: python scripts/try_installer.py dist/leafwise-*-setup.exe
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

assert sys.platform == "win32"
import winreg  # noqa: E402

PATIENCE_SECONDS = 300
WM_CLOSE = 0x0010
FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "Leafwise")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Leafwise.lnk")
KEYS = (
    r"Software\Classes\.leafwise",
    r"Software\Classes\Leafwise.Project",
    r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Leafwise",
)


def has_key(name: str) -> bool:
    try:
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, name).Close()
    except FileNotFoundError:
        return False
    return True


def traces() -> list[bool]:
    return [FOLDER.exists(), SHORTCUT.exists(), *map(has_key, KEYS)]


def expect(what: str, holds: Callable[[], object], seconds: float = 0) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() >= deadline:
            sys.exit(f"Not so: {what}")
        time.sleep(0.5)
    print("ok:", what, flush=True)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def open_a_project(folder: Path, installer: Path) -> None:
    table, project = folder / "rows.csv", folder / "예측 모델 1.leafwise"
    table.write_text("x,y\n" + "".join(f"{x % 10},{x % 10 + x / 100}\n" for x in range(100)))
    fit = ("fit", table, "--target", "y", "--model", "tree", "--save", project)
    expect("the command line saves a project", lambda: succeeds(FOLDER / "leafwise-cli.exe", *fit))

    def window() -> int:
        return ctypes.windll.user32.FindWindowW(None, f"{project.name} – Leafwise")

    os.startfile(project)
    expect("a double click opens it", window, PATIENCE_SECONDS)
    expect("a running Leafwise is not replaced", lambda: not succeeds(installer, "/S"))
    ctypes.windll.user32.PostMessageW(window(), WM_CLOSE, 0, 0)
    expect("the window closes", lambda: not window(), PATIENCE_SECONDS)


def main() -> None:
    installer = Path(sys.argv[1]).resolve()
    expect("Leafwise is not installed yet", lambda: not any(traces()))
    expect("it installs", lambda: succeeds(installer, "/S") and all(traces()))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        open_a_project(Path(folder), installer)
    (stale := FOLDER / "_internal" / "of an earlier version.dll").touch()
    expect("it installs over itself", lambda: succeeds(installer, "/S"), PATIENCE_SECONDS)
    expect("the earlier version has gone", lambda: not stale.exists())
    expect("the self-test passes", lambda: succeeds(FOLDER / "leafwise-cli.exe", "selftest"))
    # The uninstaller ends at once, and a copy of it does the work.
    expect("the uninstaller starts", lambda: succeeds(FOLDER / "uninstall.exe", "/S"))
    expect("nothing is left", lambda: not any(traces()), PATIENCE_SECONDS)


if __name__ == "__main__":
    main()
