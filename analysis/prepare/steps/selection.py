"""Keeping the predictors that, each by itself, are most surely related to the target."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.data.table import Table
from analysis.prepare.step import PredictorStep, Step, TrainingSet
from analysis.prepare.ties import comparable_values


def _centred(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    scaled = values / np.abs(values).max()
    centred = scaled - shares @ scaled
    return centred / math.sqrt(shares @ centred**2)


def _renumbered(codes: np.ndarray) -> np.ndarray:
    """From 0 with no gaps. Counting is much quicker than sorting, where the codes allow it."""
    codes = codes.astype(np.int64)
    if codes.max() > 4 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def score_test(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, coded: tuple[bool, bool]
) -> tuple[float, int]:
    """A chi-squared statistic of no relation, and its degrees of freedom.

    It is n times r² for two numbers, η² for a number and a category, and φ² for two categories.
    """
    known = np.isfinite(x) & np.isfinite(y) & np.isfinite(weights) & (weights > 0)
    x, y, count = x[known], y[known], int(known.sum())
    if count == 0 or x.min() == x.max() or y.min() == y.max():
        return 0.0, 1
    shares = weights[known] / weights[known].sum()
    if not any(coded):
        return count * float(shares @ (_centred(x, shares) * _centred(y, shares))) ** 2, 1
    if not coded[0]:
        x, y = y, x
    rows = _renumbered(x)
    row_shares = np.bincount(rows, shares)
    if not all(coded):
        sums = np.bincount(rows, shares * _centred(y, shares))
        return count * float(np.sum(sums**2 / row_shares)), len(row_shares) - 1
    columns = _renumbered(y)
    column_shares = np.bincount(columns, shares)
    cells = _renumbered(rows * len(column_shares) + columns)
    lifts = np.bincount(cells, shares)[cells] / (row_shares[rows] * column_shares[columns])
    freedom = (len(row_shares) - 1) * (len(column_shares) - 1)
    return count * max(float(shares @ lifts) - 1, 0), freedom


def log_p_value(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc

    if (p_value := float(chdtrc(freedom, statistic))) > 1e-300:
        return math.log(p_value)
    # Strong predictors' p-values underflow, so use the tail's asymptotic form.
    shape, x = freedom / 2, statistic / 2
    return (shape - 1) * math.log(x) - x - math.lgamma(shape) - math.log1p((1 - shape) / x)


class Score(NamedTuple):
    name: str
    statistic: float
    freedom: int

    @property
    def p_value(self) -> float:
        return math.exp(log_p_value(self.statistic, self.freedom))


@dataclass(frozen=True)
class KeepBest(PredictorStep):
    tag = "keep_best"
    count: int = 10

    def check(self, table: Table, kept: np.ndarray) -> None:
        if self.count < 1:
            raise InputError("Keep at least one predictor.")

    def choose_predictors(self, training: TrainingSet) -> tuple[str, ...]:
        return tuple(each.name for each in self.ranking(training)[: self.count])

    @staticmethod
    def ranking(training: TrainingSet) -> list[Score]:
        """Best first. Ties go to the earlier column."""
        roles, table = training.roles, training.table
        assert roles is not None

        def values(name: str | None) -> np.ndarray:
            if name is None:
                return np.ones(len(training.rows))
            return comparable_values(table[name].take(training.rows))

        exposure = values(None if table[roles.target].coded else roles.exposure)
        rates = values(roles.target) / np.where(exposure > 0, exposure, np.nan)
        weights = values(roles.weights) * exposure

        def score(name: str) -> Score:
            training.progress.check()
            coded = table[name].coded, table[roles.target].coded
            return Score(name, *score_test(values(name), rates, weights, coded))

        scores = map(score, roles.predictors)
        return sorted(scores, key=lambda each: log_p_value(each.statistic, each.freedom))

    def describe(self) -> str:
        return f"Keep the {counted(self.count, 'best predictor')}"


STEPS: tuple[type[Step], ...] = (KeepBest,)
