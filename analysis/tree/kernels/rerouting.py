"""What a sum of trees says when a few columns take other values.

Only the rows whose path meets one of those columns can end in another leaf, and only from the
first node at which they meet it.
"""

from typing import NamedTuple

import numpy as np

from analysis.core.compiled import inlined, kernel
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.records import NO_CHILD, Record, widen
from analysis.tree.kernels.summing import LAST_CODE


class Members(NamedTuple):
    """Trees without surrogates, end to end as in a Grove."""

    nodes: np.ndarray
    splits: np.ndarray
    levels: np.ndarray
    starts: np.ndarray  # [tree, (nodes, splits, levels)], and a last row for the ends
    outputs: np.ndarray  # [node, output], from its tree's first output on
    first_outputs: np.ndarray  # per tree


class _Work(NamedTuple):
    spare: np.ndarray
    departs: np.ndarray  # per level: it does not go with the majority
    pending: np.ndarray  # a stack of nodes, each with the start and stop of its rows


@inlined
def part_by(
    split: Record,
    majority: int,
    levels: np.ndarray,
    column: np.ndarray,
    rows: np.ndarray,
    work: _Work,
) -> int:
    """Move the rows that go left to the front, without branching, and count them."""
    spare, departs, cut, below = work.spare, work.departs, split["cut"], split["below"]
    first, end = split["first_level"], split["first_level"] + split["level_count"]
    for entry in range(first, end):
        departs[levels[entry] >> 1] = levels[entry] & 1 != majority
    left = right = np.uint64(0)
    for position in range(len(rows)):
        row = rows[position]
        value = column[row]
        if first < end:
            code = np.uint16(value if value < LAST_CODE else LAST_CODE)
            side = np.uint64(majority ^ departs[code])
        else:
            side = np.uint64(majority if value != value else below ^ (value >= cut))
        rows[left] = spare[right] = row
        left += np.uint64(1) - side
        right += side
    for entry in range(first, end):
        departs[levels[entry] >> 1] = 0
    for position in range(right):
        rows[left + np.uint64(position)] = spare[position]
    return widen(left)


@borrowing
def add_branch(
    members: Members,
    tree: int,
    top: int,
    rows: np.ndarray,
    values: np.ndarray,
    slots: np.ndarray,
    version: np.ndarray,
    sums: np.ndarray,
    work: _Work,
) -> None:
    """Send the rows down from node `top`, and add their leaves' outputs to `sums`."""
    first_node, first_split, first_level = members.starts[tree]
    nodes, outputs = members.nodes[first_node:], members.outputs[first_node:]
    splits, levels = members.splits[first_split:], members.levels[first_level:]
    first_output, pending, waiting = np.uint64(members.first_outputs[tree]), work.pending, 1
    pending[0, 0], pending[0, 1], pending[0, 2] = top, 0, len(rows)
    while waiting:
        waiting -= 1
        at, start, stop = pending[waiting]
        while nodes[at]["right"] != NO_CHILD and start < stop:
            split = splits[nodes[at]["first_split"]]
            slot = slots[split["column"]]
            column = values[split["column"]] if slot < 0 else version[slot]
            left = part_by(split, nodes[at]["majority"], levels, column, rows[start:stop], work)
            pending[waiting, 0] = nodes[at]["right"]
            pending[waiting, 1], pending[waiting, 2] = start + left, stop
            waiting += start + left < stop
            at, stop = at + 1, start + left
        for k in range(outputs.shape[1]):
            if outputs[at, k]:
                for row in rows[start:stop]:
                    sums[row, first_output + np.uint64(k)] += outputs[at, k]


@kernel
def add_rerouted(
    members: Members,
    marked: np.ndarray,
    voters: np.ndarray,
    values: np.ndarray,
    slots: np.ndarray,
    versions: np.ndarray,
    sums: np.ndarray,
) -> None:
    """To `sums[version, row]` add what the branches from the `marked` nodes say of the row.

    `marked` is ascending, and numbers the nodes of all trees. Column c has the values
    `versions[version, slots[c]]`, unless that slot is -1. `voters` is [tree, row], or has a single
    row for all trees.
    """
    count, starts = values.shape[1], members.starts
    rows = np.empty(count + 1, np.uint32)
    # Each waiting node has a row of its own.
    pending = np.empty((count + 1, 3), np.int64)
    work = _Work(np.empty(count, np.uint32), np.zeros(LAST_CODE + 1, np.uint8), pending)
    tree = mark = 0
    while mark < len(marked):
        while starts[tree + 1, 0] <= marked[mark]:
            tree += 1
        first_node, first_split, first_level = starts[tree]
        nodes, levels = members.nodes[first_node:], members.levels[first_level:]
        votes, voted = voters[min(tree, len(voters) - 1)], np.uint64(0)
        for row in range(count):
            rows[voted] = row
            voted += np.uint64(votes[row])
        # A node, the end of its branch, and the start and stop of its rows.
        above = [(0, starts[tree + 1, 0] - first_node, 0, widen(voted))]
        while above:
            at, end, start, stop = above.pop()
            if mark == len(marked) or marked[mark] >= first_node + end:
                continue
            own = rows[start:stop]
            if marked[mark] == first_node + at:
                for version in range(len(versions)):
                    varied, added = versions[version], sums[version]
                    add_branch(members, tree, at, own, values, slots, varied, added, work)
                while mark < len(marked) and marked[mark] < first_node + end:
                    mark += 1
                continue
            split = members.splits[first_split + nodes[at]["first_split"]]
            right = nodes[at]["right"]
            left = part_by(split, nodes[at]["majority"], levels, values[split["column"]], own, work)
            above.append((widen(right), end, start + left, stop))
            above.append((at + 1, widen(right), start, start + left))
