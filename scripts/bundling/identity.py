"""The bundle's icon, version and file type, in the forms that each system wants."""

import sys
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from gui.saving import PROJECT_SUFFIX

MAC_IDENTIFIER = "app.leafwise"


def write_icon(root: Path, work: Path) -> Path:
    suffix, side = {"win32": ("ico", 256), "darwin": ("icns", 512)}.get(sys.platform, ("png", 256))
    reader, path = QImageReader(str(root / "resources" / "icon.svg")), work / f"leafwise.{suffix}"
    reader.setScaledSize(QSize(side, side))
    if not reader.read().save(str(path)):
        sys.exit(f"The icon could not be written as {suffix}.")
    return path


def mac_properties(built_on: str) -> dict[str, Any]:
    """For Info.plist. Homebrew builds its libomp for the version of macOS that installs it."""
    project = f"{MAC_IDENTIFIER}.project"
    return {
        "LSMinimumSystemVersion": f"{built_on.partition('.')[0]}.0",
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": project,
                "UTTypeDescription": "Leafwise project",
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeTagSpecification": {"public.filename-extension": [PROJECT_SUFFIX[1:]]},
            }
        ],
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "Leafwise project",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [project],
            },
            # Tables belong to other programs, so Leafwise is only offered under Open With.
            {
                "CFBundleTypeName": "Table",
                "CFBundleTypeRole": "Viewer",
                "LSHandlerRank": "Alternate",
                "LSItemContentTypes": [
                    "public.comma-separated-values-text",
                    "public.tab-separated-values-text",
                    "org.openxmlformats.spreadsheetml.sheet",
                ],
            },
        ],
    }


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
