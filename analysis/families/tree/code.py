"""A tree as nested conditions, with its surrogates for missing values and unseen levels."""

from collections.abc import Sequence

import numpy as np

from analysis.families.tree.fitted import tree_of
from analysis.models.program import MISSING, Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.prepare.expression import Constant, Expression, IfElse, Lookup, Ref, Scalar, call
from analysis.tree.kernels.records import LEFT, RIGHT, Record
from analysis.tree.rules import condition


def tree_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    """A tree with more levels than the style allows is walked in several assignments."""
    fitted = tree_of(model)
    tree, deepest = fitted.tree, style.deepest

    # Nodes are numbered as on screen, unless those numbers would be too long for a double.
    number = tree.number if tree.depth.max() < 50 else int

    def goes_left(split: Record) -> Expression:
        left, right = (condition(tree, model.predictors, split, side) for side in (LEFT, RIGHT))
        value = values[split["column"]]
        if left.levels is None:
            return call("<" if split["below"] == LEFT else ">=", value, float(split["cut"]))
        sides = [(name, side) for each, side in ((left, 1.0), (right, 0.0)) for name in each.labels]
        return Lookup(value, tuple(sides), MISSING)

    def walk(node: int, levels: int) -> Expression:
        if tree.is_leaf[node] or not levels:
            return Constant(float(number(node)))
        tests = [goes_left(split) for split in (tree.split(node), *tree.surrogates(node))]
        majority = Constant(float(tree.nodes["majority"][node] == LEFT))
        left, right = (walk(child, levels - 1) for child in tree.children(node))
        return IfElse(call("coalesce", *tests, majority), left, right)

    reached = program.assign("node", walk(0, deepest))
    for depth in range(deepest, int(tree.depth.max()), deepest):
        tops = np.flatnonzero((tree.depth == depth) & ~tree.is_leaf).tolist()
        onward = [
            IfElse(call("=", reached, walk(top, 0)), walk(top, deepest), MISSING) for top in tops
        ]
        reached = program.assign("node", joined("coalesce", [*onward, reached]))

    leaves = np.flatnonzero(tree.is_leaf)
    numbers = [float(number(leaf)) for leaf in leaves.tolist()]
    estimates = fitted.grown.estimates[fitted.nodes[leaves]]

    def by_leaf(results: Sequence[Scalar]) -> Expression:
        return Lookup(reached, tuple(zip(numbers, results, strict=True)), MISSING)

    predictions = [by_leaf(each.tolist()) for each in estimates.reshape(len(leaves), -1).T]
    if len(classes := model.outcome.classes) <= 2:
        return Predictions(predictions)
    return Predictions(predictions, by_leaf([classes[code] for code in model.decide(estimates)]))
