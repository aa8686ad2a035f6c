"""The decision tree as a kind of model."""

from analysis.families.tree.fitted import FittedTree
from analysis.families.tree.fitting import fit_tree
from analysis.families.tree.settings import SETTINGS
from analysis.models.protocol import Family
from analysis.models.training import Task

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
)
