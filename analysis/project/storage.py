"""The project file: a zip of one JSON document and the arrays that it points to."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cattrs
import numpy as np
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from analysis import VERSION
from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.table import Column, Table
from analysis.models.protocol import Fitted
from analysis.models.registry import FAMILIES
from analysis.prepare.step import Step
from analysis.prepare.steps import STEPS
from analysis.project.integrity import check_project
from analysis.project.migration import migrate
from analysis.project.project import Project

FORMAT = 2
DOCUMENT = "project.json"
MOST_UNPACKED_BYTES = 16 << 30
MOST_DOCUMENT_BYTES = 1 << 30
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _converter() -> cattrs.Converter:
    """Dataclasses become JSON objects. A step or a fitted model says which kind it is."""
    converter = make_converter()

    def by_tag(base: type, kinds: Mapping[str, type]) -> None:
        def write(value: Any) -> dict[str, Any]:
            return {"type": value.tag} | make_dict_unstructure_fn(type(value), converter)(value)

        def read(fields: dict[str, Any], _: type) -> Any:
            kind = kinds[fields["type"]]
            return make_dict_structure_fn(kind, converter)(fields, kind)

        converter.register_unstructure_hook_func(lambda hint: hint is base, write)
        converter.register_structure_hook_func(lambda hint: hint is base, read)

    by_tag(Step, STEPS)
    by_tag(Fitted, {family.fitted_type.tag: family.fitted_type for family in FAMILIES.values()})
    return converter


def save_project(project: Project, path: Path, progress: Progress | None = None) -> None:
    progress = progress or Progress()
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def refer(array: np.ndarray) -> str:
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    converter, tables = _converter(), dict[Table, int]()
    converter.register_unstructure_hook(np.ndarray, refer)
    converter.register_unstructure_hook(Table, lambda table: tables.setdefault(table, len(tables)))
    document = {"format": FORMAT, "written_by": VERSION, "project": converter.unstructure(project)}
    document["tables"] = [{"columns": converter.unstructure(each.columns)} for each in tables]
    text = json.dumps(document, ensure_ascii=False, allow_nan=False).encode(
        errors="backslashreplace"
    )
    total, done = sum(array.nbytes for _, array in arrays.values()), 0
    if total + len(text) > 0.99 * MOST_UNPACKED_BYTES or len(text) > MOST_DOCUMENT_BYTES:
        raise InputError("This project is too large to save. Delete some of its models.")
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(DOCUMENT, text)
        for name, array in arrays.values():
            progress.report(done / max(total, 1))
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
            done += array.nbytes
        progress.check()


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """The header is checked against the member's size first, so it cannot ask for more memory."""
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not the size that its header gives")
        member.seek(0)
        return np.ascontiguousarray(np.lib.format.read_array(member, allow_pickle=False))


def _read_project(archive: zipfile.ZipFile, name: str, progress: Progress) -> Project:
    total = sum(member.file_size for member in archive.infolist())
    if total > MOST_UNPACKED_BYTES or archive.getinfo(DOCUMENT).file_size > MOST_DOCUMENT_BYTES:
        raise InputError(f"{name} would unpack to more than a project may hold.")
    if any(member.compress_type not in _METHODS for member in archive.infolist()):
        raise ValueError("zipfile bounds a read by the stated size only for deflate")
    with archive.open(DOCUMENT) as member:  # without a size, a read ignores the stated one
        document = json.loads(member.read(archive.getinfo(DOCUMENT).file_size))
    if document["format"] > FORMAT:
        raise InputError(
            f"{name} was saved by a newer Leafwise ({document.get('written_by')}). "
            "Update Leafwise to open it."
        )
    arrays: dict[str, np.ndarray] = {}

    def resolve(member: str, _: type) -> np.ndarray:
        if member not in arrays:
            progress.share = sum(array.nbytes for array in arrays.values()) / total
            arrays[member] = _read_array(archive, member)
        return arrays[member]

    converter = _converter()
    converter.register_structure_hook(np.ndarray, resolve)
    migrate(document)
    tables = {
        number: Table(converter.structure(each["columns"], tuple[Column, ...]))
        for number, each in enumerate(document["tables"])
    }
    converter.register_structure_hook(Table, lambda number, _: tables[number])
    project = converter.structure(document["project"], Project)
    try:
        check_project(project, progress)
    except InputError as error:
        raise ValueError(str(error)) from error
    return project


def load_project(path: Path, progress: Progress | None = None) -> Project:
    name = quoted(path.name)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_project(archive, name, progress or Progress())
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name} could not be opened: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        cattrs.BaseValidationError,
        ArithmeticError,
        AssertionError,
        AttributeError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{name} is damaged, or is not a Leafwise project.") from error
