"""Tweedie's likelihood between Poisson and Gamma, and the power that maximises it."""

from collections.abc import Callable

import numpy as np

from analysis.core.progress import Progress

LEAST_POWER, GREATEST_POWER = 1.01, 1.99
MOST_AMOUNTS = 50_000  # they fix the power to about its third decimal
_SIDE = 16  # terms of the series on each side of the greatest
_MOST_ROUNDS = 10


def _log_series(y: np.ndarray, precision: np.ndarray, power: float) -> np.ndarray:
    """The part of a positive amount's log density that is free of its mean (Dunn and Smyth, 2005).

    Term j is for a sum of j claims. The terms make a bell, so a wide one is summed in strides.
    """
    from scipy.special import gammaln

    shape = (2 - power) / (power - 1)
    likeliest = precision * y ** (2 - power) / (2 - power)
    stride = np.maximum(np.ceil(np.sqrt(likeliest / (1 + shape)) / 2), 1)
    j = np.maximum(np.rint(likeliest) - _SIDE * stride, 1) + stride * np.c_[: 2 * _SIDE + 1]
    terms = j * ((1 + shape) * np.log(likeliest) + shape * np.log(shape))
    if j.max(initial=0) < j.size:  # fewer calls of gammaln, which takes most of the time
        every = np.arange(j.max() + 1)
        terms -= (gammaln(every + 1) + gammaln(every * shape))[j.astype(np.intp)]
    else:
        terms -= gammaln(j + 1) + gammaln(j * shape)
    greatest = terms.max(axis=0)
    # The floor spares `exp` its slow path for results that underflow.
    scaled = np.exp(np.maximum(terms - greatest, -50))
    return greatest + np.log(stride * scaled.sum(axis=0) / y)


def log_likelihood(
    y: np.ndarray, mean: np.ndarray, weight: np.ndarray, power: float, dispersion: float
) -> float:
    """A row's variance is dispersion × mean ^ power / weight."""
    precision, positive = weight / dispersion, y > 0
    kernel = precision * mean ** (1 - power) * (y / (1 - power) - mean / (2 - power))
    return float(kernel.sum() + _log_series(y[positive], precision[positive], power).sum())


def best_power(
    y: np.ndarray,
    weight: np.ndarray,
    mean_at: Callable[[float], np.ndarray],
    progress: Progress,
    start: float = 1.5,
) -> float:
    """The peak of the profile likelihood, to three decimals. `mean_at` fits the means at a power.

    The means are orthogonal to the power and the dispersion, so taking them in turn soon settles.
    Its last call is at the power that it returns.
    """
    from scipy.optimize import minimize

    rows = np.flatnonzero(weight > 0)
    if (share := MOST_AMOUNTS / np.count_nonzero(y[rows])) < 1:
        rows = rows[np.random.default_rng(0).random(len(rows)) < share]
    # In these units the best dispersion hardly moves with the power.
    unit = np.exp(np.log(y[rows][y[rows] > 0]).mean())
    y, weight = y[rows] / unit, weight[rows] / weight[rows].mean()
    amounts = np.count_nonzero(y)

    def means(power: float) -> np.ndarray:
        return np.maximum(mean_at(power)[rows] / unit, 1e-100)

    def loss(point: np.ndarray, mean: np.ndarray) -> float:
        progress.check()
        return -log_likelihood(y, mean, weight, point[0], np.exp(point[1])) / amounts

    power, mean = start, means(start)
    pearson = np.sum(weight * (y - mean) ** 2) / np.sum(mean**power)
    point = np.array([power, np.log(max(pearson, 1e-6))])
    bounds = ((LEAST_POWER, GREATEST_POWER), (-15, 25))
    for _ in range(_MOST_ROUNDS):
        found = minimize(loss, point, (mean,), "SLSQP", bounds=bounds, tol=1e-9)
        point = found.x
        if round(float(point[0]), 3) == power:
            break
        mean = means(power := round(float(point[0]), 3))
    return power
