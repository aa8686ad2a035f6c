"""What a factor's chart shows: volume, the observed and the fitted mean, and the effect."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.explore.bands import multiple, round_step
from analysis.families.regression.factors.edited import is_fixed
from analysis.families.regression.factors.pairs import pairs_with
from analysis.families.regression.factors.shaping import Shaper
from analysis.families.regression.factors.study import shifts
from analysis.families.regression.factors.tabulating import Factors
from analysis.families.regression.fitted import FittedLinear
from analysis.families.regression.form import LinearForm
from analysis.families.regression.links import LINKS
from analysis.families.regression.tables import (
    Axis,
    Key,
    Totals,
    columns_named,
    factor_name,
    round_cuts,
)
from analysis.prepare.partition import Part

MOST_OWN_BARS, FINE_BARS = 30, 30
_LEVELS_IN_ORDER = 12  # more are sorted by their effect
_FEW_VALUES, _KNOTS, _STOPS = 20, 40, 400
_Z = 1.959963984540054

_TELLING_ROWS = 2_000  # a bar with so many is never thin


@dataclass(frozen=True, eq=False)
class Ruler:
    """Where a number lies across the chart, from 0 to 1."""

    knots: np.ndarray
    is_even: bool  # otherwise it is spaced by volume, since the rows would crowd one end
    values: np.ndarray | None = None  # if they are so few that each has its place between knots

    def place(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.knots, np.linspace(0, 1, len(self.knots)))

    def ticks(self) -> tuple[np.ndarray, list[float]]:
        """Their places, and their values."""
        if self.values is not None:
            return (np.arange(len(self.values)) + 0.5) / len(self.values), self.values.tolist()
        values = self._round_values() if self.is_even else self.knots[1:-1].tolist()
        return self.place(np.array(values)), values

    def _round_values(self) -> list[float]:
        (low, high), step = self.knots, round_step(float(np.ptp(self.knots)) / 12)
        return [multiple(step, at) for at in range(math.ceil(low / step), int(high // step) + 1)]


def _ruler(study: Factors, at: int) -> Ruler:
    values, volume = study.spread(at)
    if len(values) <= _FEW_VALUES:
        values = values if len(values) else np.zeros(1)
        room = max(float(np.ptp(values)), abs(values[0])) or 1
        cuts = study.cuts(at, _FEW_VALUES)
        return Ruler(np.array([values[0] - room, *cuts, values[-1] + room]), False, values)
    low, high = values[0], values[-1] + min(np.diff(values[-2:])[0], np.ptp(values) / 20)
    inner = np.interp([0.05, 0.95], np.cumsum(volume) / (volume.sum() or 1), values)
    if np.ptp(inner) > 0.25 * (high - low):
        return Ruler(np.array([low, high]), True)
    knots = {low, *study.cuts(at, _KNOTS), high}
    if len(knots) < _FEW_VALUES:  # a few values hold most of the rows, and the rest need room too
        knots |= set(round_cuts(study.predictors[at], values, np.ones(len(values)), _FEW_VALUES))
    return Ruler(np.array(sorted(knots)), False)


@dataclass(frozen=True, eq=False)
class Bars:
    """Each from its left to its right, as the entries are."""

    spans: np.ndarray
    labels: list[str]
    totals: Totals


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    form: LinearForm
    shaper: Shaper
    totals: Totals  # per entry
    training: Totals
    level: float  # an effect is drawn at the mean which this plus its value gives
    is_edited: bool
    is_fixed: bool
    ruler: Ruler | None = None
    spans: np.ndarray | None = None  # [entry, 2]; NaN for missing values where there are none
    bars: Bars | None = None
    before: tuple[np.ndarray, np.ndarray] | None = None  # the spans and heights before any edit
    stops: np.ndarray | None = None  # where a band's edge may go

    def height(self, values: np.ndarray) -> np.ndarray:
        return self.form.inverse_link(self.level + values)

    def is_possible(self, height: float) -> bool:
        """Whether the link has such a mean."""
        link = self.form.link
        is_share = LINKS[link].symmetric or link == "cloglog"
        return link == "identity" or 0 < height < (1 if is_share else math.inf)

    def value_at(self, height: float) -> float:
        return float(LINKS[self.form.link].apply(height)) - self.level

    @cached_property
    def interval(self) -> np.ndarray | None:
        """[2, entry]: the ends of the 95% band, on the link's scale."""
        if (errors := self.shaper.table.errors) is None:
            return None
        return self.shaper.values + np.outer([-_Z, _Z], errors.take(self.shaper.cells))

    @property
    def rises(self) -> bool:
        """Whether a higher value is a higher mean."""
        return not self.form.link.startswith("inverse")

    def scale_ticks(self, low: float, high: float) -> dict[float, str]:
        """Round values of the effect, by their heights between those two."""
        scale, span = self.shaper.scale, high - low
        heights = [each for each in np.linspace(low, high, 41).tolist() if self.is_possible(each)]
        found = {float(self.height(np.zeros(1))[0]): scale.text(0.0)}
        shown = [float(scale.shown(self.value_at(each))) for each in heights]
        step = round_step(float(np.ptp(shown)) / 8 or 1) if shown else 1
        even = [multiple(step, round(each / step)) for each in shown]
        for each in (*even, *(float(f"{x:.1g}") for x in shown)):
            if (
                math.isfinite(each)
                and (each > 0 or not scale.multiplies)
                and not (scale.step and each % 1)
            ):
                height = float(self.height(np.array([scale.value(each)]))[0])
                if all(abs(height - other) > span / 11 for other in found):
                    found[height] = scale.text(scale.value(each))
        return {height: text for height, text in found.items() if low <= height <= high}

    def height_range(self) -> tuple[float, float]:
        """It holds the effect, and the means and the band of all but thin bars."""
        assert self.bars and self.spans is not None
        totals, there = self.bars.totals, np.isfinite(self.spans[:, 0])
        thick = totals.volume >= 0.2 * np.mean(totals.volume[totals.volume > 0])
        thick |= totals.rows >= _TELLING_ROWS
        heights = [totals.per_unit(each)[thick] for each in (totals.actual, totals.expected)]
        heights.append(self.height(self.shaper.values[there]))
        if self.interval is not None:
            volume = self.training.volume
            heights.append(self.height(self.interval[:, volume >= 0.2 * volume.mean()]).ravel())
        low, high = np.nanmin(every := np.concatenate(heights)), np.nanmax(every)
        span = max(high - low, 0.1 * abs(high)) or 1
        floor = low - 0.35 * span
        return float(floor if self.is_possible(floor) else min(low, 0)), float(high + 0.08 * span)

    def stop_near(self, place: float, edge: int | None = None) -> float | None:
        """For a new edge, or for that one between its neighbours."""
        assert self.ruler and self.stops is not None
        stops, ends = self.stops, (-math.inf, *self.shaper.axis.cuts, math.inf)
        if edge is not None:
            stops = np.append(
                stops[(stops > ends[edge]) & (stops < ends[edge + 2])], ends[edge + 1]
            )
        return (
            float(stops[np.abs(self.ruler.place(stops) - place).argmin()]) if len(stops) else None
        )

    @cached_property
    def by_cell(self) -> Totals:
        return self.totals.merged(self.shaper.cells, self.shaper.table.values.size)

    def middles(self, entries: list[int]) -> list[float]:
        """A cut for each of those bands that has room for one."""
        if self.stops is None:
            return []
        cells = self.shaper.entries[0].cells(self.stops)
        inside = (self.stops[cells == at] for at in entries)
        inside = (np.setdiff1d(each, self.shaper.axis.cuts) for each in inside)
        return [float(each[len(each) // 2]) for each in inside if len(each)]


def _spans(ruler: Ruler, axis: Axis, has_gaps: bool) -> np.ndarray:
    ends = ruler.place(np.array([-math.inf, *axis.cuts, math.inf]))
    gap = [1.04, 1.12] if has_gaps else [np.nan, np.nan]
    return np.vstack([np.column_stack([ends[:-1], ends[1:]]), gap])


def _level(form: LinearForm, values: np.ndarray, totals: Totals) -> float:
    """So that the effect, over these rows, averages to the model's mean."""
    wanted = totals.expected.sum(keepdims=True)
    start = LINKS[form.link].apply(wanted[0] / totals.volume.sum())
    start -= np.average(values, weights=totals.volume)
    return float(start + shifts(form, start + values, totals.volume, wanted)[0])


def _entries(study: Factors, fitted: FittedLinear, key: Key, with_errors: bool) -> Shaper:
    pairs = 0 if key[1:] else len(pairs_with(fitted.form, key[0]))
    return Shaper(study.table(fitted.form, key, with_errors), study.predictors, fitted.scale, pairs)


def chart_of(
    study: Factors, fitted: FittedLinear, key: Key, part: Part = Part.TRAIN, fine: bool = False
) -> Chart:
    """`fine` gives a number narrow bars, whatever its bands."""
    form, shaper, at = fitted.form, _entries(study, fitted, key, True), key[0]
    training = study.totals(form, shaper.entries)
    totals = training if part is Part.TRAIN else study.totals(form, shaper.entries, part)
    columns, level = columns_named(key, study.predictors), _level(form, shaper.values, training)
    is_edited = any(edit.columns == columns for edit in fitted.edits)
    name = factor_name(key, study.predictors)
    common = (name, form, shaper, totals, training, level, is_edited, is_fixed(fitted, columns))
    if shaper.is_pair:
        return Chart(*common)
    first = _entries(study, study.automatic, key, False) if is_edited else shaper
    has_gaps, ruler, stops = bool(training.rows[-1] or totals.rows[-1]), None, None
    if shaper.axis.groups:
        places = np.arange(len(first.values), dtype=float)
        if shaper.predictor.splits_by_subset and len(places) > _LEVELS_IN_ORDER + 1:
            effects = _entries(study, study.automatic, key, False).values[:-1]
            places[:-1] = np.argsort(np.argsort(effects, kind="stable"))
        places[-1] = places[-1] if has_gaps else np.nan
        spans = old_spans = places[:, None] + [-0.5, 0.5]
        bars = Bars(spans, shaper.labels, totals)
    else:
        ruler, stops = _ruler(study, at), np.array(study.cuts(at, _STOPS))
        spans, old_spans = (_spans(ruler, each.axis, has_gaps) for each in (shaper, first))
        bars = Bars(spans, shaper.labels, totals)
        if fine or len(spans) > MOST_OWN_BARS + 1:
            nearest = np.searchsorted(ruler.place(stops), np.linspace(0, 1, FINE_BARS + 1)[1:-1])
            cuts = (
                np.unique(stops[nearest[nearest < len(stops)]])
                if ruler.is_even
                else ruler.knots[1:-1]
            )
            axis = Axis(at, tuple(cuts.tolist()))
            labels = axis.labels(shaper.predictor)
            bars = Bars(_spans(ruler, axis, has_gaps), labels, study.totals(form, (axis,), part))
    before = None
    if is_edited:
        old = study.totals(form, first.entries)
        before = old_spans, form.inverse_link(_level(form, first.values, old) + first.values)
    return Chart(*common, ruler, spans, bars, before, stops)
