"""The uncertainty of an AUC, and of the difference between two (DeLong and others, 1988)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit  # statsmodels would take 0.5 s to load for a tree

from analysis.metrics.roc import roc_curve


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
    df: float = math.inf  # of Student's t, where it rests on a number of groups

    def interval(self, low: float, high: float) -> tuple[float, float]:
        """95%, kept within what is possible."""
        reach = float(stdtrit(self.df, 0.975)) * self.standard_error
        return max(self.value - reach, low), min(self.value + reach, high)

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        if self.standard_error == 0:
            return float(self.value == 0)
        return 2 * float(stdtr(self.df, -abs(self.value) / self.standard_error))


def estimate(
    placed: np.ndarray, is_event: np.ndarray, weight: np.ndarray, groups: np.ndarray | None = None
) -> Estimate:
    """An AUC from its placements, or the difference of two from the difference of theirs.

    Rows of one group are not independent, so their influences are summed before they are squared
    (Obuchowski, 1997). With a row in each group, that is DeLong's variance.
    """
    unit = np.arange(len(placed)) if groups is None else np.unique(groups, return_inverse=True)[1]
    mean, influence, counts = 0.0, np.zeros(unit.max() + 1), []
    for rows in (is_event & (weight > 0), ~is_event & (weight > 0)):
        share = weight[rows] / weight[rows].sum()
        counts.append(count := int(np.count_nonzero(np.bincount(unit[rows]))))
        mean = float(np.sum(share * placed[rows]))
        inflation = math.sqrt(count / (count - 1)) if count > 1 else math.nan
        influence += inflation * np.bincount(
            unit[rows], share * (placed[rows] - mean), len(influence)
        )
    is_grouped = len(influence) < len(placed)
    df = max(min(counts) - 1, 1) if is_grouped else math.inf
    return Estimate(mean, math.sqrt(np.sum(influence**2)), df)
