"""Sends a file to the reader for its format. Each reader is imported when it is first needed."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted
from analysis.data.reading import limits
from analysis.data.reading.formats import Format, check_sheet
from analysis.data.reading.options import AUTOMATIC, DECIMAL_MARKS, ReadOptions
from analysis.data.reading.outcome import Decisions, Reading, Remarks, Topic
from analysis.data.reading.unpacking import Contents, load

if TYPE_CHECKING:
    from analysis.data.reading.assembly import Source

# Arrow's own allocator is slower on a first reading, and holds on to memory afterwards.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def read_table(
    path: Path, options: ReadOptions = AUTOMATIC, progress: Progress | None = None
) -> Reading:
    from analysis.data.reading.assembly import assemble

    progress, remarks = progress or Progress(), Remarks()
    _check(options)
    try:
        # In two steps, so that the file's bytes are freed before the columns are built.
        source, decided = _open(path, options, remarks, progress)
        return assemble(source, decided, options, remarks, progress)
    except MemoryError as error:
        raise InputError(f"There is not enough free memory to open {quoted(path.name)}.") from error


def read_pasted(
    text: str, options: ReadOptions = AUTOMATIC, progress: Progress | None = None
) -> Reading:
    from analysis.data.reading.assembly import assemble

    progress, remarks = progress or Progress(), Remarks()
    _check(options)
    if not text.strip():
        raise InputError("There is no text to paste. Copy some cells first.")
    data = text.removeprefix("\ufeff").encode(errors="replace")
    limits.check_bytes(len(data))
    source, decided = _split_text(data, None, options, remarks, progress)
    return assemble(source, decided, options, remarks, progress)


def release_memory() -> None:
    """Once a Reading is dropped, give back what its cells took: about twice the table."""
    import pyarrow

    pyarrow.default_memory_pool().release_unused()


def _check(options: ReadOptions) -> None:
    if options.header_rows is not None and options.header_rows < 0:
        raise InputError("The number of header rows cannot be negative.")
    for mark in (options.decimal, *(column.decimal for column in options.columns.values())):
        if mark is not None and mark not in DECIMAL_MARKS:
            raise InputError(f"The decimal mark must be a point or a comma, not {quoted(mark)}.")


def _open(
    path: Path, options: ReadOptions, remarks: Remarks, progress: Progress
) -> tuple["Source", Decisions]:
    contents = load(path, options.sheet, progress)
    if not contents.members:
        return _parse(contents, path, options, remarks, progress)
    if options.sheet is None:
        others = listed([quoted(name) for name in contents.members if name != contents.member])
        remarks.notice(f"Read {quoted(contents.member or '')}. The zip file also has {others}.")
    source, decided = _parse(contents, path, replace(options, sheet=None), remarks, progress)
    return source, replace(decided, sheet=contents.member, sheets=contents.members)


def _parse(
    contents: Contents, path: Path, options: ReadOptions, remarks: Remarks, progress: Progress
) -> tuple["Source", Decisions]:
    data = contents.data
    if contents.format not in (Format.WORKBOOK, Format.R):
        check_sheet(options.sheet, ())
    match contents.format:
        case Format.TEXT:
            from analysis.data.reading.decoding import to_utf8

            text, encoding = to_utf8(data, options.encoding, remarks, progress)
            return _split_text(text, encoding, options, remarks, progress)
        case Format.WORKBOOK:
            from analysis.data.reading.workbook import read_workbook

            return read_workbook(data, options.sheet, remarks, progress)
        case Format.PARQUET:
            from analysis.data.reading.parquet import read_parquet

            return read_parquet(data, remarks, progress), Decisions()
        case Format.R:
            from analysis.data.reading.r_data import read_r

            return read_r(data, options.sheet, options.encoding, remarks, progress)
        case Format.ARFF:
            from analysis.data.reading.arff import read_arff
            from analysis.data.reading.decoding import to_utf8

            text, encoding = to_utf8(data, options.encoding, remarks, progress)
            return read_arff(text, remarks, progress), Decisions(encoding=encoding)
        case _:
            from analysis.data.reading.statistical import read_statistical

            columns = read_statistical(
                data, contents.format, path, options.encoding, remarks, progress
            )
            return columns, Decisions()


def _split_text(
    text: bytes, encoding: str | None, options: ReadOptions, remarks: Remarks, progress: Progress
) -> tuple["Source", Decisions]:
    from analysis.data.reading.delimited import split
    from analysis.data.reading.dialect import find_dialect

    separator = options.separator
    first_line = text[:1000].decode(errors="ignore").partition("\n")[0].strip()
    if separator is None and first_line in options.expected:
        separator = ""
    dialect = find_dialect(text, separator)
    grid = split(text, dialect, remarks, progress)
    if separator is None and dialect.separator == " " and len(grid.columns) == 2:
        remarks.doubt(Topic.SEPARATOR, "The text was split at spaces, but may be a single column.")
    return grid, Decisions(encoding=encoding, separator=dialect.separator)
