"""Dividing a column into bands: its levels, its values, or ranges of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from analysis.data.table import Column, Kind
from analysis.explore.scope import Scope, numbers_of
from analysis.explore.selection import Condition, either, value_text
from analysis.prepare.steps.scales import band_labels, equal_count_starts

MISSING_LABEL = "(missing)"
MOST_GROUPS = 8
MOST_SINGLE_VALUES, FINE_BANDS = 100, 40


@dataclass(frozen=True, eq=False)
class Bands:
    name: str
    codes: np.ndarray  # every row has a band; missing values have the last
    labels: tuple[str, ...]
    conditions: tuple[Condition, ...]
    event: int | None = None  # the band of the target's event
    graded: bool = False  # they run from low to high, and so should their colours

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self))

    def condition(self, bands: Iterable[int]) -> Condition:
        return either([self.conditions[band] for band in sorted(bands)])

    def crossed(self, other: "Bands", weights: np.ndarray | None = None) -> np.ndarray:
        """[band, the other's band]: the count of rows, or the sum of their weights."""
        # This takes 4 ms for a million rows, and pandas 22.
        cells = self.codes.astype(np.int64) * len(other) + other.codes
        return np.bincount(cells, weights, len(self) * len(other)).reshape(len(self), len(other))


def _bands(
    column: Column, codes: np.ndarray, labels: list[str], conditions: list[Condition]
) -> Bands:
    if (missing := np.isnan(numbers_of(column))).any():
        codes = np.where(missing, len(labels), codes)
        labels = [*labels, MISSING_LABEL]
        conditions = [*conditions, Condition(column.name, column.kind, missing=True)]
    return Bands(column.name, codes.astype(np.int32), tuple(labels), tuple(conditions))


def _by_level(column: Column, most: int) -> Bands:
    counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
    own, pooled = np.flatnonzero(counts), np.zeros(0, int)
    if len(own) > most:
        by_size = own[np.argsort(-counts[own], kind="stable")]
        own, pooled = np.sort(by_size[: most - 1]), np.sort(by_size[most - 1 :])
    band = np.full(len(counts) + 1, len(own))
    band[own] = np.arange(len(own))
    labels = [column.levels[code] for code in own]
    members = [(label,) for label in labels]
    if len(pooled):
        labels.append(f"({len(pooled):,} others)")
        members.append(tuple(column.levels[code] for code in pooled))
    conditions = [Condition(column.name, column.kind, levels) for levels in members]
    return _bands(column, band[column.values], labels, conditions)


def _by_span(
    column: Column, spans: list[tuple[float, float]], labels: list[str], values: np.ndarray
) -> Bands:
    codes = np.searchsorted([low for low, _ in spans], values, "right") - 1
    conditions = [Condition(column.name, column.kind, spans=(span,)) for span in spans]
    return _bands(column, codes, labels, conditions)


def _range_labels(kind: Kind, lows: np.ndarray, highs: np.ndarray) -> list[str]:
    """With the fewest digits that tell all the ends apart."""
    ends = {*lows.tolist(), *highs.tolist()}
    for digits in range(4, 18):
        text = {end: value_text(kind, end, digits) for end in ends}
        if len(set(text.values())) == len(ends):
            break
    pairs = zip(lows.tolist(), highs.tolist(), strict=True)
    return [text[low] if low == high else f"{text[low]} – {text[high]}" for low, high in pairs]


def bands_of(column: Column, most_levels: int, ranges: int = 10) -> Bands:
    """Levels, the rarest pooled beyond `most_levels`; or ranges with about equally many rows."""
    if column.coded:
        return _by_level(column, most_levels)
    values = numbers_of(column)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= min(most_levels, 2 * ranges):
        spans = [(value, value) for value in distinct.tolist()]
        return _by_span(column, spans, _range_labels(column.kind, distinct, distinct), values)
    starts = equal_count_starts(counts, ranges)
    lows, highs = distinct[np.append(0, starts)], distinct[np.append(starts, 0) - 1]
    spans = list(pairwise([-math.inf, *distinct[starts].tolist(), math.inf]))
    return _by_span(column, spans, _range_labels(column.kind, lows, highs), values)


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20… (or 0.1, 0.2, 0.5…) that is at least that large."""
    power = math.floor(math.log10(least))
    return next(step for m in (1, 2, 5, 10) if (step := float(f"{m}e{power}")) >= least)


def multiple(step: float, times: int) -> float:
    """Three times 0.1 is 0.3, as a value in a file would be."""
    return round(step * times, 1 - math.floor(math.log10(step)))


def bins_of(column: Column, most: int) -> tuple[Bands, np.ndarray]:
    """A histogram's bins, of one round width, and their edges."""
    values = numbers_of(column)
    known = values[~np.isnan(values)]
    low, high = float(known.min()), float(known.max())
    whole = bool(np.all(known == np.rint(known)))
    step = round_step(max((high - low) / most, 1 if whole else 1e-300, max(-low, high) * 1e-13))
    if whole and step == 1:  # a bar for each value, centred on it
        each = np.arange(low, high + 1)
        spans, labels = [(x, x) for x in each.tolist()], _range_labels(column.kind, each, each)
        return _by_span(column, spans, labels, values), np.append(each, high + 1) - 0.5
    around = range(math.floor(low / step) - 1, math.floor(high / step) + 3)
    edges = np.array([multiple(step, times) for times in around])
    first, last = np.searchsorted(edges, [low, high], "right")
    edges = edges[first - 1 : last + 1]
    spans = list(pairwise(edges.tolist()))
    texts = [[value_text(column.kind, end, 15) for end in span] for span in spans]
    return _by_span(column, spans, [f"{a} to under {b}" for a, b in texts], values), edges


def cut_bands(column: Column, edges: Sequence[float]) -> Bands:
    """Those that the step Cut makes: each includes its upper edge."""
    spans = list(pairwise([-math.inf, *np.nextafter(edges, math.inf).tolist(), math.inf]))
    return _by_span(column, spans, list(band_labels(edges)), numbers_of(column))


def likely_edges(column: Column) -> list[float]:
    """Where a band might end: after each value, or else at round numbers near quantiles."""
    values = numbers_of(column)
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= MOST_SINGLE_VALUES:
        return distinct[:-1].tolist()
    shares = np.linspace(0, 1, FINE_BANDS + 1)
    marks = np.unique(np.quantile(known, shares, method="inverted_cdf")).tolist()
    # A value that very many rows have, such as zero, is worth an edge of its own.
    edges = {marks[0]} if np.mean(known == marks[0]) > shares[1] else set()
    for before, mark, after in zip(marks, marks[1:], marks[2:], strict=False):
        step = round_step(min(mark - before, after - mark) / 2)
        edges.add(multiple(step, round(mark / step)))
    return sorted(edge for edge in edges if distinct[0] <= edge < distinct[-1])


def groups_of(scope: Scope, name: str | None, most: int = MOST_GROUPS) -> Bands:
    """The bands that split a plot. Without a column, all rows are one group."""
    if name is None:
        return Bands("", np.zeros(len(scope.rows), np.int32), ("All rows",), ())
    column = scope.column(name)
    by_class = name == scope.target and 0 < len(scope.classes) <= most
    groups = bands_of(column, most, most if by_class else 4)
    if name == scope.target and scope.event is not None:
        events = groups.codes[scope.class_codes() == scope.event]
        return replace(groups, event=int(events[0]) if len(events) else None)
    return replace(groups, graded=not column.coded and len(groups) > 2)
