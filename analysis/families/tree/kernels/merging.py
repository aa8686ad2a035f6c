"""CHAID's tests, and its merging of a predictor's categories (Kass, 1980).

A table has a row for each category: its count, then the weight of each class or, for a number,
its mass, its weighted sum and its weighted sum of squares.
"""

import numpy as np

from analysis.core.compiled import kernel
from analysis.families.tree.kernels.tails import log_chi_square_tail, log_f_tail

_ROUNDING = 1e-12


@kernel
def tabulate(
    codes: np.ndarray, count: int, response: np.ndarray, weight: np.ndarray, classes: int
) -> np.ndarray:
    table = np.zeros((count, 1 + (classes or 3)))
    for row in range(len(codes)):
        line = table[codes[row]]
        line[0] += weight[row] > 0
        if classes:
            line[1 + int(response[row])] += weight[row]
        else:
            line[1] += weight[row]
            line[2] += weight[row] * response[row]
            line[3] += weight[row] * response[row] ** 2
    return table


@kernel
def significance(table: np.ndarray, of_classes: bool) -> tuple[float, float, float, float]:
    """Pearson's χ² or the F of a one-way analysis of variance, its two df, and its log p."""
    groups, width = table.shape
    sums = np.zeros(width)
    for group in range(groups):
        for column in range(width):
            sums[column] += table[group, column]
    if of_classes:
        whole, statistic = sums[1:].sum(), 0.0
        for group in range(groups):
            size = table[group, 1:].sum()
            for column in range(1, width):
                expected = size * sums[column] / whole
                if expected > 0:
                    statistic += (table[group, column] - expected) ** 2 / expected
        df = (groups - 1.0) * (np.count_nonzero(sums[1:]) - 1)
        return statistic, df, 0.0, log_chi_square_tail(statistic, df) if df else 0.0
    rows, mass, total, squares, between = sums[0], sums[1], sums[2], sums[3], 0.0
    for group in range(groups):
        between += table[group, 1] * (table[group, 2] / table[group, 1] - total / mass) ** 2
    df, residual_df = groups - 1.0, rows - groups
    if residual_df < 1 or between <= _ROUNDING * squares:
        return 0.0, df, residual_df, 0.0
    within = max(squares - total**2 / mass - between, _ROUNDING * squares)
    statistic = between / df / (within / residual_df)
    return statistic, df, residual_df, log_f_tail(statistic, df, residual_df)


@kernel
def merge(
    table: np.ndarray,
    of_classes: bool,
    ordered: bool,
    last_floats: bool,
    log_alpha: float,
    least_rows: int,
) -> np.ndarray:
    """Each category's group, named by its first member.

    The pair that differs least is merged until all differ significantly, or two groups are left.
    Ordered categories merge only with a neighbour, but a floating one with any. A group that is
    too small joins the one most like it.
    """
    count = len(table)
    table, group, pair = table.copy(), np.arange(count), np.empty((2, table.shape[1]))
    log_p, alive = np.full((count, count), np.nan), np.arange(count)
    floating = count - 1 if last_floats else -1
    for left in range(count, 1, -1):
        smallest = alive[0]
        for at in range(left):
            smallest = alive[at] if table[alive[at], 0] < table[smallest, 0] else smallest
        best, best_small = (-np.inf, 0, 0), (-np.inf, 0, 0)
        for first in range(left):
            for second in range(first + 1, left):
                one, other = alive[first], alive[second]
                if ordered and second > first + 1 and other != floating:
                    continue
                if np.isnan(log_p[one, other]):
                    for column in range(table.shape[1]):
                        pair[0, column], pair[1, column] = table[one, column], table[other, column]
                    log_p[one, other] = significance(pair, of_classes)[3]
                found = (log_p[one, other], first, second)
                if found[0] > best[0]:
                    best = found
                if found[0] > best_small[0] and smallest in (one, other):
                    best_small = found
        if left == 2 or best[0] <= log_alpha:
            if table[smallest, 0] >= least_rows:
                break
            best = best_small
        one, other = alive[best[1]], alive[best[2]]
        for column in range(table.shape[1]):
            table[one, column] += table[other, column]
        for at in range(count):
            group[at] = one if group[at] == other else group[at]
            log_p[one, at] = log_p[at, one] = np.nan
        for at in range(best[2], left - 1):
            alive[at] = alive[at + 1]
    return group
