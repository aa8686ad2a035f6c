"""Gets a file's bytes, out of its compression if it has any, within the size limit."""

import bz2
import gzip
import io
import lzma
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading import limits
from analysis.data.reading.formats import (
    FILE_FILTERS,
    Format,
    check_sheet,
    identify,
    refusing_damage,
)

_BLOCK = 1 << 22
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {suffix.lower() for group in FILE_FILTERS.values() for suffix in group}
_ENCRYPTED = 1  # bit 0 of a zip member's flags


@dataclass(frozen=True)
class Contents:
    data: bytes
    format: Format
    member: str | None = None
    members: tuple[str, ...] = ()  # the tables of a zip that holds several


def load(path: Path, member: str | None, progress: Progress) -> Contents:
    progress.report(0, f"Opening {path.name}")
    data = _read(path)
    format_ = identify(data)
    if format_ is Format.ZIP:
        with refusing_damage("a workbook or zip file"):
            return _unzip(data, member, progress)
    if format_ in (Format.GZIP, Format.BZIP2, Format.XZ):
        module = {Format.GZIP: gzip, Format.BZIP2: bz2, Format.XZ: lzma}[format_]
        with refusing_damage("a compressed file"), module.open(io.BytesIO(data)) as stream:
            return _unpacked(_drain(stream, progress))
    return Contents(data, format_)


def _read(path: Path) -> bytes:
    name = quoted(str(path))
    try:
        if path.is_dir():
            raise InputError(f"{name} is a folder. Choose a file inside it.")
        if path.exists() and not path.is_file():
            raise InputError(f"{name} is not an ordinary file.")
        limits.check_bytes(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"There is no file {name}.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}.") from error


def _drain(stream: IO[bytes], progress: Progress) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(_BLOCK):
        progress.report(None, "Unpacking")
        limits.check_bytes(unpacked.tell() + len(block), unpacked=True)
        unpacked.write(block)
    return unpacked.getvalue()


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    if not _WORKBOOK_PARTS & {name.lower() for name in archive.namelist()}:
        return False
    limits.check_bytes(sum(part.file_size for part in archive.infolist()), unpacked=True)
    return True


def _unpacked(data: bytes, member: str | None = None, members: tuple[str, ...] = ()) -> Contents:
    format_ = identify(data)
    if format_ is Format.ZIP and _is_workbook(zipfile.ZipFile(io.BytesIO(data))):
        format_ = Format.WORKBOOK
    if format_ in (Format.ZIP, Format.GZIP, Format.BZIP2, Format.XZ):
        raise InputError("The file holds another compressed file. Unpack it first.")
    return Contents(data, format_, member, members)


def _unzip(data: bytes, member: str | None, progress: Progress) -> Contents:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if _is_workbook(archive):
        return Contents(data, Format.WORKBOOK)
    tables = {
        part.filename: part
        for part in archive.infolist()
        if PurePosixPath(part.filename).suffix.lower() in _TABLE_SUFFIXES
        and not part.filename.startswith("__MACOSX/")
    }
    if not tables:
        raise InputError("The file is neither a workbook nor a zip file with a table in it.")
    part = max(tables.values(), key=lambda part: part.file_size)
    if len(tables) > 1 and member is not None:
        check_sheet(member, list(tables), "file")
        part = tables[member]
    if part.flag_bits & _ENCRYPTED:
        raise InputError("The zip file is protected by a password. Unpack it first.")
    limits.check_bytes(part.file_size, unpacked=True)
    with archive.open(part) as stream:
        members = tuple(tables) if len(tables) > 1 else ()
        return _unpacked(_drain(stream, progress), part.filename, members)
