"""Steps that standardise, bin and smooth numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted, rounded
from analysis.data.table import Column, Kind, Table
from analysis.prepare.expression import Bands, Expression, Ref, call
from analysis.prepare.step import Step, TrainingSet
from analysis.prepare.steps.computed import OneColumnStep, training_numbers

MOST_BINS = 200


@dataclass(frozen=True)
class Standardise(OneColumnStep):
    """As R's scale(), with divisor n - 1. A constant is only centred."""

    tag = "standardise"
    learns = True
    kinds = (Kind.NUMBER,)
    mean: float = field(default=0.0, compare=False)
    deviation: float = field(default=1.0, compare=False)

    def learn(self, training: TrainingSet) -> Self:
        values = training_numbers(training, self.column)
        if len(values) == 0 or values.min() == values.max():
            return replace(self, mean=float(values[:1].sum()), deviation=1.0)
        size = np.abs(values).max()  # so that squares neither overflow nor vanish
        mean, deviation = size * np.mean(values / size), size * np.std(values / size, ddof=1)
        return replace(self, mean=float(mean), deviation=float(deviation))

    def expression(self, column: Column) -> Expression:
        return call("/", call("-", Ref(self.column), self.mean), self.deviation)

    def findings(self) -> str:
        mean, deviation = rounded(self.mean, 6), rounded(self.deviation, 6)
        return f"{quoted(self.column)} has mean {mean} and standard deviation {deviation}."

    def describe(self) -> str:
        return f"Standardise {self.column}"


def band_labels(edges: Sequence[float]) -> tuple[str, ...]:
    """Each band includes its upper edge, as with R's cut()."""
    if not edges:
        return ("all",)
    texts = [rounded(edge, 6).replace(",", "") for edge in edges]
    if len(set(texts)) < len(texts):
        texts = [exact(edge) for edge in edges]
    return (f"≤ {texts[0]}", *(f"({a}, {b}]" for a, b in pairwise(texts)), f"> {texts[-1]}")


class Banding(OneColumnStep):
    edges: tuple[float, ...]

    def expression(self, column: Column) -> Expression:
        return Bands(Ref(self.column), self.edges, band_labels(self.edges))

    def make(self, table: Table) -> Sequence[Column]:
        return [replace(column, ordered=True) for column in super().make(table)]


class Spacing(StrEnum):
    COUNT = "count"
    WIDTH = "width"


def equal_count_starts(counts: np.ndarray, bins: int) -> np.ndarray:
    """Where the later bins start, among distinct values in order that have those counts.

    Equal values stay together, so each cut moves to the nearest gap between two values. A value
    with more rows than a bin, such as 0, counts as one bin and leaves the rest theirs.
    """
    heavy = counts > counts.sum() / bins
    counts = np.where(heavy, (counts[~heavy].sum() or 1) / max(bins - heavy.sum(), 1), counts)
    gaps, wanted = np.cumsum(counts)[:-1], counts.sum() * np.arange(1, bins) / bins
    return np.unique(np.searchsorted((gaps[:-1] + gaps[1:]) / 2, wanted)) + 1


@dataclass(frozen=True)
class Binning(OneColumnStep):
    learns = True
    kinds = (Kind.NUMBER,)
    bins: int = 5
    spacing: Spacing = Spacing.COUNT
    edges: tuple[float, ...] = field(default=(), compare=False)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if not 2 <= self.bins <= MOST_BINS:
            raise InputError(f"There can be 2 to {MOST_BINS} bins, not {self.bins}.")

    def _edges(self, values: np.ndarray) -> np.ndarray:
        """Few distinct values leave fewer bins than were asked for."""
        if len(values) == 0:
            return values
        shares, low, high = np.arange(1, self.bins) / self.bins, values.min(), values.max()
        if self.spacing == Spacing.WIDTH:
            edges = low + (high - low) * shares
        else:
            edges = np.quantile(values, shares)
            if low < high and len(np.unique(edges)) < len(edges):
                distinct, counts = np.unique(values, return_counts=True)
                edges = distinct[equal_count_starts(counts, self.bins) - 1]
        # An edge at the maximum would leave nothing above it, so it moves to the value below.
        below = values[values < high]
        return np.unique(np.where(edges < high, edges, below.max())) if len(below) else below

    def findings(self) -> str:
        cuts = listed([rounded(edge) for edge in self.edges], 12) or "no value"
        return f"{quoted(self.column)} is cut at {cuts}."


@dataclass(frozen=True)
class Bin(Banding, Binning):
    tag = "bin"

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"{self.column} bin",)

    def learn(self, training: TrainingSet) -> Self:
        edges = self._edges(training_numbers(training, self.column))
        return replace(self, edges=tuple(edges.tolist()))

    def describe(self) -> str:
        return f"Add {self.bins} bins of {self.column}, of equal {self.spacing}"


@dataclass(frozen=True)
class Smooth(Binning):
    tag = "smooth"
    means: tuple[float, ...] = field(default=(), compare=False)

    def learn(self, training: TrainingSet) -> Self:
        values = training_numbers(training, self.column)
        edges = self._edges(values)
        bins = np.searchsorted(edges, values)
        counts = np.bincount(bins)
        filled = np.flatnonzero(counts)  # an empty bin joins the one above it
        means = np.bincount(bins, values / counts[bins])[filled]
        return replace(self, edges=tuple(edges[filled[:-1]].tolist()), means=tuple(means.tolist()))

    def expression(self, column: Column) -> Expression:
        return Bands(Ref(self.column), self.edges, self.means) if self.means else Ref(self.column)

    def describe(self) -> str:
        return f"Smooth {self.column} by the means of {self.bins} bins of equal {self.spacing}"


@dataclass(frozen=True)
class Cut(Banding):
    """Bins at the user's own edges. It learns nothing, so it can make a target."""

    tag = "cut"
    kinds = (Kind.NUMBER,)
    edges: tuple[float, ...]

    @property
    def writes(self) -> tuple[str, ...]:
        return (f"{self.column} band",)

    def check(self, table: Table, kept: np.ndarray) -> None:
        super().check(table, kept)
        if not 0 < len(self.edges) < MOST_BINS or any(a >= b for a, b in pairwise(self.edges)):
            raise InputError(f"Give 1 to {MOST_BINS - 1} edges, each above the one before.")

    def describe(self) -> str:
        return f"Add bands of {self.column}, cut at {listed([exact(x) for x in self.edges])}"


STEPS: tuple[type[Step], ...] = (Standardise, Bin, Smooth, Cut)
