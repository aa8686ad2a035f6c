"""Link functions: between a mean and the linear predictor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Curve = Callable[[np.ndarray], np.ndarray]
TINY = float(np.finfo(float).eps)
_LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Link:
    title: str
    apply: Curve
    inverse: Curve
    slope: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of the inverse, from eta and the mean
    symmetric: bool = False  # swapping two classes only changes the coefficients' signs
    positive: bool = False  # defined only where eta is above zero


def _exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(eta, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))


def _normal_share(eta: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return ndtr(eta)


def _normal_quantile(mean: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    return ndtri(mean)


LINKS = {
    "identity": Link("Identity", lambda mu: mu, lambda eta: eta, lambda eta, _: np.ones_like(eta)),
    "log": Link("Log", np.log, _exp, lambda _, mu: mu),
    "logit": Link(
        "Logit",
        lambda mu: np.log(mu / (1 - mu)),
        lambda eta: 1 / (1 + _exp(-eta)),
        lambda _, mu: mu * (1 - mu),
        symmetric=True,
    ),
    "probit": Link(
        "Probit",
        _normal_quantile,
        _normal_share,
        lambda eta, _: np.maximum(_exp(-0.5 * eta**2) / np.sqrt(2 * np.pi), TINY),
        symmetric=True,
    ),
    "cloglog": Link(
        "Complementary log-log",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: -np.expm1(-_exp(eta)),
        lambda eta, _: np.maximum(_exp(eta - _exp(eta)), TINY),
    ),
    "cauchit": Link(
        "Cauchit",
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: np.arctan2(1, -eta) / np.pi,
        lambda eta, _: 1 / (np.pi * (1 + eta**2)),
        symmetric=True,
    ),
    "inverse": Link("Inverse", lambda mu: 1 / mu, lambda eta: 1 / eta, lambda _, mu: -(mu**2)),
    "sqrt": Link("Square root", np.sqrt, np.square, lambda eta, _: 2 * eta, positive=True),
    "inverse_square": Link(
        "Inverse square",
        lambda mu: mu**-2.0,
        lambda eta: eta**-0.5,
        lambda _, mu: -0.5 * mu**3,
        positive=True,
    ),
}


def class_shares(eta: np.ndarray) -> np.ndarray:
    """Probabilities from [class, row] log odds."""
    odds = np.exp(eta - eta.max(axis=0))
    return odds / odds.sum(axis=0)
