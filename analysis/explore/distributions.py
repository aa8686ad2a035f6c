"""What histograms, bars, box plots and scatter plots show, and what a drag across one selects."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.table import Column, Kind
from analysis.explore.bands import Bands, bands_of, bins_of, multiple, round_step
from analysis.explore.scope import numbers_of
from analysis.explore.selection import Condition
from analysis.prepare.steps.multivariate.space import LARGEST_VALUE, sample_of

MOST_BARS = 40
MOST_POINTS = 5_000
MOST_OUTLIERS = 300
WHISKER_REACH = 1.5


@dataclass(frozen=True, eq=False)
class Axis:
    """A scale of numbers or dates, or of bands that lie at 0, 1, 2…"""

    name: str
    kind: Kind
    low: float
    high: float
    bands: Bands | None = None

    def condition(self, start: float, end: float) -> Condition | None:
        """For what lies between two places on it; None if nothing does."""
        if self.bands is not None:
            touched = range(max(round(start), 0), min(round(end) + 1, len(self.bands)))
            return self.bands.condition(touched) if touched and self.bands.conditions else None
        # A drag is good to a pixel, so its ends are rounded outwards to short numbers.
        step = round_step((self.high - self.low or abs(self.high) or 1) / 2000)
        if self.kind is Kind.DATE and self.high - self.low > 30:
            step = 1
        span = multiple(step, math.floor(start / step)), multiple(step, math.floor(end / step) + 1)
        return Condition(self.name, self.kind, spans=(span,))


def band_axis(bands: Bands) -> Axis:
    return Axis(bands.name, Kind.CATEGORY, -0.5, len(bands) - 0.5, bands)


def _number_axis(column: Column) -> Axis:
    values = numbers_of(column)
    if np.isnan(values).all():
        raise InputError(f"{quoted(column.name)} has no value to plot in these rows.")
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if max(-low, high) > LARGEST_VALUE:
        raise InputError(f"{quoted(column.name)} has values too large to plot.")
    return Axis(column.name, column.kind, low, high)


@dataclass(frozen=True, eq=False)
class Histogram:
    axis: Axis
    bands: Bands
    edges: np.ndarray  # of the bars; a histogram of numbers has none for missing values
    groups: Bands
    counts: np.ndarray  # [bar, group]

    @property
    def shares(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    @property
    def one_value_each(self) -> bool:
        return all(low == high for each in self.bands.conditions for low, high in each.spans)

    @property
    def undrawn(self) -> int:
        return len(self.bands.codes) - int(self.counts.sum())

    def bars_between(self, start: float, end: float) -> list[int]:
        return np.flatnonzero((self.edges[1:] > start) & (self.edges[:-1] <= end)).tolist()

    def condition(self, bars: list[int]) -> Condition:
        """For neighbouring bars. A run of whole numbers becomes one span."""
        found = self.bands.condition(bars)
        if self.axis.bands is None and len(found.spans) > 1:
            return replace(found, spans=((found.spans[0][0], found.spans[-1][1] + 1),))
        return found


def histogram(column: Column, groups: Bands, bins: int) -> Histogram:
    if column.coded or column.distinct_count <= 2:
        bands = bands_of(column, MOST_BARS)
        axis, edges = band_axis(bands), np.arange(len(bands) + 1) - 0.5
    else:
        axis = _number_axis(column)
        bands, edges = bins_of(column, bins)
    return Histogram(axis, bands, edges, groups, bands.crossed(groups)[: len(edges) - 1])


@dataclass(frozen=True, eq=False)
class Box:
    rows: int
    quartiles: tuple[float, ...]  # the lower, the median and the upper
    whiskers: tuple[float, float]
    outliers: np.ndarray  # their distinct values, thinned evenly if there are very many
    outlier_count: int


@dataclass(frozen=True, eq=False)
class Boxes:
    axis: Axis
    groups: Bands
    boxes: dict[int, Box]  # by group; one with no values has none
    undrawn: int


def _box(values: np.ndarray) -> Box:
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    reach = WHISKER_REACH * (upper - lower)
    inside = (values >= lower - reach) & (values <= upper + reach)
    beyond = np.unique(values[~inside])
    drawn = np.linspace(0, len(beyond) - 1, min(len(beyond), MOST_OUTLIERS)).astype(int)
    whiskers = float(values[inside].min()), float(values[inside].max())
    return Box(len(values), (lower, median, upper), whiskers, beyond[drawn], int(np.sum(~inside)))


def box_plot(column: Column, groups: Bands) -> Boxes:
    axis, values = _number_axis(column), numbers_of(column)
    known = ~np.isnan(values)  # a mask for each of 8 groups takes half the time of pandas' groupby
    members = {group: values[known & (groups.codes == group)] for group in range(len(groups))}
    boxes = {group: _box(each) for group, each in members.items() if len(each)}
    return Boxes(axis, groups, boxes, int(np.sum(~known)))


@dataclass(frozen=True, eq=False)
class Scatter:
    axes: tuple[Axis, Axis]
    points: np.ndarray  # [axis, point]
    shown: np.ndarray  # the points' positions in the columns
    groups: Bands
    plottable: int  # rows with both values; the points are a sample if there are too many

    @property
    def undrawn(self) -> int:
        return len(self.groups.codes) - self.plottable


def scatter(x: Column, y: Column, groups: Bands, seed: int) -> Scatter:
    """Levels are spread a little at random, so that their points do not hide each other."""
    axes, places, rng = [], [], np.random.default_rng([3, seed])
    for column in (x, y):
        if column.coded:
            bands = bands_of(column, MOST_BARS)
            axes.append(band_axis(bands))
            places.append(bands.codes + rng.uniform(-0.3, 0.3, len(column)))
        else:
            axes.append(_number_axis(column))
            places.append(numbers_of(column))
    plottable = np.flatnonzero(~np.isnan(places[0] + places[1]))
    shown = sample_of(plottable, MOST_POINTS, seed)
    points = np.array([each[shown] for each in places])
    return Scatter((axes[0], axes[1]), points, shown, groups, len(plottable))
