"""Reads what a person types into a cell, as the column's own cells were read."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow as pa

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact, named, quoted
from analysis.data.reading.dates import read_dates
from analysis.data.reading.grid import Cells, text_array
from analysis.data.reading.kinds import read_cells
from analysis.data.reading.levels import matched_levels
from analysis.data.reading.missing import GAP, SPREADSHEET_ERRORS
from analysis.data.reading.numerals import numbers_in
from analysis.data.reading.options import DateOrder, ReadOptions
from analysis.data.reading.task import ColumnTask, shown_cell
from analysis.data.table import Column, Kind, date_text

_MOST_COMPARED_LEVELS, _FIRST_LOOK = 1000, 50


def decimal_mark(column: Column, options: ReadOptions) -> str:
    return options.for_column(column.name).decimal or column.spelling.decimal or "."


def as_typed(column: Column, row: int, options: ReadOptions) -> str:
    """What one would type to get that cell."""
    text = column.text(row)
    return text.replace(".", decimal_mark(column, options)) if column.kind is Kind.NUMBER else text


def _number(text: str, column: Column, decimal: str) -> str:
    number, by_point = (numbers_in([text], mark)[0] for mark in (decimal, "."))
    if np.isnan(number):
        raise InputError(f"{quoted(column.name)} holds numbers, and {shown_cell(text)} is not one.")
    if "." in text and number != by_point:  # the file groups by points, but the grid does not
        raise InputError(
            f"{shown_cell(text)} could be two numbers. Type {text.replace('.', ',')} or "
            f"{exact(number)}."
        )
    return exact(number)


def _date(text: str, column: Column, order: str | None) -> str:
    under = read_dates(text_array([text])).under
    orders = [DateOrder(order)] if order else [DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST]
    readings = sorted({date_text(under[x][0]) for x in orders if not np.isnat(under[x][0])})
    if not readings:
        raise InputError(
            f"{quoted(column.name)} holds dates, and {shown_cell(text)} is not one. "
            "Type one such as 2024-03-31."
        )
    if len(readings) > 1:
        raise InputError(f"{shown_cell(text)} could be two dates. Type {' or '.join(readings)}.")
    return readings[0]


def _label(text: str, column: Column, row: int) -> str:
    if column.kind is Kind.CATEGORY and len(column.levels) <= _MOST_COMPARED_LEVELS:
        level = matched_levels([text], column.type).get(text)
        is_alone = not column.ordered and np.sum(column.values == column.values[row]) == 1
        if level is not None and not (is_alone and level == column.text(row)):
            return level  # "yes" is Yes, unless it respells the only cell that has that level
    if column.ordered:
        raise InputError(
            f"{quoted(column.name)} has ordered levels, and {shown_cell(text)} has no place among "
            f"them. Choose {named(column.levels, last='or')}."
        )
    return text


def read_typed(text: str, column: Column, row: int, options: ReadOptions) -> str:
    """As `Column.text` would give it, so empty for a missing value."""
    if text in column.levels:
        return text
    text = unicodedata.normalize("NFC", text.strip())
    if text in column.levels:
        return text
    if text in ("", *options.markers, *column.spelling.markers, *SPREADSHEET_ERRORS):
        return ""
    if column.coded:
        return _label(text, column, row)
    if re.fullmatch(GAP, text):
        return ""
    if column.kind is Kind.NUMBER:
        return _number(text, column, decimal_mark(column, options))
    order = options.for_column(column.name).date_order or column.spelling.date_order
    return _date(text, column, order)


def _levels_read(column: Column, levels: tuple[str, ...], decimal: str | None) -> Column | None:
    task = ColumnTask(
        ReadOptions(decimal=decimal),
        Progress(),
        column.name,
        np.arange(len(levels)) + 1,
        column.spelling.separator,
    )
    reading = read_cells(task, Cells(pa.chunked_array([text_array(list(levels))])))
    if reading.column.coded or reading.decision.stray_count:
        return None
    decision = reading.decision
    spelling = replace(column.spelling, decimal=decision.decimal, date_order=decision.date_order)
    return replace(reading.column, spelling=spelling, description=column.description)


def reread(column: Column, decimal: str | None, typo: str) -> Column:
    """As numbers or dates, if that label was all that kept the reader from taking it so."""
    first = column.levels[:_FIRST_LOOK]
    if not first or _levels_read(column, first, decimal) is None:
        return column
    read = _levels_read(column, column.levels, decimal)
    if read is None or _levels_read(column, (*first, typo), decimal) is not None:
        return column  # in the latter case the file itself declares them to be labels
    gap = np.array([None], read.values.dtype)
    return replace(read, values=np.append(read.values, gap)[column.values])
