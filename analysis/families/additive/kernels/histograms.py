"""Sums over cells. A row lies in one cell of each table, so X'WX is a set of histograms."""

import numpy as np

from analysis.core.compiled import kernel


@kernel
def add_crossed(
    first: np.ndarray, second: np.ndarray, weight: np.ndarray, sums: np.ndarray
) -> None:
    """To [second's cell, first's cell]."""
    for row in range(len(weight)):
        sums[second[row], first[row]] += weight[row]


@kernel
def cell_sums(cells: np.ndarray, weight: np.ndarray, size: int) -> np.ndarray:
    """As numpy.bincount, which takes four times as long to widen the cells and find their range."""
    sums = np.zeros(size)
    for row in range(len(weight)):
        sums[cells[row]] += weight[row]
    return sums


@kernel
def add_looked_up(cells: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        sums[row] += values[cells[row]]
