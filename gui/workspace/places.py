"""What each pane and tab is for, so that the command palette finds what is not on show."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QPushButton, QTabBar

from gui.commands import Command, in_menu
from gui.navigation import Pane
from gui.workspace.workspace import Workspace

PLACES: dict[Pane, dict[str, str]] = {
    Pane.EXPLORE: {
        "All columns": "every distribution, ranked",
        "Summary": "means, quartiles, pitfalls",
        "Distribution": "histogram, box plot",
        "Target by level": "one-way chart, group levels, make bands",
        "Scatter": "plot of two columns",
        "Cross-table": "counts and shares",
        "Missing": "patterns of missing values",
        "Correlation": "matrix",
        "PCA": "principal components, biplot",
        "Clusters": "k-means, hierarchical",
    },
    Pane.TREE: {
        "Flow": "a large tree in one picture",
        "Rules": "leaves, segments",
        "Gains": "lift and profit by leaf",
        "Pruning": "prune the tree",
        "cp table": "complexity",
        "Prune by α": "cost-complexity, alpha",
        "Split by hand": "your own split",
        "Name": "name a leaf",
    },
    Pane.REGRESSION: {
        "Coefficients": "odds ratios, p-values",
        "Term tests": "deviance, VIF",
        "Other GLMs": "AIC, likelihood-ratio test",
        "Residuals": "Q-Q plot, leverage",
    },
    Pane.FACTORS: {"Chart": "edit a curve", "What is missing?": "unused predictors and pairs"},
    Pane.ENSEMBLE: {"Overview": "out-of-bag curve, member trees"},
    Pane.TUNE: {"Search": "grid or random search of settings", "Learning curve": "more rows?"},
    Pane.EXPLAIN: {
        "Importance": "permutation, impurity",
        "Partial dependence": "a predictor's effect",
        "Boundary and fit": "decision boundary, support vectors",
        "Reasons for one case": "Shapley values",
    },
    Pane.EVALUATE: {
        "This model": "ROC curve, cutoff, confusion matrix, costs, net benefit, residuals",
        "Compare": "leaderboard, lift, calibration, cross-validation",
    },
    Pane.PREDICT: {
        "One case": "what if, interval, refit on all rows",
        "Profiler": "drag each predictor",
        "A file": "score new rows",
    },
    Pane.EXPORT: {"Report": "Word, PDF, HTML", "Code": "SQL, Python, script, Excel rating table"},
}


def turn_to(workspace: Workspace, pane: Pane, title: str) -> bool:
    """False if the selected model has no such tab."""
    workspace.visit(pane)
    for bar in workspace.pane(pane).findChildren(QTabBar):
        for at in filter(bar.isTabVisible, range(bar.count())):
            if bar.tabText(at) == title:
                bar.setCurrentIndex(at)
                return True
    return False


def places(workspace: Workspace) -> Iterator[Command]:
    def from_data(command: Command) -> None:
        workspace.visit(Pane.DATA)
        command.run()

    for pane, tabs in PLACES.items():
        for title, about in tabs.items():
            yield Command(
                f"{pane.label} ▸ {title}: {about}", partial(turn_to, workspace, pane, title)
            )
    if workspace.current is not Pane.DATA:
        for opener in workspace.pane(Pane.DATA).findChildren(QPushButton):
            for step in in_menu(opener.menu(), f"{opener.text()} ▸ ") if opener.menu() else ():
                yield Command(f"Data ▸ {step.text}", partial(from_data, step), step.about)
