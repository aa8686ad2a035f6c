"""Cells as a text file or a sheet has them, before anything is decided about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

# What surrounds a cell without being part of it, the invisible kinds included.
PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Cells:
    """One column. An empty cell is "", never null."""

    text: pa.ChunkedArray
    # Where the file stores a cell as a number, that number, and otherwise NaN.
    numbers: np.ndarray | None = None
    name: str = ""
    description: str = ""

    def select(self, keep: np.ndarray) -> "Cells":
        first, count = int(keep.argmax()), int(np.count_nonzero(keep))
        # A slice shares memory, and nearly always the rows kept are one run.
        unbroken = keep[first : first + count].all()
        text = self.text.slice(first, count) if unbroken else self.text.filter(pa.array(keep))
        return Cells(text, None if self.numbers is None else self.numbers[keep])


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Cells]
    lengths: np.ndarray | None = None  # of a text file's rows, before short ones were filled up

    @property
    def height(self) -> int:
        return len(self.columns[0].text) if self.columns else 0

    def rows(self, start: int, count: int) -> list[list[str]]:
        columns = [cells.text.slice(start, count).to_pylist() for cells in self.columns]
        return [list(row) for row in zip(*columns, strict=True)]

    def rows_at(self, positions: Sequence[int] | np.ndarray) -> list[list[str]]:
        """By slices, since Arrow's `take` would first copy each column into one piece."""
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
        return [row for run in runs if len(run) for row in self.rows(run[0], len(run))]


def text_array(texts: Sequence[str | None]) -> pa.Array:
    return pa.array(texts, pa.string())


def as_numpy(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)
