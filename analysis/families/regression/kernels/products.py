"""Products with a design matrix whose rows are some dense numbers and some (column, value) slots.

The dense columns come first. A row's slots name different columns; an empty slot has value 0.
"""

import numpy as np

from analysis.core.compiled import kernel


@kernel
def add_slots_times(
    columns: np.ndarray, values: np.ndarray, vectors: np.ndarray, results: np.ndarray
) -> None:
    for at in range(len(vectors)):
        vector, result = vectors[at], results[at]
        for row in range(len(columns)):
            total = 0.0
            for slot in range(columns.shape[1]):
                total += values[row, slot] * vector[columns[row, slot]]
            result[row] += total


@kernel
def add_slot_sums(
    columns: np.ndarray, values: np.ndarray, weights: np.ndarray, results: np.ndarray
) -> None:
    for at in range(len(weights)):
        weight, sums = weights[at], results[at]
        for row in range(len(columns)):
            own = weight[row]
            for slot in range(columns.shape[1]):
                sums[columns[row, slot]] += own * values[row, slot]


@kernel
def add_cross_products(
    dense: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weight: np.ndarray,
    half: np.ndarray,
) -> None:
    """Each pair of columns that involves a slot goes into one of its two cells of X'WX."""
    width = dense.shape[1]
    for row in range(len(dense)):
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
