"""A plot with a handle that stands at one of several steps, such as a tree's sizes."""

from typing import Any

import numpy as np

from gui.plots.plot import Plot


class StepPlot(Plot):
    positions: np.ndarray  # of the steps, along the bottom axis
    _step: int
    _handle: Any

    def show_step(self, step: int) -> None:
        self._step = step
        self._handle.setValue(self.positions[step])

    def step_at(self, x: float) -> int:
        return int(np.abs(self.positions - x).argmin())
