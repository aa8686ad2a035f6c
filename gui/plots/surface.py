"""A figure for each pair of two variables' values, as a heat map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Signal

from gui import theme
from gui.plots.explore.base import ExplorePlot, Span
from gui.plots.explore.maps import Cells, cell_at, tinted
from gui.plots.plot import pen
from gui.state import State


@dataclass(frozen=True, eq=False)
class Surface:
    titles: tuple[str, str]  # across, and up
    labels: tuple[Sequence[str], Sequence[str]]
    values: np.ndarray  # [across, up]; NaN leaves a cell blank
    text: Callable[[float], str]
    measure: str
    deepest: int = 1  # 1 if the highest value has the deepest colour, -1 if the lowest
    marked: tuple[int, int] | None = None
    middle: float | None = None  # if there is one, values above it are warm and those below cool


class SurfacePlot(ExplorePlot):
    cell_chosen = Signal(int, int)
    surface: Surface | None = None

    def __init__(self, state: State, name: str, is_small: bool = False) -> None:
        super().__init__(state, name)
        self._is_small = is_small

    def show_surface(self, surface: Surface) -> None:
        self.surface = surface
        self.redraw()

    def draw(self) -> None:
        if (surface := self.surface) is None:
            return
        (across, up), values = surface.values.shape, surface.values.T
        depth = surface.deepest * values
        depth = np.abs(
            depth - (np.fmin.reduce(depth, axis=None) if surface.middle is None else surface.middle)
        )
        depth /= np.fmax.reduce(depth, axis=None) or 1
        strength = 0.06 + depth * (0.84 if self.shades is theme.LIGHT else 0.6)
        texts = np.array(
            [["" if np.isnan(v) else surface.text(v) for v in line] for line in values]
        )
        colors, area = tinted(theme.series(1), strength), QRectF(-0.5, -0.5, across, up)
        if surface.middle is not None:
            colors = np.where(values < surface.middle, tinted(theme.series(0), strength), colors)
        self.plotItem.addItem(Cells(area, colors, texts, self.shades.text))
        if surface.marked:
            corners = 0.49 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
            x, y = (corners + surface.marked).T
            self.line(x, y, pen(self.shades.accent, 2.5))
        measure = "" if self._is_small else f"   (in the cells: {surface.measure})"
        self.title_axes(surface.titles[0] + measure, surface.titles[1])
        for side, labels in zip(("bottom", "left"), surface.labels, strict=True):
            self.name_axis(side, () if self._is_small else labels)
        self.frame((-0.5, across - 0.5), (-0.5, up - 0.5), 0)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> None:
        if clicked and self.surface and (cell := cell_at(self.surface.values, x[0], y[0])):
            self.cell_chosen.emit(*cell)

    def tip_at(self, x: float, y: float) -> str:
        if not (surface := self.surface) or not (cell := cell_at(surface.values, x, y)):
            return ""
        named = zip(surface.titles, surface.labels, cell, strict=True)
        where = ", ".join(f"{title} = {labels[at]}" for title, labels, at in named)
        return f"{where}: {surface.text(surface.values[cell])}"
