#!/usr/bin/env python3
"""Set up, run, test, lint and bundle Leafwise. Needs nothing but Python."""

from __future__ import annotations  # so that an old Python gets as far as being told so

import argparse
import ctypes
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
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
# The two folders in which LightGBM's wheel looks: Homebrew's and MacPorts'.
MAC_OPENMP = ("/opt/homebrew/opt/libomp/lib/libomp.dylib", "/opt/local/lib/libomp/libomp.dylib")
WINDOWS_RUNTIME = ("vcomp140.dll", "msvcp140.dll")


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


def this_system() -> tuple[str, str, str]:
    """Its name, the processor that this Python was built for, and macOS's or glibc's version."""
    if sys.platform == "win32":  # platform.machine() would see through an emulator
        return sys.platform, sysconfig.get_platform().replace("win-", ""), ""
    version = platform.mac_ver()[0] if sys.platform == "darwin" else platform.libc_ver()[1]
    return sys.platform, platform.machine(), version


def why_no_wheels(python: tuple[int, int], system: str, processor: str, version: str) -> str:
    """Of constraints.txt. Without them pip would try to compile, and fail in many screens."""
    release = tuple(int(part) for part in version.split(".")[:2] if part)
    if not (3, 11) <= python <= (3, 14):
        return f"It needs Python 3.11 to 3.14, and this is {python[0]}.{python[1]}."
    if system == "win32" and processor != "amd64":
        return (
            "LightGBM and pyarrow have no wheels for Windows on Arm, or for 32 bits. "
            "Install the Python for x86-64, which Windows 11 on Arm can emulate."
        )
    if system == "darwin" and processor != "arm64":
        return "numba has no wheels for Intel Macs. On Apple silicon, install the Python for arm64."
    if system == "darwin" and release < (14,):
        return f"Qt's wheels need macOS 14 or later, and this is {version}."
    if system == "linux":
        oldest = {"x86_64": (2, 34), "aarch64": (2, 39)}.get(processor)
        if oldest is None or release < oldest:
            return "Qt's wheels need glibc 2.34 or later on x86-64, or 2.39 or later on Arm."
    return ""


def missing_for_boosting(system: str) -> str:
    """LightGBM's wheels leave OpenMP to the system. The bundles carry it."""
    if system == "darwin" and not any(Path(each).exists() for each in MAC_OPENMP):
        return "Boosting needs OpenMP. Install it with:\n  brew install libomp"
    if system == "win32" and not all(map(can_load, WINDOWS_RUNTIME)):
        return "Boosting needs Microsoft's Visual C++ Redistributable for x64. Install it."
    return ""


def setup() -> None:
    if reason := why_no_wheels(sys.version_info[:2], *this_system()):
        sys.exit(f"Leafwise cannot be set up here. {reason}")
    if sys.platform == "linux":
        install_system_libraries()
    if advice := missing_for_boosting(sys.platform):
        print(advice, file=sys.stderr)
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
