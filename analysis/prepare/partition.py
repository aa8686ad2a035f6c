"""Dealing rows into training, validation and test parts."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import listed, percent, quoted
from analysis.data.table import Column, Table
from analysis.data.target import Target
from analysis.prepare.conversion import recoded
from analysis.prepare.folds import (
    Folds,
    as_units,
    block_middles,
    grouped_folds,
    shuffled_within,
    strata,
    stratified_folds,
    tied_folds,
    time_folds,
)
from analysis.prepare.recipe import Recipe, for_every_target, for_model, trace_back
from analysis.prepare.step import ColumnStep, RowFilter
from analysis.prepare.ties import codes_of, comparable_values, ties_in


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


def _every_so_often(count: int, share: float) -> np.ndarray:
    """Marks round(count × share) of `count` positions, evenly spaced."""
    return np.diff(np.floor(np.arange(count + 1) * share + 0.5)) > 0


@dataclass(frozen=True)
class DealtFor:
    """A target with the steps that then made and filtered it, so that no later one deals anew."""

    target: str
    steps: Recipe = ()

    @classmethod
    def of(cls, target: str, recipe: Recipe) -> "DealtFor":
        steps = for_model(recipe, target)
        steps = tuple(each for each in steps if isinstance(each, ColumnStep | RowFilter))
        return cls(target, for_every_target(trace_back(steps, [target], model_steps=True)[0]))


@dataclass(frozen=True)
class Partition:
    test_share: float = 0.3
    validation_share: float = 0.0
    seed: int = 1
    by: SplitBy = SplitBy.STRATIFIED
    column: str | None = None
    test_values: tuple[str, ...] = ()
    validation_values: tuple[str, ...] = ()
    keeps_ties: bool = True  # copies of a row, and one subject's rows, stay in one part and fold
    dealt_for: DealtFor | None = None  # None is whichever target is being fitted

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

    def dealt_for_target(self, target: str | None, recipe: Recipe) -> "Partition":
        if self.dealt_for or target is None:
            return self
        return replace(self, dealt_for=DealtFor.of(target, recipe))

    @property
    def with_none_held_out(self) -> "Partition":
        return replace(self, test_share=0, validation_share=0, test_values=(), validation_values=())

    @property
    def is_random(self) -> bool:
        return self.column is None

    def describe(self) -> str:
        if self.by is SplitBy.COLUMN:
            marks = [quoted(each) for each in (*self.test_values, *self.validation_values)]
            return f"a split by {self.column}, with {listed(marks, 3) or 'nothing'} held out"
        how = f"a {self.by} split" if self.is_random else f"a {self.by} split by {self.column}"
        terms = [f"{percent(self.test_share, 0)} test"]
        if self.validation_share:
            terms.append(f"{percent(self.validation_share, 0)} validation")
        terms.append(f"seed {self.seed}")
        if not self.keeps_ties:
            terms.append("copies and subjects divided")
        return f"{how} ({', '.join(terms)})"

    def groups(self, source: Table, table: Table) -> np.ndarray | None:
        """Per row, a code that it shares with the rows that it depends on. None if none do."""
        if self.by is SplitBy.GROUP:
            return codes_of(table[str(self.column)])
        ties = ties_in(source) if self.keeps_ties else None
        return None if ties is None else ties.groups

    def _deal(self, unit_strata: np.ndarray) -> np.ndarray:
        count = len(unit_strata)
        order = shuffled_within(unit_strata, np.random.default_rng([0, self.seed]))
        dealt = np.full(count, Part.TRAIN, np.int8)
        dealt[_every_so_often(count, self.test_share)] = Part.TEST
        rest = np.flatnonzero(dealt == Part.TRAIN)
        validating = _every_so_often(len(rest), self.validation_share / (1 - self.test_share))
        dealt[rest[validating]] = Part.VALIDATION
        parts = np.empty_like(dealt)
        parts[order] = dealt
        return parts

    def _at_random(
        self, target: Column | None, lacks: np.ndarray, ties: np.ndarray | None
    ) -> np.ndarray:
        """`target` is what to stratify by. The rows that `lacks` marks are dealt apart."""
        count = len(lacks)
        row_strata = np.zeros(count, np.int32)
        if target is not None and self.by is SplitBy.STRATIFIED:
            row_strata[~lacks] = strata(target.values[~lacks], target.coded)
        if ties is None:
            unit, parts = np.arange(count), np.empty(count, np.int8)
            for rows in (np.flatnonzero(~lacks), np.flatnonzero(lacks)):
                parts[rows] = self._deal(row_strata[rows])
        else:
            unit, unit_strata = as_units(np.where(lacks, 0, row_strata + 1), ties)
            parts = self._deal(unit_strata)[unit]
        if target is not None and (target.coded or target.distinct_count == 2):
            # A model cannot predict a class that it has never seen.
            trained = np.bincount(row_strata, (parts == Part.TRAIN) & ~lacks)
            for code in np.flatnonzero((trained == 0) & (np.bincount(row_strata, ~lacks) > 0)):
                parts[unit == unit[np.argmax((row_strata == code) & ~lacks)]] = Part.TRAIN
        return parts

    def _by_blocks(self, by: Column, counts: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng([0, self.seed]) if self.by is SplitBy.GROUP else None
        middles = block_middles(comparable_values(by), rng, counts)
        edges = [1 - self.test_share - self.validation_share, 1 - self.test_share]
        parts = np.searchsorted(edges, middles)
        if counts.any() and self.test_share > 0 and np.ptp(parts[counts]) == 0:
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
        self,
        target: Column | None,
        by: Column | None = None,
        kept: np.ndarray | None = None,
        ties: np.ndarray | None = None,
        counted: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each row's Part. The shares hold among the `counted` rows that have the target.

        A row is UNUSED if it is not kept, or lacks its time or its mark.
        """
        known = np.ones(len(target or by or ()), bool) if kept is None else kept.copy()
        if by is not None and self.by is not SplitBy.GROUP:
            known &= ~by.missing
        parts, rows = np.full(len(known), Part.UNUSED, np.int8), np.flatnonzero(known)
        target = None if target is None else target.take(rows)
        counts = np.ones(len(rows), bool) if counted is None else counted[rows]
        counts = counts if target is None else counts & ~target.missing
        if by is None:
            parts[rows] = self._at_random(target, ~counts, None if ties is None else ties[rows])
        elif self.by is SplitBy.COLUMN:
            parts[rows] = self._by_values(by.take(rows))
        else:
            parts[rows] = self._by_blocks(by.take(rows), counts)
        return parts

    def folds(
        self,
        table: Table,
        groups: np.ndarray | None,
        rows: np.ndarray,
        target: Target,
        has_classes: bool,
        count: int,
        seed: int,
    ) -> Folds:
        """Of those rows and their target: by time, grouped or stratified, as the parts are."""
        weighs, times = target.weight > 0, None
        # Rows without weight are a stratum too, so that every fold has some that weigh.
        row_strata = np.where(weighs, strata(target.response, has_classes) + 1, 0)
        count = min(count, int(weighs.sum()))
        if self.by is SplitBy.TIME:
            times = comparable_values(table[str(self.column)].take(rows))
        # Within a single period, as in the first fold's own folds, no row is later than another.
        if times is not None and np.ptp(times) > 0:
            folds = time_folds(times, count)
        elif groups is None:
            return stratified_folds(row_strata, count, seed)
        elif self.by is SplitBy.GROUP:
            folds = grouped_folds(groups[rows], count, seed)
        else:
            folds = tied_folds(row_strata, groups[rows], count, seed)
        if len(folds) < 2 - folds.forward:
            units = (
                "different subjects" if self.is_random else f"values of {quoted(str(self.column))}"
            )
            raise InputError(f"The training rows have too few {units} to cross-validate.")
        return folds
