"""Resampled training rows without their copies, for the families that weigh evidence."""

import numpy as np

from analysis.models.training import TrainingData


def distinct_rows(data: TrainingData) -> np.ndarray:
    """Each training row once."""
    return data.rows if data.correction is None else np.unique(data.rows)


def class_weights(data: TrainingData, rows: np.ndarray) -> np.ndarray:
    return data.target_at(rows).class_weights(len(data.outcome.classes))


def shares_kept(data: TrainingData) -> np.ndarray:
    """Per class, the share of its weight that under-sampling has left; else 1."""
    if data.correction is None:
        return np.ones(len(data.outcome.classes))
    before, after = (class_weights(data, x) for x in (data.original_rows, distinct_rows(data)))
    return np.divide(after, before, out=np.ones(len(after)), where=after > 0)
