"""Dealing rows into training, validation and test parts."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import listed, percent, quoted
from analysis.data.table import Column
from analysis.prepare.conversion import recoded
from analysis.prepare.folds import block_middles, shuffled_within, strata


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    UNUSED = 3

    @property
    def label(self) -> str:
        return self.name.capitalize()


class SplitBy(StrEnum):
    STRATIFIED = "stratified"
    RANDOM = "random"
    TIME = "time"  # the oldest rows train
    GROUP = "group"  # rows with the same value stay together
    COLUMN = "column"  # named values mark the held-out rows


def comparable_values(column: Column) -> np.ndarray:
    """Floats in the column's own order, with NaN for missing."""
    values = column.values.view(np.int64) if column.values.dtype.kind == "M" else column.values
    return np.where(column.missing, np.nan, values)


def _every_so_often(count: int, share: float) -> np.ndarray:
    """Marks round(count × share) of `count` positions, evenly spaced."""
    return np.diff(np.floor(np.arange(count + 1) * share + 0.5)) > 0


@dataclass(frozen=True)
class Partition:
    test_share: float = 0.3
    validation_share: float = 0.0
    seed: int = 1
    by: SplitBy = SplitBy.STRATIFIED
    column: str | None = None
    test_values: tuple[str, ...] = ()
    validation_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        held_out = self.test_share + self.validation_share
        if not (self.test_share >= 0 and self.validation_share >= 0 and held_out < 1):
            raise InputError(
                f"The test share must be from 0 to below 1 and leave rows to train on, "
                f"but {percent(held_out, 0)} of the rows would be held out."
            )
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")
        if (self.column is None) != (self.by in (SplitBy.STRATIFIED, SplitBy.RANDOM)):
            raise InputError("A split by time, group or column needs a column, and no other does.")

    def describe(self) -> str:
        if self.by is SplitBy.COLUMN:
            held = listed(
                [quoted(each) for each in (*self.test_values, *self.validation_values)], 3
            )
            return f"a split by {self.column}, with {held or 'nothing'} held out"
        how = f"a {self.by} split" if self.column is None else f"a {self.by} split by {self.column}"
        shares = [f"{percent(self.test_share, 0)} test"]
        if self.validation_share:
            shares.append(f"{percent(self.validation_share, 0)} validation")
        return f"{how} ({', '.join(shares)}, seed {self.seed})"

    def _at_random(self, count: int, target: Column | None) -> np.ndarray:
        groups = (
            np.zeros(count, np.int32) if target is None else strata(target.values, target.coded)
        )
        order = shuffled_within(groups, np.random.default_rng([0, self.seed]))
        dealt = np.full(count, Part.TRAIN, np.int8)
        dealt[_every_so_often(count, self.test_share)] = Part.TEST
        rest = np.flatnonzero(dealt == Part.TRAIN)
        validating = _every_so_often(len(rest), self.validation_share / (1 - self.test_share))
        dealt[rest[validating]] = Part.VALIDATION
        # A model cannot predict a class that it has never seen.
        trained = np.bincount(groups[order], dealt == Part.TRAIN)
        if target is not None and (target.coded or target.distinct_count == 2):
            untrained = np.flatnonzero((trained == 0) & (np.bincount(groups) > 0))
            dealt[np.searchsorted(groups[order], untrained)] = Part.TRAIN
        parts = np.empty_like(dealt)
        parts[order] = dealt
        return parts

    def _by_blocks(self, by: Column) -> np.ndarray:
        rng = np.random.default_rng([0, self.seed]) if self.by is SplitBy.GROUP else None
        middles = block_middles(comparable_values(by), rng)
        edges = [1 - self.test_share - self.validation_share, 1 - self.test_share]
        parts = np.searchsorted(edges, middles)
        if len(parts) and self.test_share > 0 and np.ptp(parts) == 0:
            raise InputError(
                f"{quoted(by.name)} has too few different values to hold out "
                f"{percent(self.test_share, 0)} of the rows by {self.by}."
            )
        return parts

    def _by_values(self, by: Column) -> np.ndarray:
        parts = np.full(len(by), Part.TRAIN)
        parts[recoded(by, self.validation_values) >= 0] = Part.VALIDATION
        parts[recoded(by, self.test_values) >= 0] = Part.TEST
        return parts

    def assign(
        self, target: Column | None, by: Column | None = None, kept: np.ndarray | None = None
    ) -> np.ndarray:
        """Each row's Part. A row is UNUSED without a target, or without its time or its mark."""
        known = np.ones(len(target or by or ()), bool) if kept is None else kept.copy()
        if target is not None:
            known &= ~target.missing
        if by is not None and self.by is not SplitBy.GROUP:
            known &= ~by.missing
        parts, rows = np.full(len(known), Part.UNUSED, np.int8), np.flatnonzero(known)
        if by is not None:
            deal = self._by_values if self.by is SplitBy.COLUMN else self._by_blocks
            parts[rows] = deal(by.take(rows))
        else:
            stratifies = target is not None and self.by is SplitBy.STRATIFIED
            parts[rows] = self._at_random(
                len(rows), target.take(rows) if target and stratifies else None
            )
        return parts
