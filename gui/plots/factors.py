"""The factor chart: volume as bars, the observed and fitted means, and the effect to drag."""

import html
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from analysis.core.wording import counted, rounded
from analysis.evaluate.experience import unit_name, volume_name
from analysis.families.regression.factors.chart import Chart
from analysis.models.protocol import Model
from analysis.tree.rules import cut_text
from gui import theme
from gui.plots.explore.base import CLICK_PIXELS, ExplorePlot
from gui.plots.plot import DASHED, faded, pen
from gui.plots.surface import Surface
from gui.state import State

VOLUME_HEIGHT = 0.3  # of the tallest bar, as a share of the plot's
KEY_HEIGHT = 0.16
MOST_HANDLES = 40
REACH = 9  # pixels


class Grip(Enum):
    STRETCH = auto()
    EFFECT = auto()
    EDGE = auto()


def surface_of(chart: Chart, chosen: Sequence[int] = ()) -> Surface:
    """Of a pair, without the row or column for missing values where there are none."""
    shaper, rows = chart.shaper, chart.training.rows.reshape(chart.shaper.table.values.shape)
    kept = [slice(None if rows.take(-1, axis).any() else -1) for axis in (0, 1)]
    named = [(shaper.predictors[axis.predictor], axis) for axis in shaper.entries]
    across, up = (axis.labels(each, 2)[at] for (each, axis), at in zip(named, kept, strict=True))
    return Surface(
        (named[0][0].name, named[1][0].name),
        (across, up),
        shaper.table.values[kept[0], kept[1]],
        lambda value: rounded(float(shaper.scale.shown(value)), 3),
        shaper.scale.name.lower(),
        marked=divmod(chosen[0], len(rows.T)) if chosen else None,
        middle=0,
    )


class FactorPlot(ExplorePlot):
    chosen = Signal(list)  # the entries
    effect_dragged = Signal(int, float)  # an entry, and its value on the link's scale
    edge_dragged = Signal(int, float)
    dropped = Signal()
    cut_wanted = Signal(float)
    turned = Signal(int)  # to the next or the last factor
    chart: Chart | None = None

    def __init__(self, state: State, is_small: bool = False, for_paper: bool = False) -> None:
        super().__init__(state, "Factor chart")
        self._is_small, self.entries = is_small, list[int]()
        self._most_handles = 0 if is_small or for_paper else MOST_HANDLES
        self._grip: tuple[Grip, int, Chart] | None = None
        self._start, self._has_moved, self._range = (0.0, 0.0), False, (0.0, 1.0)
        for signal in (self.dragged, self.released, self.stepped):
            signal.disconnect()
        self.dragged.connect(self._follow)
        self.released.connect(self._drop)

    def show_chart(self, chart: Chart, model: Model, entries: Sequence[int] = ()) -> None:
        self.chart, self._model, self.entries = chart, model, list(entries)
        if self._grip is None:  # nothing moves under the pointer
            self._range = chart.height_range()
        self.redraw()

    def _steps(self, spans: np.ndarray, heights: np.ndarray, stroke: object, name: str) -> None:
        """A number's bands join up. Levels and missing values stand apart."""
        assert self.chart is not None
        joins = np.tile([True, self.chart.ruler is not None], len(spans))
        joins[-3:] = False, True, False
        x = spans + ([0, 0] if self.chart.ruler else [0.08, -0.08])
        there = np.repeat(np.isfinite(x[:, 0]), 2)
        self.line(
            x.ravel()[there],
            np.repeat(heights, 2)[there],
            stroke,
            self._named_if(name),
            connect=joins[there],
        )

    def _named_if(self, name: str) -> str | None:
        return None if self._is_small else name

    def _draw_experience(self, chart: Chart) -> None:
        assert chart.bars is not None
        (low, high), spans, totals = self._range, chart.bars.spans, chart.bars.totals
        there, middles = np.isfinite(spans[:, 0]) & (totals.volume > 0), spans.mean(axis=1)
        height = VOLUME_HEIGHT * (high - low) * totals.volume / (totals.volume.max() or 1)
        name = self._named_if(html.escape(volume_name(self._model) or "Rows"))
        widths = 0.86 * np.ptp(spans[there], axis=1)
        grey = faded(self.shades.branch, 0.45)
        self.bars(grey, x=middles[there], width=widths, y0=low, height=height[there], name=name)
        joined = (
            there
            & (np.arange(len(spans)) < len(spans) - 1)
            & (not chart.shaper.predictor.splits_by_subset)
        )
        size = 4 if self._is_small or len(spans) > 60 else 8
        series = (("Observed", totals.actual, 1, "o"), ("Fitted average", totals.expected, 0, "d"))
        for title, sums, index, symbol in series:
            exact, color = totals.per_unit(sums), theme.series(index)
            means, name = np.clip(exact, low, high), self._named_if(title)
            inside = there & (means == exact)
            self.line(middles[joined], means[joined], pen(color, 1.2))
            self.dots(middles[inside], means[inside], color, size, name, symbol=symbol).setZValue(1)
            for beyond, arrow in ((exact > high, "arrow_up"), (exact < low, "arrow_down")):
                if (off := there & beyond).any():  # the tooltip has its figure
                    self.dots(middles[off], means[off], color, 2 * size, symbol=arrow)

    def _draw_effect(self, chart: Chart, spans: np.ndarray) -> None:
        (low, high), there, accent = self._range, np.isfinite(spans[:, 0]), self.shades.accent
        if self.entries:
            x0, x1 = spans[[at for at in self.entries if there[at]]].T
            self.bars(faded(accent, 0.13), x0=x0, x1=x1, y0=low, y1=high)
        if chart.interval is not None:
            y0, y1 = np.clip(chart.height(chart.interval[:, there]), low, high)
            x0, x1 = (spans[there] + ([0, 0] if chart.ruler else [0.08, -0.08])).T
            self.bars(faded(accent, 0.18), x0=x0, x1=x1, y0=y0, y1=y1)
        if chart.before:
            self._steps(*chart.before, pen(self.shades.muted, 1.2, DASHED), "Before edits")
        heights = np.clip(chart.height(chart.shaper.values), low, high)
        self._steps(spans, heights, pen(accent, 2.5), chart.shaper.scale.name)
        if len(edges := self._edges(chart)):
            self.dots(edges, np.full(len(edges), self._handle_height), accent, 11, symbol="t1")

    def _edges(self, chart: Chart) -> np.ndarray:
        """Those that have handles."""
        cuts = np.array(chart.shaper.axis.cuts)
        has_handles = len(cuts) <= self._most_handles
        return chart.ruler.place(cuts) if chart.ruler and has_handles else np.zeros(0)

    @property
    def _handle_height(self) -> float:
        return self._range[0] + 0.015 * (self._range[1] - self._range[0])

    def draw(self) -> None:
        if (chart := self.chart) is None or (spans := chart.spans) is None:
            return
        self._draw_experience(chart)
        self._draw_effect(chart, spans)
        there, ruler, shaper = np.isfinite(spans[:, 0]), chart.ruler, chart.shaper
        if ruler:
            places, values = ruler.ticks()
            names = [cut_text(shaper.predictor, each) for each in values]
            if there[-1]:
                places, names = np.append(places, spans[-1].mean()), [*names, "missing"]
            self.name_ticks("bottom", places.tolist(), names)
        elif self._is_small:
            self.name_ticks(
                "bottom", spans[there].mean(axis=1), np.compress(there, shaper.labels).tolist()
            )
        else:
            self.name_axis(
                "bottom", [shaper.labels[at] for at in np.argsort(spans[:, 0])[: there.sum()]]
            )
        if not self._is_small:
            is_even = ruler is None or ruler.is_even or ruler.values is not None
            uneven = "" if is_even else f", spaced by {volume_name(self._model) or 'rows'}"
            unit = unit_name(self._model, chart.form.modelled[0] if chart.form.modelled else 0)
            self.title_axes(chart.name + uneven, unit)
            self.right_axis(shaper.scale.name, chart.scale_ticks(*self._range))
            self.place_legend(columns=5)
        (low, high), key = self._range, 0 if self._is_small else KEY_HEIGHT
        self.frame((np.nanmin(spans), np.nanmax(spans)), (low, high + key * (high - low)), 0.005)

    def _entry_at(self, x: float) -> int:
        assert self.chart and self.chart.spans is not None
        left, right = self.chart.spans.T
        return int(np.nanargmin(np.maximum(left - x, x - right)))

    def _pixels(self, one: tuple[float, float], other: tuple[float, float]) -> float:
        return (self.pixel_of(*one) - self.pixel_of(*other)).manhattanLength()

    def _take_hold(self, chart: Chart, x: float, y: float, adds: bool) -> tuple[Grip, int, Chart]:
        entry, edges = self._entry_at(x), self._edges(chart)
        edge = int(np.abs(edges - x).argmin()) if len(edges) else None
        if (
            edge is not None
            and self._pixels((x, y), (edges[edge], self._handle_height)) < 1.6 * REACH
        ):
            return Grip.EDGE, edge, chart
        height = float(np.clip(chart.height(chart.shaper.values[[entry]])[0], *self._range))
        is_on_effect = not adds and self._pixels((x, y), (x, height)) < REACH
        if adds:
            self.chosen.emit(sorted(set(self.entries) ^ {entry}))
        elif not (is_on_effect and entry in self.entries):
            self.chosen.emit([entry])
        return Grip.EFFECT if is_on_effect else Grip.STRETCH, entry, chart

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.chart and event.button() == Qt.MouseButton.LeftButton and not self._is_small:
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            self._start, self._has_moved = (point.x(), point.y()), False
            adds = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self._grip = self._take_hold(self.chart, *self._start, adds)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.chart and self.chart.ruler and self._start[0] <= 1 and not self._is_small:
            edge = self.chart.stop_near(self._start[0])
            if edge is not None:
                self.cut_wanted.emit(edge)

    def _follow(self, x: float, y: float) -> None:
        self._has_moved |= self._pixels((x, y), self._start) >= CLICK_PIXELS
        if not (self._grip and self._has_moved):
            return
        grip, at, chart = self._grip
        if grip is Grip.EDGE and (stop := chart.stop_near(x, at)) is not None:
            self.edge_dragged.emit(at, stop)
        elif grip is Grip.EFFECT and chart.is_possible(y):
            self.effect_dragged.emit(at, chart.value_at(y))
        elif grip is Grip.STRETCH and chart.spans is not None:
            ends = chart.spans[[at, self._entry_at(x)]]
            inside = (chart.spans[:, 0] >= ends.min()) & (chart.spans[:, 1] <= ends.max())
            self.chosen.emit(np.flatnonzero(inside).tolist())

    def _drop(self) -> None:
        grip, self._grip = self._grip, None
        if self._is_small:
            self.chosen.emit([])
        elif grip and self._has_moved and grip[0] is not Grip.STRETCH:
            self.dropped.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys, spans = event.key(), Qt.Key, self.chart.spans if self.chart else None
        if key in (keys.Key_Up, keys.Key_Down, keys.Key_PageUp, keys.Key_PageDown):
            self.turned.emit(1 if key in (keys.Key_Down, keys.Key_PageDown) else -1)
        elif key in (keys.Key_Left, keys.Key_Right) and spans is not None:
            order = np.argsort(spans[:, 0])[: np.isfinite(spans[:, 0]).sum()].tolist()
            order = order if key == keys.Key_Right else order[::-1]
            after = max((order.index(at) + 1 for at in self.entries if at in order), default=0)
            kept = self.entries if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else []
            self.chosen.emit(sorted({*kept, order[min(after, len(order) - 1)]}))
        else:
            event.ignore()

    def tip_at(self, x: float, y: float) -> str:
        if (chart := self.chart) is None or chart.bars is None:
            return ""
        shaper, totals, entry = chart.shaper, chart.bars.totals, self._entry_at(x)
        bar = int(np.nanargmin(np.maximum(chart.bars.spans[:, 0] - x, x - chart.bars.spans[:, 1])))
        value = shaper.scale.text(shaper.values[entry])
        return (
            f"{shaper.scale.name} of {shaper.labels[entry]}: {value}\n"
            f"{chart.bars.labels[bar]}: {counted(int(totals.rows[bar]), 'row')}, actual "
            f"{rounded(totals.actual[bar])}, expected {rounded(totals.expected[bar])}"
        )
