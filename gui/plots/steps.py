"""A plot with a handle that stands at one of several steps, such as a tree's sizes."""

import numpy as np

from gui.plots.plot import Plot, pen


class StepPlot(Plot):
    positions: np.ndarray  # of the steps, along the bottom axis
    _step: int

    def show_step(self, step: int) -> None:
        self._step = step
        self._handle.setValue(self.positions[step])

    def step_at(self, x: float) -> int:
        return int(np.abs(self.positions - x).argmin())

    def draw_handle(self) -> None:
        self._handle = self.marker(self.positions[self._step], pen(self.shades.accent, 2.5))
        self._handle.addMarker("o", 0.5, 9)
