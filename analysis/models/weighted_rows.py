"""Training rows as ensembles need them: each once, and in folds that share none."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from analysis.core.errors import InputError
from analysis.data.target import Target
from analysis.models.training import TrainingData
from analysis.prepare.folds import Folds


def distinct_rows(data: TrainingData) -> tuple[np.ndarray, Target]:
    """The rows that have weight. One that over-sampling repeats comes once, with more weight."""
    copies = np.bincount(data.rows[data.target.weight > 0])
    rows = np.flatnonzero(copies)
    if not len(rows):
        raise InputError("Too few training rows have weight: in one fold, none has any.")
    target = data.target_at(rows)
    return rows, target._replace(weight=target.weight * copies[rows])


def reweighted(target: Target, factors: np.ndarray) -> Target:
    """With each class's weight multiplied by its factor."""
    return target._replace(weight=target.weight * factors[target.response.astype(int)])


def joined(targets: Iterable[Target]) -> Target:
    return Target(*np.concatenate(list(targets), axis=1))


class HeldOut(NamedTuple):
    """Rows that `data` does not train on."""

    data: TrainingData
    rows: np.ndarray
    values: np.ndarray
    target: Target


def held_out(data: TrainingData, rows: np.ndarray) -> HeldOut:
    return HeldOut(data, rows, data.values(rows), data.target_at(rows))


def held_out_folds(data: TrainingData, folds: Folds, enough_rows: int) -> Iterator[HeldOut]:
    """From the last fold back, until `enough_rows` have been held out.

    The folds are of the pool, and each is resampled by itself, so no row's copies are parted.
    One that has no weight on either side is passed over.
    """
    for fold in reversed(range(len(folds))):
        train, held = (data.pool[positions] for positions in folds.split(fold))
        held = data.judges(held)
        if data.target_at(train).weight.any() and data.target_at(held).weight.any():
            yield held_out(data.on(train), held)
            enough_rows -= len(held)
        if enough_rows <= 0:
            return


def is_tabulated(data: TrainingData, rows: np.ndarray, target: Target) -> bool:
    """Whether each row is a cell's count of one class. Survey weights may be whole numbers too."""
    if not data.roles.weights or np.any(target.weight % 1):
        return False
    from pandas import DataFrame

    cells = DataFrame(data.values(rows).T)
    has_both = cells.duplicated().mean() > 0.25
    return bool(has_both and not cells.assign(y=target.response).duplicated().any())


def evidence_weights(
    data: TrainingData, rows: np.ndarray, target: Target
) -> tuple[np.ndarray, float]:
    """Of two classes: weights that count what was seen, and how far they move the log odds.

    Where goods were sampled one in twenty and weighted up, each bad is still one row of evidence.
    """
    if is_tabulated(data, rows, target):
        return target.weight, 0.0
    counts, totals = np.bincount(target.response.astype(int), minlength=2), target.class_weights(2)
    factors = np.divide(counts, totals, out=np.ones(2), where=totals > 0)
    return reweighted(target, factors).weight, float(np.log(factors[1] / factors[0]))
