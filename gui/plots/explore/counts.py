"""Plots for choosing how many: the scree, the elbow, the silhouette and the dendrogram."""

import numpy as np
from PySide6.QtCore import Qt, Signal

from analysis.core.wording import rounded
from analysis.explore.clusters import Dendrogram
from gui import theme
from gui.plots.explore.base import ExplorePlot
from gui.plots.plot import DASHED, faded, pen
from gui.state import State


class CountPlot(ExplorePlot):
    """A drag or an arrow key moves a line that stands for a number of components or clusters."""

    count_chosen = Signal(int)

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name)
        self._count = 1
        self.dragged.disconnect()
        self.dragged.connect(lambda x, y: self.count_chosen.emit(self.count_at(x, y)))
        self.stepped.connect(lambda step: self.count_chosen.emit(self._count + step))

    def count_at(self, x: float, y: float) -> int:
        raise NotImplementedError


class CurvePlot(CountPlot):
    def __init__(self, state: State, name: str, counted: str, help_: str) -> None:
        super().__init__(state, name)
        self._counted, self._help = counted, help_

    def show_curve(
        self,
        titles: tuple[str, str],
        curve: np.ndarray,
        count: int,
        bars: np.ndarray | None = None,
    ) -> None:
        """Both `curve` and `bars` have a value for 1, 2, 3…"""
        self._titles, self._curve, self._count, self._bars = titles, curve, count, bars
        self.redraw()

    def draw(self) -> None:
        curve, color = self._curve, theme.series(0)
        counts, known = np.arange(1, len(curve) + 1), ~np.isnan(curve)
        self.title_axes(*self._titles)
        named = counts[:: 1 + len(counts) // 13].tolist()
        self.name_ticks("bottom", named, [str(count) for count in named])
        if self._bars is not None:
            self.bars(faded(color, 0.5), x=counts, width=0.7, height=self._bars)
        self.line(counts[known], curve[known], pen(color, 2))
        self.dots(counts[known], curve[known], color, 7 if len(curve) < 40 else 3)
        self.marker(self._count, pen(self.shades.accent, 2, DASHED))
        ends = curve[known].min(initial=0), curve[known].max(initial=0) or 1
        self.frame((0.6, len(curve) + 0.4), ends, 0.04)

    def count_at(self, x: float, y: float) -> int:
        return min(max(round(x), 1), len(self._curve))

    def tip_at(self, x: float, y: float) -> str:
        count = self.count_at(x, y)
        value = rounded(self._curve[count - 1])
        return f"{self._counted}: {count}\n{self._titles[1]}: {value}\n{self._help}"


class DendrogramPlot(CountPlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Dendrogram")
        self.viewport().setCursor(Qt.CursorShape.SplitVCursor)

    def show_dendrogram(self, dendrogram: Dendrogram, count: int) -> None:
        self._dendrogram, self._count = dendrogram, count
        self.redraw()

    def draw(self) -> None:
        tree = self._dendrogram
        self.title_axes("", "Height")
        self.name_axis("bottom", tree.names)
        clusters = tree.merge_clusters(self._count)
        for cluster in np.unique(clusters).tolist():
            x, y = tree.x[clusters == cluster], tree.y[clusters == cluster]
            color = self.shades.muted if cluster < 0 else theme.series(cluster)
            stroke = pen(color, 1.5 if len(clusters) < 200 else 1)
            self.line(x.ravel(), y.ravel(), stroke, connect=np.tile([1, 1, 1, 0], len(x)))
        self.rule(tree.height_for(self._count), 0, pen(self.shades.accent, 2, DASHED))
        self.frame((-0.7, len(tree.order) - 0.3), (0, 1.07 * tree.heights[-1] or 1), 0.005)

    def count_at(self, x: float, y: float) -> int:
        return self._dendrogram.count_at(y)
