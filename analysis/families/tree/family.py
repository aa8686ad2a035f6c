"""The decision tree as a kind of model."""

from typing import Any

from analysis.families.tree import chaid
from analysis.families.tree.by_hand import SPLITTING
from analysis.families.tree.code import tree_predictions
from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.fitting import fit_tree
from analysis.families.tree.report import tree_report
from analysis.families.tree.settings import CHAID_SETTINGS, SETTINGS
from analysis.families.tree.warm_up import warm_up_chaid, warm_up_tree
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
    warm_up=warm_up_tree,
    splitting=SPLITTING,
    code=tree_predictions,
    report=tree_report,
    from_format_1=_from_format_1,
)


CHAID = Family(
    chaid.KIND,
    "CHAID tree",
    "CHAID",
    "Merges the levels that do not differ, and splits many ways on the most significant "
    "predictor. It gives short, wide trees that suit segments.",
    CHAID_SETTINGS,
    chaid.fit_chaid,
    FittedTree,
    pane="tree",
    warm_up=warm_up_chaid,
    splitting=SPLITTING._replace(bare={"maxdepth": 0}),
    code=tree_predictions,
    report=tree_report,
)
