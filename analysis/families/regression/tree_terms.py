"""A tree as terms: its cuts become bands, its level groups merge, and its branches interact.

Such terms were chosen from the target. A GLM therefore remembers their tree, and grows it again
whenever it is fitted without some of the rows that the tree saw, as it is in every fold.
"""

import hashlib
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import cattrs
import numpy as np
from cattrs.preconf.json import make_converter

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values, complete
from analysis.core.wording import exact
from analysis.families.regression.formula import (
    EVERY,
    Formula,
    Product,
    Shape,
    Use,
    is_main_effect,
    parse_formula,
)
from analysis.families.tree.fitted import FittedTree
from analysis.models.registry import family_of
from analysis.models.training import TrainingData
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Part
from analysis.tree.kernels.records import LEFT
from analysis.tree.nodes import Tree
from analysis.tree.rules import Condition, condition, rule

ORIGIN = "from_tree"  # the setting that holds an Origin
_SHAPES_OF_A_TREE = {Shape.BANDS, Shape.LEVELS, Shape.RANGE}


def _flag(condition: Condition) -> Use:
    name = condition.predictor.name
    if condition.is_missing:
        return Use(name, Shape.MISSING)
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


def terms_of(tree: Tree, predictors: Sequence[Predictor]) -> Formula:
    """They can express the tree, and let each cut act in other branches too."""
    sides: dict[Predictor, list[Condition]] = defaultdict(list)
    interactions: list[Product] = []
    apart = {  # the columns whose missing values have a branch, or have joined one
        predictors[tree.split(tree.parent[node])["column"]].name
        for node in np.flatnonzero(tree.takes_missing).tolist()
    }
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        if not np.isinf(tree.split(node)["cut"]):
            side = condition(tree, predictors, tree.split(node), LEFT)
            sides[side.predictor].append(side)
        for child in tree.children(node)[: 1 + bool(tree.takes_missing[tree.right[node]])]:
            met = [each for each in rule(tree, predictors, child) if not each.holds_always]
            # A regression fills missing values in, so each of their ways needs a term.
            ways = [
                {
                    _flag(x),
                    *([Use(x.predictor.name, Shape.MISSING)] if x.predictor.name in apart else []),
                }
                for x in met
            ]
            interactions += itertools.product(
                *(sorted(own, key=lambda use: use.shape) for own in ways)
            )
    mains = [(_main_effect(predictor, own),) for predictor, own in sides.items()]
    mains += [(Use(name, Shape.MISSING),) for name in sorted(apart)]
    crossed = dict.fromkeys(each for each in interactions if len(each) > 1)
    return Formula((*mains, *crossed), every=False)


def training_digest(rows: np.ndarray) -> str:
    return hashlib.blake2b(rows.astype("<i8").tobytes(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Origin:
    name: str
    terms: str  # as the tree gave them
    rows: str  # the digest of its training rows
    settings: dict[str, Value] | None  # that grow it again; None if it was made by hand
    kind: str = "tree"

    @property
    def text(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @staticmethod
    def read(text: str) -> "Origin":
        try:
            return make_converter().loads(text, Origin)
        except (ValueError, TypeError, RecursionError, cattrs.BaseValidationError) as error:
            raise InputError(
                f"The setting {ORIGIN} is not for typing. “To GLM” in the Tree pane writes it."
            ) from error


def origin_of(settings: Values) -> Origin | None:
    """None unless some of the terms are still a tree's."""
    if not (text := settings.get(ORIGIN)):
        return None
    origin = Origin.read(text)
    own, given = (parse_formula(each).products for each in (settings["terms"], origin.terms))
    return origin if set(own) & set(given) else None


def repeats_in_folds(settings: Values) -> bool:
    """False if the tree was made by hand, or only some of its terms are left.

    No fold can repeat such choices, so the model has no cross-validated figure.
    """
    if (origin := origin_of(settings)) is None:
        return True
    given = parse_formula(origin.terms).without(parse_formula(settings["terms"]).products)
    return origin.settings is not None and not given.products


def formula_for(data: TrainingData, settings: Values, progress: Progress) -> tuple[Formula, str]:
    """The terms to fit to these rows, and a notice if they are not those in the settings."""
    formula, origin = parse_formula(settings["terms"]), origin_of(settings)
    if (
        origin is None
        or origin.settings is None
        or origin.rows == training_digest(data.pool)
        or len(data.pool) == np.count_nonzero(data.parts != Part.UNUSED)  # no row is held out
    ):
        return formula, ""
    family = family_of(origin.kind)
    again = family.fit(data, complete(family.settings, origin.settings), progress).fitted
    assert isinstance(again, FittedTree)
    added = formula.without(parse_formula(origin.terms).products)
    shaped = {product[0].column for product in added.products if is_main_effect(product)}
    grown = terms_of(again.tree, data.predictors).products
    grown = tuple(
        each for each in grown if not is_main_effect(each) or each[0].column not in shaped
    )
    return (
        Formula(tuple(dict.fromkeys((*grown, *added.products))), formula.every),
        f"{origin.name} was grown on other rows, so it was grown again on these to make the terms.",
    )


def mark_terms_from_a_tree(model: dict[str, Any]) -> None:
    """Format 1 did not record the tree, but only its GLM had nothing besides bands and groups."""
    formula = parse_formula(terms := model["settings"].get("terms", EVERY))
    shapes = {use.shape for product in formula.products for use in product}
    if not formula.every and shapes <= _SHAPES_OF_A_TREE:
        model["settings"][ORIGIN], model["out_of_fold"] = (
            Origin("a tree", terms, "", None).text,
            None,
        )
