"""How far predictions are from what happened."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.metrics.roc import share

# A probability of exactly 0 for what happened would make the log loss infinite.
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Errors:
    """Weighted sums, so that each figure can show how it is worked out."""

    weight: float
    squares: float
    absolute: float
    spread: float  # squares about the mean of these same rows
    actual: float
    expected: float

    @property
    def actual_to_expected(self) -> float:
        return share(self.actual, self.expected)

    @property
    def mse(self) -> float:
        return share(self.squares, self.weight)

    @property
    def rmse(self) -> float:
        return math.sqrt(self.mse)

    @property
    def mae(self) -> float:
        return share(self.absolute, self.weight)

    @property
    def r2(self) -> float:
        return 1 - share(self.squares, self.spread)


def errors(actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Errors:
    total, residual = float(weight.sum()), actual - predicted
    happened, expected = (float(np.sum(weight * each)) for each in (actual, predicted))
    mean = share(happened, total)
    spread = float(np.sum(weight * (actual - mean) ** 2)) if np.ptp(actual) else 0.0
    squares, absolute = (float(np.sum(weight * each)) for each in (residual**2, np.abs(residual)))
    return Errors(total, squares, absolute, spread, happened, expected)


def tweedie_deviances(y: np.ndarray, mean: np.ndarray, power: float) -> np.ndarray:
    """Of each row. Power 1 is Poisson, 2 Gamma, 3 inverse Gaussian.

    statsmodels takes four times as long at power 1.5, and half a second to load for a tree. Its
    Gamma deviance is wrong where y / mean is below 2e-16.
    """
    if power == 1:
        return 2 * (y * np.log(np.divide(y, mean, out=np.ones(len(y)), where=y != 0)) - y + mean)
    if power == 2:
        return 2 * (y / mean - 1 - np.log(y / mean))
    one, two = 1 - power, 2 - power
    return 2 * (y**two / (one * two) - mean**two * (y / mean / one - 1 / two))


def tweedie_deviance(
    actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray, power: float
) -> float:
    """The weighted sum. NaN outside the family's range."""
    with np.errstate(all="ignore"):
        total = float(np.sum(weight * tweedie_deviances(actual, predicted, power)))
    return total if math.isfinite(total) else math.nan


@dataclass(frozen=True)
class ProbabilityErrors:
    weight: float
    total_log_loss: float  # Σ −ln(the probability given to the actual class)
    squares: float

    @property
    def log_loss(self) -> float:
        return share(self.total_log_loss, self.weight)

    @property
    def brier(self) -> float:
        return share(self.squares, self.weight)


def probability_errors(
    codes: np.ndarray, probabilities: np.ndarray, weight: np.ndarray
) -> ProbabilityErrors:
    """With two classes the Brier score counts one of them; with more, it sums over all."""
    given = probabilities[np.arange(len(codes)), codes]
    squares = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * given + 1
    halved = 2 if probabilities.shape[1] == 2 else 1
    total_log_loss = -np.sum(weight * np.log(np.maximum(given, LEAST_PROBABILITY)))
    return ProbabilityErrors(
        float(weight.sum()), float(total_log_loss), float(np.sum(weight * squares)) / halved
    )


def softmax(scores: np.ndarray) -> np.ndarray:
    """Of [row, class]. SciPy has it, but loading that would add 0.2 s to a forest's first fit."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
