"""Rows as points: which rows teach, and how their columns are centred and scaled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted
from analysis.data.table import Kind, Table
from analysis.prepare.conversion import numbers_or_missing
from analysis.prepare.step import ColumnStep, ManyColumnsStep
from analysis.prepare.steps.computed import check_kind

MOST_COLUMNS = 1_000
BLOCK_CELLS = 500_000
# Sums of squares of anything larger could overflow a double.
LARGEST_VALUE = 1e100


def sample_of(rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` of them, at random, in their own order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng([2, seed]).choice(len(rows), most, replace=False))]


def blocks(count: int, columns: int, progress: Progress) -> Iterator[slice]:
    """Runs of rows small enough that memory stays flat and Cancel is soon noticed."""
    size = max(BLOCK_CELLS // columns, columns)
    for start in range(0, count, size):
        progress.report(start / count)
        yield slice(start, start + size)


def _usable(values: np.ndarray) -> np.ndarray:
    return np.abs(values) <= LARGEST_VALUE


def check_numbers(array: np.ndarray, *shape: int) -> None:
    """What a step has learned may come from a damaged file."""
    if array.dtype != np.float64 or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"finite numbers of shape {shape} are needed")


@dataclass(frozen=True, eq=False)
class Scaling:
    centres: np.ndarray
    scales: np.ndarray

    def check(self, columns: int) -> None:
        check_numbers(self.centres, columns)
        check_numbers(self.scales, columns)
        if self.scales.min() <= 0:
            raise ValueError("a scale must be positive")

    def points(self, columns: list[np.ndarray], rows: np.ndarray | slice) -> np.ndarray:
        """[row, column]. A missing value lies at the centre."""
        values = np.column_stack([column[rows] for column in columns])
        return (np.where(_usable(values), values, self.centres) - self.centres) / self.scales


@dataclass(frozen=True, eq=False)
class Space:
    """The rows that a step learns from, and their scaling."""

    values: list[np.ndarray]  # per column, for every row of the table
    rows: np.ndarray
    scaling: Scaling
    left_out: int  # rows that teach nothing, for their missing values
    filled: int  # rows that teach with a mean in place of a missing value

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self.scaling.points(self.values, rows)


@dataclass(frozen=True)
class MultivariateStep(ManyColumnsStep, ColumnStep):
    learns = True
    scaled: bool = True

    def unnamed(self) -> Self:
        """Equal for steps that make the same columns under different names."""
        raise NotImplementedError

    def check(self, table: Table, kept: np.ndarray) -> None:
        for name in self.columns:
            check_kind(table[name], (Kind.NUMBER,))
        for name in self.writes:
            if name in table:
                raise InputError(f"There is already a column {quoted(name)}.")

    def values(self, table: Table) -> list[np.ndarray]:
        return [numbers_or_missing(table[name]).values for name in self.columns]

    def blank_rows(self, table: Table) -> np.ndarray:
        """A mask of those that have none of the columns, and so get no result."""
        blank = np.ones(table.row_count, bool)
        for values in self.values(table):
            blank &= ~_usable(values)
        return blank

    def space(self, table: Table, rows: np.ndarray, progress: Progress) -> Space:
        """Of the complete rows, as R's na.omit leaves them, unless that would lose most rows."""
        if not 0 < len(self.columns) <= MOST_COLUMNS:
            raise InputError(
                f"Choose from 1 to {MOST_COLUMNS:,} columns, not {len(self.columns):,}."
            )
        values, present = self.values(table), np.zeros(len(rows), np.int32)
        for column in values:
            progress.check()
            present += _usable(column[rows])
        complete, any_value = present == len(values), present > 0
        used = rows[complete if 2 * complete.sum() >= any_value.sum() else any_value]
        if len(used) < 2:
            raise InputError(
                f"These columns have values in {counted(len(used), 'row')}. It takes two."
            )
        centres, spreads = np.zeros(len(values)), np.zeros(len(values))
        for at, column in enumerate(values):
            progress.check()
            known = column[used]
            known = known[_usable(known)]
            if len(known) and np.ptp(known) > 0:
                centres[at], spreads[at] = known.mean(), known.std(ddof=1)
            elif len(known):
                centres[at] = known[0]
        if not spreads.any():
            raise InputError("These columns are the same in every row. Choose one that varies.")
        scaling = Scaling(centres, np.where((spreads > 0) & self.scaled, spreads, 1.0))
        filled = len(used) - int(complete.sum())
        return Space(values, used, scaling, len(rows) - len(used), filled)
