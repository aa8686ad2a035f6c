"""Shapley values of any function of the predictors, for a case against background rows.

A coalition's payoff is the mean of the function over the background rows, with the coalition's
columns set to the case's. All values here are [column, output].
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from analysis.core.progress import Progress
from analysis.tree.kernels.shapley import add_shapley_values
from analysis.tree.nodes import Tree

Function = Callable[[np.ndarray], np.ndarray]  # from [column, row] to [row, output]
SCALE_NAMES = {"logit": "Log-odds", "log": "Log", "softmax": "Class score"}
_BATCH_ROWS = 1000


def of_trees(
    trees: Sequence[Tree],
    outputs: Sequence[np.ndarray],
    background: np.ndarray,
    case: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Exact, for the sum of the trees' `outputs[leaf]`."""
    parts = np.zeros((len(case), outputs[0].shape[1]))
    for tree, own in zip(trees, outputs, strict=True):
        progress.check()
        add_shapley_values(tree.nodes, tree.splits, tree.levels, own, background, case, parts)
    return parts / background.shape[1]


def by_enumeration(
    function: Function, columns: Sequence[int], background: np.ndarray, case: np.ndarray
) -> np.ndarray:
    """Exact, for a function that reads only these few columns."""
    count, rows = len(columns), background.shape[1]
    inside = np.arange(2**count) >> np.arange(count)[:, None] & 1 == 1  # [column, coalition]
    mixed = np.tile(background, 2**count)
    for column, members in zip(columns, inside, strict=True):
        mixed[column, np.repeat(members, rows)] = case[column]
    payoff = function(mixed).reshape(2**count, rows, -1).mean(axis=1)
    parts = np.zeros((len(case), payoff.shape[1]))
    for at, column in enumerate(columns):
        without = np.flatnonzero(~inside[at])
        orders = [count * math.comb(count - 1, size) for size in inside[:, without].sum(axis=0)]
        parts[column] = (1 / np.array(orders)) @ (payoff[without + 2**at] - payoff[without])
    return parts


def by_sampling(
    function: Function, background: np.ndarray, case: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """Each background row turns into the case a column at a time, in one order and its reverse.

    The steps of each walk add up to its whole change. The pair is exact for two-way interactions.
    """
    (count, rows), rng = background.shape, np.random.default_rng([9, seed])
    turns = rng.permuted(np.tile(np.arange(count)[:, None], rows), axis=0)
    turns, origins = np.hstack([turns, count - 1 - turns]), np.tile(background, 2)
    sums, batch = [], max(_BATCH_ROWS // count, 1)
    for start in range(0, 2 * rows, batch):
        progress.report(start / (2 * rows))
        turn, origin = turns[:, start : start + batch], origins[:, start : start + batch]
        turned = turn[:, :, None] < np.arange(count + 1)  # [column, walk, step]
        mixed = np.where(turned, case[:, None, None], origin[:, :, None]).reshape(count, -1)
        steps = np.diff(function(mixed).reshape(turn.shape[1], count + 1, -1), axis=1)
        sums.append(steps[np.arange(turn.shape[1]), turn].sum(axis=1))
    return np.sum(sums, axis=0) / (2 * rows)
