"""Cuts with no more digits than tell their neighbouring values apart."""

from dataclasses import replace

import numpy as np

from analysis.tree.kernels.routing import find_neighbours
from analysis.tree.nodes import Tree


def shortest(low: np.ndarray, cut: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Above `low` and up to `high`, so that it parts the same rows as `cut`.

    Where other values could fall into the gap it also stays near the cut: between 1.9 and 3.0 it
    is 2.5, not 2. Between 16 and 17 it is 17.
    """
    short = cut.copy()
    left = np.flatnonzero(np.isfinite(low) & np.isfinite(high))
    size = np.maximum(np.abs(low), np.abs(high))
    for digits in range(13):
        gap, power = high[left] - low[left], np.floor(np.log10(size[left])) + 1 - digits
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)  # both exact
        units, found = cut[left] * down / up, np.zeros(len(left), bool)
        for whole in (np.floor(units + 0.5), np.ceil(units)):
            value = whole * up / down
            is_near = (np.abs(value - cut[left]) <= gap / 4) | (up / down >= gap * (1 - 1e-9))
            fits = ~found & (low[left] < value) & (value <= high[left]) & is_near
            short[left[fits]], found = value[fits] + 0.0, found | fits
        left = left[~found]
    return short


def with_short_cuts(
    tree: Tree, values: np.ndarray, rows: np.ndarray, training: np.ndarray, is_number: np.ndarray
) -> Tree:
    """For reading only. It sends `rows` where the tree does. A cut that was typed stays."""
    inner = np.flatnonzero(~tree.is_leaf)
    inner = inner[is_number[tree.splits["column"][tree.nodes["first_split"][inner]]]]
    own, splits = tree.nodes["first_split"][inner], tree.splits.copy()
    arrays, cuts = (tree.nodes, tree.splits, tree.levels, values), splits["cut"][own]
    low, high = find_neighbours(*arrays, rows)[:, inner]
    by_hand = tree.nodes["by_hand"][np.where(tree.is_link[inner], tree.head[inner], inner)]
    if by_hand.any():
        below, above = find_neighbours(*arrays, training)[:, inner]
        by_hand &= below / 2 + above / 2 != cuts
    splits["cut"][own] = np.where(by_hand, cuts, shortest(low, cuts, high))
    return replace(tree, splits=splits)
