"""The licences of everything in the bundle, gathered from what was really collected."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from scripts.bundling.contents import Entry

_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice)")
# PySide6's wheels carry no licence. The LGPL adds to the GPL, so both must go along.
_QT_LICENCES = [
    Path(__file__).with_name("licences") / f"{name}.txt" for name in ("LGPL-3", "GPL-3")
]
_COMMON_LICENCES = Path("/usr/share/common-licenses")
# Qt's modules that come under the GPL alone, and libraries that Python can drag in.
_GPL_ONLY = re.compile(
    r"Qt6?(Charts|Graphs|DataVisualization|VirtualKeyboard|Lottie|Bodymovin|Quick3D|QuickTimeline"
    r"|WaylandCompositor|NetworkAuth|HttpServer|Grpc|Mqtt|Coap)|lib(readline|gdbm)"
)
PREFACE = """\
Leafwise includes the software below, each part under its own licence.

Qt and PySide6 are used unmodified under the GNU Lesser General Public License, version 3. They are
separate libraries in this folder, which you may replace. Their source is at https://code.qt.io.
"""


def _python_packages(sources: set[Path]) -> Iterator[tuple[str, str]]:
    for package in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        files = package.files or []
        if package.name == "leafwise" or not any(Path(str(f.locate())) in sources for f in files):
            continue
        about = package.metadata.json
        named = str(about.get("license_expression") or about.get("license") or "")
        if (
            len(named) < 100
            and re.search(r"\bA?GPL", named)
            and not re.search(r"LGPL|\bOR\b|WITH", named)
        ):
            sys.exit(f"{package.name} is under {named} and must not be bundled.")
        licences = [
            f for f in files if _LICENCE_FILE.search(f.name) and f.suffix not in (".py", ".pyc")
        ]
        texts = dict.fromkeys(f.read_binary().decode(errors="replace") for f in licences)
        yield f"{package.name} {package.version}", "\n\n".join([named, *texts])


def _system_libraries(sources: set[Path]) -> Iterator[tuple[str, str]]:
    """Debian and its kin keep each package's licence in one known place."""
    if not shutil.which("dpkg-query"):
        return
    patterns = [
        f"*/{path.name}"
        for path in sources
        if path.parts[1] in ("lib", "usr") and (".so" in path.name or path.suffix == ".ttf")
    ]
    owners = subprocess.run(
        ["dpkg-query", "-S", *patterns], capture_output=True, text=True, check=False
    )
    for package in sorted({line.split(":")[0] for line in owners.stdout.splitlines()}):
        if (licence := Path("/usr/share/doc") / package / "copyright").exists():
            yield package, licence.read_text(errors="replace")
    for name in ("LGPL-2.1", "Apache-2.0"):  # the texts that those refer to
        yield name, (_COMMON_LICENCES / name).read_text()


def write(entries: list[Entry], work: Path) -> Path:
    if barred := [
        name for name, _, kind in entries if kind != "PYMODULE" and _GPL_ONLY.search(name)
    ]:
        sys.exit(f"These are under the GPL alone and must not be bundled: {barred}")
    sources = {Path(source) for _, source, _ in entries if source and Path(source).is_absolute()}
    homes = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    python = [
        (f"Python {sys.version.split()[0]}", path.read_text("utf-8"))
        for home in homes
        for path in home.glob("LICENSE*.txt")
    ]
    icons = [("Icons", x.read_text("utf-8")) for x in sources if x.match("icons/LICENSE.txt")]
    qt = [(path.stem, path.read_text("utf-8")) for path in _QT_LICENCES]
    parts = [*qt, *python, *icons, *_python_packages(sources), *_system_libraries(sources)]
    path = work / "THIRD-PARTY-NOTICES.txt"
    path.write_text(
        PREFACE + "".join(f"\n\n{'=' * 79}\n{name}\n{'=' * 79}\n{text}" for name, text in parts),
        "utf-8",
    )
    return path
