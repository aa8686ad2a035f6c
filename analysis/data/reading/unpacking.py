"""Gets a file's bytes, out of its compression if it has any, within the size limit."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from analysis.core.errors import InputError
from analysis.core.files import why_unreadable
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading import formats, limits
from analysis.data.reading.formats import FILE_FILTERS, Format, identify

_BLOCK = 1 << 22
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {suffix.lower() for group in FILE_FILTERS.values() for suffix in group}
_PACKERS = {Format.GZIP: gzip, Format.BZIP2: bz2, Format.XZ: lzma}
_ENCRYPTED = 1  # bit 0 of a zip member's flags


def load(path: Path, member: str | None, progress: Progress) -> tuple[bytes, Format, list[str]]:
    """Also the tables of a zip file, starting with the one that was read."""
    progress.report(0, f"Opening {path.name}")
    data, members = _read(path), list[str]()
    with formats.refusing_damage(packing := _format_of(data)):
        if packing is Format.ZIP:
            data, members = _unzip(zipfile.ZipFile(io.BytesIO(data)), member, progress)
        elif packing in _PACKERS:
            data = _drain(_PACKERS[packing].open(io.BytesIO(data)), progress)
    if (format_ := _format_of(data)) in (Format.ZIP, *_PACKERS):
        raise InputError("The file holds another compressed file. Unpack it first.")
    return data, format_, members


def _read(path: Path) -> bytes:
    name = quoted(str(path))
    try:
        if path.exists() and not path.is_file():
            what = "a folder. Choose a file inside it" if path.is_dir() else "not an ordinary file"
            raise InputError(f"{name} is {what}.")
        limits.check_bytes(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"There is no file {name}.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {why_unreadable(path, error)}.") from error


def _drain(stream: IO[bytes], progress: Progress) -> bytes:
    unpacked = io.BytesIO()
    with stream:
        while block := stream.read(_BLOCK):
            progress.report(None, "Unpacking")
            limits.check_bytes(unpacked.tell() + len(block), unpacked=True)
            unpacked.write(block)
    return unpacked.getvalue()


def _format_of(data: bytes) -> Format:
    """A modern workbook is a zip file too."""
    if (format_ := identify(data)) is Format.ZIP:
        with formats.refusing_damage(format_):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if _WORKBOOK_PARTS & {part.filename.lower() for part in parts}:
            limits.check_bytes(sum(part.file_size for part in parts), unpacked=True)
            return Format.WORKBOOK
    return format_


def _unzip(zip_: zipfile.ZipFile, name: str | None, progress: Progress) -> tuple[bytes, list[str]]:
    tables = [
        part.filename
        for part in sorted(zip_.infolist(), key=lambda part: -part.file_size)
        if PurePosixPath(part.filename).suffix.lower() in _TABLE_SUFFIXES
        and not part.filename.startswith("__MACOSX/")
    ]
    if not tables:
        raise InputError("The file is neither a workbook nor a zip file with a table in it.")
    if len(tables) > 1:
        formats.check_sheet(name, tables, "file")
        tables.sort(key=lambda each: each != name)
    if (part := zip_.getinfo(tables[0])).flag_bits & _ENCRYPTED:
        raise InputError("The zip file is protected by a password. Unpack it first.")
    limits.check_bytes(part.file_size, unpacked=True)
    return _drain(zip_.open(part), progress), tables
