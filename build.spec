# The bundle for Linux, Windows and macOS: python3 scripts/dev.py bundle
import platform
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF

ROOT, WORK = Path(CONF["specpath"]), Path(CONF["workpath"])
sys.path.insert(0, str(ROOT))

from analysis import VERSION  # noqa: E402
from scripts.bundling import contents, identity, notices  # noqa: E402

system_libraries, fonts = contents.system_files()
found = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(contents.compile_kernels(ROOT, WORK)), "kernel_cache"),
        *contents.data_files(ROOT),
        *fonts,
    ],
    binaries=system_libraries,
    hiddenimports=contents.HIDDEN_IMPORTS,
    excludes=contents.EXCLUDED_MODULES,
    runtime_hooks=[str(ROOT / "scripts/bundling/without_opengl.py")],
    optimize=contents.OPTIMISATION,
)
binaries, datas = contents.trimmed(found.binaries, found.datas)
datas.append(
    ("THIRD-PARTY-NOTICES.txt", str(notices.write([*found.pure, *binaries, *datas], WORK)), "DATA")
)
code, icon = PYZ(found.pure), str(identity.write_icon(ROOT, WORK))


def program(name, console):
    return EXE(
        code,
        found.scripts,
        [("O", None, "OPTION")] * contents.OPTIMISATION,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        version=identity.windows_version(VERSION) if sys.platform == "win32" else None,
        upx=False,
    )


# On Windows a program is either a window or a console, so the commands get one of their own.
programs = [program("leafwise", console=sys.platform == "linux")]
if sys.platform == "win32":
    programs.append(program("leafwise-cli", console=True))
folder = COLLECT(*programs, contents.slimmed(binaries, WORK), datas, name="leafwise", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Leafwise.app",
        icon=icon,
        version=VERSION,
        bundle_identifier=identity.MAC_IDENTIFIER,
        info_plist=identity.mac_properties(platform.mac_ver()[0]),
    )
