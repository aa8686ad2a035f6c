"""Reads every column of a grid or a typed file, and puts the table together."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
import pyarrow as pa

from analysis.core.errors import InputError
from analysis.core.threads import map_on_threads, thread_count
from analysis.core.wording import exact, listed, quoted, suggestion
from analysis.data.reading import limits, names
from analysis.data.reading.dates import dates_from_numbers
from analysis.data.reading.distinct import Distinct, among, matching
from analysis.data.reading.grid import Cells, Grid, text_array
from analysis.data.reading.kinds import read_cells, text_column
from analysis.data.reading.layout import lay_out
from analysis.data.reading.missing import suspect_code
from analysis.data.reading.numerals import numbers_in
from analysis.data.reading.options import MISSING_MARKERS
from analysis.data.reading.outcome import Decisions, Reading, Topic
from analysis.data.reading.stored import Stored, as_text, read_stored, typed
from analysis.data.reading.task import ColumnReading, ColumnTask, Task
from analysis.data.table import Column, Kind, Table

# Arrow decodes CSV and Parquet on threads of its own. Every reading loads this module first.
pa.set_cpu_count(thread_count())

Source = Grid | Sequence[Stored]

_PREVIEW_ROWS = 100
_LEAST_THREADED_ROWS = 20_000
_MOST_THREADS = 4
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date|datum|fecha|dob|when|start|end|born|created|expiry)(?![a-z]))|[a-z]Date|날짜|일자"
)


def assemble(source: Source, decided: Decisions, task: Task) -> Reading:
    cells: Sequence[Cells | Stored]
    if isinstance(source, Grid):
        grid, (header, cells, rows) = source, lay_out(source, task)
        decided = replace(decided, header_row=header.start + 1, header_rows=header.count)
    else:
        if not source or not len(source[0].array):
            raise InputError("The table in the file has no rows of data.")
        if task.options.skip_rows:
            raise InputError("Only text files and workbooks have rows that can be left out.")
        cells, rows = source, np.arange(len(source[0].array)) + 1
        first = ([text_array([x.name]), as_text(x.name, x.array[:_PREVIEW_ROWS])] for x in source)
        grid = Grid([Cells(pa.chunked_array(each)) for each in first])
    limits.check_size(len(rows), len(cells))
    titles = names.unique([names.tidy(each.name) for each in cells], task)
    for name in task.options.columns.keys() - set(titles):
        raise InputError(f"There is no column {quoted(name)}.{suggestion(name, titles)}")
    # Where commas part the cells, they are not the decimal mark unless a column shows it.
    mark = "." if decided.separator == "," else None
    tasks = [
        ColumnTask(task.options, task.progress, x, rows, decided.separator, mark) for x in titles
    ]
    readings, noticed = _read_columns(tasks, cells), defaultdict(list)
    decisions = tuple(reading.decision for reading in readings)
    marks = Counter(each.decimal for each in decisions if each.decimal)
    usual = task.options.decimal or max(marks, key=marks.__getitem__, default=None)
    columns = []
    for at, each in enumerate(tasks):
        column = _finished(each, readings[at], usual)
        columns.append(replace(column, description=cells[at].description))
        for doubt in each.doubts:
            if doubt.topic is Topic.DECIMAL and each.trained.span:
                unsure = doubt.message.partition(" It was read")[0]
                raise InputError(f"{unsure} Choose the decimal mark: a point or a comma.")
        task.doubts += each.doubts
        for notice in each.notices:
            noticed[notice].append(quoted(each.name))
    task.notices += [f"In {listed(titles)}, {notice}" for notice, titles in noticed.items()]
    table = Table(tuple(columns))
    decided = replace(decided, decimal=usual or ".", columns=decisions)
    original = cache(lambda: Table(tuple(map(_original, columns, cells))))
    return Reading(table, tuple(task.notices), tuple(task.doubts), decided, grid, rows, original)


def _read_columns(tasks: list[ColumnTask], cells: Sequence[Cells | Stored]) -> list[ColumnReading]:
    """Each column by itself, and then the ambiguous ones again in the light of the others.

    A file to be scored is read as the training file was, unless it proves to be written otherwise.
    """
    progress, done = tasks[0].progress, count(1)

    def read(at: int) -> ColumnReading:
        progress.report(0.4 + 0.6 * min(next(done) / len(tasks), 1), "Working out the columns")
        task, own = tasks[at], cells[at]
        return read_cells(task, own) if isinstance(own, Cells) else read_stored(task, own)

    # Arrow releases the GIL, so long columns gain from threads.
    threads = _MOST_THREADS if len(tasks[0].row_numbers) > _LEAST_THREADED_ROWS else 1
    readings = map_on_threads(read, range(len(tasks)), progress, most_threads=threads)
    again = [replace(task) for task in tasks]
    for convention in ("decimal", "date_order"):
        proofs = [getattr(x.decision, convention) if x.proven else None for x in readings]
        shown = set(filter(None, proofs))
        usual = (
            getattr(tasks[0], convention) if not shown else min(shown) if len(shown) == 1 else None
        )
        trained = [getattr(task.trained.spelling, convention) for task in tasks]
        agrees = not any(a and b and a != b for a, b in zip(trained, proofs, strict=True))
        for task, was in zip(again, trained, strict=True):
            # Another separator may bring another decimal mark.
            holds = convention == "date_order" or task.separator == task.trained.spelling.separator
            setattr(task, convention, was if was and agrees and holds else usual)
    for at, (task, reading) in enumerate(zip(again, readings, strict=True)):
        matters = reading.decision.decimal or reading.decision.date_order or task.trained.levels
        changed = (task.decimal, task.date_order) != (tasks[at].decimal, tasks[at].date_order)
        if matters and changed and not reading.proven:
            tasks[at] = task
            readings[at] = read(at)
    return readings


def _finished(task: ColumnTask, reading: ColumnReading, usual_decimal: str | None) -> Column:
    """With how the file spells it, for a model to remember."""
    column, decision, decimal = reading.column, reading.decision, None
    added = tuple(marker for marker in task.options.markers if marker not in MISSING_MARKERS)
    for marker in decision.markers:
        if column.coded or marker not in ("NA", "NaN", "nan", "NaT"):  # no news among numbers
            task.notice(f"{quoted(marker)} was read as missing.")
    if column.kind is Kind.NUMBER:
        decimal = decision.decimal or usual_decimal
        if added:  # a marker such as -200 also stands for -200.0
            marked = np.isin(column.values, numbers_in(list(added)))
            column = replace(column, values=np.where(marked, np.nan, column.values))
        if task.wanted.kind is None:
            _notice_disguises(task, column)
    spelling = replace(column.spelling, decimal=decimal, date_order=decision.date_order)
    return replace(column, spelling=replace(spelling, separator=task.separator, markers=added))


def _notice_disguises(task: ColumnTask, column: Column) -> None:
    """Numbers that probably stand for something else. Only the user can tell."""
    if (code := suspect_code(column.values)) is not None:
        advice = "If it means “missing”, add it to the missing markers."
        task.notice(f"{exact(code)} recurs far below the other values. {advice}")
    if _DATE_NAME.search(column.name) and len(first := column.values[~column.missing][:1000]):
        advice = "If they stand for dates, set its kind to date."
        if not np.isnat(dates_from_numbers(first)).any():
            task.notice(f"the cells are numbers such as {exact(first[0])}. {advice}")


def _original(column: Column, cells: Cells | Stored) -> Column:
    if isinstance(cells, Stored):
        if (own := typed(column.name, cells.array)) is not None:
            return column if column.spelling.codes else own  # labels, as its own program shows
        cells = Cells(pa.chunked_array([as_text(column.name, cells.array)]))
    distinct = Distinct.of(cells.text)
    filled = ~among(distinct.values, [""])
    if cells.numbers is not None:
        if np.count_nonzero(~np.isnan(cells.numbers)) == distinct.rows(filled) > 0:
            return Column(column.name, Kind.NUMBER, cells.numbers)
        stored = matching(distinct.values, r"\d{4}-\d\d-\d\d( [\d:.]+)?")[filled].all()
        if column.kind is Kind.DATE and stored and not column.missing[filled[distinct.codes]].any():
            return column
    return text_column(column.name, distinct, filled)
