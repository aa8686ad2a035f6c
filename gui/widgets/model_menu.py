"""What can be made of a model, as entries for any menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from analysis.core.errors import InputError
from analysis.families.regression.from_tree import request_from_tree
from analysis.families.tree.fitted import FittedTree
from analysis.models.protocol import Model
from gui.widgets.pricing_menu import add_pricing
from gui.workbench import Workbench


def glm_from_tree(bench: Workbench, tree: Model) -> None:
    try:
        bench.start_fit(request_from_tree(tree))
    except InputError as error:
        bench.state.fail(str(error))


def add_uses(menu: QMenu, bench: Workbench, model: Model) -> None:
    if isinstance(model.fitted, FittedTree):
        menu.addAction("From tree to GLM", partial(glm_from_tree, bench, model))
    elif model.predictors:
        menu.addAction("Explain as a tree", bench.explain_as_tree)
    add_pricing(menu, bench, model)
