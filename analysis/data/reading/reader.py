"""Sends a file to the reader for its format. Each reader is imported when it is first needed."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import named, quoted
from analysis.data.reading import limits
from analysis.data.reading.formats import Format, check_sheet, refusing_damage
from analysis.data.reading.options import AUTOMATIC, DECIMAL_MARKS, ReadOptions
from analysis.data.reading.outcome import Decisions, Reading
from analysis.data.reading.task import Task
from analysis.data.reading.unpacking import load

if TYPE_CHECKING:
    import pandas as pd

    from analysis.data.reading.assembly import Source


def read_table(
    path: Path, options: ReadOptions = AUTOMATIC, progress: Progress | None = None
) -> Reading:
    from analysis.data.reading.assembly import assemble

    task = _checked(options, progress)
    try:
        # In two steps, so that the file's bytes are freed before the columns are built.
        return assemble(*_open(path, task), task)
    except MemoryError as error:
        raise InputError(f"There is not enough free memory to open {quoted(path.name)}.") from error


def read_pasted(
    text: str, options: ReadOptions = AUTOMATIC, progress: Progress | None = None
) -> Reading:
    from analysis.data.reading.assembly import assemble
    from analysis.data.reading.delimited import split

    task = _checked(options, progress)
    if not text.strip():
        raise InputError("There is no text to paste. Copy some cells first.")
    data = text.removeprefix("\ufeff").encode(errors="replace")
    limits.check_bytes(len(data))
    return assemble(*split(data, None, task), task)


def read_frame(frame: "pd.DataFrame", options: ReadOptions = AUTOMATIC) -> Reading:
    """Its text is read as that of the CSV file that pandas would write. Its index is no column."""
    from analysis.data.reading.assembly import assemble
    from analysis.data.reading.frames import frame_columns

    return assemble(frame_columns(frame), Decisions(separator=","), _checked(options, None))


def _checked(options: ReadOptions, progress: Progress | None) -> Task:
    if (options.header_rows or 0) < 0:
        raise InputError("The number of header rows cannot be negative.")
    for mark in (options.decimal, *(column.decimal for column in options.columns.values())):
        if mark is not None and mark not in DECIMAL_MARKS:
            raise InputError(f"The decimal mark must be a point or a comma, not {quoted(mark)}.")
    return Task(options, progress or Progress())


def _open(path: Path, task: Task) -> tuple["Source", Decisions]:
    data, format_, members = load(path, task.options.sheet, task.progress)
    if len(members) < 2:
        return _parse(data, format_, path, task)
    if task.options.sheet is None:
        others = named(members[1:])
        task.notice(f"Read {quoted(members[0])}. The zip file also has {others}.")
    task.options = replace(task.options, sheet=None)
    source, decided = _parse(data, format_, path, task)
    return source, replace(decided, sheet=members[0], sheets=tuple(sorted(members)))


def _parse(data: bytes, format_: Format, path: Path, task: Task) -> tuple["Source", Decisions]:
    if format_ not in (Format.WORKBOOK, Format.R):
        check_sheet(task.options.sheet, ())
    if format_ in (Format.TEXT, Format.ARFF):
        from analysis.data.reading import arff, decoding, delimited

        read = delimited.split if format_ is Format.TEXT else arff.read_arff
        return read(*decoding.to_utf8(data, task), task)
    with refusing_damage(format_):
        if format_ is Format.WORKBOOK:
            from analysis.data.reading.workbook import read_workbook

            return read_workbook(data, task)
        if format_ is Format.PARQUET:
            from analysis.data.reading.parquet import read_parquet

            return read_parquet(data, task), Decisions()
        if format_ is Format.R:
            from analysis.data.reading.r_data import read_r

            return read_r(data, task)
        from analysis.data.reading.statistical import read_statistical

        return read_statistical(data, format_, path, task.options.encoding, task)
