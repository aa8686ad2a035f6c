"""One line of figures for each column, and the map of missing values."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import Column, Kind
from analysis.explore.scope import Scope, numbers_of

MOST_MAP_COLUMNS = 60
MOST_MAP_STRIPES = 400


@dataclass(frozen=True)
class Summary:
    name: str
    kind: Kind
    missing: int
    distinct: int
    infinite: int = 0
    mean: float = math.nan
    sd: float = math.nan
    quartiles: tuple[float, ...] = (math.nan,) * 5  # from the least value to the greatest
    commonest: str = ""
    commonest_share: float = math.nan  # of the rows that have a value


def summary_of(column: Column) -> Summary:
    values = numbers_of(column)
    known = values[~np.isnan(values)]
    infinite = len(values) - len(known) - column.missing_count
    counts = (column.name, column.kind, column.missing_count, column.distinct_count, infinite)
    if not len(known) or (column.coded and 1 < column.distinct_count == len(known)):
        return Summary(*counts)
    if column.coded:
        sizes = np.bincount(known.astype(int))
        level, share = column.levels[sizes.argmax()], float(sizes.max() / len(known))
        return Summary(*counts, commonest=level, commonest_share=share)
    with np.errstate(over="ignore", invalid="ignore"):
        quartiles = tuple(np.quantile(known, np.linspace(0, 1, 5)).tolist())
        sd = float((known - known[0]).std(ddof=1)) if len(known) > 1 else math.nan
        return Summary(*counts, float(known.mean()), sd, quartiles)


def summaries(scope: Scope, progress: Progress) -> list[Summary]:
    found = []
    for at, name in enumerate(scope.table.names):
        progress.report(at / len(scope.table.names), name)
        found.append(summary_of(scope.column(name)))
    return found


@dataclass(frozen=True, eq=False)
class MissingMap:
    columns: tuple[Column, ...]  # those with missing values, the most first
    counts: np.ndarray
    shares: np.ndarray  # [column, stripe of rows], for the first MOST_MAP_COLUMNS columns
    rows: int
    complete_rows: int

    @property
    def column_shares(self) -> np.ndarray:
        return self.counts / self.rows

    @property
    def complete_share(self) -> float:
        return self.complete_rows / self.rows


def missing_map(scope: Scope, progress: Progress) -> MissingMap:
    count, found = len(scope.rows), []
    edges = np.linspace(0, count, min(count, MOST_MAP_STRIPES) + 1).astype(int)
    incomplete = np.zeros(count, bool)
    for at, column in enumerate(scope.table.columns):
        progress.report(at / len(scope.table.columns))
        if column.missing_count and (missing := column.missing[scope.rows]).any():
            incomplete |= missing
            found.append((column, np.add.reduceat(missing, edges[:-1], dtype=int)))
    found.sort(key=lambda each: -each[1].sum())
    stripes = np.reshape([stripes for _, stripes in found], (len(found), len(edges) - 1))
    return MissingMap(
        tuple(column for column, _ in found),
        stripes.sum(axis=1),
        stripes[:MOST_MAP_COLUMNS] / np.diff(edges),
        count,
        count - int(incomplete.sum()),
    )
