"""The target's mean by level or band, and cross-tables.

Bands are already coded, so on a million rows bincount takes 12 ms where pandas' groupby takes 36.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.table import Kind
from analysis.data.target import Target
from analysis.explore.bands import Bands, bands_of
from analysis.explore.intervals import Interval, rate_interval
from analysis.explore.scope import Scope, numbers_of
from analysis.explore.selection import Selection

MOST_LEVELS_DOWN = 5_000
MOST_LEVELS_ACROSS = 50


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


@dataclass(frozen=True, eq=False)
class Response:
    """Per row, what a mean adds up: Σ weight × target over Σ weight × exposure."""

    title: str
    is_share: bool
    target: Target  # rows that are not used have no weight
    used: np.ndarray  # as in a model, a row needs a target, a weight and a positive exposure

    @property
    def amount(self) -> np.ndarray:
        return self.target.weight * self.target.response

    @property
    def volume(self) -> np.ndarray:
        return self.target.weight * self.target.exposure


def response_of(scope: Scope, of_class: int | None = None) -> Response:
    """For classes, the share of `of_class`, which by default is the event."""

    def numbers(name: str | None) -> np.ndarray:
        if name is not None and scope.table[name].kind is not Kind.NUMBER:
            raise InputError(f"{quoted(name)} has no mean, since it is {scope.table[name].kind}.")
        return np.ones(len(scope.rows)) if name is None else numbers_of(scope.column(name))

    if scope.classes:
        chosen, codes = (scope.event or 0) if of_class is None else of_class, scope.class_codes()
        target = np.where(codes < 0, np.nan, codes == chosen)
        subject = f"{scope.target} = {scope.classes[chosen]}"
    else:
        target, subject = numbers(scope.target), str(scope.target)
    title = f"Share with {subject}" if scope.classes else f"Mean {subject}"
    title = f"{subject} per {scope.exposure}" if scope.exposure else title
    weight, exposure = numbers(scope.weights), numbers(scope.exposure)
    used = ~np.isnan(target) & (weight >= 0) & (exposure > 0)
    counted = Target(*(np.where(used, each, 0.0) for each in (target, weight, exposure)))
    return Response(title, bool(scope.classes) and not scope.exposure, counted, used)


@dataclass(frozen=True, eq=False)
class TargetMeans:
    title: str
    is_share: bool
    bands: Bands
    rows: np.ndarray
    amounts: np.ndarray
    volumes: np.ndarray
    interval: Interval

    @property
    def means(self) -> np.ndarray:
        return _ratio(self.amounts, self.volumes)

    @property
    def overall(self) -> float:
        return float(_ratio(self.amounts.sum(), self.volumes.sum()))

    @property
    def relative(self) -> np.ndarray:
        return self.means / (self.overall or np.nan)

    @property
    def left_out(self) -> int:
        return len(self.bands.codes) - int(self.rows.sum())


def target_means(bands: Bands, response: Response, groups: np.ndarray | None = None) -> TargetMeans:
    """`groups` has a code for each row, which it shares with the rows that it depends on."""
    rows, amounts, volumes = (
        np.bincount(bands.codes, each, len(bands))
        for each in (response.used, response.amount, response.volume)
    )
    interval = rate_interval(bands.codes, len(bands), response.target, response.is_share, groups)
    return TargetMeans(response.title, response.is_share, bands, rows, amounts, volumes, interval)


class Cells(Enum):
    COUNT = auto()
    ROW_SHARE = auto()
    COLUMN_SHARE = auto()
    SHARE = auto()
    TARGET = auto()


def _with_totals(cells: np.ndarray) -> np.ndarray:
    cells = np.column_stack([cells, cells.sum(axis=1)])
    return np.vstack([cells, cells.sum(axis=0)])


@dataclass(frozen=True, eq=False)
class CrossTable:
    down: Bands
    across: Bands
    counts: np.ndarray  # the last row and column are totals
    values: np.ndarray
    response: Response | None

    @property
    def strengths(self) -> np.ndarray:
        """From 0 for the least value to 1 for the greatest, for shading. Totals have 0."""
        inner = self.values[:-1, :-1]
        low, high = np.fmin.reduce(inner, None), np.fmax.reduce(inner, None)
        return np.pad(np.nan_to_num((inner - low) / (high - low or 1)), (0, 1))

    def selection(self, blocks: Iterable[tuple[range, range]]) -> Selection:
        """Of blocks of cells. One that takes in a total takes in all the bands that it sums."""
        cases = []
        for block in blocks:
            sides = zip((self.down, self.across), block, strict=True)
            case = tuple(bands.condition(at) for bands, at in sides if len(bands) not in at)
            cases.append(case or (self.down.condition(range(len(self.down))),))
        return Selection(tuple(cases))


def cross_table(scope: Scope, down_name: str, across_name: str, cells: Cells) -> CrossTable:
    down = bands_of(scope.column(down_name), MOST_LEVELS_DOWN)
    across = bands_of(scope.column(across_name), MOST_LEVELS_ACROSS)
    counts = _with_totals(down.crossed(across))
    if cells is Cells.TARGET:
        response = response_of(scope)
        sums = (_with_totals(down.crossed(across, by)) for by in (response.amount, response.volume))
        return CrossTable(down, across, counts, _ratio(*sums), response)
    whole = {
        Cells.COUNT: np.ones(1),
        Cells.ROW_SHARE: counts[:, -1:],
        Cells.COLUMN_SHARE: counts[-1:],
        Cells.SHARE: counts[-1:, -1:],
    }
    return CrossTable(down, across, counts, _ratio(counts, whole[cells]), None)
