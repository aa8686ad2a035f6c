"""Actual against expected, band by band of any column."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column, number_column
from analysis.evaluate.assessment import ScoredPart
from analysis.explore.bands import bands_of
from analysis.models.protocol import Model

MOST_LEVELS = 40
RANGES = 12


@dataclass(frozen=True, eq=False)
class Experience:
    name: str
    labels: tuple[str, ...]
    joined: np.ndarray  # the bands that follow one another, so that a line may join them
    rows: np.ndarray
    volume: np.ndarray  # weight × exposure
    actual: np.ndarray  # totals
    expected: np.ndarray

    def per_unit(self, totals: np.ndarray) -> np.ndarray:
        return totals / np.where(self.volume > 0, self.volume, np.nan)

    @property
    def ratio(self) -> np.ndarray:
        return self.actual / np.where(self.expected != 0, self.expected, np.nan)


def _predictions(rate: np.ndarray) -> Column:
    """Rounded, so that the bands have short names."""
    spread = float(np.subtract(*np.quantile(rate, [0.9, 0.1])))
    decimals = 2 - math.floor(math.log10(spread)) if 0 < spread < math.inf else 6
    return number_column("Prediction", rate.round(decimals))


def experience(model: Model, part: ScoredPart, by: Column | None, code: int = 0) -> Experience:
    """By a column of the whole table, or else by the prediction. `code` is the class to count."""
    actual, weight, exposure = part.target
    rate = part.scores
    if model.outcome.classes:
        actual, rate = actual == code, rate[:, code]
    column = _predictions(rate) if by is None else by.take(part.rows)
    bands = bands_of(column, MOST_LEVELS, RANGES)
    ordered = column.ordered or not column.coded
    joined = np.array([ordered and not condition.missing for condition in bands.conditions])
    volume, actual, expected = (
        np.bincount(bands.codes, weight * each, len(bands))
        for each in (exposure, actual, rate * exposure)
    )
    return Experience(column.name, bands.labels, joined, bands.counts, volume, actual, expected)
