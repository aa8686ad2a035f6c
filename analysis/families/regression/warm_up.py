"""Compiling the regression kernels, and loading statsmodels, before anyone waits for them."""

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.target import Target
from analysis.families.regression.design import Design
from analysis.families.regression.distributions import Distribution
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.penalised import ROUGH, PathSolver
from analysis.families.regression.quadratic import ByRows, Penalty
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term


def warm_up(progress: Progress) -> None:
    import statsmodels.stats.weightstats  # noqa: F401

    x, ones = np.arange(4.0), np.ones(4)
    term = Term("x", (Basis(0, (Factor(FactorKind.BAND, "x", low=2),)),))
    design = Design([term], x[None], np.zeros(1), progress)
    design.quadratic_forms(np.eye(2))
    likelihood = Likelihood(design, Target(x, ones, ones), 0.0, Distribution("poisson"), "log")
    likelihood.log_likelihood(likelihood.origin)
    with one_blas_thread():
        PathSolver(likelihood, 1.0, ROUGH).solve(0.1)
        wide, both = ByRows(likelihood), np.arange(2)
        wide.head_for(ones[:2].copy())
        wide.minimise(Penalty(both, ones[:2], ones[:2]), ones, 1.0)
        wide.pulls(both)
