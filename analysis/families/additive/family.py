"""The additive model as a user chooses it."""

import numpy as np

from analysis.core.progress import Progress
from analysis.families.additive.binning import CELL
from analysis.families.additive.fitted import FittedAdditive, fit_additive
from analysis.families.additive.kernels.histograms import add_crossed, add_looked_up, cell_sums
from analysis.families.additive.kernels.merging import band_starts
from analysis.families.additive.settings import SETTINGS
from analysis.families.regression.code import regression_predictions
from analysis.families.regression.factors.editing import EDITING
from analysis.families.regression.factors.report import factor_report
from analysis.families.regression.settings import task_of
from analysis.models.protocol import Family


def _warm_up(_progress: Progress) -> None:
    import scipy.linalg  # noqa: F401

    cells, ones = np.zeros(1, CELL), np.ones(1)
    add_crossed(cells, cells, ones, np.zeros((1, 1)))
    add_looked_up(cells, cell_sums(cells, ones, 1), ones)
    band_starts(np.ones((1, 1)), np.ones((1, 1)), 0.0)


ADDITIVE = Family(
    "additive",
    "Additive model (curves and tables)",
    "Additive",
    "A curve for each number, a table for each category and a few pairs, found automatically. "
    "About as accurate as boosting, and you can read all of it.",
    SETTINGS,
    fit_additive,
    FittedAdditive,
    task=task_of,
    suits=lambda outcome: len(outcome.classes) <= 2,
    warm_up=_warm_up,
    code=regression_predictions,
    has_ratings=True,
    pane="factors",
    report=factor_report,
    editing=EDITING,
)
