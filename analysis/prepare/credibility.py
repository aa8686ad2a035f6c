"""Which levels of a large category have the rows to stand alone, by Bühlmann's credibility.

A level's own mean is worth Z = τ² / (τ² + σ² / weight), where τ² is the variance of the true
effects between levels and σ² that of rows within one. Levels are never ranked or grouped by their
own targets, which would hand each row its answer: the target only sets how many rows are enough.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# A level stands whatever its effect if it can expect this many rows off the commonest target value.
PLENTY = 100
# So does one with some rows whose mean is this many standard errors out, which chance never gives.
_STRIKING, _LEAST_STRIKING_ROWS = 5.0, 20
_BANDS, _ROWS_FOR_BANDS, _MOST_CLASSES = 32, 2_000, 8


class Evidence(NamedTuple):
    """The training rows' target."""

    response: np.ndarray  # class codes, or numbers per unit of exposure
    weight: np.ndarray  # positive
    are_classes: bool
    groups: np.ndarray | None  # rows that share a code count as one witness


class _Levels(NamedTuple):
    rows: np.ndarray
    means: np.ndarray  # [response, level]
    credibility: np.ndarray
    t_squared: np.ndarray


def _sums(codes: np.ndarray, amounts: np.ndarray, count: int) -> np.ndarray:
    return np.array([np.bincount(codes, each, count) for each in amounts])


def _weigh(codes: np.ndarray, residuals: np.ndarray, weight: np.ndarray, count: int) -> _Levels:
    """`residuals` are [response, row], with mean zero."""
    rows, mass = np.bincount(codes, minlength=count), np.bincount(codes, weight, count)
    mass[rows == 0] = 1
    means = _sums(codes, weight * residuals, count) / mass
    within = np.bincount(codes, weight * np.sum((residuals - means[:, codes]) ** 2, axis=0), count)
    noise, size = within.sum() / max(len(codes) - np.count_nonzero(rows), 1), np.sum(means**2, 0)
    # τ² is the mean product of two rows of one level, in which an outlier is never squared.
    squares = np.bincount(codes, weight**2 * np.sum(residuals**2, axis=0), count)
    products = (mass * size - squares / mass)[rows > 1]
    pairs = (mass - np.bincount(codes, weight**2, count) / mass)[rows > 1]
    between = 0.0
    if pairs.sum() > 0:
        between = products.sum() / pairs.sum()
        between = max(between - np.linalg.norm(products - between * pairs) / pairs.sum(), 0)
    tiny = np.finfo(float).tiny
    spread = np.maximum(within / np.maximum(rows - 1, 1), noise)
    with np.errstate(over="ignore"):
        t_squared = mass * size / (spread + tiny)
    return _Levels(rows, means, between / (between + noise / mass + tiny), t_squared)


def _responses(evidence: Evidence) -> np.ndarray:
    if not evidence.are_classes:
        return evidence.response[None] / (np.abs(evidence.response).max() or 1)
    counts = np.bincount(evidence.response.astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[: _MOST_CLASSES if len(counts) > 2 else 1]
    return (evidence.response == commonest[:, None]).astype(float)


def _bands(values: np.ndarray) -> np.ndarray:
    """Of about equal size, with one more for missing values."""
    sample = values[:: len(values) // _ROWS_FOR_BANDS + 1]
    sample = np.sort(sample[~np.isnan(sample)])
    edges = np.unique(sample[:: len(sample) // _BANDS + 1])
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def unexplained(evidence: Evidence, others: Iterable[np.ndarray]) -> np.ndarray:
    """[response, row]: the target less the credible effect of each encoded predictor in turn.

    A category that only repeats what the others say thus earns nothing.
    """
    residuals, weight = _responses(evidence), evidence.weight
    residuals -= np.average(residuals, axis=1, weights=weight)[:, None]
    for values in others:
        bands = _bands(values)
        found = _weigh(bands, residuals, weight, int(bands.max()) + 1)
        residuals -= (found.credibility * found.means)[:, bands]
    return residuals


def standing(
    codes: np.ndarray,
    count: int,
    residuals: np.ndarray,
    evidence: Evidence,
    least_credibility: float,
) -> np.ndarray:
    """Per level, whether it stands alone. A negative code is a missing value."""
    present = codes >= 0
    codes, weight, residuals = codes[present], evidence.weight[present], residuals[:, present]
    if not len(codes):
        return np.zeros(count, bool)
    residuals = residuals - np.average(residuals, axis=1, weights=weight)[:, None]
    if evidence.groups is not None:
        pairs = evidence.groups[present].astype(np.int64) * count + codes
        cells, cell = np.unique(pairs, return_inverse=True)
        totals, weight = _sums(cell, weight * residuals, len(cells)), np.bincount(cell, weight)
        codes, residuals = cells % count, totals / weight
    found = _weigh(codes, residuals, weight, count)
    commonest = np.unique(evidence.response, return_counts=True)[1].max() / len(present)
    return (found.rows > 1) & (
        (found.credibility >= least_credibility)
        | (found.rows * (1 - commonest) >= PLENTY)
        | ((found.t_squared >= _STRIKING**2) & (found.rows >= _LEAST_STRIKING_ROWS))
    )
