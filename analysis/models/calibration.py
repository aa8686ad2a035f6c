"""Bringing a model's scores to the true scale, by how they fare on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.settings import Flag
from analysis.data.target import Target
from analysis.models.blending import fit_blend
from analysis.models.training import TrainingData
from analysis.models.weighted_rows import HeldOut, held_out_folds, joined, reweighted
from analysis.prepare.partition import Partition

# Once the folds have held out this many rows, more of them would hardly move the line.
ENOUGH_ROWS = 4000
# Scores that held-out rows do not bear out are flattened, but still put the rows in order.
_LEAST_SLOPE = 1e-4

CALIBRATE = Flag(
    "calibrate",
    "Calibrate",
    True,
    "Shift and scale the predictions so that they are right on average, and no bolder than "
    "held-out folds bear out. It takes a few more fits.",
    advanced=True,
    formerly=False,
)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A straight line for scores: a number, the log-odds of two classes, or one for each class."""

    slope: float
    shift: np.ndarray  # per score

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.shift + self.slope * scores

    def check(self, width: int) -> None:
        if (self.shift.shape, self.shift.dtype) != ((width,), np.float64):
            raise ValueError("a calibration does not fit its scores")


def calibration_folds(data: TrainingData, count: int) -> list[HeldOut]:
    """By group or by time as the split is, unless there is only one group or period to go by."""
    several = data.groups is None or np.ptp(data.groups[data.pool]) > 0
    if several and (found := list(held_out_folds(data, data.folds(count), ENOUGH_ROWS))):
        return found
    folds = replace(data, partition=Partition(seed=data.seed, keeps_ties=False)).folds(count)
    return list(held_out_folds(data, folds, ENOUGH_ROWS))


def calibrate_classes(
    data: TrainingData, scores: Sequence[np.ndarray], targets: Sequence[Target]
) -> Calibration:
    """Platt scaling, of held-out scores as [row, score]. NaN marks a row without any.

    The classes weigh as in the original training rows, however the held-out ones were drawn.
    """
    pad = data.outcome.binary
    unchanged = Calibration(1.0, np.zeros(1 if pad else len(data.outcome.classes)))
    if not scores:  # as in a fold of a tiny table
        return unchanged
    pooled, target = np.concatenate(scores), joined(targets)
    target = reweighted(target, data.correction_of(target))
    if not len(known := np.flatnonzero((target.weight > 0) & ~np.isnan(pooled[:, 0]))):
        return unchanged
    sources = np.pad(pooled[known], ((0, 0), (int(pad), 0)))[:, :, None]
    blend = fit_blend(sources, target.take(known), data.outcome, _LEAST_SLOPE)
    shift = np.diff(blend.intercepts) if pad else blend.intercepts
    return Calibration(float(blend.weights[0]), shift)


def _trusted_slope(scores: np.ndarray, target: Target) -> float:
    """Least squares on centred scores, shrunk by the slope's sandwich variance (James-Stein)."""
    response, weight, _ = target
    deviations = response - np.average(response, weights=weight)
    spread, covariation = np.sum(weight * scores**2), np.sum(weight * scores * deviations)
    if covariation <= 0:
        return _LEAST_SLOPE
    slope = covariation / spread
    variance = np.sum((weight * scores * (deviations - slope * scores) / spread) ** 2)
    return max(float(slope - variance / slope), _LEAST_SLOPE)


def calibrate_numbers(
    data: TrainingData, scores: Sequence[np.ndarray], targets: Sequence[Target], own: np.ndarray
) -> Calibration:
    """The slope is that of held-out scores, each fold about its own mean.

    The line goes through the means of all training rows, of which `own` are the scores, since a
    few folds know little about the mean of a long tail.
    """
    slope = 1.0
    if scores:
        pairs = zip(scores, targets, strict=True)
        centred = [each - np.average(each, axis=0, weights=held.weight) for each, held in pairs]
        slope = _trusted_slope(np.concatenate(centred)[:, 0], joined(targets))
    response, weight, _ = data.target
    return Calibration(slope, np.average(response[:, None] - slope * own, axis=0, weights=weight))
