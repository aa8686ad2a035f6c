"""From a tree to a GLM: its cuts become bands, its level groups merge, its branches interact."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact
from analysis.models.decision_tree import FittedTree
from analysis.models.fitting import Request
from analysis.models.protocol import Model
from analysis.models.regression.coding import MOST_COEFFICIENTS
from analysis.models.regression.formula import Formula, Product, Shape, Use
from analysis.prepare.encoding import Predictor
from analysis.tree.rules import Condition, branch_condition, rule


def _flag(condition: Condition) -> Use:
    name = condition.predictor.name
    if condition.levels is not None:
        return Use(name, Shape.LEVELS, (tuple(condition.labels),))
    return Use.of(name, Shape.RANGE, map(exact, (condition.low, condition.high)))


def _main_effect(predictor: Predictor, sides: list[Condition]) -> Use:
    """As coarse as can be while every split on the predictor still falls between its parts."""
    if sides[0].levels is None:
        cuts = {end for side in sides for end in (side.low, side.high) if np.isfinite(end)}
        return Use.of(predictor.name, Shape.BANDS, map(exact, sorted(cuts)))
    groups, sets = defaultdict(list), [set(side.levels or ()) for side in sides]
    for code, level in enumerate(predictor.levels):
        groups[tuple(code in each for each in sets)].append(level)
    base = max(groups.values(), key=lambda group: (predictor.base in group, len(group)))
    return Use(predictor.name, Shape.LEVELS, tuple(tuple(g) for g in groups.values() if g != base))


def request_from_tree(model: Model) -> Request:
    """The GLM can express the tree as it is pruned now, and lets each cut act in other branches."""
    assert isinstance(model.fitted, FittedTree)
    tree, predictors = model.fitted.tree, model.predictors
    if tree.leaf_count == 1:
        raise InputError(f"{model.name} has no split to make a term from. Prune it less.")
    if tree.leaf_count > MOST_COEFFICIENTS:
        raise InputError(
            f"{model.name} has {tree.leaf_count:,} leaves, and a GLM takes at most "
            f"{MOST_COEFFICIENTS:,} coefficients. Prune it first."
        )
    sides: dict[Predictor, list[Condition]] = defaultdict(list)
    interactions: list[Product] = []
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        side = branch_condition(tree, predictors, node + 1)
        sides[side.predictor].append(side)
        if len(conditions := rule(tree, predictors, node + 1)) > 1:
            interactions.append(tuple(map(_flag, conditions)))
    mains = [(_main_effect(predictor, own),) for predictor, own in sides.items()]
    settings = {"terms": Formula((*mains, *interactions)).text}
    roles = replace(model.roles, predictors=tuple(p.name for p in predictors if p in sides))
    return Request("glm", roles, settings, model.outcome.task)
