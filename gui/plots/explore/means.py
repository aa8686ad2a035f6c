"""The target's mean by band, on which levels are chosen and the edges of bands are placed."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from analysis.core.wording import counted, exact, percent, rounded
from analysis.explore.banding import Banding
from analysis.explore.intervals import Interval
from analysis.explore.selection import Selection
from analysis.explore.tabulation import TargetMeans
from gui import theme
from gui.plots.explore.base import Span
from gui.plots.plot import DASHED, faded, pen
from gui.plots.rates import RatesPlot
from gui.state import State

GRIP_PIXELS = 6


class _Means(RatesPlot):
    def show_means(self, means: TargetMeans, volume_name: str, in_order: bool) -> None:
        self._means, self._volume_name, self._in_order = means, volume_name, in_order
        self._unit = 100 if means.is_share else 1
        self.redraw()

    def draw(self) -> None:
        means, unit, color = self._means, self._unit, theme.series(1)
        interval = Interval(*(unit * end for end in means.interval))
        self.title_axes(means.bands.name, f"{means.title}, %" if means.is_share else means.title)
        self.name_axis("bottom", means.bands.labels)
        self.frame_bands([unit * means.means], interval, means.volumes, self._volume_name)
        if not np.isnan(means.overall):
            self.line([-1, len(means.bands)], [unit * means.overall] * 2, self.dashes, "Overall")
        joined = np.array([self._in_order and not x.missing for x in means.bands.conditions])
        self.draw_interval(interval, color)
        self.draw_rates(unit * means.means, joined, color, "95% interval")
        self.place_legend(columns=2)

    def tip_at(self, x: float, y: float) -> str:
        means, at = self._means, round(x)
        if at not in range(len(means.bands)):
            return ""
        text = percent if means.is_share else rounded
        value, low, high = (text(each[at]) for each in (means.means, *means.interval))
        rows = counted(int(means.rows[at]), "row")
        return f"{means.bands.labels[at]}: {rows}\n{means.title}: {value} (95%: {low} to {high})"


class MeansPlot(_Means):
    """A click or a drag chooses bands. With Ctrl it adds them, or takes them out again."""

    chosen: frozenset[int] = frozenset()
    _adds = False

    def draw(self) -> None:
        super().draw()
        if self.chosen:
            bottom, top = self.plotItem.vb.viewRange()[1]
            shade = faded(self.shades.accent, 0.15)
            self.bars(shade, x=sorted(self.chosen), width=1, y0=bottom, y1=top)

    def choose(self, bands: Iterable[int]) -> Selection | None:
        self.chosen = frozenset(bands)
        self.redraw()
        return Selection(((self._means.bands.condition(self.chosen),),)) if self.chosen else None

    def unmark(self) -> None:
        super().unmark()
        if self.chosen:
            self.choose(())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._adds = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        super().mousePressEvent(event)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        first, last = max(round(x[0]), 0), min(round(x[1]), len(self._means.bands) - 1)
        touched, adds, self._adds = frozenset(range(first, last + 1)), self._adds, False
        self.mark((first - 0.5, last + 0.5), None)
        if adds:
            super().unmark()
        return self.choose(self.chosen ^ touched if adds else touched)

    def stops(self) -> range:
        return range(len(self._means.bands))


class BandingPlot(_Means):
    """A click places an edge between two narrow bands, or removes one. A drag moves it."""

    edges_changed = Signal(object)  # a tuple of them

    def __init__(self, state: State) -> None:
        super().__init__(state, "Edges of the bands")
        self._held: tuple[int, int] | None = None  # the stops where a drag began, and is now
        self.dragged.disconnect()
        self.dragged.connect(self._hold)
        self.released.connect(self._drop)
        self.viewport().setCursor(Qt.CursorShape.SplitHCursor)

    def show_banding(self, banding: Banding, volume_name: str) -> None:
        self._banding, self._held = banding, None
        self._places = [banding.stops.index(edge) for edge in banding.edges]
        self.show_means(banding.narrow, volume_name, False)

    def draw(self) -> None:
        super().draw()
        stops, color = self._banding.stops, theme.series(0)
        self.name_axis("bottom", ())
        self.name_ticks("bottom", [at + 0.5 for at in range(len(stops))], list(map(exact, stops)))
        ends = np.array([-1, *self._places, len(stops)]) + 0.5
        wide = self._banding.wide
        mean, low, high = (self._unit * x[: len(ends) - 1] for x in (wide.means, *wide.interval))
        known = np.isfinite(high)
        box = {"x0": ends[:-1], "x1": ends[1:], "y0": low, "y1": high}
        if known.any():
            self.bars(faded(color, 0.2), **{side: each[known] for side, each in box.items()})
        known = np.repeat(np.isfinite(mean), 2)
        x, y = np.repeat(ends, 2)[1:-1][known], np.repeat(mean, 2)[known]
        self.line(x, y, pen(color, 2.5), "Your bands", connect="pairs")
        stroke = pen(self.shades.accent, 2, DASHED)
        self._lines = {
            at: self.marker(at + 0.5, stroke, exact(stops[at]), 0.85) for at in self._places
        }
        self.place_legend(columns=3)

    def _hold(self, x: float, _y: float) -> None:
        if not (stops := self._banding.stops):
            return
        at = min(max(round(x - 0.5), 0), len(stops) - 1)
        if self._held is None:
            nearest = min(self._places, key=lambda place: abs(place + 0.5 - x), default=at)
            is_gripped = abs(nearest + 0.5 - x) < GRIP_PIXELS * self.plotItem.vb.viewPixelSize()[0]
            self._held = (nearest, nearest) if is_gripped else (at, at)
        else:
            self._held = self._held[0], at
        if (start := self._held[0]) not in self._lines:
            self._lines[start] = self.marker(start + 0.5, pen(self.shades.accent, 2, DASHED))
        self._lines[start].setValue(self._held[1] + 0.5)

    def _drop(self) -> None:
        if self._held:
            (start, end), places, self._held = self._held, set(self._places), None
            places = places ^ {start} if start == end else places - {start} | {end}
            self._places = sorted(places)  # the next click may come before the new means
            self.edges_changed.emit(tuple(self._banding.stops[at] for at in self._places))
