"""How far predictions move from one version to the next, and the two versions' curves."""

import numpy as np

from analysis.core.wording import counted, told_apart
from analysis.data.table import Kind
from analysis.explain.movement import Curves, Movement, Versions
from gui import theme
from gui.plots.explore.base import ExplorePlot
from gui.plots.plot import DASHED, pen


class MovesPlot(ExplorePlot):
    def show_moves(self, movement: Movement) -> None:
        self._movement = movement
        self.redraw()

    def draw(self) -> None:
        (counts, edges), (unit, title) = self._movement.histogram, self._movement.axis
        self.title_axes(title, "Rows")
        self.bars(theme.series(1), x0=unit * edges[:-1], x1=unit * edges[1:], height=counts)
        self.rule(0, 90, self.dashes)
        self.frame((min(unit * edges[0], 0), max(unit * edges[-1], 0)), (0, counts.max()))

    def tip_at(self, x: float, y: float) -> str:
        found = self._movement
        counts, edges = found.histogram
        at = int(np.searchsorted(edges, x / found.axis[0])) - 1
        if at not in range(len(counts)):
            return ""
        return f"{' to '.join(map(found.text, edges[at : at + 2]))}: {counted(counts[at], 'row')}"


class VersionCurvesPlot(ExplorePlot):
    def show_curves(self, curves: Curves, versions: Versions) -> None:
        self._curves, self._versions, values = curves, versions, curves.values
        self._labels = [values.text(at) for at in range(len(values))]
        self._places = values.values if values.kind is Kind.NUMBER else np.arange(len(values))
        self.redraw()

    def draw(self) -> None:
        (unit, title), curves, x = self._versions.focus.axis, self._curves, self._places
        self.title_axes(curves.values.name, title)
        lines = (
            (
                self._versions.old,
                unit * curves.before,
                self.shades.muted,
                pen(self.shades.muted, 2, DASHED),
            ),
            (self._versions.new, unit * curves.after, theme.series(1), pen(theme.series(1), 2.5)),
        )
        names = told_apart([model.name for model, *_ in lines], 28)
        for (_, y, color, stroke), size, name in zip(lines, (11, 7), names, strict=True):
            if curves.values.ordered or not curves.values.coded:
                self.line(x, y, stroke)
            self.dots(x, y, color, size if curves.values.coded else 5, name)
        every = unit * np.concatenate([curves.before, curves.after])
        span = np.ptp(every) or abs(every[0]) or 1
        margin = 0.5 if curves.values.kind is not Kind.NUMBER or len(x) < 2 else 0
        if curves.values.kind is not Kind.NUMBER:
            self.name_axis("bottom", self._labels)
        self.frame((x[0] - margin, x[-1] + margin), (every.min(), every.max() + 0.15 * span))
        self.place_legend(columns=2)

    def tip_at(self, x: float, y: float) -> str:
        at, text = int(np.abs(self._places - x).argmin()), self._versions.focus.text
        moved = f"{text(self._curves.before[at])} to {text(self._curves.after[at])}"
        return f"{self._curves.values.name} = {self._labels[at]}: from {moved}"
