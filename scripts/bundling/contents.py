"""What goes into the bundle, and what stays out."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports, resolve_library_path
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from analysis.export.report.setup_sections import LIBRARIES

Entry = tuple[str, str, str]  # the name in the bundle, the source, and PyInstaller's type

OPTIMISATION = 2  # without docstrings, which are a quarter of the bytecode
# Imported from compiled code or by name, where PyInstaller cannot see it.
HIDDEN_IMPORTS = [
    *collect_submodules("analysis.cli"),
    *collect_submodules("analysis.families"),
    "clevercsv.cabstraction",
    "clevercsv.cparser",
    "pyreadstat._readstat_writer",
    "pyreadstat.worker",
    "sklearn.datasets.data",
    "sklearn.datasets.descr",
]
EXCLUDED_MODULES = [
    *("readline", "_gdbm", "_dbm"),  # these link to GPL libraries
    *("tkinter", "curses", "sqlite3", "duckdb", "IPython", "matplotlib", "pygments", "rich"),
    "lightgbm.dask",  # it fails to load without docstrings
    *("scipy.signal", "scipy.io._fast_matrix_market._fmm_core", "pydoc_data"),
    *(f"pyarrow._{name}" for name in ("acero", "substrait", "orc", "json", "feather")),
    *(f"pyarrow._dataset{name}" for name in ("", "_orc", "_parquet", "_parquet_encryption")),
    # Only functions of statsmodels that are never called import these, and through them its models.
    *("statsmodels.tsa", "statsmodels.iolib", "patsy", "formulaic"),
    *("lxml.objectify", "lxml.html", "lxml.isoschematron", "pyqtgraph.opengl"),
    *("hypothesis", "mypy", "pytest", "setuptools", "PyInstaller"),
    *(f"pyarrow.{name}" for name in ("flight", "_flight", "_s3fs", "_gcsfs", "_azurefs", "_hdfs")),
    *(f"{name}.tests" for name in ("numba", "pandas", "pyarrow", "rdata")),
    *(f"numba.np.ufunc.{name}pool" for name in ("omp", "tbb")),
    *(f"PySide6.Qt{name}" for name in ("Network", "Qml", "Quick", "Sql", "UiTools", "Designer")),
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),  # see without_opengl.py
]
# Qt links to these, though Leafwise draws without OpenGL. They only pass calls on to a driver.
_LEFT_TO_THE_SYSTEM = (
    "libEGL.so.1",
    "libGL.so.1",
    "libGLX.so.0",
    "libGLdispatch.so.0",
    "libxcb.so.1",
)
_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf")
_UNWANTED = re.compile(
    r"""
      \.(c|cc|h|hpp|pyx|pxd|pxi|pyi|lib|a)$
    | (^|/)(tests|include|translations)/
    | sklearn/datasets/images/ | pyqtgraph/icons/peegee/
    | libarrow_python(_\w+\.so[.\d]*|\.so|\.so\.\d+\.[.\d]+)$  # unused, or a mere copy
    | (Qt|PySide6)/plugins/(tls|networkinformation|generic|egldeviceintegrations|wayland-graphics)
    | virtualkeyboard | libqgtk3 | libq(vnc|linuxfb|eglfs|minimal|vkkhr)
    | opengl32sw | q(direct2d|minimal)\.dll
    | imageformats/(lib)?q(?!svg|ico)
    """,
    re.VERBOSE,
)


def compile_kernels(root: Path, work: Path) -> Path:
    """For any processor of this family, so that the bundle compiles nothing."""
    sources = [*sorted(root.glob("analysis/**/kernels/*.py")), root / "constraints.txt"]
    sources += [*sorted(root.glob("analysis/**/warm_up.py")), root / "analysis/core/compiled.py"]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + sys.version.encode())
    cache = work / f"kernels-{digest.hexdigest()[:16]}"
    environment = os.environ | {"LEAFWISE_KERNEL_CACHE": str(cache)}
    cache.mkdir(parents=True, exist_ok=True)
    # The cache is keyed by bytecode, so this must be optimised as the bundle's is.
    command = [sys.executable, f"-{'O' * OPTIMISATION}", "-m", "analysis.models.warm_up"]
    subprocess.run(command, cwd=root, env=environment, check=True)
    return cache


def data_files(root: Path) -> list[tuple[str, str]]:
    files = (
        path for path in (root / "resources").rglob("*.*") if path.suffix not in (".py", ".pyc")
    )
    found = [(str(path), str(path.parent.relative_to(root))) for path in files]
    # python-docx reaches its templates by way of this folder, so it must exist.
    found += collect_data_files("docx", include_py_files=True, includes=["parts/__init__.py"])
    # A report names these libraries' versions.
    return found + [each for name in LIBRARIES for each in copy_metadata(name)]


def system_files() -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The libraries and the font that PyInstaller expects of Linux, but a minimal one lacks."""
    if sys.platform != "linux":
        return [], []
    libraries = [resolve_library_path(name) for name in _LEFT_TO_THE_SYSTEM]
    fonts = [next(Path("/usr/share/fonts").rglob(name), None) for name in _FONTS]
    if not all(libraries + fonts):
        sys.exit(f"The bundle needs {', '.join(_LEFT_TO_THE_SYSTEM + _FONTS)} on this system.")
    return [(each, ".") for each in libraries], [(str(each), "resources/fonts") for each in fonts]


def _is_plain_library(name: str) -> bool:
    """Loaded only because another binary links to it, unlike a plug-in or a Python module."""
    return (
        bool(re.fullmatch(r"(PySide6/Qt/lib/|pyarrow/)?lib[^/]+\.so[.\d]*", name))
        and "python" not in name
    )


def _unlinked(binaries: list[Entry]) -> set[str]:
    """The libraries that only left-out parts needed."""
    libraries = {Path(name).name: source for name, source, _ in binaries if _is_plain_library(name)}
    pending = [source for name, source, _ in binaries if not _is_plain_library(name)]
    while pending:
        needed = (name for name, _ in get_imports(pending.pop()))
        pending += [libraries.pop(name) for name in list(needed) if name in libraries]
    return set(libraries)


def _stripped(entry: Entry, work: Path) -> Entry:
    """Symbol tables are a tenth of the bundle. Stripping breaks libraries that wheels patched."""
    name, source, kind = entry
    if kind == "SYMLINK" or ".libs/" in name or ".so" not in name:
        return entry
    copy = work / "stripped" / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-unneeded", "-o", copy, source], check=True)
    return name, str(copy), kind


def _without_twins(binaries: list[Entry]) -> list[Entry]:
    """NumPy and SciPy each carry the same Fortran library. Its name has a hash of its contents."""
    first: dict[str, str] = {}
    kept = []
    for name, source, kind in binaries:
        is_vendored = ".libs/" in name and kind != "SYMLINK"
        original = first.setdefault(Path(name).name, name) if is_vendored else name
        kept.append(
            (name, source, kind) if original == name else (name, f"../{original}", "SYMLINK")
        )
    return kept


def slimmed(binaries: list[Entry], work: Path) -> list[Entry]:
    if sys.platform != "linux":
        return binaries
    return [_stripped(each, work) for each in _without_twins(binaries)]


def trimmed(binaries: list[Entry], datas: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    def wanted(entries: list[Entry], dropped: set[str]) -> list[Entry]:
        return [
            (name, source, kind)
            for name, source, kind in entries
            if Path(name).name not in dropped
            and not _UNWANTED.search(Path(source if kind == "SYMLINK" else name).as_posix())
        ]

    binaries = wanted(binaries, set())
    dropped = _unlinked(binaries) if sys.platform == "linux" else set()
    return wanted(binaries, dropped), wanted(datas, dropped)
