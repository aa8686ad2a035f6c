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


def node_totals(tree: Tree, objective: Objective, leaves: np.ndarray, target: Target) -> np.ndarray:
    """As Tree.totals, for rows that end in those leaves."""
    (response, weight, exposure), size = target, len(tree)
    if classes := objective.spec.class_count:
        cells = leaves.astype(int) * classes + response.astype(int)
        return tree.branch_sums(np.bincount(cells, weight, size * classes).reshape(size, classes))
    sums = [np.bincount(leaves, weight * each, size) for each in (exposure, response)]
    return tree.branch_sums(np.column_stack(sums))


def node_losses(
    tree: Tree, objective: Objective, leaves: np.ndarray, target: Target, class_scale: np.ndarray
) -> np.ndarray:
    """[node, 2]: the weighted sum of the losses, and of their squares, if the node were a leaf."""
    estimates = objective.estimates(tree.totals)
    if objective.spec.method is Method.CLASSES:
        counts = node_totals(tree, objective, leaves, target)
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
