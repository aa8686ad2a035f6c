"""Choosing one setting within a fit: the rows to try it on, and the loss to judge it by."""

import numpy as np

from analysis.metrics.errors import probability_errors, tweedie_deviance
from analysis.models.calibration import calibration_folds
from analysis.models.protocol import correct
from analysis.models.training import AMOUNTS_POWER, TrainingData
from analysis.models.weighted_rows import HeldOut, held_out


def choosing_folds(data: TrainingData, count: int) -> tuple[list[HeldOut], str]:
    """The validation rows if there are any. Also what to call them."""
    if len(validation := data.validation_rows):
        return [held_out(data, validation)], "validation rows"
    return calibration_folds(data, count), "held-out folds"


def summed_loss(fold: HeldOut, predicted: np.ndarray) -> float:
    """The Brier score, the deviance of a rate, or the squared error."""
    outcome, (actual, weight, _) = fold.data.outcome, fold.target.as_rates()
    if outcome.classes:
        true_scale = correct(predicted, fold.data.correction)
        return probability_errors(actual.astype(int), true_scale, weight).brier * weight.sum()
    if outcome.counts:
        return tweedie_deviance(actual, predicted, weight, AMOUNTS_POWER if outcome.amounts else 1)
    return float(np.sum(weight * (actual - predicted) ** 2))
