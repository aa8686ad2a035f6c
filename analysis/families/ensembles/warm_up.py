"""Compiling the kernels that ensembles and their explanations use."""

import numpy as np

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.samples import card_fraud
from analysis.families.ensembles.forest import FittedForest
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Partition
from analysis.tree.kernels.shapley import add_shapley_values


def warm_up(progress: Progress) -> None:
    """Boosting and AdaBoost call the same kernels, with the same types, as a forest."""
    table = card_fraud(rows=300)
    request = Request("forest", Roles("abroad", ("amount", "merchant")), {"trees": 1})
    model = fit_model(table, (), Partition(), request, progress)
    assert isinstance(model.fitted, FittedForest)
    tree, outputs, values = (
        model.fitted.grove.trees[0],
        model.fitted.outputs[0],
        model.values(table),
    )
    case, parts = values[:, 0].copy(), np.zeros((len(values), outputs.shape[1]))
    add_shapley_values(tree.nodes, tree.splits, tree.levels, outputs, values, case, parts)
