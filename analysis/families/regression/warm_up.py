"""Compiling the regression kernels, and loading statsmodels, before anyone waits for them."""

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.target import Target
from analysis.families.regression.design import Design
from analysis.families.regression.distributions import Distribution
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.penalised import PathSolver
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term


def warm_up(progress: Progress) -> None:
    import statsmodels.stats.weightstats  # noqa: F401

    x, ones = np.arange(4.0), np.ones(4)
    term = Term("x", (Basis(0, (Factor(FactorKind.POWER, "x"),)),))
    design = Design([term], x[None], np.zeros(1), progress)
    design.quadratic_forms(np.eye(2))
    likelihood = Likelihood(design, Target(x, ones, ones), 0.0, Distribution("poisson"), "log")
    likelihood.log_likelihood(likelihood.origin)
    with one_blas_thread():
        PathSolver(likelihood, 1.0, 1e-7).solve(0.1)
