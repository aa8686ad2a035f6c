"""Terms as plain data: what each column of a linear model computes from the predictors."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np


class FactorKind(StrEnum):
    POWER = "power"  # (x − centre) ** power
    SPLINE = "spline"  # a cubic between neighbouring knots, and straight beyond them
    LEVELS = "levels"  # 1 for the level codes in `levels`
    BAND = "band"  # 1 for low ≤ x < high, where None is no limit
    MISSING = "missing"  # 1 where the value is missing or unseen


@dataclass(frozen=True)
class Factor:
    """A function of one predictor. All but MISSING see it with its missing values filled."""

    kind: FactorKind
    label: str
    power: int = 1
    centre: float = 0.0
    levels: tuple[int, ...] = ()
    low: float | None = None
    high: float | None = None
    knots: tuple[float, ...] = ()
    # Piece i holds where i knots are at or below x. It is a + b·t + c·t² + d·t³, in which t is x
    # less the last of those knots, or less the first knot for piece 0.
    pieces: tuple[tuple[float, ...], ...] = ()

    def curve(self, x: np.ndarray) -> np.ndarray:
        if self.kind is FactorKind.POWER:
            return x if (self.power, self.centre) == (1, 0) else (x - self.centre) ** self.power
        piece = np.searchsorted(self.knots, x, "right")
        t, (a, b, c, d) = x - np.take(self.knots, np.maximum(piece - 1, 0)), np.array(self.pieces).T
        return a[piece] + t * (b[piece] + t * (c[piece] + t * d[piece]))


@dataclass(frozen=True)
class Basis:
    """One predictor's factors in a term, all of one kind."""

    predictor: int
    factors: tuple[Factor, ...]
    base: str = ""  # the level or band at which all of them are 0

    @property
    def is_flags(self) -> bool:
        """If so, at most one factor is 1 in a row, and the others are 0."""
        return self.factors[0].kind in (FactorKind.LEVELS, FactorKind.BAND, FactorKind.MISSING)

    def flagged(self, x: np.ndarray) -> np.ndarray:
        """Per row, which factor is 1; or -1."""
        if self.factors[0].kind is FactorKind.MISSING:
            return np.isnan(x).astype(np.int32) - 1
        if self.factors[0].kind is FactorKind.LEVELS:
            factor_of = np.full(max(max(each.levels) for each in self.factors) + 2, -1, np.int32)
            for at, factor in enumerate(self.factors):
                factor_of[list(factor.levels)] = at
            return factor_of.take(x.astype(np.intp), mode="clip")
        lows = [-math.inf if each.low is None else each.low for each in self.factors]
        highs = np.array([math.inf if each.high is None else each.high for each in self.factors])
        band = np.searchsorted(lows, x, "right") - 1
        return np.where(x < highs[band], band, -1).astype(np.int32)


@dataclass(frozen=True)
class Term:
    """Its columns are the products of one factor from each basis. The last varies fastest."""

    label: str
    bases: tuple[Basis, ...]

    @cached_property
    def width(self) -> int:
        return math.prod(len(basis.factors) for basis in self.bases)

    @property
    def has_flags(self) -> bool:
        return any(basis.is_flags for basis in self.bases)

    @property
    def slot_count(self) -> int:
        """The most columns that are not zero in any one row."""
        return math.prod(len(basis.factors) for basis in self.bases if not basis.is_flags)

    def columns(self) -> Iterator[tuple[tuple[int, Factor], ...]]:
        """Each as its (predictor, factor) pairs."""
        return itertools.product(*([(b.predictor, f) for f in b.factors] for b in self.bases))

    def slots(
        self, values: np.ndarray | Mapping[int, np.ndarray], fills: np.ndarray
    ) -> Iterator[tuple[np.ndarray | int, np.ndarray | float]]:
        """The entries that may be non-zero, as (column, value), each the same or one per row.

        Where no flag is up the column is `width`. This is what spares the one-hot matrix.
        """
        first: np.ndarray | int = 0
        down: np.ndarray | bool = False
        curves, stride = [], self.width
        for basis in self.bases:
            x, stride = values[basis.predictor], stride // len(basis.factors)
            if basis.factors[0].kind is not FactorKind.MISSING and (gaps := np.isnan(x)).any():
                x = np.where(gaps, fills[basis.predictor], x)
            if basis.is_flags:
                flagged = basis.flagged(x)
                first, down = first + stride * flagged, down | (flagged < 0)
            else:
                curves.append([(stride * at, f.curve(x)) for at, f in enumerate(basis.factors)])
        for chosen in itertools.product(*curves):
            column = first + sum(step for step, _ in chosen)
            value = math.prod((curve for _, curve in chosen), start=1.0)
            yield np.where(down, self.width, column) if self.has_flags else column, value


def spans(terms: Sequence[Term]) -> list[range]:
    """Each term's columns in the model, in which column 0 is the intercept."""
    ends = itertools.accumulate((term.width for term in terms), initial=1)
    return list(itertools.starmap(range, itertools.pairwise(ends)))


def column_labels(terms: Sequence[Term]) -> list[str]:
    columns = (column for term in terms for column in term.columns())
    return ["(Intercept)", *(" × ".join(f.label for _, f in column) for column in columns)]


def filled(values: np.ndarray, fills: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing, fills[:, None], values) if missing.any() else values
