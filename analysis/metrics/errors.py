"""How far numeric predictions are from the actual values."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.metrics.roc import share


@dataclass(frozen=True)
class Errors:
    rmse: float
    mae: float
    r2: float  # against the mean of these same rows, so it can be negative


def errors(actual: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Errors:
    total = float(weight.sum())
    residual = actual - predicted
    squares = float(np.sum(weight * residual**2))
    mean = share(float(np.sum(weight * actual)), total)
    spread = float(np.sum(weight * (actual - mean) ** 2)) if np.ptp(actual) else 0.0
    return Errors(
        math.sqrt(share(squares, total)),
        share(float(np.sum(weight * np.abs(residual))), total),
        1 - share(squares, spread),
    )
