"""Link functions: between a mean and the linear predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

TINY = float(np.finfo(float).eps)
LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Link:
    title: str
    class_name: str  # in statsmodels
    own_inverse: Callable[[np.ndarray], np.ndarray] | None = None
    own_function: Callable[[Any], Any] | None = None
    symmetric: bool = False  # swapping two classes only changes the coefficients' signs
    positive: bool = False  # defined only where eta is above zero

    @property
    def _function(self) -> Any:
        from statsmodels.genmod.families import links

        return getattr(links, self.class_name)()

    def apply(self, mean: Any) -> Any:
        return (self.own_function or self._function)(mean)

    def inverse(self, eta: np.ndarray) -> np.ndarray:
        return (self.own_inverse or self._function.inverse)(eta)

    def slope(self, eta: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Of the inverse. A probability is kept off 0 and 1, so as in R its slope is kept off 0."""
        if self.class_name == "Log":
            return mean
        with np.errstate(over="ignore"):
            slope = self._function.inverse_deriv(eta)
        return np.fmax(slope, TINY) if self.symmetric or self.class_name == "CLogLog" else slope


def _exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(eta, -LARGEST_EXPONENT, LARGEST_EXPONENT))


def _logit(mean: Any) -> Any:
    return np.log(mean / (1 - mean))


# The usual links have their own formulas, since loading statsmodels would add half a second to
# scoring a file. Its exponentials also overflow, its log raises a mean below 2e-16 to that, and its
# cloglog gives 0 for any eta below −37.
LINKS = {
    "identity": Link("Identity", "Identity", lambda eta: eta, lambda mean: mean),
    "log": Link("Log", "Log", _exp, np.log),
    "logit": Link("Logit", "Logit", lambda eta: 1 / (1 + _exp(-eta)), _logit, symmetric=True),
    "probit": Link("Probit", "Probit", symmetric=True),
    "cloglog": Link("Complementary log-log", "CLogLog", lambda eta: -np.expm1(-_exp(eta))),
    "cauchit": Link("Cauchit", "Cauchy", symmetric=True),
    "inverse": Link("Inverse", "InversePower"),
    "sqrt": Link("Square root", "Sqrt", positive=True),
    "inverse_square": Link("Inverse square", "InverseSquared", positive=True),
}
