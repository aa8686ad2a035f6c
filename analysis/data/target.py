"""The numbers that a model is fitted to, or judged on."""

from typing import NamedTuple

import numpy as np


class Target(NamedTuple):
    response: np.ndarray  # class codes or numbers, as floats
    weight: np.ndarray
    exposure: np.ndarray

    def as_rates(self) -> "Target":
        """Per unit of exposure, and weighted by the exposure."""
        response, weight, exposure = self
        return Target(response / exposure, weight * exposure, np.ones(len(exposure)))

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.response[rows], self.weight[rows], self.exposure[rows])

    def class_weights(self, count: int) -> np.ndarray:
        """The total weight of each of so many classes."""
        return np.bincount(self.response.astype(int), self.weight, count)
