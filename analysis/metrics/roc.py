"""The ROC curve, and the confusion matrix at any cutoff."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def share(part: float, whole: float) -> float:
    return part / whole if whole > 0 else math.nan


@dataclass(frozen=True)
class Confusion:
    """Rows, or their weight where there are case weights."""

    caught: float
    false_alarms: float
    missed: float
    cleared: float

    @property
    def flagged(self) -> float:
        return self.caught + self.false_alarms

    @property
    def rows(self) -> float:
        return self.flagged + self.missed + self.cleared

    @property
    def sensitivity(self) -> float:
        return share(self.caught, self.caught + self.missed)

    @property
    def specificity(self) -> float:
        return share(self.cleared, self.cleared + self.false_alarms)

    @property
    def precision(self) -> float:
        return share(self.caught, self.flagged)

    @property
    def f1(self) -> float:
        return share(2 * self.caught, self.flagged + self.caught + self.missed)

    @property
    def accuracy(self) -> float:
        return share(self.caught + self.cleared, self.rows)


@dataclass(frozen=True, eq=False)
class Roc:
    """Point n flags the rows that have one of the n highest scores, so ties move together."""

    scores: np.ndarray  # distinct, descending
    caught: np.ndarray  # one longer than `scores`
    false_alarms: np.ndarray

    @property
    def has_both_classes(self) -> bool:
        return bool(self.caught[-1] > 0 and self.false_alarms[-1] > 0)

    @cached_property
    def auc(self) -> float:
        area = np.trapezoid(self.caught, self.false_alarms)
        return share(float(area), float(self.caught[-1] * self.false_alarms[-1]))

    @cached_property
    def _ascending(self) -> np.ndarray:
        return np.ascontiguousarray(self.scores[::-1])

    def point(self, cutoff: float) -> int:
        """A row is flagged when its score is at or above the cutoff."""
        return len(self.scores) - int(np.searchsorted(self._ascending, cutoff))

    def cutoff(self, point: int) -> float:
        """A short number that flags just that point's rows, from the middle of those that do."""
        high = self.scores[point - 1] if point > 0 else max(1.0, np.nextafter(self.scores[0], 2))
        low = self.scores[point] if point < len(self.scores) else -1.0
        middle = (max(low, 0) + high) / 2
        candidates = (round(float(middle), decimals) for decimals in range(2, 17))
        return next((short for short in candidates if low < short <= high), float(high))

    def confusion(self, cutoff: float) -> Confusion:
        point = self.point(cutoff)
        caught, alarms = float(self.caught[point]), float(self.false_alarms[point])
        return Confusion(
            caught, alarms, float(self.caught[-1]) - caught, float(self.false_alarms[-1]) - alarms
        )

    @cached_property
    def outline(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Enough points to draw the curve: their numbers, 1 − specificity, and sensitivity."""
        x, y = self.false_alarms / self.false_alarms[-1], self.caught / self.caught[-1]
        points = np.unique(np.searchsorted(x + y, np.linspace(0, 2, 4001)))
        points = np.union1d(points, np.maximum(points - 1, 0))
        return points, x[points], y[points]

    def ready_to_draw(self) -> "Roc":
        """Fills its caches here, in a job, rather than on the window's thread."""
        if self.has_both_classes:
            _ = self.auc, self.outline, self._ascending
        return self

    def nearest_point(self, x: float, y: float) -> int:
        points, xs, ys = self.outline
        return int(points[np.argmin((xs - x) ** 2 + (ys - y) ** 2)])


def roc_curve(scores: np.ndarray, is_event: np.ndarray, weight: np.ndarray) -> Roc:
    distinct, group = np.unique(scores, return_inverse=True)

    def running(of: np.ndarray) -> np.ndarray:
        return np.append(0, np.cumsum(np.bincount(group, weight * of, len(distinct))[::-1]))

    return Roc(distinct[::-1], running(is_event), running(~is_event))
