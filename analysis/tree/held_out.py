"""The risk of a tree's nodes and subtrees on rows that it was not grown on."""

import numpy as np

from analysis.data.target import Target
from analysis.tree.nodes import Tree
from analysis.tree.objectives import Method, Objective


def poisson_deviances(events: np.ndarray, expected: np.ndarray) -> np.ndarray:
    ratio = np.where(events > 0, events, expected) / expected
    return 2 * (events * np.log(ratio) - (events - expected))


def _class_losses(objective: Objective, probabilities: np.ndarray) -> np.ndarray:
    """[node, actual class]: the loss of one row."""
    if objective.spec.brier:
        return np.sum(probabilities**2, axis=1, keepdims=True) - 2 * probabilities + 1
    return objective.loss.T[objective.decisions(probabilities)]


def _number_losses(objective: Objective, estimates: np.ndarray, target: Target) -> np.ndarray:
    if objective.spec.method is Method.RATE:
        return poisson_deviances(target.response, estimates * target.exposure)
    return (target.response - estimates) ** 2


def root_loss(
    objective: Objective, totals: np.ndarray, target: Target, class_scale: np.ndarray
) -> float:
    """On these rows, of a root that has those totals."""
    estimates = objective.estimates(totals)
    if objective.spec.method is Method.CLASSES:
        losses = _class_losses(objective, estimates) * class_scale
        return float(np.sum(objective.totals(target) * losses))
    return float(np.sum(target.weight * _number_losses(objective, estimates, target)))


def node_losses(
    tree: Tree, objective: Objective, leaves: np.ndarray, target: Target, class_scale: np.ndarray
) -> np.ndarray:
    """[node, 2]: the weighted sum of the losses, and of their squares, if the node were a leaf."""
    estimates = objective.estimates(tree.totals)
    if objective.spec.method is Method.CLASSES:
        cells = leaves.astype(int) * tree.totals.shape[1] + target.response.astype(int)
        counts = np.bincount(cells, target.weight, tree.totals.size).reshape(tree.totals.shape)
        counts = tree.branch_sums(counts)
        losses = _class_losses(objective, estimates) * class_scale
        return np.column_stack([np.sum(counts * losses**power, axis=1) for power in (1, 2)])
    sums = np.zeros((len(tree), 2))
    nodes = leaves
    while len(nodes):
        losses = _number_losses(objective, estimates[nodes], target)
        sums[:, 0] += np.bincount(nodes, target.weight * losses, len(tree))
        sums[:, 1] += np.bincount(nodes, target.weight * losses**2, len(tree))
        if not nodes.all():
            below_root = np.flatnonzero(nodes)
            nodes, target = nodes[below_root], target.take(below_root)
        nodes = tree.parent[nodes]
    return sums


def subtree_losses(
    tree: Tree, losses: np.ndarray, entry_step: np.ndarray, step_count: int
) -> np.ndarray:
    """[step, 2]: `losses` summed over the leaves of the subtree at each step."""
    inner = np.flatnonzero(~tree.is_leaf)
    change = losses[inner + 1] + losses[tree.right[inner]] - losses[inner]
    steps = np.zeros((step_count + 1, 2))
    np.add.at(steps, entry_step[inner], change)
    return np.maximum(losses[0] + np.cumsum(steps[:-1], axis=0), 0)
