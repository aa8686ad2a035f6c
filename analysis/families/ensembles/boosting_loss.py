"""What boosting minimises, in LightGBM's terms and in the user's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.settings import Values
from analysis.core.wording import counted, quoted
from analysis.data.target import Target
from analysis.models.training import TrainingData

# A class or a count that training lacks starts from this share, not from a log of zero.
_LEAST_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class Loss:
    name: str  # LightGBM's objective
    class_count: int
    power: float | None  # Tweedie's, under the log link
    resampled: bool = False
    of_rates: bool = False  # it is of amounts per unit of exposure, and weighted by the exposure

    @property
    def title(self) -> str:
        if self.power is not None:
            return f"Mean {self.name.capitalize()} deviance"
        if self.class_count:
            return "Log loss, with the classes as resampled" if self.resampled else "Log loss"
        return "Mean squared error"

    @property
    def scale(self) -> str:
        if self.class_count:
            return "logit" if self.class_count == 2 else "softmax"
        return "identity" if self.power is None else "log"

    @property
    def trees_per_round(self) -> int:
        return self.class_count if self.class_count > 2 else 1

    @property
    def parameters(self) -> dict[str, Any]:
        if self.name == "multiclass":
            return {"objective": self.name, "num_class": self.class_count}
        power = {"tweedie_variance_power": self.power} if self.name == "tweedie" else {}
        return {"objective": self.name} | power

    def view(self, target: Target) -> Target:
        """The target as the other methods take it."""
        return target.as_rates() if self.of_rates else target

    def can_learn(self, target: Target) -> bool:
        """Under the log link it takes some row above zero, which a fold may lack."""
        return bool(
            np.any(target.weight if self.power is None else target.weight * target.response)
        )

    def start(self, target: Target) -> tuple[np.ndarray, float]:
        """The scores before any tree, and the unit in which LightGBM sees the target.

        LightGBM holds targets in single precision, so amounts are brought near 1 first.
        """
        response, weight, exposure = target
        if self.class_count:
            shares = target.class_weights(self.class_count) / weight.sum()
            logs = np.log(np.maximum(shares, _LEAST_SHARE))
            return np.diff(logs) if self.class_count == 2 else logs, 1.0
        mean = float(np.sum(weight * response) / np.sum(weight * exposure))
        if self.power is None:
            spread = math.sqrt(np.average((response - mean) ** 2, weights=weight))
            return np.array([mean]), spread or 1.0
        counts = self.name == "poisson" and not self.of_rates
        unit = 1.0 if counts else float(np.average(response, weights=weight))
        return np.log([mean or _LEAST_SHARE]), unit or 1.0

    def labels(self, target: Target, start: np.ndarray, unit: float) -> dict[str, Any]:
        """The fields of a Dataset. Under the log link a count's exposure is an offset."""
        response, weight, exposure = target
        scores = np.repeat(start, len(response))
        if self.power is not None:
            response, scores = response / unit, scores + np.log(exposure / unit)
        elif not self.class_count:
            response, scores = (response - start) / unit, np.zeros(len(response))
        weights = weight / weight.mean() if np.ptp(weight) else None
        return {"label": response, "weight": weights, "init_score": scores}

    def reading(self, target: Target, unit: float) -> tuple[float, float]:
        """The offset and factor that turn LightGBM's metric into the mean deviance."""
        if self.power is None:
            return 0.0, unit**2
        y, power = target.response / unit, self.power
        if power == 1:
            saturated = y - y * np.log(np.where(y > 0, y, 1))
        elif power == 2:
            saturated = 1 + np.log(y)
        else:
            saturated = y ** (2 - power) / ((2 - power) * (power - 1))
        return float(np.average(saturated, weights=target.weight)), 2 * unit ** (2 - power)


def loss_of(data: TrainingData, settings: Values) -> Loss:
    asked, classes, name = settings["loss"], data.outcome.classes, quoted(data.roles.target)
    if classes:
        if asked != "auto":
            raise InputError(f"{name} holds classes, so the setting loss must be auto.")
        objective = "binary" if len(classes) == 2 else "multiclass"
        return Loss(objective, len(classes), None, data.correction is not None)
    amounts = data.outcome.amounts
    if asked == "auto":
        asked = "tweedie" if amounts else "poisson" if data.outcome.counts else "squared"
    if asked == "squared":
        if data.outcome.counts and not amounts:
            raise InputError("With an exposure the loss must be Poisson, Gamma or Tweedie.")
        return Loss("regression", 0, None, of_rates=amounts)
    response = data.target_at(np.append(data.pool, data.validation_rows)).response
    if count := int(np.sum(response <= 0 if asked == "gamma" else response < 0)):
        barred = "at or below" if asked == "gamma" else "below"
        advice = "Tweedie allows zeros." if response.min() == 0 else "Use squared error."
        raise InputError(
            f"{name} has {counted(count, 'value')} {barred} zero, "
            f"which the {asked.capitalize()} loss cannot model. {advice}"
        )
    power = {"poisson": 1.0, "gamma": 2.0}.get(asked, settings["power"])
    return Loss(asked, 0, power, of_rates=amounts)
