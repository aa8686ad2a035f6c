"""Packs the bundle into one file to hand out. A Linux bundle that is too large is refused."""

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from analysis import VERSION

DIST = Path(__file__).resolve().parents[2] / "dist"
MOST_LINUX_BYTES = 600_000_000


def unpacked_bytes(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def disk_image(app: Path, image: str) -> str:
    """The app beside a link to Applications, onto which to drag it."""
    with tempfile.TemporaryDirectory() as folder:
        # ditto keeps the links and signatures that an app needs.
        subprocess.run(["ditto", app, Path(folder) / app.name], check=True)
        (Path(folder) / "Applications").symlink_to("/Applications")
        options = ["-volname", "Leafwise", "-fs", "HFS+", "-format", "ULFO", "-ov"]
        subprocess.run(["hdiutil", "create", *options, "-srcfolder", folder, image], check=True)
    return image


def main() -> None:
    if not (DIST / "leafwise").is_dir():
        sys.exit("There is no bundle yet. Run: python3 scripts/dev.py bundle")
    size = unpacked_bytes(DIST / "leafwise")
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    stem = str(DIST / f"leafwise-{VERSION}-{system}-{platform.machine().lower()}")
    if system == "linux" and size > MOST_LINUX_BYTES:
        sys.exit(f"The bundle is {size / 1e6:.0f} MB, over its {MOST_LINUX_BYTES / 1e6:.0f} MB.")
    if system == "macos":
        archive = disk_image(DIST / "Leafwise.app", f"{stem}.dmg")
    else:
        archive = shutil.make_archive(
            stem, "gztar" if system == "linux" else "zip", DIST, "leafwise"
        )
    print(
        f"{Path(archive).name}: {Path(archive).stat().st_size / 1e6:.0f} MB, {size / 1e6:.0f} MB "
        "unpacked"
    )


if __name__ == "__main__":
    main()
