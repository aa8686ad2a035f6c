"""The families of a GLM: their variance, deviance and likelihood, and the targets they suit."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.core.wording import counted
from analysis.models.training import Outcome


@dataclass(frozen=True)
class Traits:
    title: str
    links: tuple[str, ...]  # the default first
    purpose: str
    power: float | None = None  # the variance is the mean to this power
    known_dispersion: bool = False
    for_counts: bool = False


_COUNT_LINKS = ("log", "sqrt", "identity")
TRAITS = {
    "gaussian": Traits("Gaussian", ("identity", "log", "inverse"), "numbers of even spread", 0),
    "binomial": Traits(
        "Binomial",
        ("logit", "probit", "cloglog", "cauchit", "log"),
        "two classes, or shares with their trials as weights",
        known_dispersion=True,
    ),
    "multinomial": Traits("Multinomial", ("logit",), "several classes", known_dispersion=True),
    "poisson": Traits("Poisson", _COUNT_LINKS, "counts", 1, True, True),
    "quasi_poisson": Traits(
        "Quasi-Poisson", _COUNT_LINKS, "counts, with wider standard errors", 1, False, True
    ),
    "negative_binomial": Traits(
        "Negative binomial", _COUNT_LINKS, "counts with a long tail", None, True, True
    ),
    "gamma": Traits("Gamma", ("log", "inverse", "identity"), "positive, skewed amounts", 2),
    "inverse_gaussian": Traits(
        "Inverse Gaussian",
        ("log", "inverse_square", "inverse", "identity"),
        "positive, very skewed amounts",
        3,
    ),
    "tweedie": Traits(
        "Tweedie", ("log", "identity", "sqrt", "inverse"), "amounts that are often exactly zero"
    ),
}


def _times_log(y: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """y log(y / mean), which is 0 at y = 0."""
    return y * np.log(np.where(y > 0, y, mean) / mean)


def is_whole(values: np.ndarray) -> bool:
    return bool(np.all(np.abs(values - np.rint(values)) < 1e-7))


@dataclass(frozen=True)
class Distribution:
    name: str
    parameter: float = 0.0  # Tweedie's power, or the negative binomial's theta

    @property
    def traits(self) -> Traits:
        return TRAITS[self.name]

    @property
    def power(self) -> float | None:
        return self.parameter if self.name == "tweedie" else self.traits.power

    def variance(self, mean: np.ndarray) -> np.ndarray:
        if self.name == "tweedie":  # at the usual 1.5 this is a square root, which is far quicker
            return mean * mean ** (self.parameter - 1)
        if self.power is not None:
            return mean**self.power
        return mean * (1 - mean) if self.name == "binomial" else mean + mean**2 / self.parameter

    def deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Of each row, at weight 1."""
        power, theta = self.power, self.parameter
        if self.name == "binomial":
            if np.any((y > 0) & (y < 1)):
                return 2 * (_times_log(y, mean) + _times_log(1 - y, 1 - mean))
            return -2 * np.log(np.abs(1 - y - mean))
        if power is None:
            return 2 * (_times_log(y, mean) - (y + theta) * np.log1p((y - mean) / (mean + theta)))
        if power == 0:
            return (y - mean) ** 2
        if power == 1:
            return 2 * (_times_log(y, mean) - y + mean)
        if power == 2:
            return 2 * (y / mean - 1 - np.log(y / mean))
        if power == 3:
            return (y / mean - 1) ** 2 / y
        one, two = 1 - power, 2 - power
        return 2 * (y**two / (one * two) - mean**two * (y / mean / one - 1 / two))

    def log_likelihood(
        self, y: np.ndarray, mean: np.ndarray, weight: np.ndarray, deviance: float
    ) -> float | None:
        """As R has it, with the dispersion at deviance / n. None if there is no likelihood."""
        from scipy.special import gammaln

        total, theta = float(weight.sum()), self.parameter
        if self.name in ("binomial", "multinomial"):
            if is_whole(y):
                return -deviance / 2
            trials, events = np.rint(weight), np.rint(weight * y)
            ways = gammaln(trials + 1) - gammaln(events + 1) - gammaln(trials - events + 1)
            return float(np.sum(ways + events * np.log(mean) + (trials - events) * np.log1p(-mean)))
        if self.name == "poisson" and is_whole(y):
            each = y * np.log(mean) - mean - gammaln(y + 1)
        elif self.name == "negative_binomial":
            each = gammaln(y + theta) - gammaln(theta) - gammaln(y + 1)
            each += y * np.log(mean / (mean + theta)) - theta * np.log1p(mean / theta)
        elif deviance <= 0:
            return None
        elif self.name == "gaussian":
            spread = math.log(2 * math.pi * deviance / len(y)) + 1
            return float(np.log(weight).sum() - len(y) * spread) / 2
        elif self.name == "gamma":
            shape = total / deviance
            each = shape * (np.log(shape * y / mean) - y / mean) - np.log(y) - gammaln(shape)
        elif self.name == "inverse_gaussian":
            each = -(math.log(2 * math.pi * deviance / total) + 1 + 3 * np.log(y)) / 2
        else:
            return None
        return float(np.sum(weight * each))


def objection(distribution: Distribution, y: np.ndarray, classes: int) -> str:
    """Why the family cannot model these values; empty if it can."""
    name, title = distribution.name, distribution.traits.title
    if name == "multinomial":
        return "" if classes else "numbers: Multinomial needs classes"
    if classes:
        needs = "two" if name == "binomial" else "numbers"
        return (
            ""
            if (name, classes) == ("binomial", 2)
            else f"{classes} classes: {title} needs {needs}"
        )
    negative, zero = int(np.sum(y < 0)), int(np.sum(y == 0))
    if name == "binomial":
        outside = negative + int(np.sum(y > 1))
        needs = "Binomial needs two classes, or shares"
        return f"{counted(outside, 'value')} outside 0 to 1: {needs}" if outside else ""
    positive = (distribution.power or 0) >= 2
    faults = [counted(negative, "negative value")] if negative and name != "gaussian" else []
    faults += [counted(zero, "zero")] if zero and positive else []
    needs = "positive values" if positive else "values from zero up"
    return f"{' and '.join(faults)}: {title} needs {needs}" if faults else ""


def usual_family(outcome: Outcome) -> str:
    if outcome.classes:
        return "binomial" if outcome.binary else "multinomial"
    return "tweedie" if outcome.amounts else "poisson" if outcome.counts else "gaussian"
