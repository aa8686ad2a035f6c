"""Whether a figure differs between two samples by more than chance explains."""

import math
from typing import NamedTuple

import numpy as np

from analysis.metrics import delong

_Z_95 = 1.959964


class Totals(NamedTuple):
    """Per independent unit, the two sides of a ratio."""

    above: np.ndarray
    below: np.ndarray

    @classmethod
    def of(cls, above: np.ndarray, below: np.ndarray, groups: np.ndarray | None) -> "Totals":
        if groups is not None:
            above, below = np.bincount(groups, above), np.bincount(groups, below)
        used = (above != 0) | (below != 0)
        return cls(above[used], below[used])

    @property
    def ratio(self) -> float:
        return float(self.above.sum() / self.below.sum())


class Change(NamedTuple):
    then: float
    now: float
    standard_error: float  # of the difference
    z: float  # NaN if there are too few rows to tell

    @property
    def reach(self) -> float:
        """Half the width of the difference's 95% interval."""
        return _Z_95 * self.standard_error


def _pooled_test(then: Totals, now: Totals) -> tuple[float, float]:
    """The standard error and z, with the spread taken from both samples, as a small one lacks it.

    Totals that cannot be negative are skewed, so the lesser of Pearson's z and the quasi-Poisson
    likelihood ratio's is taken. The first is too large above the mean, and the second below it.
    """
    above, below = (np.concatenate(pair) for pair in zip(then, now, strict=True))
    ratio, bases = above.sum() / below.sum(), np.array([then.below.sum(), now.below.sum()])
    spread = np.sum((above - ratio * below) ** 2) / below.sum()
    error = np.sqrt(spread * np.sum(1 / bases))
    z = (now.ratio - then.ratio) / error if error else 0.0
    if above.min() >= 0 and z:
        totals = np.array([then.above.sum(), now.above.sum()])
        deviance = 2 * np.sum((totals * np.log(totals / (ratio * bases)))[totals > 0])
        z = np.sign(z) * min(abs(z), np.sqrt(max(deviance, 0) * ratio / spread))
    return float(error), float(z)


def ratio_change(then: Totals, now: Totals) -> Change:
    """It must stand without the one new unit that does most for it, such as one huge claim."""
    with np.errstate(all="ignore"):
        if min(len(then.above), len(now.above)) < 2:
            return Change(then.ratio, now.ratio, math.nan, math.nan)
        error, z = _pooled_test(then, now)
        most = np.argmax(np.sign(z) * (now.above - then.ratio * now.below))
        without = _pooled_test(then, Totals(*(np.delete(each, most) for each in now)))[1]
        z = min(z, without, key=abs) if z * without > 0 else 0.0
        return Change(then.ratio, now.ratio, error, z if math.isfinite(error) else math.nan)


class Concordance(NamedTuple):
    auc: delong.Estimate
    evidence: float  # falls as the variance rises, for the same kind of rows
    fewest: int  # units on the scarcer side


def concordance(
    scores: np.ndarray, events: np.ndarray, others: np.ndarray, groups: np.ndarray | None
) -> Concordance | None:
    """The AUC, where each row has a weight on either side.

    With a row's claims on one side and its exposure on the other, it is (1 + Gini) / 2.
    """
    unit = np.arange(len(scores)) if groups is None else groups
    counts = [np.count_nonzero(np.bincount(unit, each)) for each in (events, others)]
    if not min(counts):
        return None
    weight, is_event = np.concatenate([events, others]), np.repeat([True, False], len(scores))
    used = weight > 0
    both, is_event, weight = np.tile(scores, 2)[used], is_event[used], weight[used]
    placed = delong.placements(both, is_event, weight)
    auc = delong.estimate(placed, is_event, weight, np.tile(unit, 2)[used])
    return Concordance(auc, 1 / sum(1 / count for count in counts), int(min(counts)))


def concordance_change(then: Concordance, now: Concordance, least: int) -> Change:
    """A few events may agree by luck, so each sample is at least as unsure as the other implies."""
    spreads = [x.auc.standard_error**2 * x.evidence for x in (then, now)]
    pooled = np.average(spreads, weights=[then.evidence, now.evidence])
    error = math.sqrt(
        sum(max(own, pooled) / x.evidence for own, x in zip(spreads, (then, now), strict=True))
    )
    z = (now.auc.value - then.auc.value) / error if error else 0.0
    is_enough = min(then.fewest, now.fewest) >= least
    return Change(then.auc.value, now.auc.value, error, z if is_enough else math.nan)
