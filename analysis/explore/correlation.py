"""Correlations between columns, each pair on the rows that have both."""

from dataclasses import dataclass

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.table import Column, Kind
from analysis.explore.scope import Scope, numbers_of
from analysis.prepare.steps.multivariate.space import blocks, one_thread, sample_of

MOST_COLUMNS = 200
MOST_CELLS = 30_000_000


def has_order(column: Column) -> bool:
    """Whether a correlation with it means something. Levels count by their position."""
    two_levels = column.kind is Kind.CATEGORY and column.distinct_count == 2
    return not column.coded or column.ordered or two_levels


@dataclass(frozen=True, eq=False)
class Correlations:
    names: tuple[str, ...]
    matrix: np.ndarray  # NaN where a column does not vary in the pair's rows
    pair_rows: np.ndarray
    rows: int
    sampled_from: int

    def strongest_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        first, second = np.triu_indices(len(self.names), 1)
        order = np.argsort(-np.abs(self.matrix[first, second]), kind="stable")
        return first[order], second[order]


def balanced_rows(scope: Scope) -> np.ndarray:
    """All the rows of the rarest class, and as many of each other class at random."""
    codes = scope.class_codes()
    members = [scope.rows[codes == code] for code in np.unique(codes[codes >= 0])]
    if len(members) < 2:
        raise InputError("These rows hold fewer than two classes, so there is nothing to balance.")
    size = min(map(len, members))
    return np.sort(np.concatenate([sample_of(each, size, scope.seed) for each in members]))


def _standardised(values: np.ndarray, by_rank: bool) -> np.ndarray:
    """About 0 and within 2 of it, so that sums of products neither cancel nor overflow."""
    known = ~np.isnan(values)
    if by_rank:
        from scipy.stats import rankdata

        values[known] = rankdata(values[known])
    if known.any():
        values = values / 2 - np.median(values[known] / 2)
        values /= np.nanmax(np.abs(values)) or 1
    return values


def correlations(
    scope: Scope, names: tuple[str, ...], by_rank: bool, balanced: bool, progress: Progress
) -> Correlations:
    if not 2 <= len(names) <= MOST_COLUMNS:
        raise InputError(f"Tick from 2 to {MOST_COLUMNS} columns to see their correlations.")
    pool = balanced_rows(scope) if balanced else scope.rows
    rows = sample_of(pool, MOST_CELLS // len(names), scope.seed)
    values = np.empty((len(names), len(rows)))
    for at, name in enumerate(names):
        progress.report(at / len(names) / 2)
        values[at] = _standardised(numbers_of(scope.table[name].take(rows)), by_rank)
    count, sums, squares, products = np.zeros((4, len(names), len(names)))
    with one_thread():
        for block in blocks(len(rows), len(names), progress.stage(1, 2, "")):
            known = (~np.isnan(values[:, block])).astype(float)
            filled = np.nan_to_num(values[:, block])
            count += known @ known.T
            sums += filled @ known.T  # [i, j]: of column i, over the rows that have column j
            squares += filled**2 @ known.T
            products += filled @ filled.T
    spread = count * squares - sums**2
    spread = np.sqrt(np.where(spread > 1e-12 * count * squares, spread, np.nan))
    matrix = np.clip((count * products - sums * sums.T) / (spread * spread.T), -1, 1)
    return Correlations(names, matrix, count.astype(int), len(rows), len(pool))
