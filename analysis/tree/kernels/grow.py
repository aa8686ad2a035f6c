"""Growing a tree, depth first."""

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.criteria import summarise
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.partition import partition
from analysis.tree.kernels.placing import part_held_out, place_held_out, place_rows, place_the_rest
from analysis.tree.kernels.records import (
    NO_CHILD,
    NODE,
    UNDECIDED,
    HeldOut,
    Predictors,
    Record,
    Rows,
    Rules,
    Scratch,
)
from analysis.tree.kernels.search import search_splits
from analysis.tree.kernels.surrogates import search_surrogates

# How many of each a growing tree has so far.
SPLITS, LEVELS, NODES, PENDING = range(4)


@inlined
def room_for_a_node(rules: Rules, scratch: Scratch) -> tuple[int, int]:
    """The most splits and levels that it can add."""
    return 1 + rules.max_rivals + rules.max_surrogates, 3 * len(scratch.level_side)


@kernel
def with_room(array: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    larger = np.zeros(2 * needed, array.dtype)
    for at in range(len(array)):
        larger[at] = array[at]
    return larger


@borrowing
def store_best(
    columns: np.ndarray,
    scratch: Scratch,
    most: int,
    slack: float,
    splits: np.ndarray,
    levels: np.ndarray,
    used: np.ndarray,
) -> int:
    """Append up to `most` of the found splits, best first. Ties go to the earlier column."""
    found = scratch.found
    for rank in range(most):
        winner, best = -1, 0.0
        for index in range(len(found)):
            if found[index]["score"] > best + slack:
                winner, best = index, found[index]["score"]
        if winner < 0:
            return rank
        splits[used[SPLITS]] = found[winner]
        found[winner]["score"] = 0.0
        split, column = splits[used[SPLITS]], columns[winner]
        used[SPLITS] += 1
        split["first_level"] = used[LEVELS]
        if column["subsets"]:
            for level in range(column["bin_count"]):
                side = scratch.level_side[column["first_bin"] + level]
                if side != UNDECIDED:
                    levels[used[LEVELS]] = 2 * level + side
                    used[LEVELS] += 1
        split["level_count"] = used[LEVELS] - split["first_level"]
    return most


@borrowing
def divide(
    node: Record,
    splits: np.ndarray,
    levels: np.ndarray,
    used: np.ndarray,
    predictors: Predictors,
    rows: Rows,
    moved: Rows,
    held: HeldOut,
    scratch: Scratch,
    rules: Rules,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Send the rows down the node's split, and append its surrogates if they are wanted.

    Returns where the right child's rows start, and how many held-out rows go left.
    """
    split, held_side = splits[node["first_split"]], scratch.held_side[: len(held.rows)]
    majority, undecided = place_rows(split, levels, predictors, rows, scratch, start, stop)
    node["majority"], primary = majority, split["column"]
    undecided += place_held_out(split, levels, held.values[primary], held.rows, held_side)
    if rules.max_surrogates > 0 and (rules.every_surrogate or undecided):
        search_surrogates(predictors, rows, scratch, start, stop, primary, majority)
        node["surrogates"] = store_best(
            predictors.columns, scratch, rules.max_surrogates, 1e-11, splits, levels, used
        )
    if undecided:
        origin, side = rows.origin[start:stop], scratch.side[start:stop]
        place_the_rest(node, splits, levels, predictors.values, origin, side)
        place_the_rest(node, splits, levels, held.values, held.rows, held_side)
    return partition(rows, moved, scratch, start, stop), part_held_out(held.rows, held_side)


@borrowing
def choose_split(
    node: Record,
    splits: np.ndarray,
    levels: np.ndarray,
    used: np.ndarray,
    columns: np.ndarray,
    scratch: Scratch,
    rules: Rules,
    slack: float,
) -> bool:
    """Append the best of the found splits, unless one was made by hand, and then its rivals."""
    if node["by_hand"]:
        scratch.found[splits[0]["column"]]["score"] = 0.0  # it is not its own rival
    elif store_best(columns, scratch, 1, slack, splits, levels, used) == 0:
        return False
    node["rivals"] = store_best(columns, scratch, rules.max_rivals, slack, splits, levels, used)
    return True


@borrowing
def grow_while_there_is_room(
    nodes: np.ndarray,
    totals: np.ndarray,
    splits: np.ndarray,
    levels: np.ndarray,
    used: np.ndarray,
    pending: np.ndarray,
    predictors: Predictors,
    copies: tuple[Rows, Rows],
    held: HeldOut,
    scratch: Scratch,
    rules: Rules,
    stop_flag: np.ndarray,
    rows_done: np.ndarray,
) -> None:
    """No branch can remove more risk than its node has. So a node whose risk is at most cp × the
    root's would not survive pruning at cp, and is not split."""
    width = max(len(rules.class_scale), 2)
    while used[PENDING] and not stop_flag[0]:
        more_splits, more_levels = room_for_a_node(rules, scratch)
        if (
            used[NODES] == min(len(nodes), len(totals) // width)
            or used[SPLITS] + more_splits > len(splits)
            or used[LEVELS] + more_levels > len(levels)
        ):
            return
        index, node = used[NODES], nodes[used[NODES]]
        used[NODES] += 1
        used[PENDING] -= 1
        start, stop, held_start, held_stop, depth, parent = pending[used[PENDING]]
        rows, own_held = copies[depth & 1], held.rows[held_start:held_stop]
        if parent >= 0:
            nodes[parent]["right"] = index
        weight, risk, mean, slack = summarise(
            rows.target[start:stop],
            rules,
            scratch.pairs[start:stop],
            totals[index * width :][:width],
        )
        node["right"], node["first_split"] = NO_CHILD, used[SPLITS] if index else 0
        node["rows"], node["weight"], node["risk"] = stop - start, weight, risk
        is_split = node["by_hand"] or not (
            stop - start < rules.minsplit
            or depth >= rules.maxdepth
            or risk <= rules.cp * nodes[0]["risk"]
        )
        if is_split:
            search_splits(predictors, rows, scratch, rules, start, stop, mean, slack)
            columns = predictors.columns
            is_split = choose_split(node, splits, levels, used, columns, scratch, rules, slack)
        if not is_split:
            rows_done[0] += stop - start
            for row in own_held:
                held.leaves[row] = index
            continue
        moved, going = copies[~depth & 1], HeldOut(held.values, own_held, held.leaves)
        middle, held_left = divide(
            node, splits, levels, used, predictors, rows, moved, going, scratch, rules, start, stop
        )
        right = (middle, stop, held_start + held_left, held_stop, depth + 1, index)
        left = (start, middle, held_start, held_start + held_left, depth + 1, -1)
        for k in range(len(left)):
            pending[used[PENDING], k], pending[used[PENDING] + 1, k] = right[k], left[k]
        used[PENDING] += 2


@kernel
def grow(
    predictors: Predictors,
    copies: tuple[Rows, Rows],
    held: HeldOut,
    scratch: Scratch,
    rules: Rules,
    root_split: np.ndarray,
    root_levels: np.ndarray,
    stop_flag: np.ndarray,
    rows_done: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns nodes, totals, splits and levels. Any `root_split` forces the first split."""
    width, count = max(len(rules.class_scale), 2), len(copies[0].origin)
    nodes, totals = np.zeros(64, NODE), np.zeros(64 * width)
    splits, levels = root_split.copy(), root_levels.copy()
    nodes[0]["by_hand"] = len(root_split) > 0
    used = np.zeros(4, np.int64)
    used[SPLITS], used[LEVELS], used[PENDING] = len(splits), len(levels), 1
    # A stack of nodes: their rows, their held-out rows, their depth, and a right child's parent.
    pending = np.zeros((min(rules.maxdepth, count) + 3, 6), np.int64)
    pending[0, 1], pending[0, 3], pending[0, 5] = count, len(held.rows), -1
    more_splits, more_levels = room_for_a_node(rules, scratch)
    while used[PENDING] and not stop_flag[0]:
        nodes = with_room(nodes, used[NODES] + 1)
        totals = with_room(totals, len(nodes) * width)
        splits = with_room(splits, used[SPLITS] + more_splits)
        levels = with_room(levels, used[LEVELS] + more_levels)
        grow_while_there_is_room(
            nodes, totals, splits, levels, used, pending,
            predictors, copies, held, scratch, rules, stop_flag, rows_done,
        )  # fmt: skip
    size = used[NODES]
    return nodes[:size], totals[: size * width], splits[: used[SPLITS]], levels[: used[LEVELS]]
