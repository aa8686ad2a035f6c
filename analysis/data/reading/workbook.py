"""Reads a sheet of an Excel or OpenDocument workbook into a grid."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from functools import partial
from itertools import islice
from xml.etree.ElementTree import iterparse

import numpy as np
import pyarrow as pa
import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted
from analysis.data.reading import limits
from analysis.data.reading.formats import check_sheet
from analysis.data.reading.grid import Cells, Grid, text_array
from analysis.data.reading.outcome import Decisions, Topic
from analysis.data.reading.task import Task
from analysis.data.reading.waiting import wait_for

_BATCH_CELLS = 50_000
_COVER_ROWS = 60
_COVER_NAME = re.compile(
    r"(?i)\W*((cover|title) ?(page|sheet)?|read ?me|about|info(rmation)?|intro(duction)?|notes?"
    r"|(table of )?contents|index$|code ?book|(data )?dictionary|meta ?data|legend|instructions"
    r"|표지|목차)\b"
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# An encrypted xlsx is an old-style container with a stream of this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_PROTECTED = "The workbook is protected by a password. Save a copy without one."

_Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell's row and column


def read_workbook(data: bytes, task: Task) -> tuple[Grid, Decisions]:
    if not data.startswith(b"PK") and _ENCRYPTED in data:
        raise InputError(_PROTECTED)
    try:
        book = wait_for(partial(CalamineWorkbook.from_filelike, io.BytesIO(data)), task.progress)
    except calamine.PasswordError as error:
        raise InputError(_PROTECTED) from error
    listing = [x for x in book.sheets_metadata if x.typ == calamine.SheetTypeEnum.WorkSheet]
    names, wanted = tuple(entry.name for entry in listing), task.options.sheet
    check_sheet(wanted, names)
    listing.sort(key=lambda entry: entry.visible != calamine.SheetVisibleEnum.Visible)
    left = [entry.name for entry in listing if wanted in (None, entry.name)]
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    ods = archive if archive and "content.xml" in archive.namelist() else None
    sheets: list[CalamineSheet] = []
    while left and (not sheets or sheets[-1].height <= _COVER_ROWS or _is_cover(sheets[-1])):
        sheets += _opened(book, left.pop(0), ods is None, task)
    if not sheets:
        raise InputError(f"The {f'sheet {quoted(wanted)}' if wanted else 'workbook'} is empty.")
    longest = max(sheets, key=lambda each: each.height * each.width)
    sheet = next((each for each in sheets if not _is_cover(each)), longest)
    if others := [quoted(x) for x in [each.name for each in sheets] + left if x != sheet.name]:
        task.notice(f"Read the sheet {quoted(sheet.name)}. The workbook also has {listed(others)}.")
    if longest.height > 5 * sheet.height and not _is_cover(longest):
        longer = f"The sheet {quoted(longest.name)} is far longer than {quoted(sheet.name)}"
        task.doubt(Topic.SHEET, f"{longer}, which was read, and may hold the data.")
    merged = (
        _merged_in_ods(ods.read("content.xml"), sheet.name) if ods else sheet.merged_cell_ranges
    )
    return _grid(sheet, merged, task), Decisions(sheet.name, names)


def _opened(book: CalamineWorkbook, name: str, merges: bool, task: Task) -> list[CalamineSheet]:
    """The sheet, unless it is empty."""
    task.progress.report(None, f"Opening sheet {name}")
    try:
        sheet = wait_for(
            partial(book.get_sheet_by_name, name, load_merged_cells=merges), task.progress
        )
    except calamine.CalamineError as error:
        if "Cell limit exceeded" not in str(error):
            raise
        raise InputError(
            f"The sheet {quoted(name)} spans more than 100 million cells. Delete any stray "
            "cells far from the table, or save it as CSV."
        ) from error
    return [] if sheet.start is None else [sheet]


def _is_cover(sheet: CalamineSheet) -> bool:
    """Named as one, or a few lines with neither a column of values nor rows of one length."""
    if _COVER_NAME.match(sheet.name) or sheet.height > _COVER_ROWS:
        return bool(_COVER_NAME.match(sheet.name)) and sheet.height <= 10 * _COVER_ROWS
    rows = sheet.to_python()
    lengths = [sum(cell != "" for cell in row) for row in rows]
    values = max(sum(type(cell) is not str for cell in cells) for cells in zip(*rows, strict=True))
    is_regular = min(max(lengths), len(rows)) > 1 and lengths.count(max(lengths)) > 0.7 * len(rows)
    return not is_regular and 2 * values < sum(map(bool, lengths))


def _merged_in_ods(content: bytes, name: str) -> list[_Merge]:
    """Calamine does not report them."""
    merges, row = [], 0
    spans = re.search(rb'rows-spanned="(?!1")', content)
    for _, element in iterparse(io.BytesIO(content)) if spans else ():
        if element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element:
                last = row + int(cell.get(f"{_ODS}number-rows-spanned", 1)) - 1
                merges += [((row, column), (last, column))] if last > row else []
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{_ODS}table":
            if element.get(f"{_ODS}name") == name:
                break
            merges, row = [], 0
    return merges


def _grid(sheet: CalamineSheet, merged: list[_Merge], task: Task) -> Grid:
    limits.check_size(sheet.height - 1, sheet.width)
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
        task.report_rows(done / sheet.height)
    # A merged cell holds its value in every row. Across columns, it is a title or a group's name.
    sources: defaultdict[int, np.ndarray] = defaultdict(lambda: np.arange(done))
    for (top, left), (bottom, _) in merged:
        sources[left - (sheet.start or (0, 0))[1]][top : bottom + 1] = top
    columns = [
        Cells(pa.chunked_array(x), np.concatenate(y)) for x, y in zip(texts, numbers, strict=True)
    ]
    for at in sources.keys() & range(len(columns)):
        own = columns[at]
        columns[at] = Cells(own.text.take(sources[at]), np.asarray(own.numbers)[sources[at]])
    return Grid(columns)


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return "TRUE" if cell else "FALSE"
        case float():
            return exact(cell)
        case calamine.CellError():
            return cell.value
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            sign = "-" if cell.days < 0 else ""
            return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
