"""How a reader sees a value on the link's scale: as it is, as a ratio, or as points."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import rounded


@dataclass(frozen=True)
class Scale:
    name: str = "Effect"
    multiplies: bool = False
    step: float = 0.0  # of one point, if values are whole points
    origin: float = 0.0  # the linear predictor at a score of 0

    def shown(self, values: Any) -> Any:
        if self.multiplies:
            return np.exp(np.clip(values, -700, 700))
        return np.rint(values / self.step) + 0.0 if self.step else values

    def text(self, value: float) -> str:
        return rounded(float(self.shown(value)))

    def value(self, shown: float) -> float:
        if self.multiplies and shown <= 0:
            raise InputError(
                f"The {self.name.lower()} must be above 0. {rounded(shown)} would give a mean that "
                "is impossible."
            )
        if self.step and shown % 1:
            raise InputError(f"Points are whole numbers, and {rounded(shown)} is not.")
        return math.log(shown) if self.multiplies else shown * (self.step or 1)

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """To whole points, where it has those."""
        return np.rint(values / self.step) * self.step + 0.0 if self.step else values

    def near(self, value: float, span: float) -> float:
        """One that reads as a round number, on a factor whose values cover that span."""
        if self.multiplies:
            return math.log(float(f"{self.shown(value):.3g}"))
        if self.step:
            return round(value / self.step) * self.step
        return round(value, 2 - math.floor(math.log10(max(span, abs(value)) or 1)))
