"""Steps that filter and resample rows."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted
from analysis.data.table import Table
from analysis.prepare.evaluation import evaluate
from analysis.prepare.expression import columns_in
from analysis.prepare.folds import shuffled_within
from analysis.prepare.formula import bound, parse
from analysis.prepare.step import ManyColumnsStep, RowFilter, Step, TrainingSet, TrainingStep

MOST_RESAMPLED_ROWS = 20_000_000


@dataclass(frozen=True)
class FilterRows(RowFilter):
    """A row whose condition is missing does not meet it."""

    tag = "filter"
    condition: str  # a formula
    keep: bool = False  # the rows that meet it, rather than the others

    @property
    def reads(self) -> tuple[str, ...]:
        return columns_in(parse(self.condition))

    def check(self, table: Table, kept: np.ndarray) -> None:
        met = evaluate(bound(parse(self.condition), table, checking=True), table)
        if met.coded or not np.isin(met.values[~met.missing], (0, 1)).all():
            raise InputError('A condition must be true or false, as in Age < 18 or Sex = "M".')
        if not (kept & ((met.values == 1) == self.keep)).any():
            raise InputError("That would remove every row.")

    def keeps(self, table: Table, kept: np.ndarray) -> np.ndarray:
        met = evaluate(bound(parse(self.condition), table), table)
        return (~met.missing & (met.values != 0)) == self.keep

    def describe(self) -> str:
        verb = "Keep only" if self.keep else "Remove"
        return f"{verb} rows where {' '.join(self.condition.split())}"


@dataclass(frozen=True)
class DropDuplicates(ManyColumnsStep, RowFilter):
    """The first of equal rows stays. Missing equals missing."""

    tag = "drop_duplicates"

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not [table[name] for name in self.columns]:
            raise InputError("Tick the columns that must be equal.")

    def keeps(self, table: Table, kept: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(kept)
        groups = np.zeros(len(rows), np.int64)
        for name in self.columns:
            codes = np.unique(table[name].values[rows], return_inverse=True)[1]
            _, groups, sizes = np.unique(
                groups * len(kept) + codes, return_inverse=True, return_counts=True
            )
            tied = sizes[groups] > 1  # a row that already stands alone needs no further look
            rows, groups = rows[tied], groups[tied]
        keeps = np.ones(len(kept), bool)
        keeps[rows] = False
        keeps[rows[np.unique(groups, return_index=True)[1]]] = True
        return keeps

    def describe(self) -> str:
        return f"Drop duplicates in {listed(self.columns, 4)}"


class Sampling(StrEnum):
    UNDER = "under"
    OVER = "over"


@dataclass(frozen=True)
class Resample(TrainingStep):
    """Until no class has more than `ratio` times the rows of another.

    Over-sampling keeps every row and adds random repeats. A target that is not classes is left be.
    """

    tag = "resample"
    rebalances = True
    comes_last = True
    sampling: Sampling = Sampling.UNDER
    ratio: float = 1.0

    def check(self, table: Table, kept: np.ndarray) -> None:
        if not self.ratio >= 1:
            raise InputError("The ratio of the largest class to the smallest must be 1 or more.")
        if self.only_for in table:
            target = table[str(self.only_for)]
            if not target.coded and target.distinct_count != 2:
                raise InputError(f"Resampling needs classes, and {quoted(target.name)} has none.")

    def choose_rows(self, training: TrainingSet) -> np.ndarray:
        target = training.table[training.roles.target] if training.roles else None
        if target is None or not (target.coded or target.distinct_count == 2):
            return training.rows
        _, classes, sizes = np.unique(
            target.values[training.rows], return_inverse=True, return_counts=True
        )
        if len(sizes) < 2:
            return training.rows
        rng, starts = np.random.default_rng([2, training.seed]), np.cumsum(sizes) - sizes
        order = training.rows[shuffled_within(classes, rng)]
        if self.sampling == Sampling.UNDER:
            place = np.arange(len(order)) - np.repeat(starts, sizes)
            return np.sort(order[place < np.rint(self.ratio * sizes.min())])
        lacking = np.maximum(round(sizes.max() / self.ratio) - sizes, 0)
        if len(order) + lacking.sum() > MOST_RESAMPLED_ROWS:
            raise InputError(
                f"Over-sampling would make {len(order) + lacking.sum():,} rows. "
                f"The limit is {MOST_RESAMPLED_ROWS:,}."
            )
        repeats = np.repeat(starts, lacking) + rng.integers(np.repeat(sizes, lacking))
        return np.sort(np.concatenate([order, order[repeats]]))

    def describe(self) -> str:
        return f"{self.sampling.capitalize()}-sample the training rows to {exact(self.ratio)} : 1"


STEPS: tuple[type[Step], ...] = (FilterRows, DropDuplicates, Resample)
