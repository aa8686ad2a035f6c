"""A predictor within a node: its distribution, and the gain of each cut."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtGui import QColor

from analysis.data.table import Kind, date_text
from analysis.prepare.encoding import Predictor, from_days
from analysis.tree.profile import Division, Profile, rows_by_class
from gui import theme
from gui.plots.plot import Plot, faded, pen
from gui.state import State

MOST_NAMED_LEVELS = 12
MOST_STACKED_CLASSES = 12
MOST_LEVEL_BARS = 200
AXIS_WIDTH = 58


def name_values(plot: Plot, side: str, predictor: Predictor, low: float, high: float) -> None:
    """Ticks in the predictor's own terms, where those are not plain numbers."""
    if predictor.kind is Kind.DATE:
        days = np.unique(np.rint(low + (high - low) * np.array([0.15, 0.5, 0.85])))
        plot.name_ticks(side, days.tolist(), [date_text(from_days(day)) for day in days])
    elif predictor.levels:
        codes = range(0, len(predictor.levels), 1 + len(predictor.levels) // 40)
        plot.name_ticks(side, codes, [predictor.levels[code] for code in codes])


class _CutPlot(Plot):
    _cuts: Sequence[Any] = ()

    def show_cuts(self, division: Division) -> None:
        self._division = division
        if len(division.cuts) != len(self._cuts):
            self.redraw()
        for marker, cut in zip(self._cuts, division.cuts, strict=False):
            marker.setValue(cut)


class DistributionPlot(_CutPlot):
    """Rows along the predictor, stacked by class or shaded by the target's mean."""

    def __init__(self, state: State, draggable: bool = False) -> None:
        super().__init__(state, "Distribution in the node", draggable)
        self.plotItem.getAxis("left").setWidth(AXIS_WIDTH)

    def show_profile(
        self, profile: Profile, predictor: Predictor, division: Division, event: int | None
    ) -> None:
        self._profile, self._predictor = profile, predictor
        self._division, self._event = division, event
        self.redraw()

    def _stack(self, edges: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
        place = {"x0": edges[:-1], "width": np.diff(edges) * 0.92}
        if not self._profile.objective.spec.class_count:
            means = self._profile.objective.observed(totals)
            low, high = np.nanmin(means), np.nanmax(means)
            warmth = np.nan_to_num((means - low) / ((high - low) or 1))
            colors = [theme.ramp(share) for share in warmth.tolist()]
            self.bars(theme.series(0), brushes=colors, y0=0, height=rows, **place)
            return
        heights = rows_by_class(rows, totals)
        largest = np.sort(np.argsort(-totals.sum(axis=0))[:MOST_STACKED_CLASSES]).tolist()
        self.bars(QColor(self.shades.line), y0=0, height=rows, **place)
        base = np.zeros(len(rows))
        for code in largest if self._event is None else (self._event, 1 - self._event):
            self.bars(
                theme.class_color(code, self._event), y0=base, height=heights[:, code], **place
            )
            base = base + heights[:, code]

    def _by_level(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Sequence[float]]:
        """The levels, branch by branch."""
        profile, branch = self._profile, self._division.branch_of(self._profile.low)
        shown = np.sort(np.argsort(-profile.rows, kind="stable")[:MOST_LEVEL_BARS])
        order = shown[np.argsort(branch[shown], kind="stable")]
        names: Sequence[str] = [self._predictor.levels[int(code)] for code in profile.low[order]]
        names = (
            [name[: max(2, 34 // len(order))] for name in names]
            if len(order) <= MOST_NAMED_LEVELS
            else []
        )
        self.name_ticks("bottom", range(len(names)), names)
        return (
            np.arange(len(order) + 1) - 0.46,
            profile.rows[order],
            profile.totals[order],
            (np.flatnonzero(np.diff(branch[order])) + 0.5).tolist(),
        )

    def draw(self) -> None:
        self.title_axes("", "Rows")
        if self._predictor.splits_by_subset:
            edges, rows, totals, cuts = self._by_level()
        else:
            (edges, rows, totals), cuts = self._profile.bands(), self._division.cuts
            name_values(self, "bottom", self._predictor, edges[0], edges[-1])
        self._stack(edges, rows, totals)
        self.frame((edges[0], edges[-1]), (0, rows.max() * 1.05), 0.01)
        self._cuts = [self.marker(cut, pen(self.shades.text, 2)) for cut in cuts]


class GainPlot(_CutPlot):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Gain of each cut", draggable=True)
        self.plotItem.getAxis("left").setWidth(AXIS_WIDTH)

    def show_profile(self, profile: Profile, predictor: Predictor, division: Division) -> None:
        self._profile, self._predictor, self._division = profile, predictor, division
        self.redraw()

    def draw(self) -> None:
        profile, color = self._profile, theme.series(2)
        edges = profile.bands()[0]
        self.title_axes("", "Gain")
        name_values(self, "bottom", self._predictor, edges[0], edges[-1])
        self.line(
            profile.cuts, profile.gains, pen(color, 1.8), fillLevel=0, brush=faded(color, 0.15)
        )
        if len(profile.cuts) <= 30:
            self.dots(profile.cuts, profile.gains, color, 6)
        self.frame((edges[0], edges[-1]), (0, 1.1 * profile.gains.max() or 1), 0.01)
        self._cuts = [self.marker(cut, pen(self.shades.accent, 2.5)) for cut in self._division.cuts]
        for each in self._cuts:
            each.addMarker("o", 0.5, 9)
