"""Cuts the table out of a grid: its names, and the rows and columns that hold data."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.data.reading import names
from analysis.data.reading.grid import PADDING, Cells, Grid, as_numpy
from analysis.data.reading.header import Header, find_header
from analysis.data.reading.outcome import Topic
from analysis.data.reading.summary_rows import SummaryRows
from analysis.data.reading.task import Task


def _is_blank(text: pa.ChunkedArray) -> np.ndarray:
    """Saving a file under a second locale leaves cells of nothing but the other separator."""
    return as_numpy(pc.equal(pc.utf8_trim(text, PADDING + ",;"), ""))


def lay_out(grid: Grid, task: Task) -> tuple[Header, list[Cells], np.ndarray]:
    """The header, the named columns, and the numbers of their rows in the file."""
    blank, options = np.ones(grid.height, bool), task.options
    for cells in grid.columns:
        if blank.any():
            blank[blank] = _is_blank(cells.select(blank).text)
    if blank.all():
        raise InputError("The file is empty.")
    for row in (options.header_row, *options.skip_rows, *options.keep_rows):
        if row is not None and not 1 <= row <= grid.height:
            size = counted(grid.height, "row")
            raise InputError(f"There is no row {row:,}: the file has {size}, counted from 1.")
    header = find_header(grid, int(blank.argmin()), task)
    first, skipped = header.end + header.questions, [row - 1 for row in options.skip_rows]
    above, unnamed = grid.rows(header.start, first - header.start), [""] * len(grid.columns)
    titles = names.joined(above[: header.count]) or unnamed
    titles = ["" if re.fullmatch("[,; ]*", title) else title for title in titles]
    keep = ~blank
    keep[:first] = keep[skipped] = blank[skipped] = False
    if keep.any() and not options.keep_summary_rows:
        SummaryRows(grid, keep, task).drop(above)
    if not keep.any():
        raise InputError("The file has column names but no rows of data.")
    used = [
        at
        for at, cells in enumerate(grid.columns)
        if titles[at] or not _is_blank(cells.select(keep).text).all()
    ]
    if not header.count:
        used = list(range(used[0], used[-1] + 1))  # names by position must not shift
    if grid.lengths is not None:
        titles = _check_lengths(grid, header, titles, keep, used[-1], task)
    rows = np.flatnonzero(keep)
    between = slice(first if options.expected else rows[0], rows[-1])
    # With one column, an empty line is a missing value. Predictions must line up with their rows.
    if len(used) == 1 or options.expected:
        keep[between] |= blank[between]
    elif empty := np.count_nonzero(blank[between]):
        task.notice(f"Left out {counted(int(empty), 'empty row')} among the data.")
    about = [names.tidy(text) for text in above[header.count]] if header.questions else unnamed
    columns = [
        replace(grid.columns[at].select(keep), name=titles[at], description=about[at])
        for at in used
    ]
    return header, columns, np.flatnonzero(keep) + 1


def _check_lengths(
    grid: Grid, header: Header, titles: list[str], keep: np.ndarray, last: int, task: Task
) -> list[str]:
    """Reports rows whose cells may have slipped. Returns the titles, moved if R left one out."""
    lengths = np.asarray(grid.lengths)
    width = int(np.bincount(lengths[keep]).argmax())
    if header.count:
        width = int(lengths[header.start : header.end].max())
        if last == width and (lengths[keep] == width + 1).all():
            left, right = (grid.columns[at].select(keep).text for at in (0, width))
            if len(pc.unique(left)) == len(left) and not _is_blank(right).mean() > 0.5:
                task.notice("The header is one name short, so column 1 was taken as row names.")
                return ["", *titles[:-1]]
    spilling = np.zeros(len(keep), bool)
    for cells in grid.columns[width : last + 1]:
        spilling |= keep & ~_is_blank(cells.text)
    if spilling.any():
        task.doubt(
            Topic.SEPARATOR,
            f"{_rows_phrase(spilling)} more than {counted(width, 'cell')}. A separator inside a "
            "value may have pushed the rest into the wrong columns; such values need quotes.",
        )
    if (short := keep & (lengths < min(width, last + 1))).any():
        task.doubt(
            Topic.ROWS,
            f"{_rows_phrase(short)} fewer than {counted(min(width, last + 1), 'cell')}. "
            "The last columns were left empty; if another cell is absent, values have slipped.",
        )
    return titles


def _rows_phrase(chosen: np.ndarray) -> str:
    first, others = int(chosen.argmax()) + 1, int(np.count_nonzero(chosen)) - 1
    return f"Row {first:,} and {counted(others, 'other')} have" if others else f"Row {first:,} has"
