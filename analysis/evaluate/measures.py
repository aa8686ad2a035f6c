"""The figures by which predictions are ranked when settings are tuned or columns shuffled."""

import numpy as np

from analysis.evaluate.assessment import figures, result_of
from analysis.models.protocol import Model
from analysis.tree.objectives import Target

HIGHER_IS_BETTER = frozenset({"auc", "accuracy"})
_RANKING = ("auc", "accuracy", "log_loss", "brier", "deviance", "rmse", "mae")


def measures(model: Model, predictions: np.ndarray, target: Target) -> dict[str, float]:
    """The one that ranks the project's models comes first. Rows with no prediction are left out."""
    known = np.flatnonzero(~np.isnan(predictions.reshape(len(predictions), -1)[:, 0]))
    found = figures(model, result_of(model, predictions[known], target.take(known)))
    return {name: value for name, value in found.items() if name in _RANKING}


def loss_sign(measure: str) -> int:
    """Times this, lower is better."""
    return -1 if measure in HIGHER_IS_BETTER else 1
