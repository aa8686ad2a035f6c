"""The decision tree as a kind of model."""

from typing import Any

from analysis.families.tree.by_hand import SPLITTING
from analysis.families.tree.code import tree_predictions
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.fitting import fit_tree
from analysis.families.tree.report import tree_report
from analysis.families.tree.settings import SETTINGS
from analysis.families.tree.warm_up import warm_up
from analysis.models.protocol import Family
from analysis.models.training import Task


def _from_format_1(model: dict[str, Any]) -> None:
    spec = model["fitted"]["grown"]["objective"]["spec"]
    if model["settings"]["prune_on"] == "auto" and spec["class_count"] and not spec["brier"]:
        model["settings"]["prune_on"] = "errors"  # which "auto" no longer means


TREE = Family(
    "tree",
    "Decision tree",
    "Tree",
    "Splits the rows again and again, then prunes back to what cross-validation supports.",
    SETTINGS,
    fit_tree,
    FittedTree,
    task=lambda settings: Task.COUNT if settings["objective"] == "poisson" else Task.AUTO,
    pane="tree",
    warm_up=warm_up,
    splitting=SPLITTING,
    code=tree_predictions,
    report=tree_report,
    from_format_1=_from_format_1,
)
