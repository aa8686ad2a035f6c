"""Makes the Windows installer from the Windows bundle: python3 -m scripts.bundling.installer FOLDER

It runs on Debian with the package `nsis`, and needs no .venv. NSIS's own build for Windows has no
parts for a 64-bit installer.
"""

import argparse
import subprocess
from pathlib import Path

from analysis import VERSION
from scripts.bundling.archive import DIST, unpacked_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one that holds leafwise.exe")
    bundle = parser.parse_args().folder.resolve()
    if not (bundle / "leafwise.exe").is_file():
        parser.error(f"{bundle} holds no leafwise.exe.")
    DIST.mkdir(exist_ok=True)
    installer = DIST / f"leafwise-{VERSION}-windows-setup.exe"
    values = {"VERSION": VERSION, "BUNDLE": bundle, "INSTALLER": installer}
    values["KILOBYTES"] = unpacked_bytes(bundle) // 1024
    defines = [f"-D{name}={value}" for name, value in values.items()]
    script = Path(__file__).with_suffix(".nsi")
    subprocess.run(["makensis", "-V2", "-WX", *defines, script], check=True)
    print(f"{installer.name}: {installer.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
