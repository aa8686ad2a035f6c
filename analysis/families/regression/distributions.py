"""The families of a GLM: their variance, deviance and likelihood, and the targets they suit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.wording import counted
from analysis.families.regression.links import TINY
from analysis.metrics.errors import tweedie_deviances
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

    @property
    def _family(self) -> Any:
        """It is loaded late, since it brings in pandas and most of SciPy."""
        from statsmodels.genmod import families

        if self.name == "negative_binomial":
            return families.NegativeBinomial(alpha=1 / self.parameter)
        return {
            "gaussian": families.Gaussian,
            "binomial": families.Binomial,
            "poisson": families.Poisson,
            "quasi_poisson": families.Poisson,
            "gamma": families.Gamma,
            "inverse_gaussian": families.InverseGaussian,
        }[self.name]()

    def variance(self, mean: np.ndarray) -> np.ndarray:
        if self.name == "tweedie":  # at 1.5 this is a square root, ten times as fast as statsmodels
            return mean * mean ** (self.parameter - 1)
        if self.name == "negative_binomial":  # statsmodels would raise a mean below 2e-16 to that
            return mean + mean**2 / self.parameter
        # The penalised families have their own, since loading statsmodels outlasts most paths.
        if self.name == "binomial":
            return np.maximum(mean * (1 - mean), TINY)
        return mean ** (self.power or 0)

    def deviances(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Of each row, at weight 1."""
        if self.name == "gaussian":
            return (y - mean) ** 2
        if self.name in ("poisson", "quasi_poisson", "gamma", "tweedie"):
            return tweedie_deviances(y, mean, self.traits.power or self.parameter)
        return self._family.resid_dev(y, mean) ** 2

    def log_likelihood(
        self, y: np.ndarray, mean: np.ndarray, weight: np.ndarray, deviance: float
    ) -> float | None:
        """As R has it, with the dispersion at deviance / n. None if there is no likelihood.

        R counts a row as often as its weight, except that a Gaussian weight is a precision and
        a share's weight is its trials.
        """
        if self.name in ("binomial", "multinomial"):
            if is_whole(y):
                return -deviance / 2
            events = self._family.get_distribution(mean, n_trials=np.rint(weight))
            return float(events.logpmf(np.rint(weight * y)).sum())
        if self.name == "negative_binomial" or (self.name == "poisson" and is_whole(y)):
            return float(self._family.loglike(y, mean, freq_weights=weight))
        if deviance <= 0 or self.name not in ("gaussian", "gamma", "inverse_gaussian"):
            return None
        if self.name == "gaussian":
            return float(self._family.loglike(y, mean, weight, scale=deviance / len(y)))
        # The density, since Gamma's `loglike` would raise y / mean below 2e-16 to that.
        amounts = self._family.get_distribution(mean, deviance / weight.sum())
        return float(np.sum(weight * amounts.logpdf(y)))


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
