"""Tukey's fences: so many interquartile ranges beyond the training rows' quartiles."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted, rounded
from analysis.data.table import Column, Kind, Table
from analysis.prepare.expression import Expression, Ref, call
from analysis.prepare.step import ManyColumnsStep, Step, TrainingSet, TrainingStep
from analysis.prepare.steps.computed import OneColumnStep, check_kind, training_numbers

MOST_DOTS = 600


def _fences(lower: float, upper: float, multiplier: float) -> tuple[float, float] | None:
    """With equal quartiles, as in a rare flag, every other value would be an outlier. None is."""
    reach = multiplier * (upper - lower)
    return (lower - reach, upper + reach) if lower < upper and math.isfinite(reach) else None


def fences(values: np.ndarray, multiplier: float) -> tuple[float, float] | None:
    if len(values) == 0:
        return None
    lower, upper = np.quantile(values, [0.25, 0.75]).tolist()
    return _fences(lower, upper, multiplier)


def fences_text(name: str, found: tuple[float, float] | None) -> str:
    if found is None:
        return f"The quartiles of {quoted(name)} are equal, so it is left alone."
    return f"The fences of {quoted(name)} are {rounded(found[0])} and {rounded(found[1])}."


@dataclass(frozen=True, eq=False)
class Box:
    """Enough of a column to draw its box plot at once for any multiplier."""

    name: str
    quartiles: tuple[float, float, float]
    distinct: np.ndarray  # ascending

    def fences(self, multiplier: float) -> tuple[float, float] | None:
        return _fences(self.quartiles[0], self.quartiles[2], multiplier)

    def multiplier_at(self, value: float) -> float:
        """The one that puts a fence there."""
        lower, _, upper = self.quartiles
        return max(lower - value, value - upper, 0) / ((upper - lower) or 1)

    def parted(self, multiplier: float) -> tuple[tuple[float, float], np.ndarray]:
        """The whiskers' ends, and an even sample of the values beyond them."""
        low, high = self.fences(multiplier) or (-math.inf, math.inf)
        first, end = self.distinct.searchsorted(low), self.distinct.searchsorted(high, "right")
        below, above = self.distinct[:first], self.distinct[end:][::-1]
        dots = [side[:: len(side) // MOST_DOTS + 1] for side in (below, above)]
        inside = self.distinct[first:end] if first < end else self.quartiles
        return (float(inside[0]), float(inside[-1])), np.concatenate(dots)


def box_of(training: TrainingSet, name: str) -> Box | None:
    values = training_numbers(training, name)
    if len(values) == 0:
        return None
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    return Box(name, (lower, median, upper), np.unique(values))


def _check_multiplier(multiplier: float) -> None:
    if not 0 <= multiplier < math.inf:
        raise InputError("The multiplier must be 0 or more.")


@dataclass(frozen=True)
class RemoveOutliers(ManyColumnsStep, TrainingStep):
    tag = "remove_outliers"
    multiplier: float = 1.5

    def check(self, table: Table, kept: np.ndarray) -> None:
        _check_multiplier(self.multiplier)
        for name in self.columns:
            check_kind(table[name], (Kind.NUMBER,))

    def choose_rows(self, training: TrainingSet) -> np.ndarray:
        """Every column's fences come from the same rows. A missing value is no outlier."""
        beyond = np.zeros(len(training.rows), bool)
        for name in self.columns:
            if found := fences(training_numbers(training, name), self.multiplier):
                values = training.table[name].values[training.rows]
                beyond |= (values < found[0]) | (values > found[1])
        return training.rows[~beyond]

    def describe(self) -> str:
        return f"Remove training rows beyond {exact(self.multiplier)} IQR in {listed(self.columns)}"


@dataclass(frozen=True)
class CapOutliers(OneColumnStep):
    tag = "cap_outliers"
    learns = True
    kinds = (Kind.NUMBER,)
    multiplier: float = 1.5
    fences: tuple[float, float] | None = field(default=None, compare=False)

    def check(self, table: Table, kept: np.ndarray) -> None:
        _check_multiplier(self.multiplier)
        super().check(table, kept)

    def learn(self, training: TrainingSet) -> Self:
        return replace(
            self, fences=fences(training_numbers(training, self.column), self.multiplier)
        )

    def expression(self, column: Column) -> Expression:
        if self.fences is None:
            return Ref(self.column)
        return call("min", call("max", Ref(self.column), self.fences[0]), self.fences[1])

    def findings(self) -> str:
        return fences_text(self.column, self.fences)

    def describe(self) -> str:
        return f"Cap {self.column} at {exact(self.multiplier)} IQR"


STEPS: tuple[type[Step], ...] = (RemoveOutliers, CapOutliers)
