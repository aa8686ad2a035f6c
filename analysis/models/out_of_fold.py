"""Predictions for training rows by models that were fitted without them."""

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.models.protocol import Family, correct, on_true_scale
from analysis.models.training import TrainingData
from analysis.prepare.folds import Folds

FOLDS = 5


def out_of_fold(
    data: TrainingData, family: Family, settings: Values, folds: Folds, progress: Progress
) -> np.ndarray:
    """One per row of `data.pool`; NaN for rows that no fold holds out. `settings` are complete."""
    classes = len(data.outcome.classes)
    predicted = np.full((len(data.pool), classes) if classes else len(data.pool), np.nan)
    for fold in range(len(folds)):
        stage = progress.stage(fold, len(folds), f"fold {fold + 1} of {len(folds)}")
        train, held = folds.split(fold)
        own = data.on(data.pool[train])
        fitted, correction = on_true_scale(family.fit(own, settings, stage).fitted, own)
        predicted[held] = correct(fitted.predict(own.values(data.pool[held])), correction)
    return predicted
