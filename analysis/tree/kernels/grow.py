"""Growing a tree, depth first."""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.criteria import summarise
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.partition import partition
from analysis.tree.kernels.placing import part_held_out, place_held_out, place_rows, place_the_rest
from analysis.tree.kernels.records import (
    NO_CHILD,
    NODE,
    SPLIT,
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
        splits[used[0]] = found[winner]
        found[winner]["score"] = 0.0
        split, column = splits[used[0]], columns[winner]
        used[0] += 1
        split["first_level"] = used[1]
        if column["subsets"]:
            for level in range(column["bin_count"]):
                side = scratch.level_side[column["first_bin"] + level]
                if side != UNDECIDED:
                    levels[used[1]] = 2 * level + side
                    used[1] += 1
        split["level_count"] = used[1] - split["first_level"]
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
    """Returns nodes, totals, splits and levels. `root_split` is empty, or forces the first split.

    No branch can remove more risk than its node has. So a node whose risk is at most cp × the
    root's would not survive pruning at cp, and is not split.
    """
    columns = predictors.columns
    width = max(len(rules.class_scale), 2)
    nodes, totals = np.zeros(64, NODE), np.zeros(64 * width)
    splits, levels = np.zeros(64, SPLIT), np.zeros(64, np.int32)
    used = np.zeros(2, np.int64)  # of splits, of levels
    node_count, enough = 0, 0.0
    # The node's rows, its held-out rows, its depth, and the parent of a right child.
    pending = [(0, len(copies[0].origin), 0, len(held.rows), 0, -1)]
    while pending and not stop_flag[0]:
        start, stop, held_start, held_stop, depth, parent = pending.pop()
        rows = copies[depth & 1]
        index = node_count
        node_count += 1
        nodes, totals = with_room(nodes, node_count), with_room(totals, node_count * width)
        if parent >= 0:
            nodes[parent]["right"] = index
        node = nodes[index]
        target = rows.target[start:stop]
        weight, risk, mean, slack = summarise(
            target, rules, scratch.pairs[start:stop], totals[index * width : node_count * width]
        )
        node["right"], node["first_split"] = NO_CHILD, used[0]
        node["rows"], node["weight"], node["risk"] = stop - start, weight, risk
        if index == 0:
            enough = rules.cp * risk
        forced = index == 0 and len(root_split) > 0
        if not forced and (
            stop - start < rules.minsplit or depth >= rules.maxdepth or risk <= enough
        ):
            rows_done[0] += stop - start
            continue

        splits = with_room(splits, used[0] + 1 + rules.max_rivals + rules.max_surrogates)
        levels = with_room(levels, used[1] + 3 * len(scratch.level_side))
        search_splits(predictors, rows, scratch, rules, start, stop, mean, slack)
        if forced:
            splits[0] = root_split[0]
            for at in range(len(root_levels)):
                levels[at] = root_levels[at]
            used[0], used[1] = 1, len(root_levels)
            node["by_hand"] = True
            scratch.found[root_split[0]["column"]]["score"] = 0.0  # it is not its own rival
        elif store_best(columns, scratch, 1, slack, splits, levels, used) == 0:
            rows_done[0] += stop - start
            continue
        node["rivals"] = store_best(columns, scratch, rules.max_rivals, slack, splits, levels, used)

        middle, held_left = divide(
            node,
            splits,
            levels,
            used,
            predictors,
            rows,
            copies[~depth & 1],
            HeldOut(held.values, held.rows[held_start:held_stop]),
            scratch,
            rules,
            start,
            stop,
        )
        held_middle = held_start + held_left
        pending.append((middle, stop, held_middle, held_stop, depth + 1, index))
        pending.append((start, middle, held_start, held_middle, depth + 1, -1))
    return nodes[:node_count], totals[: node_count * width], splits[: used[0]], levels[: used[1]]
