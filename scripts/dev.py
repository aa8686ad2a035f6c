#!/usr/bin/env python3
"""Set up, run, test, lint and bundle Leafwise. Needs nothing but Python."""

import argparse
import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")

# What the wheels of Qt and LightGBM expect of the system: each library with its Debian and its
# Fedora package. Fontconfig's package brings a font along.
SYSTEM_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libgomp.so.1": ("libgomp1", "libgomp"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def call(*command: str | Path) -> None:
    status = subprocess.run(command, cwd=ROOT, check=False).returncode
    if status:
        sys.exit(status)


def python(*arguments: str) -> None:
    call(TOOLS / "python", *arguments)


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_libraries() -> None:
    missing = [library for library in SYSTEM_LIBRARIES if not can_load(library)]
    if not missing:
        return
    if shutil.which("apt-get"):
        packages = " ".join(SYSTEM_LIBRARIES[library][0] for library in missing)
        commands = ["apt-get update", f"apt-get install -y --no-install-recommends {packages}"]
    elif shutil.which("dnf"):
        packages = " ".join(sorted({SYSTEM_LIBRARIES[library][1] for library in missing}))
        commands = [f"dnf install -y {packages}"]
    else:
        print("The window needs the packages that provide:", *missing, file=sys.stderr)
        return
    # `sudo -n` fails at once where a password would be needed.
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    may_install = not prefix or shutil.which("sudo")
    if may_install and all(
        subprocess.run([*prefix, *command.split()], check=False).returncode == 0
        for command in commands
    ):
        return
    by_hand = " && ".join(f"sudo {command}" for command in commands)
    print(f"The window needs system libraries. Install them with:\n  {by_hand}", file=sys.stderr)


def setup() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script meets whatever Python there is
        sys.exit("Leafwise needs Python 3.11 or newer.")
    if sys.platform == "linux":
        install_system_libraries()
    pins = (ROOT / "constraints.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    wanted = hashlib.sha256(pins + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("pip", path=TOOLS):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", ".[dev]")
    print("Compiling the tree engine…", flush=True)
    python("-m", "analysis.models.warm_up")
    python("-m", "compileall", "-q", "analysis", "gui")  # as pip does for the libraries
    stamp.write_text(wanted)


def lint() -> None:
    python("-m", "ruff", "check", ".")
    python("-m", "ruff", "format", "--check", ".")
    python("-m", "mypy")
    call(TOOLS / "lint-imports")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["setup", "run", "test", "lint", "bundle", "archive"])
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="passed on to the app or to pytest")
    arguments = parser.parse_args()
    setup()
    if arguments.task == "run":
        # Not from ROOT: a file named on the command line is relative to the caller's folder.
        sys.exit(subprocess.run([TOOLS / "leafwise", *arguments.rest], check=False).returncode)
    elif arguments.task == "test":
        python("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments.rest)
    elif arguments.task == "lint":
        lint()
    elif arguments.task == "bundle":
        python("-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "build.spec")
    elif arguments.task == "archive":
        python("-m", "scripts.bundling.archive")


if __name__ == "__main__":
    main()
