"""Products with a design matrix whose rows are some dense numbers and some (column, value) slots.

The dense columns come first. A row's slots name different columns; an empty slot has value 0.
"""

import numpy as np

from analysis.core.compiled import kernel


@kernel
def times_vector(
    dense: np.ndarray, columns: np.ndarray, values: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    result = np.empty(len(dense))
    for row in range(len(dense)):
        # Two sums, so that neither waits for the other's additions.
        numbers, flags = 0.0, 0.0
        for at in range(dense.shape[1]):
            numbers += dense[row, at] * vector[at]
        for slot in range(columns.shape[1]):
            flags += values[row, slot] * vector[columns[row, slot]]
        result[row] = numbers + flags
    return result


@kernel
def add_column_sums(
    dense: np.ndarray, columns: np.ndarray, values: np.ndarray, weight: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(dense)):
        own = weight[row]
        for at in range(dense.shape[1]):
            sums[at] += own * dense[row, at]
        for slot in range(columns.shape[1]):
            sums[columns[row, slot]] += own * values[row, slot]


@kernel
def add_cross_products(
    dense: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weight: np.ndarray,
    with_dense: bool,
    half: np.ndarray,
) -> None:
    """Each pair of columns goes into one of its two cells of X'WX."""
    width = dense.shape[1]
    for row in range(len(dense)):
        for at in range(width if with_dense else 0):
            scaled = weight[row] * dense[row, at]
            for other in range(at + 1):
                half[at, other] += scaled * dense[row, other]
        for slot in range(columns.shape[1]):
            column, scaled = columns[row, slot], weight[row] * values[row, slot]
            if scaled != 0:
                for other in range(width):
                    half[column, other] += scaled * dense[row, other]
                for other in range(slot + 1):
                    half[column, columns[row, other]] += scaled * values[row, other]


@kernel
def quadratic_forms(
    dense: np.ndarray, columns: np.ndarray, values: np.ndarray, matrix: np.ndarray
) -> np.ndarray:
    """Per row, the part of x'Mx that involves a slot. M is symmetric."""
    result = np.zeros(len(dense))
    for row in range(len(dense)):
        for slot in range(columns.shape[1]):
            column, total = columns[row, slot], 0.0
            for other in range(dense.shape[1]):
                total += 2 * matrix[column, other] * dense[row, other]
            for other in range(columns.shape[1]):
                total += matrix[column, columns[row, other]] * values[row, other]
            result[row] += values[row, slot] * total
    return result
