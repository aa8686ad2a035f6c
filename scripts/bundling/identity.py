"""The bundle's icon and version, in the forms that each system wants."""

import sys
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader


def write_icon(root: Path, work: Path) -> Path:
    suffix, side = {"win32": ("ico", 256), "darwin": ("icns", 512)}.get(sys.platform, ("png", 256))
    reader, path = QImageReader(str(root / "resources" / "icon.svg")), work / f"leafwise.{suffix}"
    reader.setScaledSize(QSize(side, side))
    if not reader.read().save(str(path)):
        sys.exit(f"The icon could not be written as {suffix}.")
    return path


def windows_version(version: str) -> Any:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, version.split(".")), 0)
    fields = {"ProductName": "Leafwise", "FileDescription": "Leafwise"}
    fields |= {"ProductVersion": version, "FileVersion": version}
    table = info.StringTable("040904B0", [info.StringStruct(*field) for field in fields.items()])
    english_unicode = info.VarFileInfo([info.VarStruct("Translation", [0x409, 0x4B0])])
    return info.VSVersionInfo(
        info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [info.StringFileInfo([table]), english_unicode],
    )
