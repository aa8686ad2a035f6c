"""How much each predictor contributes to a tree."""

import numpy as np

from analysis.tree.nodes import Tree, ranges


def importance(tree: Tree, column_count: int) -> np.ndarray:
    """A split's gain goes to its column, and times their adjusted agreement to its surrogates."""
    nodes = tree.nodes[~tree.is_leaf]
    own = tree.splits[nodes["first_split"]]
    standing_in = tree.splits[
        ranges(nodes["first_split"] + 1 + nodes["rivals"], nodes["surrogates"])
    ]
    credit = np.repeat(own["score"], nodes["surrogates"]) * standing_in["adjusted"]
    columns = np.concatenate([own["column"], standing_in["column"]])
    return np.bincount(columns, np.concatenate([own["score"], credit]), column_count)


def columns_read(tree: Tree, column_count: int) -> np.ndarray:
    """Those that can change a row's path: by the gain of their own splits, then the surrogates."""
    own, scores = (
        tree.splits[tree.nodes["first_split"][~tree.is_leaf]],
        importance(tree, column_count),
    )
    splits = np.bincount(own["column"], minlength=column_count)
    order = np.lexsort((-scores, -np.bincount(own["column"], own["score"], column_count)))
    return order[(scores + splits)[order] > 0]
