"""Finds rows below the header that are not data. Each is left out with a notice, or is a doubt."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from analysis.core.wording import counted, listed
from analysis.data.reading.distinct import matching
from analysis.data.reading.grid import Grid, as_numpy, text_array
from analysis.data.reading.likeness import UNLIKE, Profile, Row, rows_to_inspect, shaped_rows
from analysis.data.reading.outcome import Topic
from analysis.data.reading.task import Task, shown_cell
from analysis.data.reading.totals import SUMMARY_WORD, find_totals

_CELLS_SEEN = 2000  # at each end
_FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|quelle|fuente|출처|자료|주)\s*[:)]|[*#†] |[©※]|```|\(\d+ rows?\b"
    r"|\d+ (rows|records)\b|(generated|exported|printed|created) (on|by|at)\b|end of (report|file)"
)
_LEGEND = re.compile(r"(?i)(key|legend|codes?|abbreviations|notes?|legende|légende|범례)\W*")


class SummaryRows:
    """Clears `keep` for each such row, except those that the user wants."""

    def __init__(self, grid: Grid, keep: np.ndarray, task: Task) -> None:
        self._grid, self._keep, self._options, self._task = grid, keep, task.options, task
        self._wanted = [row - 1 for row in task.options.keep_rows]

    def drop(self, header: list[list[str]]) -> None:
        grid, keep = self._grid, self._keep
        for names in (row for row in header if sum(map(bool, row)) > 1):
            repeats = keep.copy()
            for cells, name in zip(grid.columns, names, strict=True):
                if repeats.any():
                    repeats &= as_numpy(pc.equal(cells.text, name))
            self._leave_out(np.flatnonzero(repeats), "repeats of the header")
        rows, count = np.flatnonzero(keep), rows_to_inspect(grid, _CELLS_SEEN)
        resumed = rows[1:][np.diff(rows) > 1][:count]
        seen = np.unique(np.concatenate([rows[:count], rows[-count:], resumed]))
        shaped = shaped_rows(grid, seen.tolist(), self._options.markers)
        if header and len(shaped) > 1 and len(grid.columns) > 1:
            # The line that Markdown and SQL tools draw under the header, or a row of no units.
            first = shaped[0]
            if all(re.fullmatch(r":?[-=][-+=:]*", first.cells[at]) for at in first.filled):
                self._leave_out([shaped.pop(0).position], "a line under the header")
        if len(shaped) > 1:
            self._leave_out([row.position for row in self._notes(shaped)], "notes below the table")
        if len(grid.columns) > 1:
            proven, suspects = find_totals(grid, keep, self._task)
            self._leave_out(proven, "totals or averages of other rows")
            self._doubt(suspects, "may be a total or an average, but the figures do not prove it")
            shaped = [x for x in shaped if keep[x.position] and x.position not in suspects]
            self._doubt(self._odd(shaped), UNLIKE)

    def _named(self, positions: Sequence[int]) -> str:
        cells = list(filter(None, self._grid.rows(positions[0], 1)[0]))
        telling = sum(matching(text_array(cells), each) * 1 for each in (SUMMARY_WORD, r".*\pL.*"))
        first = cells[int(np.argmax(telling))]
        numbers = [f"{position + 1:,}" for position in positions]
        return listed([f"{numbers[0]} ({shown_cell(first)})", *numbers[1:]])

    def _leave_out(self, positions: Sequence[int] | np.ndarray, what: str) -> None:
        if rows := np.setdiff1d(positions, self._wanted).astype(int).tolist():
            self._keep[rows] = False
            count = counted(len(rows), "row")
            self._task.notice(f"Left out {count} as {what}: row {self._named(rows)}.")

    def _doubt(self, positions: Sequence[int] | np.ndarray, why: str) -> None:
        named = [
            each.row - 1 for each in self._task.doubts if each.topic is Topic.ODD_ROW and each.row
        ]
        if rows := np.setdiff1d(positions, self._wanted + named).astype(int).tolist():
            others = f" So may row {self._named(rows[1:])}." if rows[1:] else ""
            message = f"Row {self._named(rows[:1])} {why}. It was kept as data.{others}"
            self._task.doubt(Topic.ODD_ROW, message, row=rows[0] + 1)

    def _notes(self, rows: list[Row]) -> list[Row]:
        """The last rows, from a sign that the table has ended, if none of them is like its data."""
        profile = Profile(rows[: max(2, len(rows) // 2)])
        notes: list[Row] = []
        for index in range(max(2, len(rows) - 100), len(rows)):
            row = rows[index]
            titled = len(row.filled) == 1 and _LEGEND.fullmatch(row.cells[row.filled[0]])
            if titled and not self._keep[row.position - 1] and len(row.cells) > 1:
                below = rows[index + 1 :]
                if all(profile.clashing(x) or profile.likeness(x).lacking for x in below):
                    return self._notes(rows[:index]) + rows[index:]
        for index in range(len(rows) - 1, max(0, len(rows) - 100), -1):
            row, found = rows[index], profile.likeness(rows[index])
            raw = self._grid.rows(row.position, 1)[0]
            # A note's own commas split it into cells that start with a space.
            lone = all(cell[:1] in ("", " ") for cell in raw[row.filled[0] + 1 :])
            marked = lone and bool(_FOOTNOTE.match(row.cells[row.filled[0]]))
            if len(raw) == 1:
                return rows[-1:] if row.cells[0].startswith("```") else []
            is_sparse = profile.fitting(row) and not found.odd
            is_alike = found.like >= found.odd + found.lacking or not found.lacking
            if found.like and (is_sparse or is_alike) and not marked:
                break
            block = rows[index:]
            apart = not self._keep[row.position - 1] and (found.odd or (len(block) > 1 and lone))
            unfit = apart and any(profile.clashing(x) for x in block if len(x.filled) > 1)
            sentence = lone and profile.clashing(row) and " " in row.cells[0]
            # Each row of a file to be scored is owed a prediction, so there it takes more proof.
            if marked or unfit or ((apart or sentence) and not self._options.expected):
                notes = block
        return notes

    def _odd(self, rows: list[Row]) -> list[int]:
        if len(rows) < 5:
            return []
        profile = Profile(rows)
        unfit = ((row, profile.likeness(row)) for row in rows if not profile.fitting(row))
        return [
            row.position
            for row, found in unfit
            if (found.lacking or profile.clashing(row))
            and not found.like
            and found.odd + found.lacking > max(1, found.neutral)
        ]
