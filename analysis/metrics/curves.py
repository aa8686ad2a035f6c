"""Curves for comparing models. Rows with equal predictions always stay together."""

from typing import NamedTuple

import numpy as np

from analysis.metrics.cutoffs import Costs
from analysis.metrics.roc import Roc

BANDS, SCORE_BINS = 10, 40
MOST_POINTS = 2000


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray


def roc_outline(roc: Roc) -> Curve:
    return Curve(*roc.outline[1:])


def _flagging(roc: Roc) -> tuple[np.ndarray, np.ndarray]:
    points = roc.outline[0]
    return roc.caught[points], roc.caught[points] + roc.false_alarms[points]


def gains(roc: Roc) -> Curve:
    """The share of events caught against the share of rows flagged."""
    caught, flagged = _flagging(roc)
    return Curve(flagged / flagged[-1], caught / caught[-1])


def lift(roc: Roc) -> Curve:
    """From the top 1% on. Within a block of ties, rows are flagged at random."""
    shares = np.linspace(0.01, 1, 199)
    return Curve(shares, np.interp(shares, *gains(roc)) / shares)


def precision_recall(roc: Roc) -> Curve:
    """Between two cutoffs precision is not linear in recall, so the counts are interpolated."""
    caught, flagged = _flagging(roc)
    at = np.union1d(flagged[flagged > 0], np.linspace(0, flagged[-1], 501)[1:])
    found = np.interp(at, flagged, caught)
    return Curve(np.append(0, found / caught[-1]), np.append(found[0] / at[0], found / at))


def _bands(weight: np.ndarray) -> np.ndarray:
    """For blocks in order: their band, of about a tenth of the weight each, without gaps."""
    middles = (np.cumsum(weight) - weight / 2) / weight.sum()
    return np.unique(np.minimum(middles * BANDS, BANDS - 1).astype(int), return_inverse=True)[1]


def tenths(key: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Each row's band, from the lowest `key` up, with about a tenth of the exposure in each."""
    block = np.unique(key, return_inverse=True)[1]
    return _bands(np.bincount(block, exposure))[block]


def calibration(roc: Roc) -> Curve:
    """The share of events against the mean predicted probability, by tenths of the rows."""
    events, rows = np.diff(roc.caught), np.diff(roc.caught + roc.false_alarms)
    weighed = rows > 0
    band, rows = _bands(rows[weighed]), rows[weighed]
    total = np.bincount(band, rows)
    predicted = np.bincount(band, rows * roc.scores[weighed]) / total
    return Curve(predicted[::-1], (np.bincount(band, events[weighed]) / total)[::-1])


def _score_grid(roc: Roc, steps: int) -> np.ndarray:
    return np.linspace(0, min(1.0, max(1.05 * float(roc.scores[0]), 0.01)), steps + 1)


def cost_curve(roc: Roc, costs: Costs) -> Curve:
    """The total cost against the cutoff."""
    cutoffs = _score_grid(roc, MOST_POINTS)
    points = len(roc.scores) - np.searchsorted(roc.scores[::-1], cutoffs)
    return Curve(cutoffs, costs.along(roc, points))


def net_benefit(roc: Roc) -> tuple[Curve, Curve]:
    """Per row, by the model and by flagging all (Vickers and Elkin, 2006).

    Whoever flags from a probability p holds a false alarm to be worth p / (1 − p) of a catch.
    """
    cutoffs = _score_grid(roc, MOST_POINTS)
    cutoffs = cutoffs[cutoffs < 1]
    points = len(roc.scores) - np.searchsorted(roc.scores[::-1], cutoffs)
    odds, rows = cutoffs / (1 - cutoffs), roc.caught[-1] + roc.false_alarms[-1]

    def curve(at: np.ndarray | int) -> Curve:
        return Curve(cutoffs, (roc.caught[at] - odds * roc.false_alarms[at]) / (rows or 1))

    return curve(points), curve(-1)


def score_histograms(roc: Roc) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges, and the share of the events and of the other rows between each two."""
    edges = _score_grid(roc, SCORE_BINS)
    events, others = (
        np.histogram(roc.scores, edges, weights=np.diff(running) / (running[-1] or 1))[0]
        for running in (roc.caught, roc.false_alarms)
    )
    return edges, events, others


def _blocks(key: np.ndarray, exposure: np.ndarray, *amounts: np.ndarray) -> np.ndarray:
    """[exposure and each amount, block], summed over equal keys, in ascending order."""
    block = np.unique(key, return_inverse=True)[1]
    sums = np.array([np.bincount(block, each) for each in (exposure, *amounts)])
    return sums[:, sums[0] > 0]


def by_decile(key: np.ndarray, exposure: np.ndarray, *amounts: np.ndarray) -> list[Curve]:
    """Each amount per unit of exposure, in tenths of the exposure sorted by `key`."""
    blocks = _blocks(key, exposure, *amounts)
    band = _bands(blocks[0])
    total, *sums = (np.bincount(band, each) for each in blocks)
    middles = BANDS * (np.cumsum(total) - total / 2) / total.sum() + 0.5
    return [Curve(middles, each / total) for each in sums]


def lorenz(rate: np.ndarray, exposure: np.ndarray, actual: np.ndarray) -> tuple[Curve, float]:
    """The share of the total against that of exposure, safest rows first; and Gini's index."""
    x, y = (
        np.append(0, np.cumsum(each)) / (each.sum() or np.nan)
        for each in _blocks(rate, exposure, actual)
    )
    shown = np.unique(np.searchsorted(x, np.linspace(0, x[-1], MOST_POINTS)))
    shown = np.union1d(shown, np.maximum(shown - 1, 0))
    return Curve(x[shown], y[shown]), float(1 - 2 * np.trapezoid(y, x))
