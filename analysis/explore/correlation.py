"""Correlations between columns, each pair on the rows that have both."""

from dataclasses import dataclass

import numpy as np

from analysis.core.errors import InputError
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.table import Column, Kind
from analysis.explore.scope import Scope, numbers_of
from analysis.prepare.steps.multivariate.space import blocks, sample_of

MOST_COLUMNS = 200
MOST_CELLS = 30_000_000


def has_order(column: Column) -> bool:
    """Whether a correlation with it means something. Levels count by their position."""
    two_levels = column.kind is Kind.CATEGORY and column.distinct_count == 2
    return not column.coded or column.ordered or two_levels


def _label(column: Column) -> str:
    """Of two levels, the later counts as the higher. Naming it says what a sign means."""
    if column.coded and column.distinct_count == 2:
        return f"{column.name} = {column.levels[column.values.max()]}"
    return column.name


@dataclass(frozen=True, eq=False)
class Correlations:
    names: tuple[str, ...]
    labels: tuple[str, ...]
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


def _doubled_ranks(values: np.ndarray) -> np.ndarray:
    """Whole numbers, though ties share the mean of their ranks. 0 where missing."""
    from scipy.stats import rankdata

    return np.nan_to_num(2 * rankdata(values, nan_policy="omit")).astype(np.int32)


def _standardised(values: np.ndarray) -> np.ndarray:
    """About 0 and within 2 of it, so that sums of products neither cancel nor overflow."""
    known = ~np.isnan(values)
    if known.any():
        values = values / 2 - np.median(values[known] / 2)
        values /= np.nanmax(np.abs(values)) or 1
    return values


def _ranks_among(doubled_ranks: np.ndarray) -> np.ndarray:
    """Of some of a column's rows, about 0. Counting the ranks that they had saves sorting again."""
    counts = np.bincount(doubled_ranks)
    return (np.cumsum(counts) - (counts + len(doubled_ranks)) / 2)[doubled_ranks]


def _rerank(matrix: np.ndarray, ranks: np.ndarray, count: np.ndarray, progress: Progress) -> None:
    """As in R, a pair that loses rows to missing values is ranked on the rows that it keeps."""
    own = np.diag(count)
    pairs = np.argwhere(np.triu(count < np.maximum.outer(own, own)) & ~np.isnan(matrix))
    for done, (first, second) in enumerate(pairs):
        progress.report(done / len(pairs))
        both = (ranks[first] > 0) & (ranks[second] > 0)
        x, y = _ranks_among(ranks[first][both]), _ranks_among(ranks[second][both])
        value = np.sum(x * y) / np.sqrt(np.sum(x**2) * np.sum(y**2))
        matrix[first, second] = matrix[second, first] = value


def correlations(
    scope: Scope, names: tuple[str, ...], by_rank: bool, balanced: bool, progress: Progress
) -> Correlations:
    if not 2 <= len(names) <= MOST_COLUMNS:
        raise InputError(f"Tick from 2 to {MOST_COLUMNS} columns to see their correlations.")
    pool = balanced_rows(scope) if balanced else scope.rows
    rows = sample_of(pool, MOST_CELLS // len(names), scope.seed)
    values = np.empty((len(names), len(rows)))
    ranks, stages = np.zeros(values.shape if by_rank else 0, np.int32), 3 if by_rank else 2
    for at, name in enumerate(names):
        progress.report(at / len(names) / stages)
        column = numbers_of(scope.table[name].take(rows))
        if by_rank:
            ranks[at] = _doubled_ranks(column)
            column = np.where(ranks[at] > 0, ranks[at], np.nan)
        values[at] = _standardised(column)
    # pandas' corr takes six times as long on 200 columns, and cannot be cancelled.
    count, sums, squares, products = np.zeros((4, len(names), len(names)))
    with one_blas_thread():
        for block in blocks(len(rows), len(names), progress.stage(1, stages, "")):
            known = (~np.isnan(values[:, block])).astype(float)
            filled = np.nan_to_num(values[:, block])
            count += known @ known.T
            sums += filled @ known.T  # [i, j]: of column i, over the rows that have column j
            squares += filled**2 @ known.T
            products += filled @ filled.T
    spread = count * squares - sums**2
    spread = np.sqrt(np.where(spread > 1e-12 * count * squares, spread, np.nan))
    matrix = np.clip((count * products - sums * sums.T) / (spread * spread.T), -1, 1)
    if by_rank:
        _rerank(matrix, ranks, count, progress.stage(2, stages, ""))
    labels = tuple(_label(scope.table[name]) for name in names)
    return Correlations(names, labels, matrix, count.astype(int), len(rows), len(pool))
