"""A tree as nested conditions, with its surrogates for missing values and unseen levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.families.tree.fitted import tree_of
from analysis.models.program import MISSING, Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.prepare.encoding import POOL, Predictor
from analysis.prepare.expression import Constant, Expression, IfElse, Lookup, Ref, Scalar, call
from analysis.prepare.steps.leaves import Fork, KeepLeaves, Question
from analysis.tree.kernels.records import LEFT, RIGHT, Record
from analysis.tree.nodes import Tree
from analysis.tree.rules import condition

MOST_KEPT_LEAVES = 200


def _fork(tree: Tree, predictors: Sequence[Predictor], node: int, unpooled: bool = False) -> Fork:
    """`unpooled` is for values as the table has them, and not yet as the model pools them."""

    def question(split: Record) -> Question:
        left, right = (condition(tree, predictors, split, side) for side in (LEFT, RIGHT))
        name, cut = left.predictor.name, float(split["cut"])
        if left.levels is None:
            return Question(name, cut if np.isfinite(cut) else None, bool(split["below"] == LEFT))
        sides = tuple(left.labels), tuple(right.labels)
        if not (unpooled and left.predictor.pooled and POOL in sides[0] + sides[1]):
            return Question(name, None, True, *sides)
        absent = tuple(x for x in left.predictor.levels if x not in sides[0] + sides[1])
        return Question(name, None, True, *sides, POOL in sides[0], absent)

    questions = map(question, (tree.split(node), *tree.surrogates(node)))
    return Fork(tuple(questions), bool(tree.nodes["majority"][node] == LEFT))


def tree_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    """A tree with more levels than the style allows is walked in several assignments."""
    fitted = tree_of(model)
    tree, deepest = fitted.tree, style.deepest

    # Nodes are numbered as on screen, unless those numbers would be too long for a double.
    number = tree.number if tree.depth.max() < 50 else int

    value_of = dict(zip((each.name for each in model.predictors), values, strict=True))

    def walk(node: int, levels: int) -> Expression:
        if tree.is_leaf[node] or not levels:
            return Constant(float(number(node)))
        left, right = (walk(child, levels - 1) for child in tree.children(node))
        goes_left = _fork(tree, model.predictors, node).goes_left(value_of.__getitem__)
        return IfElse(goes_left, left, right)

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
    chosen = None
    if classes := model.outcome.classes:
        chosen = by_leaf([classes[code] for code in fitted.decide(estimates)])
    texts = fitted.leaf_texts() if fitted.labels else {}
    labels = {name: by_leaf([text or None for text in own]) for name, own in texts.items()}
    return Predictions(predictions, chosen, labels=labels)


def leaves_as_step(model: Model, name: str) -> KeepLeaves:
    fitted, predictors = tree_of(model), model.predictors
    tree = fitted.tree
    if not 1 < tree.leaf_count <= MOST_KEPT_LEAVES:
        raise InputError(
            f"A column takes from 2 to {MOST_KEPT_LEAVES} leaves, and {model.name} has "
            f"{tree.leaf_count:,}."
        )
    forks = (
        None if tree.is_leaf[n] else _fork(tree, predictors, n, True) for n in range(len(tree))
    )
    labels = map(fitted.label, fitted.leaves.tolist())
    leaves = tuple(each.name or f"Leaf {each.number}" for each in labels)
    step = KeepLeaves(name, model.roles.target, tuple(forks), leaves)
    categories = (each.name for each in predictors if each.levels and each.name in step.reads)
    return replace(step, categories=tuple(categories))
