"""Training rows as ensembles need them: each once, and in folds that share none."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.models.training import TrainingData
from analysis.tree.objectives import Target


def distinct_rows(data: TrainingData) -> tuple[np.ndarray, Target]:
    """The rows that have weight. One that over-sampling repeats comes once, with more weight."""
    copies = np.bincount(data.rows[data.target.weight > 0])
    rows = np.flatnonzero(copies)
    target = data.target_at(rows)
    return rows, target._replace(weight=target.weight * copies[rows])


class HeldOut(NamedTuple):
    """Rows that `data` does not train on, weighted as its resampling would have left them."""

    data: TrainingData
    values: np.ndarray
    target: Target


def held_out(data: TrainingData, rows: np.ndarray) -> HeldOut:
    target = data.target_at(rows)
    if data.correction is not None:
        scale = 1 / data.correction[target.response.astype(int)]
        target = target._replace(weight=target.weight * scale)
    return HeldOut(data, data.values(rows), target)


def held_out_folds(data: TrainingData, count: int, enough_rows: int) -> Iterator[HeldOut]:
    """From the last fold back, until `enough_rows` have been held out."""
    folds = data.folds(count)
    for fold in reversed(range(len(folds))):
        train, held = folds.split(fold)
        if len(train):
            yield held_out(data.on(data.pool[train]), data.pool[held])
        enough_rows -= len(held)
        if enough_rows <= 0:
            return
