"""Actual against expected, band by band of any column or of the prediction."""

from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column
from analysis.evaluate.assessment import ScoredPart, row_predictions
from analysis.explore.bands import bands_of
from analysis.explore.intervals import Interval, rate_interval
from analysis.metrics.curves import tenths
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
    interval: Interval  # of the actual, per unit of volume
    unit: str  # what a total per unit of volume is
    volume_name: str  # empty if the volume is just the rows

    def per_unit(self, totals: np.ndarray) -> np.ndarray:
        return totals / np.where(self.volume > 0, self.volume, np.nan)

    @property
    def ratio(self) -> np.ndarray:
        return self.actual / np.where(self.expected != 0, self.expected, np.nan)


def volume_name(model: Model) -> str:
    return " × ".join(filter(None, (model.roles.weights, model.roles.exposure)))


def unit_name(model: Model, code: int) -> str:
    roles, classes = model.roles, model.outcome.classes
    if classes:
        return f"Share with {roles.target} = {classes[code]}"
    return f"{roles.target} per {roles.exposure}" if roles.exposure else f"Mean {roles.target}"


def experience(model: Model, part: ScoredPart, by: Column | None, code: int = 0) -> Experience:
    """By a column of the whole table, or else the lift: by the prediction, in tenths of the volume.

    `code` is the class to count.
    """
    target, rate = part.target, row_predictions(model, part)
    if is_share := bool(model.outcome.classes):
        target, rate = target._replace(response=1.0 * (target.response == code)), rate[:, code]
    volume = target.weight * target.exposure
    if by is None:
        name, codes = "Band of prediction", tenths(rate, volume)
        labels = tuple(str(band + 1) for band in range(codes.max() + 1))
        joined = np.ones(len(labels), bool)
    else:
        bands = bands_of(by.take(part.rows), MOST_LEVELS, RANGES)
        name, codes, labels = by.name, bands.codes, bands.labels
        ordered = by.ordered or not by.coded
        joined = np.array([ordered and not condition.missing for condition in bands.conditions])
    rows, volumes, actual, expected = (
        np.bincount(codes, each, len(labels))
        for each in (None, volume, target.weight * target.response, volume * rate)
    )
    interval = rate_interval(codes, len(labels), target, is_share, part.groups)
    names = unit_name(model, code), volume_name(model)
    return Experience(name, labels, joined, rows, volumes, actual, expected, interval, *names)
