"""Cuts the table out of a grid: its names, and the rows and columns that hold data."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted
from analysis.data.reading import limits, names
from analysis.data.reading.distinct import matching
from analysis.data.reading.grid import PADDING, Cells, Grid
from analysis.data.reading.header import Header, find_header
from analysis.data.reading.options import ReadOptions
from analysis.data.reading.outcome import Remarks, Topic
from analysis.data.reading.summary_rows import drop_summary_rows

# Saving a file under a second locale leaves cells of nothing but the other separator.
_BLANK = "[,;" + "".join(f"\\x{{{ord(character):x}}}" for character in PADDING) + "]*"


@dataclass(frozen=True)
class Layout:
    header: Header
    names: list[str]
    columns: list[Cells]
    row_numbers: np.ndarray


def lay_out(grid: Grid, options: ReadOptions, remarks: Remarks, progress: Progress) -> Layout:
    blank = _blank_rows(grid, progress)
    if blank.all():
        raise InputError("The file is empty.")
    header = find_header(grid, int(blank.argmin()), options, remarks)
    header_cells = grid.rows(header.start, header.count)
    titles = names.joined(header_cells) if header_cells else [""] * len(grid.columns)
    titles = ["" if re.fullmatch("[,; ]*", title) else title for title in titles]
    keep = ~blank
    keep[: header.end] = False
    if not keep.any():
        raise InputError("The file has column names but no rows of data.")
    if not options.keep_summary_rows:
        repeated = header_cells[0] if header.count == 1 else None
        drop_summary_rows(grid, keep, repeated, remarks, progress)
    if not keep.any():
        raise InputError("The file has column names but no rows of data.")
    used = [
        position
        for position, cells in enumerate(grid.columns)
        if titles[position] or _has_values(cells, keep)
    ]
    rows = np.flatnonzero(keep)
    between = slice(rows[0], rows[-1])
    if len(used) == 1:
        keep[between] |= blank[between]  # with one column, an empty line is a missing value
    elif skipped := np.count_nonzero(blank[between]):
        remarks.notice(f"Left out {counted(int(skipped), 'empty row')} among the data.")
    if not header.count:
        used = list(range(used[0], used[-1] + 1))  # names by position must not shift
    if grid.lengths is not None:
        titles = _check_lengths(grid, grid.lengths, header, titles, keep & ~blank, used, remarks)
    limits.check_rows(int(np.count_nonzero(keep)))
    columns = []
    for position in used:
        progress.check()
        columns.append(grid.columns[position].select(keep))
    unique = names.unique([titles[position] for position in used], remarks)
    return Layout(header, unique, columns, np.flatnonzero(keep) + 1)


def _blank_rows(grid: Grid, progress: Progress) -> np.ndarray:
    blank = np.ones(grid.height, bool)
    for cells in grid.columns:
        progress.check()
        if not blank.any():
            break
        blank[blank] = matching(cells.select(blank).text, _BLANK)
    return blank


def _has_values(cells: Cells, keep: np.ndarray) -> bool:
    return not matching(pc.unique(cells.select(keep).text), _BLANK).all()


def _check_lengths(
    grid: Grid,
    lengths: np.ndarray,
    header: Header,
    titles: list[str],
    keep: np.ndarray,
    used: list[int],
    remarks: Remarks,
) -> list[str]:
    """Reports rows whose cells may have slipped. Returns the titles, moved if R left one out."""
    width = int(np.bincount(lengths[keep]).argmax())
    if header.count:
        named = int(lengths[header.start : header.end].max())
        if used[-1] == named and (lengths[keep] == named + 1).all():
            first, last = (grid.columns[at].select(keep).text for at in (0, named))
            if len(pc.unique(first)) == len(first) and not matching(last, _BLANK).mean() > 0.5:
                remarks.notice(
                    "The header is one name short, so the first column was taken as row names."
                )
                return ["", *titles[:-1]]
        width = named
    spilling = np.zeros(len(keep), bool)
    for position in used:
        if position >= width:
            spilling |= keep & ~matching(grid.columns[position].text, _BLANK)
    if spilling.any():
        remarks.doubt(
            Topic.SEPARATOR,
            f"{_rows_phrase(spilling)} more than {counted(width, 'cell')}. A separator inside a "
            "value may have pushed the rest into the wrong columns; such values need quotes.",
        )
    needed = min(width, used[-1] + 1)
    if (short := keep & (lengths < needed)).any():
        remarks.doubt(
            Topic.ROWS,
            f"{_rows_phrase(short)} fewer than {counted(needed, 'cell')}. "
            "The last columns were left empty; if another cell is absent, values have slipped.",
        )
    return titles


def _rows_phrase(chosen: np.ndarray) -> str:
    first, others = int(chosen.argmax()) + 1, int(np.count_nonzero(chosen)) - 1
    return f"Row {first:,} and {counted(others, 'other')} have" if others else f"Row {first:,} has"
