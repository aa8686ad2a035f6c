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
