"""The request for a GLM that is made from a tree."""

import numpy as np

from analysis.core.errors import InputError
from analysis.evaluate.refitting import fixed_settings
from analysis.families.regression.coding import MOST_COEFFICIENTS
from analysis.families.regression.tree_terms import ORIGIN, Origin, terms_of, training_digest
from analysis.families.tree.fitted import tree_of
from analysis.models.fitting import Request
from analysis.models.many_levels import MANY_LEVELS
from analysis.models.protocol import Model
from analysis.prepare.partition import Part


def request_from_tree(model: Model) -> Request:
    """As it is pruned now. The GLM keeps all its predictors, since a fold may split on any."""
    fitted = tree_of(model)
    tree = fitted.tree
    if tree.leaf_count == 1:
        raise InputError(f"{model.name} has no split to make a term from. Prune it less.")
    if tree.leaf_count > MOST_COEFFICIENTS:
        raise InputError(
            f"{model.name} has {tree.leaf_count:,} leaves, and a GLM takes at most "
            f"{MOST_COEFFICIENTS:,} coefficients. Prune it first."
        )
    growing = dict(model.settings if fitted.is_chosen_by(model.settings) else fixed_settings(model))
    pooling = model.settings[MANY_LEVELS.name]
    terms = terms_of(tree, model.predictors).text
    rows = training_digest(np.flatnonzero(model.parts == Part.TRAIN))
    origin = Origin(model.name, terms, rows, None if fitted.grown.by_hand else growing, model.kind)
    settings = {"terms": terms, ORIGIN: origin.text, MANY_LEVELS.name: pooling}
    return Request("glm", model.roles, settings, model.outcome.task)
