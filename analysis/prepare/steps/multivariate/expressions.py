"""The pieces from which scores and clusters are written out for export."""

from collections.abc import Sequence

import numpy as np

from analysis.prepare.expression import Constant, Expression, IfElse, Ref, call
from analysis.prepare.steps.multivariate.clustering import ClusterRule
from analysis.prepare.steps.multivariate.space import Scaling

MOST_TERMS = 20_000


def _joined(function: str, parts: Sequence[Expression]) -> Expression:
    """By halves, so that a thousand parts nest ten deep."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return call(function, _joined(function, parts[:half]), _joined(function, parts[half:]))


def projection(columns: Sequence[str], scaling: Scaling, direction: np.ndarray) -> Expression:
    """The scaled row times `direction`. A missing value lies at the centre, and adds nothing."""
    factors = (direction / scaling.scales).tolist()
    terms = [
        call("coalesce", call("*", call("-", Ref(name), centre), factor), 0.0)
        for name, centre, factor in zip(columns, scaling.centres.tolist(), factors, strict=True)
    ]
    return _joined("+", terms)


def unless_blank(columns: Sequence[str], value: Expression) -> Expression:
    blank = _joined("and", [call("is_missing", Ref(name)) for name in columns])
    return IfElse(blank, Constant(None), value)


def cluster_of(columns: Sequence[str], scaling: Scaling, rule: ClusterRule) -> Expression | None:
    """None if it would be too long.

    The nearest anchor a to a point z has the largest a·z − a·a / 2, so no squares are needed.
    """
    anchors = len(rule.anchors)
    if len(columns) * (anchors if rule.parents else anchors * (anchors + 1) // 2) > MOST_TERMS:
        return None
    labels = [Constant(str(cluster + 1)) for cluster in rule.clusters.tolist()]
    closeness = [
        call("-", projection(columns, scaling, anchor), float(anchor @ anchor / 2))
        for anchor in rule.anchors
    ]
    if rule.parents:
        # From the last split back, so that a group's expression already holds its later splits.
        groups: list[Expression] = [*labels]
        for split, parent in reversed(list(enumerate(rule.parents))):
            stays = call(">=", closeness[2 * split], closeness[2 * split + 1])
            groups[parent] = IfElse(stays, groups[parent], groups[split + 1])
        return unless_blank(columns, groups[0])
    nearest: Expression = labels[-1]
    for at in reversed(range(anchors - 1)):
        wins = call(">=", closeness[at], _joined("max", closeness[at + 1 :]))
        nearest = IfElse(wins, labels[at], nearest)
    return unless_blank(columns, nearest)
