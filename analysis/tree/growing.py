"""Running the growing kernels on a set of rows."""

import heapq
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.tree.kernels.grow import grow
from analysis.tree.kernels.members import grow_binned
from analysis.tree.kernels.partition import select_entries
from analysis.tree.kernels.records import (
    SPLIT,
    SUMS,
    Binned,
    HeldOut,
    Predictors,
    Rows,
    Rules,
    Scratch,
)
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Objective

NO_SPLIT = (np.zeros(0, SPLIT), np.zeros(0, np.int32))


@dataclass(frozen=True)
class Limits:
    minsplit: int = 20
    minbucket: int = 7
    maxdepth: int = 30
    cp: float = 0.01
    surrogates: int = 5
    rivals: int = 4


def _aligned(rows: int, width: int) -> np.ndarray:
    """It starts on a cache line, so that a row of four numbers never straddles two."""
    room = np.empty(rows * width + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * width].reshape(rows, width)


def _copies(predictors: Predictors, chosen: np.ndarray, target: np.ndarray) -> tuple[Rows, Rows]:
    """A tree's own copy of those rows, and room for them to move to. The entries move in place."""
    origin, bins = chosen.astype(np.int32), predictors.bins.take(chosen, axis=0)
    entries, other = select_entries(predictors, origin), np.empty_like(bins)
    return (
        Rows(origin, target, entries, bins, bins.view(np.uint64)),
        Rows(np.empty_like(origin), np.empty_like(target), entries, other, other.view(np.uint64)),
    )


def _scratch(predictors: Predictors, row_count: int, held_count: int, class_count: int) -> Scratch:
    bin_count = len(predictors.bin_values)
    width = SUMS + (class_count if class_count > 2 else 1)
    return Scratch(
        pairs=np.empty((row_count, 2)),
        side=np.empty(row_count, np.uint8),
        held_side=np.empty(held_count, np.uint8),
        destination=np.empty(row_count, np.uint32),
        spare_entries=np.empty(row_count + 1, np.uint64),
        histogram=_aligned(bin_count, max(width, 4)),  # the surrogate search needs four columns
        level_side=np.empty(bin_count, np.uint8),
        level_order=np.empty(bin_count, np.int32),
        level_key=np.empty(bin_count),
        sums=np.empty((2, width)),
        found=np.zeros(len(predictors.columns), SPLIT),
    )


def working_bytes(predictors: Predictors) -> int:
    """About how much memory one tree needs while it grows."""
    return predictors.entries.nbytes + 2 * predictors.bins.nbytes + 120 * predictors.values.shape[1]


def _rules(objective: Objective, limits: Limits, every_surrogate: bool) -> Rules:
    return Rules(
        objective.criterion,
        objective.risk,
        limits.minsplit,
        limits.minbucket,
        limits.maxdepth,
        float(limits.cp),
        limits.surrogates,
        limits.rivals,
        every_surrogate,
        np.array(objective.class_scale),
        objective.loss,
        objective.prior_exposure,
        objective.prior_events,
    )


def grow_tree(
    predictors: Predictors,
    rows: np.ndarray,
    target: np.ndarray,
    objective: Objective,
    limits: Limits,
    progress: Progress,
    *,
    held_out: HeldOut | None = None,
    root_split: tuple[np.ndarray, np.ndarray] = NO_SPLIT,
    rows_done: np.ndarray | None = None,
) -> Tree:
    """An unpruned tree on `rows`. `target` is their kernel target, and is overwritten.

    A tree that is only to predict the `held_out` rows gets just the surrogates that are used.
    """
    held = held_out or HeldOut(predictors.values, rows[:0], np.zeros(0, np.int32))
    nodes, totals, splits, levels = grow(
        predictors,
        _copies(predictors, rows, target),
        held._replace(rows=held.rows.astype(np.int32)),
        _scratch(predictors, len(rows), len(held.rows), objective.spec.class_count),
        _rules(objective, limits, held_out is None),
        *root_split,
        progress.stop_flag,
        np.zeros(1, np.int64) if rows_done is None else rows_done,
    )
    progress.check()
    return Tree(nodes, totals.reshape(len(nodes), -1), splits, levels)


def grow_member(
    binned: Binned,
    rows: np.ndarray,
    target: np.ndarray,
    objective: Objective,
    limits: Limits,
    mtry: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Tree:
    """A member of an ensemble: each split is the best among `mtry` columns drawn for it.

    `rows` and `target`, their kernel target, are reordered in place. Every row must have weight.
    """
    nodes, totals, splits, levels = grow_binned(
        binned,
        rows,
        target,
        _rules(objective, limits, False),
        mtry,
        rng.integers(2**63, size=1, dtype=np.uint64),
        progress.stop_flag,
    )
    progress.check()
    return Tree(nodes.copy(), totals.reshape(len(nodes), -1).copy(), splits.copy(), levels.copy())


def best_first(tree: Tree, leaves: int) -> Tree:
    """What growing would leave if it always split the leaf that gains most, up to `leaves`."""
    collapse = np.ones(len(tree), bool)
    frontier = [] if tree.is_leaf[0] else [(0.0, 0)]
    for _ in range(min(leaves, tree.leaf_count) - 1):
        _, node = heapq.heappop(frontier)
        collapse[node] = False
        for child in tree.children(node):
            if not tree.is_leaf[child]:
                heapq.heappush(frontier, (-float(tree.split(child)["score"]), child))
    return tree.collapsed(collapse)
