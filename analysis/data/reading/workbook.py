"""Reads a sheet of an Excel or OpenDocument workbook into a grid."""

import datetime
import io
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact, listed, quoted
from analysis.data.reading import limits
from analysis.data.reading.delimited import SHARE_OF_WORK
from analysis.data.reading.formats import check_sheet, refusing_damage
from analysis.data.reading.grid import Cells, Grid, text_array
from analysis.data.reading.outcome import Decisions, Remarks
from analysis.data.reading.waiting import wait_for

_BATCH_CELLS = 50_000
_COVER_ROWS = 40
# An encrypted xlsx is an old-style container with a stream of this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_PROTECTED = "The workbook is protected by a password. Save a copy without one."


def read_workbook(
    data: bytes, wanted: str | None, remarks: Remarks, progress: Progress
) -> tuple[Grid, Decisions]:
    if not data.startswith(b"PK") and _ENCRYPTED in data:
        raise InputError(_PROTECTED)
    with refusing_damage("a workbook"):
        try:
            book = wait_for(partial(CalamineWorkbook.from_filelike, io.BytesIO(data)), progress)
        except PasswordError as error:
            raise InputError(_PROTECTED) from error
        listing = [x for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        sheets = tuple(entry.name for entry in listing)
        check_sheet(wanted, sheets)
        visible_first = sorted(listing, key=lambda x: x.visible != SheetVisibleEnum.Visible)
        candidates = [entry.name for entry in visible_first] if wanted is None else [wanted]
        sheet, empty = _first_table(book, candidates, progress)
        if sheet is None:
            raise InputError(f"The {f'sheet {quoted(wanted)}' if wanted else 'workbook'} is empty.")
        if others := [quoted(name) for name in candidates if name not in (sheet.name, *empty)]:
            remarks.notice(
                f"Read the sheet {quoted(sheet.name)}. The workbook also has {listed(others)}."
            )
        return _grid(sheet, progress), Decisions(sheet.name, sheets)


def _first_table(
    book: CalamineWorkbook, candidates: list[str], progress: Progress
) -> tuple[CalamineSheet | None, list[str]]:
    """The first sheet that is more than a cover page, and the sheets found empty on the way."""
    best, empty = None, []
    for name in candidates:
        progress.report(None, f"Opening sheet {name}")
        try:
            sheet = wait_for(
                partial(book.get_sheet_by_name, name, load_merged_cells=False), progress
            )
        except CalamineError as error:
            if "Cell limit exceeded" not in str(error):
                raise
            raise InputError(
                f"The sheet {quoted(name)} spans more than 100 million cells. Delete any stray "
                "cells far from the table, or save it as CSV."
            ) from error
        if sheet.start is None:
            empty.append(name)
            continue
        if not _is_cover(sheet):
            return sheet, empty
        if best is None or sheet.height > best.height:
            best = sheet
    return best, empty


def _is_cover(sheet: CalamineSheet) -> bool:
    """A few lines of words, with neither rows of several cells nor a column of values."""
    if sheet.height > _COVER_ROWS:
        return False
    rows = [[cell for cell in row if cell != ""] for row in sheet.to_python()]
    values = sum(not isinstance(cell, str) for row in rows for cell in row)
    return sum(len(row) > 1 for row in rows) < 2 and 2 * values < sum(map(bool, rows))


def _grid(sheet: CalamineSheet, progress: Progress) -> Grid:
    limits.check_columns(sheet.width)
    limits.check_rows(sheet.height - 1)
    # The rows come from the top of the sheet, so they keep the numbers that the user sees.
    rows = sheet.iter_rows(preserve_errors=True)
    texts: list[list[pa.Array]] = [[] for _ in range(sheet.width)]
    numbers: list[list[np.ndarray]] = [[] for _ in range(sheet.width)]
    done = 0
    while batch := list(islice(rows, max(1, _BATCH_CELLS // sheet.width))):
        for position, cells in enumerate(zip(*batch, strict=True)):
            texts[position].append(text_array([_text(cell) for cell in cells]))
            stored = [cell if type(cell) in (int, float) else np.nan for cell in cells]
            numbers[position].append(np.array(stored, np.float64))
        done += len(batch)
        progress.report(SHARE_OF_WORK * min(1, done / sheet.height), "Reading rows")
    return Grid(
        [
            Cells(pa.chunked_array(text), np.concatenate(stored))
            for text, stored in zip(texts, numbers, strict=True)
        ]
    )


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return "TRUE" if cell else "FALSE"
        case float():
            return exact(cell)
        case CellError():
            return cell.value
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
