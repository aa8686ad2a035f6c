"""Finds rows among the data that are not data: totals, footnotes and repeats of the header."""

import re

import numpy as np
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.core.wording import counted, listed
from analysis.data.reading.column_reading import shown_cell
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.grid import PADDING, Grid, as_numpy
from analysis.data.reading.numerals import numbers_in, read_numerals
from analysis.data.reading.outcome import Remarks, Topic

_MOST_FOOTNOTES = 12
_TOTAL = (
    r"(?i)\s*((grand |sub-?)?totals?|sum|totale|totaal|total g[eé]n[eé]ral|summe"
    r"|gesamt(summe|ergebnis)?|insgesamt|합계|총계|총합계|소계|계|合計|合计|总计|итого)\s*:?\s*"
)
_FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|출처|자료|주)\s*[:)]|[*#†] |[©※]|```|\(\d+ rows?\b"
    r"|\d+ (rows|records)\b|(generated|exported|printed|created) (on|by|at)\b|end of (report|file)"
)


def drop_summary_rows(
    grid: Grid, keep: np.ndarray, header: list[str] | None, remarks: Remarks, progress: Progress
) -> None:
    """Clears `keep` for each such row, and says so."""
    if header is not None and sum(map(bool, header)) > 1:
        _drop_repeats(grid, keep, header, remarks)
    first = int(keep.argmax())
    cells = _row(grid, first)
    if re.fullmatch(r":?[-=]{3}[-+=:]*", "".join(cells)) and "-" not in cells and header:
        keep[first] = False  # the line that Markdown and SQL tools draw under the header
    elif header and len(cells) > 1 and set(cells) <= {"", "-"} and keep.sum() > 1:
        keep[first] = False
        remarks.notice(f"Left out row {first + 1}, which has only dashes, as a row of units.")
    if len(grid.columns) > 1:
        _drop_footnotes(grid, keep, remarks)
        for end in (-1, 0):
            _drop_total(grid, keep, end, remarks, progress)
    elif (rows := np.flatnonzero(keep)).size and _row(grid, rows[-1])[0].startswith("```"):
        keep[rows[-1]] = False


def _row(grid: Grid, position: int) -> list[str]:
    return [cell.strip(PADDING) for cell in grid.rows(position, 1)[0]]


def _drop_repeats(grid: Grid, keep: np.ndarray, header: list[str], remarks: Remarks) -> None:
    repeats = keep.copy()
    for cells, name in zip(grid.columns, header, strict=True):
        repeats &= as_numpy(pc.equal(cells.text, name))
        if not repeats.any():
            return
    keep &= ~repeats
    rows = [f"{row + 1:,}" for row in np.flatnonzero(repeats)]
    remarks.notice(f"Left out {counted(len(rows), 'repeat')} of the header: row {listed(rows)}.")


def _drop_footnotes(grid: Grid, keep: np.ndarray, remarks: Remarks) -> None:
    """A lone first cell may be a row whose other values are missing, so it takes a further sign."""
    rows = np.flatnonzero(keep)
    notes: list[tuple[int, str]] = []
    for position in rows[:0:-1][:_MOST_FOOTNOTES]:
        cells = _row(grid, position)
        filled = sum(map(bool, cells))
        # A note's own commas split it into cells that start with a space.
        spills = _FOOTNOTE.match(cells[0]) and all(
            cell[:1] in ("", " ") for cell in grid.rows(position, 1)[0][1:]
        )
        if not cells[0] or (filled > 1 and not spills):
            break
        notes.insert(0, (position, cells[0]))
    if not notes:
        return
    above = grid.columns[0].text.take(rows[: -len(notes)][-50:]).to_pylist()
    figures_above = all(re.fullmatch(r"[\d\W]*", text) for text in above) and any(above)
    longest = max(len(text.split()) for text in above)
    for index, (position, text) in enumerate(notes):
        sentence = len(text.split()) > longest
        set_apart = not keep[position - 1] and sentence
        if _FOOTNOTE.match(text) or set_apart or (figures_above and sentence and text[0].isalpha()):
            keep[position:] = False
            remarks.notice(
                f"Left out {counted(len(notes) - index, 'row')} of notes below the table, "
                f"starting with {shown_cell(text)}."
            )
            return


def _drop_total(
    grid: Grid, keep: np.ndarray, end: int, remarks: Remarks, progress: Progress
) -> None:
    """The word alone is not proof: Total is also a kind of loss, and an oil company."""
    rows = np.flatnonzero(keep)
    if len(rows) < 3:
        return
    position = int(rows[end])
    cells = _row(grid, position)
    column = next((at for at, cell in enumerate(cells) if re.fullmatch(_TOTAL, cell)), None)
    others = keep.copy()
    others[position] = False
    if column is None:
        if end == -1 and _is_bare_total(grid, cells, others, progress):
            keep[position] = False
            remarks.notice(f"Left out row {position + 1:,}, the total of the other rows.")
        return
    labels = grid.columns[column].select(others).text
    subtotals = np.flatnonzero(others)[matching(labels, _TOTAL)]
    others[subtotals] = False
    where = f"{position + 1:,} ({shown_cell(cells[column])})"
    among_figures = not len(subtotals) and matching(labels[:1000], r"[\d\W]+").all()
    # Half is enough, since the rest may be means or ratios.
    if among_figures or _share_of_sums(grid, cells, others, progress) >= 0.5:
        keep[position] = keep[subtotals] = False
        also = f", and {counted(len(subtotals), 'subtotal')}" if len(subtotals) else ""
        remarks.notice(f"Left out row {where}, the total of the other rows{also}.")
    elif not len(subtotals) and end == -1:
        remarks.doubt(
            Topic.ROWS,
            f"Row {where} may be a total, but it is not the sum of the other rows. "
            "It was kept as data.",
        )


def _is_bare_total(grid: Grid, cells: list[str], others: np.ndarray, progress: Progress) -> bool:
    """Nothing but sums, in the only row that has no first cell."""
    if cells[0] or np.count_nonzero(others) < 3:
        return False
    numbers = numbers_in([cell for cell in cells if cell])
    return (
        bool(np.isfinite(numbers).all() and np.abs(numbers).max() > 1)
        and not pc.any(pc.equal(grid.columns[0].select(others).text, "")).as_py()
        and _share_of_sums(grid, cells, others, progress) == 1
    )


def _share_of_sums(grid: Grid, total: list[str], others: np.ndarray, progress: Progress) -> float:
    """How many of the row's numbers are the sums of their columns."""
    if np.count_nonzero(others) < 2:
        return 0
    stated = {mark: numbers_in(total, mark) for mark in ".,"}
    columns = np.flatnonzero(np.isfinite(stated["."]) & (stated["."] != 0))[:8]
    agreeing = 0
    for column in columns:
        distinct = Distinct.of(grid.columns[column].select(others).text).tidied()
        numerals = read_numerals(distinct.values, progress)
        with np.errstate(invalid="ignore", over="ignore"):
            sums = {mark: np.nansum(numerals.under(mark) * distinct.counts) for mark in ".,"}
        agreeing += any(np.isclose(sums[mark], stated[mark][column], rtol=1e-3) for mark in ".,")
    return agreeing / max(len(columns), 1)
