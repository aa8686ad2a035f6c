"""The uncertainty of an AUC, and of the difference between two (DeLong and others, 1988)."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from analysis.metrics.roc import roc_curve

_Z_95 = NormalDist().inv_cdf(0.975)


def placements(scores: np.ndarray, is_event: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Per row, the share of the other class that it is ranked rightly against. Ties count half."""
    roc = roc_curve(scores, is_event, weight)
    block = len(roc.scores) - 1 - np.searchsorted(roc.scores[::-1], scores)
    events_above, others_above = (
        (run[1:] + run[:-1]) / 2 / run[-1] for run in (roc.caught, roc.false_alarms)
    )
    return np.where(is_event, 1 - others_above[block], events_above[block])


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float

    def interval(self, low: float, high: float) -> tuple[float, float]:
        """95%, kept within what is possible."""
        reach = _Z_95 * self.standard_error
        return max(self.value - reach, low), min(self.value + reach, high)

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        if self.standard_error == 0:
            return float(self.value == 0)
        return math.erfc(abs(self.value) / self.standard_error / math.sqrt(2))


def estimate(placed: np.ndarray, is_event: np.ndarray, weight: np.ndarray) -> Estimate:
    """An AUC from its placements, or the difference of two from the difference of theirs."""
    mean = variance = 0.0
    for rows in (is_event & (weight > 0), ~is_event & (weight > 0)):
        share, count = weight[rows] / weight[rows].sum(), int(rows.sum())
        mean = float(np.sum(share * placed[rows]))
        spread = float(np.sum((share * (placed[rows] - mean)) ** 2))
        variance += spread * count / (count - 1) if count > 1 else math.nan
    return Estimate(mean, math.sqrt(variance))
