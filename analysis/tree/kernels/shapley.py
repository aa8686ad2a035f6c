"""Exact Shapley values of one tree, for a case against each of some background rows.

A coalition takes its columns from the case and the others from the background row. A leaf is
reached when some `a` columns are in it and some `b` are not, whatever the rest do. Each of the
first then earns (a − 1)! b! / (a + b)! of the leaf, and each of the second loses
a! (b − 1)! / (a + b)!. Surrogates are followed too: they are more columns to ask on the way.
"""

import numpy as np

from analysis.core.compiled import kernel
from analysis.tree.kernels.records import LEFT, NO_CHILD, UNDECIDED, widen
from analysis.tree.kernels.routing import side_of

FREE, CASE, BACKGROUND = 0, 1, -1


@kernel
def add_shapley_values(
    nodes: np.ndarray,
    splits: np.ndarray,
    levels: np.ndarray,
    outputs: np.ndarray,
    background: np.ndarray,
    case: np.ndarray,
    parts: np.ndarray,
) -> None:
    """To `parts[column, output]` add its values summed over the background, [column, row]."""
    owner, owned = np.zeros(len(case), np.int64), np.zeros(len(case), np.int64)
    count = 0
    # The node, the rank of its split to ask, the columns owned so far, and one more claim.
    pending = [(0, 0, 0, 0, FREE)]
    for row in range(background.shape[1]):
        while pending:
            at, rank, kept, claimed, claimant = pending.pop()
            while count > kept:
                count -= 1
                owner[owned[count]] = FREE
            if claimant != FREE:
                owner[claimed], owned[count] = claimant, claimed
                count += 1
            while nodes[at]["right"] != NO_CHILD:
                node = nodes[at]
                side = widen(node["majority"])
                if rank <= node["surrogates"]:
                    split = splits[node["first_split"] + (node["rivals"] + rank if rank else 0)]
                    column = widen(split["column"])
                    side = widen(side_of(split, levels, case[column]))
                    other = widen(side_of(split, levels, background[column, row]))
                    if owner[column] == BACKGROUND:
                        side = other
                    elif owner[column] == FREE and side != other:
                        pending.append((at, rank, count, column, BACKGROUND))
                        owner[column], owned[count] = CASE, column
                        count += 1
                if side == UNDECIDED:
                    rank += 1
                else:
                    at, rank = at + 1 if side == LEFT else widen(node["right"]), 0
            inside = outside = 0
            share = 1.0  # a! b! / (a + b)!
            for position in range(count):
                is_case = owner[owned[position]] == CASE
                inside, outside = inside + is_case, outside + 1 - is_case
                share *= (inside if is_case else outside) / (position + 1)
            earned, lost = share / max(inside, 1), -share / max(outside, 1)
            for position in range(count):
                column = owned[position]
                for k in range(outputs.shape[1]):
                    parts[column, k] += outputs[at, k] * (earned if owner[column] == CASE else lost)
        pending.append((0, 0, 0, 0, FREE))
