"""Coordinate descent on a quadratic with an elastic-net penalty.

These are the covariance and the naive updates of Friedman, Hastie and Tibshirani (2010).
`working` lists the coefficients that may move, in rising order; `lasso`, `ridge`, `diagonal` and
`beta` have an entry for each. A `trail` gets `beta` as it was before each sweep and after the last.
A descent is done, and gives True, once no move in a sweep gains more than `tolerance`.
"""

import numpy as np

from analysis.core.compiled import inlined, kernel

# The dense columns as rows; where each other column's entries start; their rows; their values;
# and each design column's place, the dense ones first.
Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@inlined
def _best(beta: float, pull: float, own: float, lasso: float, ridge: float) -> float:
    if own + ridge <= 0:
        return beta
    free = pull + own * beta
    return np.sign(free) * max(abs(free) - lasso, 0.0) / (own + ridge)


@kernel
def descend_by_matrix(
    curvature: np.ndarray,
    pull: np.ndarray,
    working: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    beta: np.ndarray,
    tolerance: float,
    trail: np.ndarray,
) -> bool:
    """Also updates `pull`, which is minus the quadratic's gradient for every coefficient."""
    trail[0] = beta
    for sweep in range(1, len(trail)):
        largest = 0.0
        for at, which in enumerate(working):
            own = curvature[which, which]
            new = _best(beta[at], pull[which], own, lasso[at], ridge[at])
            move = new - beta[at]
            if move != 0:
                beta[at] = new
                for other in range(len(pull)):
                    pull[other] -= move * curvature[which, other]
                largest = max(largest, (own + ridge[at]) * move * move)
        if largest <= tolerance:
            return True
        trail[sweep] = beta
    return False


@inlined
def _dot(columns: Columns, column: int, vector: np.ndarray) -> float:
    dense, starts, rows, values, places = columns
    place = places[column]
    if place < len(dense):
        return np.dot(dense[place], vector)
    total = 0.0
    for entry in range(starts[place], starts[place + 1]):
        total += values[entry] * vector[rows[entry]]
    return total


@inlined
def _add(
    columns: Columns, column: int, times: float, weight: np.ndarray, vector: np.ndarray
) -> None:
    dense, starts, rows, values, places = columns
    place = places[column]
    if place < len(dense):
        for row in range(len(vector)):
            vector[row] += times * weight[row] * dense[place, row]
    else:
        for entry in range(starts[place], starts[place + 1]):
            vector[rows[entry]] += times * weight[rows[entry]] * values[entry]


@kernel
def sums(columns: Columns, which: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each coefficient's column times its equation's vector."""
    width, found = len(columns[4]), np.empty(len(which))
    for at, own in enumerate(which):
        found[at] = _dot(columns, own % width, vectors[own // width])
    return found


@kernel
def sums_and_squares(
    columns: Columns, which: np.ndarray, vectors: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Those sums, and the columns' weighted sums of squares, while each column is at hand."""
    dense, starts, rows, values, places = columns
    found, scaled = np.zeros((2, len(which))), np.empty(vectors.shape[1])
    for at, own in enumerate(which):
        equation, column = divmod(own, len(places))
        found[0, at] = _dot(columns, column, vectors[equation])
        place = places[column]
        if place < len(dense):
            for row in range(len(scaled)):
                scaled[row] = weights[equation, row] * dense[place, row]
            found[1, at] = _dot(columns, column, scaled)
        else:
            for entry in range(starts[place], starts[place + 1]):
                found[1, at] += weights[equation, rows[entry]] * values[entry] ** 2
    return found


@kernel
def effects(columns: Columns, which: np.ndarray, moves: np.ndarray, equations: int) -> np.ndarray:
    """[equation, row]: what these moves add to the linear predictors."""
    width, ones = len(columns[4]), np.ones(columns[0].shape[1])
    found = np.zeros((equations, len(ones)))
    for at, own in enumerate(which):
        if moves[at] != 0:
            _add(columns, own % width, moves[at], ones, found[own // width])
    return found


@kernel
def descend_by_rows(
    columns: Columns,
    weights: np.ndarray,
    shares: np.ndarray,
    change: np.ndarray,
    scores: np.ndarray,
    diagonal: np.ndarray,
    working: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    beta: np.ndarray,
    tolerance: float,
    trail: np.ndarray,
) -> bool:
    """Also updates `change`, which is how far the linear predictors are from where `scores` hold.

    It, `weights` and `shares` are [equation, row]. The shares are those of a multinomial's classes,
    whose curvature is then exact: a class gains only by what it moves beyond the classes' mean.
    One equation alone has shares of 0.
    """
    width, rows = len(columns[4]), change.shape[1]
    mean, spent = np.zeros(rows), np.empty(rows)
    for equation in range(len(change)):
        for row in range(rows):
            mean[row] += shares[equation, row] * change[equation, row]
    trail[0] = beta
    for sweep in range(1, len(trail)):
        largest, at = 0.0, 0
        for equation in range(len(change)):
            weight, share, own = weights[equation], shares[equation], change[equation]
            for row in range(rows):
                spent[row] = weight[row] * (own[row] - mean[row]) / (1 - share[row])
            while at < len(working) and working[at] < (equation + 1) * width:
                column = working[at] - equation * width
                pull = scores[at] - _dot(columns, column, spent)
                new = _best(beta[at], pull, diagonal[at], lasso[at], ridge[at])
                move = new - beta[at]
                if move != 0:
                    beta[at] = new
                    _add(columns, column, move, weight, spent)
                    largest = max(largest, (diagonal[at] + ridge[at]) * move * move)
                at += 1
            for row in range(rows):
                move = spent[row] / weight[row] - (own[row] - mean[row]) / (1 - share[row])
                own[row] += move
                mean[row] += share[row] * move
        if largest <= tolerance:
            return True
        trail[sweep] = beta
    return False
