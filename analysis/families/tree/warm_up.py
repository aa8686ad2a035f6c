"""Compiling the kernels of trees, or loading them from their cache."""

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.samples import card_fraud
from analysis.families.tree.fitted import tree_of
from analysis.families.tree.study import study_tree
from analysis.models.fitting import Request, fit_model
from analysis.prepare.partition import Partition


def warm_up(progress: Progress) -> None:
    """Kernels have one signature each, so a small tree and forest reach all the code there is."""
    table, roles = card_fraud(rows=300), Roles("abroad", ("amount", "merchant"))
    single, forest = (
        fit_model(table, (), Partition(), Request(kind, roles, settings), progress)
        for kind, settings in (("tree", {"folds": 2}), ("forest", {"trees": 1}))
    )
    tree, values = tree_of(single).tree, single.values(table)
    tree.trace(values, 0)
    study_tree(single, table, with_checks=False).reading  # noqa: B018
    forest.fitted.decompose(values, values[:, 0].copy(), progress)


def warm_up_chaid(progress: Progress) -> None:
    warm_up(progress)
    request = Request("chaid", Roles("abroad", ("amount", "merchant")), {"alpha_split": 1})
    fit_model(card_fraud(rows=300), (), Partition(), request, progress)
