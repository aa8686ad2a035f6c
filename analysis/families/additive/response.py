"""The target's likelihood, on a scale that no unit of the target, weights or exposure changes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.data.target import Target
from analysis.families.regression.links import LINKS
from analysis.metrics.errors import tweedie_deviances

_LARGEST_ETA = 60.0  # powers of the mean stay finite


class Slopes(NamedTuple):
    """Of each row's log likelihood in its linear predictor, at dispersion 1."""

    score: np.ndarray
    information: np.ndarray  # Fisher's


@dataclass(frozen=True, eq=False)
class Response:
    y: np.ndarray  # 0 or 1; standardised under the identity link; with mean 1 under the log
    weight: np.ndarray  # times the exposure, with mean 1
    link: str
    power: float  # the variance is the mean to this power
    groups: np.ndarray | None  # per row, a code from 0 that it shares with rows that are alike
    origin: float  # the model's linear predictor is origin + unit × ours
    unit: float
    cases: float = 0.0  # the mean per row, where each row's weight counts its cases

    @classmethod
    def of(cls, target: Target, link: str, power: float, groups: np.ndarray | None) -> "Response":
        y, weight, _ = target.as_rates()
        weight, size = weight / weight.mean(), float(np.abs(y).max()) or 1.0
        origin, unit, mean = 0.0, 1.0, float(np.mean(weight * (y / size)))
        if link == "identity":
            spread = float(np.sqrt(np.mean(weight * (y / size - mean) ** 2))) or 1.0
            y, origin, unit = (y / size - mean) / spread, size * mean, size * spread
        elif link == "log":
            y, origin = y / size / mean, float(np.log(size * mean))
        codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        return cls(y, weight, link, power, codes, origin, unit)

    def _mean(self, eta: np.ndarray) -> np.ndarray:
        return LINKS[self.link].inverse(eta.clip(-_LARGEST_ETA, _LARGEST_ETA))

    def deviance(self, eta: np.ndarray) -> float:
        if self.link == "identity":
            each = (self.y - eta) ** 2
        elif self.link == "logit":
            each = 2 * np.log1p(np.exp(np.minimum((1 - 2 * self.y) * eta, 700)))
        else:
            each = tweedie_deviances(self.y, self._mean(eta), self.power)
        return float(self.weight @ each)

    def slopes(self, eta: np.ndarray) -> Slopes:
        if self.link == "identity":
            return Slopes(self.weight * (self.y - eta), self.weight)
        mean = self._mean(eta)
        if self.link == "logit":
            return Slopes(self.weight * (self.y - mean), self.weight * (mean * (1 - mean) + 1e-12))
        weight = self.weight * mean ** (1 - self.power)
        return Slopes(weight * (self.y - mean), weight * mean)

    def dispersion(self, slopes: Slopes, degrees: float) -> float:
        """The scores' variance over what the family expects, after that many degrees of freedom.

        Unlike Pearson's statistic it is also right for sampling weights, and no row with a tiny
        mean can decide it. Classes that separate would take it to 0.
        """
        if self.cases:
            return 1 / self.cases
        left = max(1 - degrees / len(self.y), 0.1)
        found = float(slopes.score @ slopes.score / slopes.information.sum()) / left
        return max(found, 1.0 if self.link == "logit" else 1e-8)

    def balancing(self, eta: np.ndarray) -> float:
        """The intercept to add, so that the scores sum to 0."""
        shift = 0.0
        for _ in range(100):
            score, information = self.slopes(eta + shift)
            step = float(score.sum() / information.sum())
            shift += step if self.link == "identity" else min(max(step, -1.0), 1.0)
            if abs(step) < 1e-7:
                break
        return shift
