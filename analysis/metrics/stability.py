"""The population stability index, and how large it comes out by chance alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

DECILES = np.arange(1, 10) / 10
EMPTY_BIN = 0.5  # rows


def decile_edges(values: np.ndarray) -> np.ndarray:
    """The upper ends of all bins but the last. Up to ten distinct values have a bin each."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= len(DECILES) + 1:
        return distinct[:-1]
    # Equal values stay together, and the greatest keeps a bin even if it fills several deciles.
    return np.unique(np.minimum(np.quantile(known, DECILES, method="inverted_cdf"), distinct[-2]))


def effective_rows(mass: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Kish's: so many independent rows of equal weight would tell as much."""
    units = mass if groups is None else np.bincount(groups, mass)
    return float(units.sum() ** 2 / np.sum(units**2))


@dataclass(frozen=True, eq=False)
class Shares:
    """Of the same bins in two samples."""

    then: np.ndarray
    now: np.ndarray
    rows_then: float
    rows_now: float

    @property
    def terms(self) -> np.ndarray:
        """An empty bin is taken to hold half a row, but no greater a share than its counterpart."""
        then = np.where(self.then > 0, self.then, np.minimum(EMPTY_BIN / self.rows_then, self.now))
        now = np.where(self.now > 0, self.now, np.minimum(EMPTY_BIN / self.rows_now, self.then))
        return (now - then) * np.log(np.divide(now, then, out=np.ones(len(now)), where=then > 0))

    @property
    def index(self) -> float:
        return float(self.terms.sum())

    @property
    def _freedom(self) -> int:
        return max(int(np.count_nonzero(self.then + self.now)) - 1, 0)

    @property
    def by_chance(self) -> float:
        """Its mean if nothing has moved. It is then about (1/n + 1/m) χ², on bins − 1 degrees."""
        return (1 / self.rows_then + 1 / self.rows_now) * self._freedom

    def chance_limit(self, risk: float) -> float:
        """Chance takes it beyond this so seldom."""
        if not (freedom := self._freedom):
            return 0.0
        # Bins of a few rows have a longer tail than χ². The allowance comes from simulation.
        expected = min(self.rows_then, self.rows_now) * (self.then + self.now) / 2
        allowance = 1 + np.mean(1 / np.maximum(expected, 1)) / 2
        return float(self.by_chance * allowance * chdtri(freedom, risk) / freedom)
