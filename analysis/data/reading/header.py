"""Finds the header among a grid's first rows, below any title."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from statistics import median_high

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.data.reading import names
from analysis.data.reading.column_reading import shown_cell
from analysis.data.reading.dates import read_dates
from analysis.data.reading.dialect import is_excel_hint
from analysis.data.reading.grid import Grid, text_array
from analysis.data.reading.missing import is_missing
from analysis.data.reading.numerals import read_numerals
from analysis.data.reading.options import ReadOptions
from analysis.data.reading.outcome import Remarks, Topic

_ROWS_SEEN = 150
_CELLS_SEEN = 60_000
_MOST_HEADER_ROWS = 4
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£°].{0,2}")


@dataclass(frozen=True)
class Header:
    start: int  # counted from 0; with no header, where the data start
    count: int

    @property
    def end(self) -> int:
        return self.start + self.count


class _Shape(Enum):
    GAP = auto()
    NUMBER = auto()
    DATE = auto()
    WORDS = auto()


@dataclass(frozen=True)
class _Row:
    position: int
    cells: list[str]
    shapes: list[_Shape]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def reach(self) -> int:
        return self.filled[-1] + 1


def find_header(grid: Grid, first_filled: int, options: ReadOptions, remarks: Remarks) -> Header:
    if options.header_row is not None:
        count = 1 if options.header_rows is None else options.header_rows
        if not 1 <= options.header_row <= grid.height:
            raise InputError(
                f"The header cannot be in row {options.header_row:,}: "
                f"the file has {counted(grid.height, 'row')}, counted from 1."
            )
        return Header(options.header_row - 1, count)
    rows = _first_rows(grid, first_filled, options)
    if not rows:
        raise InputError("The file is empty.")
    header, doubt = _Search(rows).header()
    if options.header_rows is not None:
        header, doubt = Header(header.start, options.header_rows), None
    elif options.expected and (named := _by_expected_names(grid, rows, header, options)):
        header, doubt = named, None
    if doubt:
        remarks.doubt(Topic.HEADER, doubt)
    if above := [row for row in rows if row.position < header.start]:
        remarks.notice(
            f"Left out {counted(len(above), 'row')} above the table, starting with "
            f"{shown_cell(above[0].cells[above[0].filled[0]])}."
        )
    return header


def _first_rows(grid: Grid, start: int, options: ReadOptions) -> list[_Row]:
    count = max(12, min(_ROWS_SEEN, _CELLS_SEEN // len(grid.columns)))
    rows = [[names.tidy(cell).strip(",;") for cell in row] for row in grid.rows(start, count)]
    texts = list({cell for row in rows for cell in row})
    values = text_array(texts)
    shapes = {}
    for text, number, date in zip(
        texts, read_numerals(values).readable, read_dates(values).readable, strict=True
    ):
        shape = _Shape.NUMBER if number else _Shape.DATE if date else _Shape.WORDS
        shapes[text] = _Shape.GAP if is_missing(text, options.markers) else shape
    return [
        _Row(position, row, [shapes[cell] for cell in row])
        for position, row in enumerate(rows, start)
        if any(row) and not is_excel_hint(row) and not row[0].startswith("```")
    ]


def _by_expected_names(
    grid: Grid, rows: list[_Row], found: Header, options: ReadOptions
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

    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        lower = rows[len(rows) // 2 :]
        self.reach = median_high(row.reach for row in lower)
        self.left = min(row.filled[0] for row in lower)
        self.typed: dict[int, _Shape] = {}  # the columns of numbers or dates
        for column in range(len(rows[0].cells)):
            shapes = Counter(row.shapes[column] for row in lower)
            for shape in (_Shape.NUMBER, _Shape.DATE):
                if shapes[shape] and 2 * shapes[shape] >= len(lower) - shapes[_Shape.GAP]:
                    self.typed[column] = shape

    def header(self) -> tuple[Header, str | None]:
        """The header, and the doubt about it if there is one."""
        first = self._skip_titles()
        row = self.rows[first]
        number = row.position + 1
        if not self._names_columns(first):
            if self._is_series(first):
                doubt = f"Row {number} was taken as the column names, though it holds numbers."
                return Header(row.position, 1), doubt
            doubt = f"Row {number} looks like data, so the columns were given numbers for names."
            return Header(row.position, 0), doubt
        top = last = first
        while top > 0 and last - top + 1 < _MOST_HEADER_ROWS and self._groups_next(top - 1):
            top -= 1
        while last - top + 1 < _MOST_HEADER_ROWS and self._continues_header(last + 1):
            last += 1
        start, count = self.rows[top].position, last - top + 1
        if count > 1:
            doubt = f"Rows {start + 1} to {start + count} were joined to make the column names."
            return Header(start, count), doubt
        passed_over = any(
            len(above.filled) >= len(row.filled) and not re.match("#|.*:$", above.cells[self.left])
            for above in self.rows[:first]
        )
        if passed_over:
            doubt = f"Row {number} was taken as the column names, but the table may start higher."
            return Header(start, 1), doubt
        if self._fitting(row) > self._clashing(row) and not self._is_series(first):
            doubt = f"Row {number} was taken as the column names, though it may be data."
            return Header(start, 1), doubt
        return Header(start, 1), None

    def _clashing(self, row: _Row) -> int:
        return sum(row.shapes[at] not in (shape, _Shape.GAP) for at, shape in self.typed.items())

    def _fitting(self, row: _Row) -> int:
        return sum(row.shapes[at] is shape for at, shape in self.typed.items())

    def _recurring(self, index: int) -> int:
        """How many of the row's labels come again below it, as data do and names don't."""
        row = self.rows[index]
        below = [
            x for x in self.rows[index + 1 :] if x.cells != row.cells and not self._is_worded(x)
        ]
        return sum(
            any(other.cells[column] == row.cells[column] for other in below)
            for column in row.filled
            if column not in self.typed
        )

    def _is_worded(self, row: _Row) -> bool:
        return self._fitting(row) == 0 and self._clashing(row) > 0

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
            if (
                complete
                and (commented or labelled or not self._adjacent(index))
                and self._is_worded(row)
                and not self._recurring(index)
                and not self._holds_table(first, index)
            ):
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

    def _names_columns(self, index: int) -> bool:
        row = self.rows[index]
        if len(self.rows) == 1:
            return _Shape.WORDS in row.shapes and self._fitting(row) == 0
        if self._clashing(row):
            return True
        if self._fitting(row):
            return False
        return 2 * self._recurring(index) <= len(row.filled)

    def _is_series(self, index: int) -> bool:
        """Names that are numbers: years, or steps such as a triangle's 12, 24, 36."""
        row, below = self.rows[index], self.rows[index + 1 :]
        columns = [at for at in row.filled if row.shapes[at] is _Shape.NUMBER]
        if not below or not columns or not all(row.cells[at].isdecimal() for at in columns):
            return False
        if self._recurring(index):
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
        if not self._adjacent(index + 1) or row.filled == [self.left] or row.reach <= self.left:
            return False
        cells = row.cells[self.left : row.reach]
        if cells[0].endswith(":") or cells[0].startswith("#"):
            return False
        return "" in cells or len(set(cells)) < len(cells)

    def _continues_header(self, index: int) -> bool:
        """A row of data taken for a header would be lost, so words alone are not enough."""
        if index >= len(self.rows) - 1 or not self._adjacent(index):
            return False
        row = self.rows[index]
        if not self._is_worded(row) or self._recurring(index):
            return False
        if all(_UNIT.fullmatch(row.cells[at]) for at in row.filled if at in self.typed):
            return True
        unlabelled = any(cell in ("", "-") for cell in row.cells[self.left : self.reach])
        words = {row.cells[at] for at in self.typed if row.shapes[at] is _Shape.WORDS}
        above = self.rows[index - 1].cells[self.left : self.reach]
        grouped = "" in above[1:] or len(set(above)) < len(above)
        if len(words) > 1:
            throughout = self._clashing(row) == len(self.typed) >= min(3, len(row.filled))
            return grouped or unlabelled or throughout
        return grouped or (unlabelled and all(at in self.typed for at in row.filled))
