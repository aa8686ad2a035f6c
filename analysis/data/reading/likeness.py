"""Tells whether a row is like the rest of its columns. Headers, notes and legends are not."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache

import numpy as np

from analysis.data.reading import names
from analysis.data.reading.dates import read_dates
from analysis.data.reading.distinct import among, matching
from analysis.data.reading.grid import Grid, text_array
from analysis.data.reading.missing import GAP, SPREADSHEET_ERRORS
from analysis.data.reading.numerals import read_numerals
from analysis.data.reading.task import shown_cell

_ROWS_SEEN = 150
UNLIKE = "is unlike the other rows, and may be a heading"


class Shape(IntEnum):
    GAP, NUMBER, DATE, WORDS = range(4)


@dataclass(frozen=True)
class Row:
    position: int
    cells: list[str]
    shapes: list[Shape]

    @cached_property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def shown(self) -> str:
        return shown_cell(self.cells[self.filled[0]])

    @property
    def reach(self) -> int:
        return self.filled[-1] + 1


def rows_to_inspect(grid: Grid, cells: int = 20_000) -> int:
    return max(30, min(_ROWS_SEEN, cells // len(grid.columns)))


def shaped_rows(grid: Grid, positions: Sequence[int], markers: Iterable[str]) -> list[Row]:
    """Those of the rows that hold anything."""
    tidy = cache(lambda cell: names.tidy(cell).strip(",;"))
    rows = [list(map(tidy, row)) for row in grid.rows_at(positions)]
    texts = list(set().union(*rows))
    values = text_array(texts)
    gaps = among(values, ["", *markers, *SPREADSHEET_ERRORS]) | matching(values, GAP)
    found = np.select(
        [gaps, read_numerals(values).readable], [Shape.GAP, Shape.NUMBER], Shape.WORDS
    )
    words = np.flatnonzero(found == Shape.WORDS)
    found[words[read_dates(values.take(words)).readable]] = Shape.DATE
    shapes = dict(zip(texts, map(Shape, found.tolist()), strict=True))
    return [
        Row(int(position), row, [shapes[cell] for cell in row])
        for position, row in zip(positions, rows, strict=True)
        if any(row)
    ]


@lru_cache(10_000)
def _form(text: str) -> str:
    """R_17x and R_4y have one form, and so have most addresses for e-mail."""
    return re.sub(r"(?<=a)[a9]+|(?<=9)9+", "", re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "9", text)))


@dataclass(frozen=True)
class Likeness:
    """A count of a row's cells."""

    like: int = 0  # such as only the data have
    odd: int = 0  # such as the data don't have
    lacking: int = 0  # empty where the data are not
    neutral: int = 0


class Profile:
    """What some rows have in each column: numbers, dates, a few labels, or labels of one form."""

    def __init__(self, rows: Sequence[Row], typed_by: Sequence[Row] = ()) -> None:
        self._count, self._members = len(rows), {row.position for row in rows}
        self.typed: dict[int, Shape] = {}
        typical = typed_by or rows
        for at, column in enumerate(zip(*(row.shapes for row in typical), strict=True)):
            shapes = Counter(column)
            for shape in (Shape.NUMBER, Shape.DATE):
                if shapes[shape] and 2 * shapes[shape] >= len(column) - shapes[Shape.GAP]:
                    self.typed[at] = shape
        self._values = [Counter(cells) for cells in zip(*(x.cells for x in rows), strict=True)]
        self._forms = {
            at: Counter(_form(text) for text in values.elements() if text)
            for at, values in enumerate(self._values)
            if at not in self.typed
        }

    def clashing(self, row: Row) -> int:
        return sum(row.shapes[at] not in (shape, Shape.GAP) for at, shape in self.typed.items())

    def fitting(self, row: Row) -> int:
        return sum(row.shapes[at] is shape for at, shape in self.typed.items())

    def words(self, row: Row) -> set[str]:
        return {row.cells[at] for at in self.typed if row.shapes[at] is Shape.WORDS}

    def is_worded(self, row: Row) -> bool:
        return self.fitting(row) == 0 and self.clashing(row) > 0

    def likeness(self, row: Row) -> Likeness:
        own, columns = row.position in self._members, range(len(self._values))
        found = Counter(filter(None, (self._verdict(row, at, own) for at in columns)))
        # One word across the columns of numbers, such as "absent", is one oddity.
        return Likeness(**{**found, "odd": found["odd"] + len(self.words(row))})

    def _verdict(self, row: Row, at: int, own: bool) -> str:
        text, values = row.cells[at], self._values[at]
        if row.shapes[at] is Shape.GAP:
            return "lacking" if not text and values[""] - own <= self._count / 4 else ""
        if at in self.typed:
            return "like" if row.shapes[at] is self.typed[at] else ""
        others, form = self._forms[at].total() - own, _form(text)
        if values[text] > own:
            # A survey's column for one answer holds nothing but its own heading.
            return "" if values[""] and len(values) == 2 else "like"
        # By Good and Turing, a new label is about as likely as those seen once are common.
        singles = sum(count == 1 for cell, count in values.items() if cell) - own
        alike = self._forms[at][form] - own
        if others >= 3 and (singles <= others / 4 or (not alike and len(self._forms[at]) <= 4)):
            return "odd"
        return "like" if 2 * alike > others and set(form) - set("a ") else "neutral"
