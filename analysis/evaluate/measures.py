"""The figures by which predictions are ranked when settings are tuned or columns shuffled."""

import numpy as np

from analysis.data.target import Target
from analysis.evaluate.assessment import figures, predicted_rows, result_of
from analysis.evaluate.glossary import METRICS
from analysis.models.protocol import Model

_RANKING = ("auc", "accuracy", "log_loss", "brier", "deviance", "rmse", "mae")


def measures(model: Model, predictions: np.ndarray, target: Target) -> dict[str, float]:
    """The one that ranks the project's models comes first. Rows with no prediction are left out."""
    known = predicted_rows(predictions)
    found = figures(model, result_of(model, predictions[known], target.take(known), drawn=False))
    return {name: value for name, value in found.items() if name in _RANKING}


def loss_sign(measure: str) -> int:
    """Times this, lower is better."""
    return 1 if METRICS[measure].lower_is_better else -1
