"""A box plot whose fences follow the multiplier."""

import numpy as np

from analysis.prepare.steps.outliers import Box
from gui import theme
from gui.plots.plot import DASHED, Plot, faded, pen
from gui.state import State

HALF_HEIGHT = 0.45


class FencePlot(Plot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Box plot", draggable=True)
        self.box: Box | None = None
        self.plotItem.hideAxis("left")

    def show_box(self, box: Box | None, multiplier: float) -> None:
        self.box, self._multiplier = box, multiplier
        self.redraw()

    def draw(self) -> None:
        if (box := self.box) is None:
            return
        (lower, median, upper), ink = box.quartiles, pen(self.shades.text, 1.2)
        (first, last), beyond = box.parted(self._multiplier)
        self.bars(
            faded(theme.series(0), 0.5), x0=[lower], x1=[upper], y=[0], height=2 * HALF_HEIGHT
        )
        self.line([median, median], [-HALF_HEIGHT, HALF_HEIGHT], pen(self.shades.text, 2))
        for edge, end in ((lower, min(first, lower)), (upper, max(last, upper))):
            self.line([edge, end, end, end], [0, 0, -0.2, 0.2], ink)
        self.dots(beyond, np.zeros(len(beyond)), faded(theme.series(1), 0.8), 6)
        for fence in box.fences(self._multiplier) or ():
            self.marker(fence, pen(self.shades.accent, 1.5, DASHED))
        # The axis stays put while the fences move.
        low, high = box.fences(1.5) or (lower, upper)
        self.frame((min(low, box.distinct[0]), max(high, box.distinct[-1])), (-1, 1))
        self.title_axes(f"{box.name}, in the training rows", "")
