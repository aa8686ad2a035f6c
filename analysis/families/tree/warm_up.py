"""Compiling the kernels of trees, or loading them from their cache.

Kernels have one signature each, so a small fit reaches all the code there is.
"""

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.data.roles import Roles
from analysis.data.samples import card_fraud
from analysis.families.tree.fitted import tree_of
from analysis.families.tree.study import study_tree
from analysis.models.fitting import Request, fit_model
from analysis.models.protocol import Model
from analysis.prepare.partition import Partition


def _small(kind: str, settings: Values, progress: Progress) -> Model:
    request = Request(kind, Roles("abroad", ("amount", "merchant")), settings)
    return fit_model(card_fraud(rows=300), (), Partition(), request, progress)


def warm_up_tree(progress: Progress) -> None:
    single = _small("tree", {"folds": 2}, progress)
    tree_of(single).tree.trace(single.values(single.data), 0)
    study_tree(single, single.data, with_checks=False).reading  # noqa: B018


def warm_up(progress: Progress) -> None:
    """Of ensembles, whose members are shown as single trees."""
    from analysis.explain.importance import permutation_importance

    warm_up_tree(progress)
    forest = _small("forest", {"trees": 1}, progress)
    values = forest.values(forest.data)
    forest.fitted.decompose(values, values[:, 0].copy(), progress)
    permutation_importance(forest, forest.data, progress)


def warm_up_chaid(progress: Progress) -> None:
    warm_up_tree(progress)
    _small("chaid", {"alpha_split": 1}, progress)
