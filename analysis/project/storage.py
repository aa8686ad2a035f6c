"""The project file: a zip of one JSON document and the arrays that it points to."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import cattrs
import numpy as np
from cattrs.errors import ForbiddenExtraKeysError
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from analysis import VERSION
from analysis.core.errors import InputError
from analysis.core.files import replacing, why_unreadable
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted
from analysis.data.sources import TableStep
from analysis.data.table import Column, Table
from analysis.models.protocol import Fitted
from analysis.models.registry import fitted_type
from analysis.prepare.step import Step
from analysis.prepare.steps import STEPS
from analysis.project.integrity import BrokenModel, check_project
from analysis.project.migration import Document, migrate, with_rows_accounted_for
from analysis.project.project import Project
from analysis.project.table_edits import TABLE_STEPS

FORMAT = 2
DOCUMENT = "project.json"
MOST_UNPACKED_BYTES = 16 << 30
MOST_DOCUMENT_BYTES = 1 << 30
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_KEYS = {"format", "written_by", "saved_from", "project", "tables"}
# What a file that is not as it should be can raise, on its way to becoming a project.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    ForbiddenExtraKeysError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _converter() -> cattrs.Converter:
    """Dataclasses become JSON objects. A step or a fitted model says which kind it is."""
    converter = make_converter(forbid_extra_keys=True, detailed_validation=False)

    def by_tag(base: type, kind_of: Callable[[str], type]) -> None:
        def write(value: Any) -> dict[str, Any]:
            return {"type": value.tag} | make_dict_unstructure_fn(type(value), converter)(value)

        def read(fields: dict[str, Any], _: type) -> Any:
            kind = kind_of(fields["type"])
            rest = {name: value for name, value in fields.items() if name != "type"}
            return make_dict_structure_fn(kind, converter)(rest, kind)

        converter.register_unstructure_hook_func(lambda hint: hint is base, write)
        converter.register_structure_hook_func(lambda hint: hint is base, read)

    by_tag(Step, STEPS.__getitem__)
    by_tag(TableStep, TABLE_STEPS.__getitem__)
    by_tag(Fitted, fitted_type)
    return converter


def _refuse_unknown(fields: Mapping[str, Any], known: set[str]) -> None:
    if unknown := fields.keys() - known:
        raise ForbiddenExtraKeysError("", Project, unknown)


def _relative(path: Path, folder: Path) -> str:
    """So that a project can move with its files, and does not say where its author keeps it."""
    path, folder = path.absolute(), folder.absolute()
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def _located(text: str | None, folder: Path) -> Path | None:
    """Never on another machine, or merely opening someone's project would contact that."""
    if text is None or PureWindowsPath(text).drive.startswith("\\\\"):
        return None
    return Path(os.path.normpath(folder.absolute() / text))


def _project_in(
    document: Document,
    folder: Path,
    array_named: Callable[[str], np.ndarray],
    progress: Progress,
    originals: Sequence[Table] = (),
) -> Project:
    """Checked. `originals` stand in for its tables, so that their recipes need not run again."""
    converter, tables = _converter(), dict[int, Table]()
    converter.register_structure_hook(np.ndarray, lambda name, _: array_named(name))
    converter.register_structure_hook(Table, lambda number, _: tables[number])
    converter.register_structure_hook(Path | None, lambda text, _: _located(text, folder))
    migrate(document)
    _refuse_unknown(document, _KEYS)
    for number, fields in enumerate(document["tables"]):
        _refuse_unknown(fields, {"columns"})
        tables[number] = Table(converter.structure(fields["columns"], tuple[Column, ...]))
    tables |= dict(enumerate(originals))
    try:
        project = converter.structure(document["project"], Project)
        project = with_rows_accounted_for(project) if document["format"] == 1 else project
        check_project(project, progress)
    except InputError as error:
        raise ValueError(str(error)) from error
    return project


def _checked_document(
    project: Project, folder: Path, saved_from: str, progress: Progress
) -> tuple[bytes, dict[str, np.ndarray]]:
    """The JSON and its arrays, once they have been read back as opening will read them."""
    names, arrays, tables = dict[int, str](), dict[str, np.ndarray](), dict[Table, int]()

    def refer(array: np.ndarray) -> str:
        name = names.setdefault(id(array), f"arrays/{len(names)}.npy")
        arrays[name] = array
        return name

    converter = _converter()
    converter.register_unstructure_hook(np.ndarray, refer)
    converter.register_unstructure_hook(Path, lambda path: _relative(path, folder))
    converter.register_unstructure_hook(Table, lambda table: tables.setdefault(table, len(tables)))
    try:
        document = {
            "format": FORMAT,
            "written_by": VERSION,
            "saved_from": saved_from,
            "project": converter.unstructure(project.without_unused_tables()),
            "tables": [{"columns": converter.unstructure(each.columns)} for each in tables],
        }
        text = json.dumps(document, ensure_ascii=False, allow_nan=False)
        encoded = text.encode(errors="backslashreplace")
        total = sum(array.nbytes for array in arrays.values()) + len(encoded)
        if total > 0.99 * MOST_UNPACKED_BYTES or len(encoded) > MOST_DOCUMENT_BYTES:
            raise InputError("This project is too large to save. Delete some of its models.")
        _project_in(json.loads(encoded), folder, arrays.__getitem__, progress, list(tables))
    except DAMAGE as error:
        remedy = (
            f"Refit or delete {error.name}" if isinstance(error, BrokenModel) else "Undo a step"
        )
        raise InputError(
            "The project was not saved, since it would not open again. Any earlier file is "
            f"untouched. {remedy}, and save again."
        ) from error
    return encoded, arrays


def _fingerprint(archive: zipfile.ZipFile) -> Hashable:
    return tuple((each.filename, each.file_size, each.CRC) for each in archive.infolist())


def fingerprint(path: Path) -> Hashable:
    """It changes with the contents, whatever the clock says. None if there is no file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _fingerprint(archive)
    except DAMAGE:
        return "not a project" if path.exists() else None


def document_at(path: Path) -> Document:
    """Unchecked, and empty if there is none."""
    try:
        with zipfile.ZipFile(path) as archive:
            return dict(_read_document(archive, path.name))
    except (InputError, *DAMAGE):
        return {}


def save_project(
    project: Project,
    path: Path,
    progress: Progress | None = None,
    saved_from: str = "script",
    last_check: Callable[[], None] = lambda: None,
) -> Hashable:
    """Gives the file's fingerprint. `last_check` may raise, just before it is put in place."""
    progress = progress or Progress()
    if saved_from == "script" and document_at(path).get("saved_from") in ("window", "autosave"):
        raise InputError(
            f"{quoted(str(path))} was saved from the window, and would be lost. Choose another "
            "name, or delete it first."
        )
    text, arrays = _checked_document(project, path.parent, saved_from, progress)
    total, done = sum(array.nbytes for array in arrays.values()), 0
    with (
        replacing(path, last_check) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(DOCUMENT, text)
        for name, array in arrays.items():
            progress.report(done / max(total, 1))
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
            done += array.nbytes
        progress.check()
    return _fingerprint(archive)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """The header is checked against the member's size first, so it cannot ask for more memory."""
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not the size that its header gives")
        member.seek(0)
        return np.ascontiguousarray(np.lib.format.read_array(member, allow_pickle=False))


def _read_document(archive: zipfile.ZipFile, name: str) -> Document:
    total = sum(member.file_size for member in archive.infolist())
    if total > MOST_UNPACKED_BYTES or archive.getinfo(DOCUMENT).file_size > MOST_DOCUMENT_BYTES:
        raise InputError(f"{name} would unpack to more than a project may hold.")
    if any(member.compress_type not in _METHODS for member in archive.infolist()):
        raise ValueError("zipfile bounds a read by the stated size only for deflate")
    with archive.open(DOCUMENT) as member:  # without a size, a read ignores the stated one
        return json.loads(member.read(archive.getinfo(DOCUMENT).file_size))


def _read_project(archive: zipfile.ZipFile, path: Path, progress: Progress) -> Project:
    document = _read_document(archive, name := quoted(path.name))
    if document["format"] > FORMAT:
        raise InputError(
            f"{name} was saved by a newer Leafwise ({document.get('written_by')}). "
            "Update Leafwise to open it."
        )
    arrays: dict[str, np.ndarray] = {}
    total = sum(member.file_size for member in archive.infolist())

    def resolve(member: str) -> np.ndarray:
        if member not in arrays:
            progress.share = sum(array.nbytes for array in arrays.values()) / total
            arrays[member] = _read_array(archive, member)
        return arrays[member]

    return _project_in(document, path.parent, resolve, progress)


def load_project(path: Path, progress: Progress | None = None) -> Project:
    name = quoted(path.name)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_project(archive, path, progress or Progress())
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name} could not be opened: {why_unreadable(path, error)}.") from error
    except ForbiddenExtraKeysError as error:
        unknown = listed(sorted(map(quoted, error.extra_fields)), 3)
        raise InputError(
            f"{name} holds {unknown}, which this Leafwise does not know and would lose. It is "
            "damaged, or was saved by a newer Leafwise."
        ) from error
    except DAMAGE as error:
        raise InputError(f"{name} is damaged, or is not a Leafwise project.") from error
