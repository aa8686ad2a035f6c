"""Finds the header among a grid's first rows, below any title."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import median_high

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.data.reading import names
from analysis.data.reading.dialect import EXCEL_HINT
from analysis.data.reading.grid import Grid
from analysis.data.reading.likeness import UNLIKE, Profile, Row, Shape, rows_to_inspect, shaped_rows
from analysis.data.reading.options import ReadOptions
from analysis.data.reading.outcome import Topic
from analysis.data.reading.task import Task

_MOST_HEADER_ROWS = 4
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£°].{0,2}")


@dataclass(frozen=True)
class Header:
    start: int  # counted from 0; with no header, where the data start
    count: int
    questions: int = 0  # further rows that describe the columns, as a survey's questions do

    @property
    def end(self) -> int:
        return self.start + self.count


def find_header(grid: Grid, first_filled: int, task: Task) -> Header:
    options, chosen = task.options, task.options.header_row
    start = first_filled if chosen is None else chosen - 1
    seen = range(start, min(grid.height, start + rows_to_inspect(grid)))
    rows = [
        row
        for row in shaped_rows(grid, seen, options.markers)
        if not (EXCEL_HINT.fullmatch("".join(row.cells)) or row.cells[0].startswith("```"))
        and row.position + 1 not in options.skip_rows
    ]
    if not rows:
        raise InputError("The file has no rows of data.")
    search = _Search(rows, options)
    header, doubt = search.header() if chosen is None else (Header(start, 1), None)
    if options.header_rows is not None:
        header, doubt = Header(header.start, options.header_rows), None
    elif options.expected and chosen is None:
        named = _by_expected_names(grid, rows, header, options)
        header, doubt = (named, None) if named else (header, doubt)
    if doubt:
        task.doubt(Topic.HEADER, doubt, row=header.start + 1)
    if above := [row for row in rows if row.position < header.start]:
        title = above[0].shown
        task.notice(
            f"Left out {counted(len(above), 'row')} above the table, starting with {title}."
        )
    if header.count and options.header_rows is None and not options.keep_summary_rows:
        first = sum(row.position < header.end for row in rows)
        for index in takewhile(search.describes, range(first, first + _MOST_HEADER_ROWS)):
            number = rows[index].position + 1
            shown = f"{number:,} ({rows[index].shown})"
            if not search.reads_as_headings(index):
                task.doubt(Topic.ODD_ROW, f"Row {shown} {UNLIKE}. It was kept as data.", row=number)
                break
            header = replace(header, questions=header.questions + 1)
            task.notice(f"Left out row {shown} as a row of headings.")
    return header


def _by_expected_names(
    grid: Grid, rows: list[Row], found: Header, options: ReadOptions
) -> Header | None:
    """The header that names the most expected columns; of equals, the one of fewest rows."""

    def matches(header: Header) -> int:
        return len(options.expected.keys() & names.joined(grid.rows(header.start, header.count)))

    single = max(rows, key=lambda row: len(options.expected.keys() & row.cells))
    candidates = [Header(single.position, 1), found]
    candidates += [Header(row.position, count) for count in (2, 3, 4) for row in rows[:4]]
    best = max(candidates, key=matches)
    if matches(best):
        return best
    unnamed = all(re.fullmatch(r"Column \d+", name) for name in options.expected)
    return Header(found.start, 0) if unnamed and not found.count else None


class _Search:
    """Tells header rows by how they differ from the rows further down."""

    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows, self._options = rows, options
        self._lower = lower = rows[len(rows) // 2 :]
        self.reach = median_high(row.reach for row in lower)
        self.left = min(row.filled[0] for row in lower)
        profile = Profile(lower)
        self.typed, self._words, self._is_worded = profile.typed, profile.words, profile.is_worded
        self._clashing, self._fitting = profile.clashing, profile.fitting

    def _below(self, index: int) -> Profile:
        """A header may be repeated, but only data are repeated often."""
        later = self.rows[index + 1 :]
        others = [row for row in later if row.cells != self.rows[index].cells]
        return Profile(others if len(others) > 0.9 * len(later) else later, self._lower)

    def describes(self, index: int) -> bool:
        """Whether the row, right under a header, has nothing in common with those below it."""
        if not 0 < index < len(self.rows) - 2 or not self._adjacent(index):
            return False
        row = self.rows[index]
        if row.position + 1 in self._options.keep_rows or row.cells == self.rows[index - 1].cells:
            return False
        found = self._below(index).likeness(row)
        if found.like or not found.odd or len(row.filled) < 2:
            return False
        # New levels alone may be a rare case, which a file to be scored must not lose.
        if not (self._clashing(row) or found.lacking):
            return found.odd >= 3 and not self._options.expected
        return found.odd + found.lacking >= (3 if found.neutral else 2)

    def reads_as_headings(self, index: int) -> bool:
        """A case that is merely odd, with Refused or ND for its numbers, does not."""
        row, above = self.rows[index], self.rows[index - 1]
        words = self._words(row)
        echoes = any(row.cells[at].casefold() == above.cells[at].casefold() for at in row.filled)
        asks = any(len(cell) > 25 or cell.endswith("?") or cell[:1] == "{" for cell in row.cells)
        unlabelled = not row.cells[self.left] or row.cells[self.left] in words
        return echoes or asks or unlabelled or len(words) > 2 or any(map(_UNIT.fullmatch, words))

    def header(self) -> tuple[Header, str | None]:
        """The header, and the doubt about it if there is one."""
        first = self._skip_titles()
        top = last = first
        row, found = self.rows[first], self._below(first).likeness(self.rows[first])
        taken = f"Row {row.position + 1} was taken as the column names"
        if self._fitting(row) and self._has_names_below(first):
            last += 1
        elif not self._clashing(row) and (self._fitting(row) or 2 * found.like > len(row.filled)):
            if self._is_series(first):
                return Header(row.position, 1), f"{taken}, though it holds numbers."
            unnamed = "looks like data, so the columns were given numbers for names."
            return Header(row.position, 0), f"Row {row.position + 1} {unnamed}"
        while top > 0 and last - top + 1 < _MOST_HEADER_ROWS and self._groups_next(top - 1):
            top -= 1
        while last - top + 1 < _MOST_HEADER_ROWS and self._continues_header(last + 1):
            last += 1
        header = Header(self.rows[top].position, last - top + 1)
        if header.count > 1:
            return header, f"Rows {header.start + 1} to {header.end} were joined to make the names."
        wide = (x for x in self.rows[:first] if len(x.filled) >= len(row.filled))
        if any(not re.match("#|.*:$", above.cells[self.left]) for above in wide):
            return header, f"{taken}, but the table may start higher."
        unproven = len(self.rows) > first + 3 and not (
            self._clashing(row) or found.lacking or found.odd
        )
        fits = self._fitting(row) if self.typed else found.like
        if unproven or (fits > found.odd and not self._is_series(first)):
            return header, f"{taken}, though it may be data."
        return header, None

    def _has_names_below(self, index: int) -> bool:
        """As under a row of years: words over every column of numbers."""
        is_last = index + 2 >= len(self.rows) or not self._adjacent(index + 1)
        return not is_last and self._clashing(self.rows[index + 1]) == len(self.typed) > 1

    def _recurring(self, index: int) -> bool:
        """Whether any of the row's labels comes again below it, as data do and names don't."""
        row, later = self.rows[index], self.rows[index + 1 :]
        below = [x.cells for x in later if x.cells != row.cells and not self._is_worded(x)]
        return any(x[at] == row.cells[at] for x in below for at in {*row.filled} - {*self.typed})

    def _adjacent(self, index: int) -> bool:
        return self.rows[index].position == self.rows[index - 1].position + 1

    def _skip_titles(self) -> int:
        rows = self.rows
        first = next(at for at, row in enumerate(rows) if row.reach >= self.reach)
        # A title with separators in it, or details of the export, can be as wide as the table.
        for index in range(first + 1, min(len(rows) - 1, 30)):
            row, above = rows[index], rows[index - 1]
            complete = len(row.filled) >= self.reach - self.left - 1 and row.reach >= self.reach
            commented = above.cells[self.left].startswith("#") and row.cells[0][:1] != "#"
            labelled = above.cells[self.left].endswith(":")
            apart = commented or labelled or not self._adjacent(index)
            is_named = self._is_worded(row) and not self._recurring(index)
            if complete and apart and is_named and not self._holds_table(first, index):
                return index
        # The header may stop short of the data: unnamed last columns, or R's row names.
        for index in range(first):
            row = rows[index]
            wide = len(row.filled) > 1 and 2 * len(row.filled) >= self.reach - self.left
            if self.typed:
                data_follow = not any(self._is_worded(x) for x in rows[index + 1 : first + 1])
                named = self._clashing(row) or self._fitting(row) == 0
                single = index == first - 1 and self._adjacent(first) and self._is_worded(row)
                if (wide or single) and named and data_follow and not self._is_series(first):
                    return index
            elif wide and row.reach == self.reach - 1 and self._adjacent(index + 1):
                return index
        return first

    def _holds_table(self, start: int, stop: int) -> bool:
        """Whether these rows are a header and its data already, rather than a preamble."""
        top, *rest = self.rows[start:stop]
        if any(row.cells[self.left].endswith(":") for row in (top, *rest)):
            return False
        if self._is_worded(top) and rest and not any(self._clashing(row) for row in rest):
            return True
        return sum(self._fitting(row) > 0 for row in rest) > 3

    def _is_series(self, index: int) -> bool:
        """Names that are numbers: years, or steps such as a triangle's 12, 24, 36."""
        row, below = self.rows[index], self.rows[index + 1 :]
        columns = [at for at in row.filled if row.shapes[at] is Shape.NUMBER]
        whole = columns and all(row.cells[at].isdecimal() for at in columns)
        if not below or not whole or self._recurring(index):
            return False
        numbers = [int(row.cells[at]) for at in columns]
        labelled = len(columns) < row.reach - self.left
        if all(1900 <= number <= 2100 for number in numbers) and len(set(numbers)) == len(numbers):
            cells = [other.cells[at] for other in below for at in columns]
            years = sum(bool(re.fullmatch(r"(19|20)\d\d", cell)) for cell in cells)
            return 2 * years < len(cells) and (labelled or len(numbers) > 1)
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if len(numbers) < 3 or len(steps) > 1 or min(steps) <= 0:
            return False
        fractions = any(re.search("[.,]", other.cells[at]) for other in below for at in columns)
        return numbers[0] == 0 or (numbers[0] == min(steps) and (labelled or fractions))

    def _groups_next(self, index: int) -> bool:
        """Whether the row names groups of the columns below: by repeats, or with gaps between."""
        row = self.rows[index]
        cells = row.cells[self.left : row.reach]
        if not self._adjacent(index + 1) or len(cells) < 2 or re.match("#|.*:$", cells[0]):
            return False
        return "" in cells or len(set(cells)) < len(cells)

    def _continues_header(self, index: int) -> bool:
        """A row of data taken for a header would be lost, so words alone are not enough."""
        if index >= len(self.rows) - 1 or not self._adjacent(index):
            return False
        row = self.rows[index]
        above = self.rows[index - 1].cells[self.left : self.reach]
        grouped = "" in above[1:] or len(set(above)) < len(above)
        if row.position + 1 in self._options.keep_rows:
            return False
        if grouped and self.describes(index):
            return True
        if not self._is_worded(row) or self._recurring(index):
            return False
        if all(_UNIT.fullmatch(row.cells[at]) for at in row.filled if at in self.typed):
            return True
        unlabelled = any(cell in ("", "-") for cell in row.cells[self.left : self.reach])
        if self.describes(index) and any(len(x) > 25 or "?" in x for x in row.cells + above):
            return False  # questions, which would make unwieldy names
        if len(self._words(row)) > 1:
            throughout = self._clashing(row) == len(self.typed) >= min(3, len(row.filled))
            return grouped or unlabelled or throughout
        return grouped or (unlabelled and all(at in self.typed for at in row.filled))
