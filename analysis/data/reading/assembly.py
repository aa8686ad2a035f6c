"""Reads every column of a grid or a typed file, and puts the table together."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact, listed, quoted, suggestion
from analysis.data.reading import limits, names
from analysis.data.reading.column_reading import ColumnReading, ColumnTask, Habits
from analysis.data.reading.dates import dates_from_numbers
from analysis.data.reading.delimited import SHARE_OF_WORK
from analysis.data.reading.distinct import Distinct, among, matching
from analysis.data.reading.grid import Cells, Grid
from analysis.data.reading.kinds import read_cells
from analysis.data.reading.layout import lay_out
from analysis.data.reading.levels import text_column
from analysis.data.reading.missing import suspect_code
from analysis.data.reading.numerals import numbers_in
from analysis.data.reading.options import MISSING_MARKERS, DateOrder, ReadOptions
from analysis.data.reading.outcome import PREVIEW_ROWS, Decisions, Reading, Remarks
from analysis.data.reading.stored import Stored, as_text, original_of, read_stored
from analysis.data.table import Column, Kind, Spelling, Table

Source = Grid | Sequence[Stored]

_ROWS_WORTH_THREADS = 20_000
_MOST_THREADS = 4
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date|datum|fecha|dob|when|start|end|born|created|expiry)(?![a-z]))|[a-z]Date|날짜|일자"
)


def assemble(
    source: Source, decided: Decisions, options: ReadOptions, remarks: Remarks, progress: Progress
) -> Reading:
    if isinstance(source, Grid):
        return _from_grid(source, decided, options, remarks, progress)
    return _from_stored(source, decided, options, remarks, progress)


def _from_grid(
    grid: Grid, decided: Decisions, options: ReadOptions, remarks: Remarks, progress: Progress
) -> Reading:
    layout = lay_out(grid, options, remarks, progress)
    # Where commas part the cells, they are not the decimal mark unless a column shows it.
    habits = Habits("." if decided.separator == "," else None, None, decided.separator == ";")
    tasks = [
        ColumnTask(name, options, layout.row_numbers, habits, progress) for name in layout.names
    ]
    readings = _read_columns(
        tasks, lambda task, at: read_cells(task, layout.columns[at]), decided.separator
    )
    table, decided = _combine(readings, decided, options, remarks)

    def original() -> Table:
        return Table(tuple(map(_original, table.columns, layout.columns)))

    header = layout.header
    return Reading(
        table,
        tuple(remarks.notices),
        tuple(remarks.doubts),
        replace(decided, header_row=header.start + 1, header_rows=header.count),
        tuple(map(tuple, grid.rows(0, PREVIEW_ROWS + min(header.start, 10 * PREVIEW_ROWS)))),
        original,
    )


def _from_stored(
    columns: Sequence[Stored],
    decided: Decisions,
    options: ReadOptions,
    remarks: Remarks,
    progress: Progress,
) -> Reading:
    if not columns or not len(columns[0].array):
        raise InputError("The table in the file has no rows of data.")
    limits.check_columns(len(columns))
    limits.check_rows(len(columns[0].array))
    titles = names.unique([names.tidy(stored.name) for stored in columns], remarks)
    row_numbers = np.arange(1, len(columns[0].array) + 1)
    tasks = [ColumnTask(name, options, row_numbers, Habits(), progress) for name in titles]
    readings = _read_columns(tasks, lambda task, at: read_stored(task, columns[at]))
    table, decided = _combine(readings, decided, options, remarks)
    first = [as_text(x.name, x.array[: PREVIEW_ROWS - 1]).to_pylist() for x in columns]
    return Reading(
        table,
        tuple(remarks.notices),
        tuple(remarks.doubts),
        decided,
        (tuple(titles), *zip(*first, strict=True)),
        lambda: Table(tuple(map(original_of, titles, columns))),
    )


def _trained_on(task: ColumnTask, separator: str | None) -> Habits:
    """How the training file wrote the column. Another separator may bring another decimal mark."""
    expected = task.options.expected.get(task.name)
    was = expected.spelling if expected else Spelling()
    same_style = separator == was.separator or separator not in (",", ";")
    order = DateOrder(was.date_order) if was.date_order else None
    return Habits(was.decimal if same_style else None, order)


def _read_columns(
    tasks: list[ColumnTask],
    read: Callable[[ColumnTask, int], ColumnReading],
    separator: str | None = None,
) -> list[ColumnReading]:
    """Each column by itself, and then the ambiguous ones again in the light of the others.

    A file to be scored is read as the training file was, unless it proves to be written otherwise.
    """
    known = [task.name for task in tasks]
    for name in tasks[0].options.columns.keys() - set(known):
        raise InputError(f"There is no column {quoted(name)}.{suggestion(name, known)}")
    readings: list[ColumnReading] = []
    # Arrow releases the GIL, so long columns gain from threads.
    long = len(tasks[0].row_numbers) > _ROWS_WORTH_THREADS
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS) if long else 1)
    try:
        for reading in pool.map(read, tasks, range(len(tasks))):
            readings.append(reading)
            share = SHARE_OF_WORK + (1 - SHARE_OF_WORK) * len(readings) / len(tasks)
            tasks[0].progress.report(share, "Working out the columns")
    finally:
        pool.shutdown(cancel_futures=True)
    decimals = {reading.shown.decimal for reading in readings} - {None}
    orders = {reading.shown.date_order for reading in readings} - {None}
    habits = before = tasks[0].habits
    if decimals:
        habits = replace(habits, decimal=decimals.pop() if len(decimals) == 1 else None)
    if len(orders) == 1:
        habits = replace(habits, date_order=orders.pop())
    trained = [_trained_on(task, separator) for task in tasks]
    own = [habits] * len(tasks)
    for habit in ("decimal", "date_order"):
        known_habits = [getattr(each, habit) for each in trained]
        proven = [getattr(reading.shown, habit) for reading in readings]
        if not any(a and b and a != b for a, b in zip(known_habits, proven, strict=True)):
            own = [
                replace(each, **{habit: value}) if value else each
                for each, value in zip(own, known_habits, strict=True)
            ]
    for position, task in enumerate(tasks):
        if readings[position].ambiguous and own[position] != before:
            task.progress.check()
            readings[position] = read(replace(task, habits=own[position]), position)
    return readings


def _combine(
    readings: list[ColumnReading], decided: Decisions, options: ReadOptions, remarks: Remarks
) -> tuple[Table, Decisions]:
    codes = numbers_in(list(options.markers))
    columns = [_without_codes(reading.column, codes[~np.isnan(codes)]) for reading in readings]
    for reading in readings:
        remarks.notices += reading.remarks.notices
        remarks.doubts += reading.remarks.doubts
    _notice_markers(readings, remarks)
    _notice_disguises([x for x in columns if options.for_column(x.name).kind is None], remarks)
    marks = Counter(reading.decision.decimal for reading in readings if reading.decision.decimal)
    usual = options.decimal or max(marks, key=marks.__getitem__, default=None)
    added = tuple(marker for marker in options.markers if marker not in MISSING_MARKERS)
    for position, own in enumerate(reading.decision for reading in readings):
        decimal = (own.decimal or usual) if own.kind is Kind.NUMBER else None
        spelling = Spelling(decimal, own.date_order, decided.separator, added)
        columns[position] = replace(columns[position], spelling=spelling)
    return Table(tuple(columns)), replace(
        decided,
        decimal=usual or ".",
        missing_markers=options.markers,
        columns=tuple(reading.decision for reading in readings),
    )


def _without_codes(column: Column, codes: np.ndarray) -> Column:
    """A marker such as -200 also stands for -200.0."""
    if column.kind is not Kind.NUMBER or not len(codes):
        return column
    return replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))


def _notice_markers(readings: list[ColumnReading], remarks: Remarks) -> None:
    found = defaultdict(list)
    for reading in readings:
        for marker in reading.decision.markers:
            # Among numbers, these can mean nothing else.
            if reading.column.coded or marker not in ("NA", "NaN", "nan", "NaT"):
                found[marker].append(quoted(reading.column.name))
    for marker, columns in found.items():
        remarks.notice(f"{quoted(marker)} was read as missing in {listed(columns)}.")


def _notice_disguises(columns: list[Column], remarks: Remarks) -> None:
    """Numbers that probably stand for something else. Only the user can tell."""
    suspects = defaultdict(list)
    for column in columns:
        if column.kind is not Kind.NUMBER:
            continue
        if (code := suspect_code(column.values)) is not None:
            suspects[code].append(quoted(column.name))
        if _DATE_NAME.search(column.name):
            first = column.values[~column.missing][:1000]
            if len(first) and not np.isnat(dates_from_numbers(first)).any():
                remarks.notice(
                    f"Column {quoted(column.name)} holds numbers such as {exact(first[0])}. "
                    "If they stand for dates, set its kind to date."
                )
    for code, titles in suspects.items():
        remarks.notice(
            f"{exact(code)} recurs far below the other values in {listed(titles)}. "
            "If it means “missing”, add it to the missing markers."
        )


def _original(column: Column, cells: Cells) -> Column:
    distinct = Distinct.of(cells.text)
    filled = ~among(distinct.values, [""])
    if cells.numbers is not None:
        if np.count_nonzero(~np.isnan(cells.numbers)) == distinct.rows(filled) > 0:
            return Column(column.name, Kind.NUMBER, cells.numbers)
        stored_dates = matching(distinct.values, r"\d{4}-\d\d-\d\d( [\d:.]+)?")[filled].all()
        if (
            column.kind is Kind.DATE
            and stored_dates
            and not column.missing[filled[distinct.codes]].any()
        ):
            return column
    return text_column(column.name, distinct, filled)
