"""Compiling the kernels, or loading them from their cache, before anyone waits for them."""

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.samples import card_fraud
from analysis.families.ensembles.warm_up import warm_up as warm_up_ensembles
from analysis.families.regression.warm_up import warm_up as warm_up_regressions
from analysis.families.tree.fitted import FittedTree
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Partition
from analysis.tree.layout import lay_out


def warm_up(progress: Progress) -> None:
    """Kernels have one signature each, so any small fit reaches all the code there is."""
    table = card_fraud(rows=300)
    request = Request("tree", Roles("abroad", ("amount", "merchant")), {"folds": 2})
    model = fit_model(table, (), Partition(), request, progress)
    assert isinstance(model.fitted, FittedTree)
    tree = model.fitted.tree
    tree.trace(model.values(table), 0)
    lay_out(tree, tree.is_leaf)
    warm_up_regressions(progress)
    warm_up_ensembles(progress)


if __name__ == "__main__":
    warm_up(Progress())
