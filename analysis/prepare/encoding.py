"""Predictors as one matrix of floats, coded the way the training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.wording import quoted
from analysis.data.table import DATE_TYPE, MISSING_CODE, Column, Kind, Table
from analysis.prepare.conversion import as_number, recoded
from analysis.prepare.expression import Constant, Expression, Lookup
from analysis.prepare.flags import Flags, unseen_level

MILLISECONDS_PER_DAY = 86_400_000
POOL = "(other levels)"


def as_days(dates: np.ndarray) -> np.ndarray:
    return (dates - np.datetime64(0, "ms")) / np.timedelta64(1, "D")


def from_days(days: float) -> np.datetime64:
    return np.int64(round(days * MILLISECONDS_PER_DAY)).astype(DATE_TYPE)


def dates_of(days: np.ndarray) -> np.ndarray:
    known = np.abs(days) < 1e9
    moments = np.rint(np.where(known, days, 0) * MILLISECONDS_PER_DAY).astype(np.int64)
    return np.where(known, moments.view(DATE_TYPE), np.datetime64("NaT", "ms"))


@dataclass(frozen=True)
class Predictor:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # those that training saw; all of an ordered category's
    ordered: bool = False
    base: str | None = None
    span: tuple[float, float] | None = None  # the least and greatest encoded training value
    # The training levels that the last of `levels` stands for. It takes in unseen ones too.
    pooled: tuple[str, ...] = ()
    two_valued: bool = False  # a number that training saw only at the ends of its span
    whole: bool = False  # a number that was never a fraction in training

    @property
    def splits_by_subset(self) -> bool:
        return self.kind is Kind.CATEGORY and not self.ordered

    @property
    def seen_levels(self) -> tuple[str, ...]:
        return self.levels[:-1] + self.pooled if self.pooled else self.levels

    def pooling(self, stands: np.ndarray) -> "Predictor":
        """With one level in place of all that do not stand, if those are several."""
        stands = stands & [level != POOL for level in self.levels]
        own, pooled = (tuple(compress(self.levels, side)) for side in (stands, ~stands))
        return replace(self, levels=(*own, POOL), pooled=pooled) if len(pooled) > 1 else self

    def level_of(self, label: Expression) -> Expression:
        """The pooling that `encode` does, for exported code."""
        if not self.pooled:
            return label
        return Lookup(label, tuple((level, level) for level in self.levels), Constant(POOL))

    def unusable(self, column: Column, encoded: np.ndarray) -> Flags:
        """The rows whose value is there but means nothing to a model."""
        lost = recoded(column, self.seen_levels) < 0 if self.pooled else np.isnan(encoded)
        fate, rows = f"taken as {POOL if self.pooled else 'missing'}", lost & ~column.missing
        if self.kind is Kind.CATEGORY:
            return {unseen_level(self.name, fate): rows}
        text = f"infinite value of {self.name}, {fate}"
        return {Notice("infinite_value", text, (self.name,)): rows}

    def encode(self, column: Column) -> np.ndarray:
        """A number, days since 1970, or a level's position. NaN if missing, infinite or unseen."""
        if self.kind is Kind.CATEGORY:
            codes = recoded(column, self.levels)
            if self.pooled:
                codes = np.where((codes < 0) & ~column.missing, len(self.levels) - 1, codes)
            return np.where(codes == MISSING_CODE, np.nan, codes)
        if self.kind is Kind.NUMBER:
            values = as_number(column).values
            return np.where(np.isinf(values), np.nan, values)
        if column.kind is not Kind.DATE:
            raise InputError(f"{quoted(self.name)} held dates in training, but does not here.")
        return as_days(column.values)


def learn_predictor(column: Column, rows: np.ndarray) -> Predictor:
    if not column.coded:
        predictor = Predictor(column.name, column.kind)
        values = predictor.encode(column.take(rows))
        low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
        if not low <= high:
            return predictor
        between = (np.any((part > low) & (part < high)) for part in (values[:64], values))
        two_valued = column.kind is Kind.NUMBER and bool(low < high) and not any(between)
        fractions = (np.any(np.abs(part - np.rint(part)) > 0) for part in (values[:64], values))
        whole = column.kind is Kind.NUMBER and not any(fractions)
        return replace(
            predictor, span=(float(low), float(high)), two_valued=two_valued, whole=whole
        )
    seen = np.flatnonzero(np.bincount(column.values[rows] + 1)[1:])
    levels = column.levels if column.ordered else tuple(column.levels[code] for code in seen)
    return Predictor(column.name, Kind.CATEGORY, levels, column.ordered, column.base)


def encode(
    predictors: Sequence[Predictor], table: Table, rows: np.ndarray | None = None
) -> np.ndarray:
    """[predictor, row]."""
    matrix = np.empty((len(predictors), table.row_count if rows is None else len(rows)))
    for index, predictor in enumerate(predictors):
        column = table[predictor.name]
        matrix[index] = predictor.encode(column if rows is None else column.take(rows))
    return matrix
