"""Histograms, bars and box plots."""

import html

import numpy as np

from analysis.core.wording import counted, percent
from analysis.explore.distributions import Boxes, Histogram, band_axis
from analysis.explore.selection import Selection, value_text
from gui import theme
from gui.plots.explore.base import ExplorePlot, Span
from gui.plots.plot import faded, pen
from gui.state import State

HALF_BOX = 0.3


def _whole_bands(span: Span, count: int) -> Span:
    return max(round(span[0]), 0) - 0.5, min(round(span[1]), count - 1) + 0.5


class HistogramPlot(ExplorePlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Histogram")
        self.legend_beside()

    def show_histogram(self, histogram: Histogram, as_shares: bool) -> None:
        self._histogram, self._as_shares = histogram, as_shares
        self.redraw()

    def draw(self) -> None:
        histogram, edges = self._histogram, self._histogram.edges
        heights = 100 * histogram.shares if self._as_shares else histogram.counts
        self.title_axes(histogram.axis.name, "Share of the bar, %" if self._as_shares else "Rows")
        self.scale_axis("bottom", histogram.axis)
        if len(edges) <= 13 and histogram.axis.bands is None and histogram.one_value_each:
            middles = (edges[1:] + edges[:-1]) / 2
            self.name_ticks("bottom", middles.tolist(), histogram.bands.labels[: len(middles)])
        groups, totals = histogram.groups, heights.sum(axis=1)
        gap, floor = np.diff(edges) * (0.12 if histogram.axis.bands else 0.03), 0 * totals
        # The event goes at the bottom, where its heights are easiest to compare.
        for group in sorted(range(len(groups)), key=lambda each: each != groups.event):
            name = self.legend_name(groups, group)
            self.bars(
                self.group_color(groups, group),
                x0=edges[:-1] + gap,
                x1=edges[1:] - gap,
                y0=floor,
                height=heights[:, group],
                name=name and html.escape(name),
            )
            floor = floor + heights[:, group]
        self.frame((edges[0], edges[-1]), (0, 1.04 * totals.max(initial=1)), 0.005)

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        bars, edges = self._histogram.bars_between(*x), self._histogram.edges
        if not bars:
            return None
        self.mark((edges[bars[0]], edges[bars[-1] + 1]), None)
        return Selection(((self._histogram.condition(bars),),))

    def stops(self) -> list[float]:
        edges = self._histogram.edges
        return ((edges[1:] + edges[:-1]) / 2)[self._histogram.counts.any(axis=1)].tolist()

    def tip_at(self, x: float, y: float) -> str:
        histogram, lines = self._histogram, []
        for bar in histogram.bars_between(x, x):
            counts, shares = histogram.counts[bar], histogram.shares[bar]
            lines.append(f"{histogram.bands.labels[bar]}: {counted(int(counts.sum()), 'row')}")
            if histogram.groups.name:
                groups = zip(histogram.groups.labels, counts, shares, strict=True)
                lines += [f"{name}: {count:,} ({percent(share)})" for name, count, share in groups]
        return "\n".join(lines)


class BoxPlot(ExplorePlot):
    def show_boxes(self, boxes: Boxes) -> None:
        self._boxes = boxes
        self.redraw()

    def draw(self) -> None:
        axis, groups = self._boxes.axis, self._boxes.groups
        self.title_axes(groups.name, axis.name)
        self.name_axis("bottom", groups.labels)
        self.scale_axis("left", axis)
        for at, box in self._boxes.boxes.items():
            color = self.group_color(groups, at) if len(groups) <= 10 else theme.series(0)
            (lower, median, upper), (low, high) = box.quartiles, box.whiskers
            left, right, cap = at - HALF_BOX, at + HALF_BOX, [at - HALF_BOX / 2, at + HALF_BOX / 2]
            self.bars(faded(color, 0.55), x0=[left], x1=[right], y0=[lower], y1=[upper])
            heights = [low, lower, upper, high, low, low, high, high]
            self.line([at] * 4 + cap * 2, heights, pen(self.shades.muted, 1.2), connect="pairs")
            self.line([left, right], [median, median], pen(self.shades.text, 2))
            self.dots(np.full(len(box.outliers), at), box.outliers, faded(color, 0.7), 5)
        spare = max(3 - len(groups), 0) / 2  # so that a lone box is not as wide as the plot
        self.frame((-0.5 - spare, len(groups) - 0.5 + spare), (axis.low, axis.high))

    def selection_in(self, x: Span, y: Span, clicked: bool) -> Selection | None:
        groups = self._boxes.groups
        among = band_axis(groups).condition(*x)
        if groups.name and among is None:
            return None
        self.mark(_whole_bands(x, len(groups)) if among else None, None if clicked else y)
        case = tuple(filter(None, (among, None if clicked else self._boxes.axis.condition(*y))))
        return Selection((case,)) if case else None

    def stops(self) -> list[int]:
        return list(self._boxes.boxes)

    def tip_at(self, x: float, y: float) -> str:
        if (box := self._boxes.boxes.get(round(x))) is None:
            return ""
        lower, median, upper, low, high = (
            value_text(self._boxes.axis.kind, value) for value in (*box.quartiles, *box.whiskers)
        )
        return (
            f"{self._boxes.groups.labels[round(x)]}: {counted(box.rows, 'row')}\nMedian {median}\n"
            f"Quartiles {lower} and {upper}\nWhiskers {low} and {high}, "
            f"with {counted(box.outlier_count, 'row')} beyond"
        )
