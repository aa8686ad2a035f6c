"""What each term is worth: the test of dropping it, and how far the others inflate its variance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.families.regression.algebra import block, inverse, log_determinant
from analysis.families.regression.fitted import FittedGlm, Status
from analysis.families.regression.newton import Solution, maximise
from analysis.families.regression.results.study import Study, study_of
from analysis.families.regression.stepwise import Neighbours, Search, Unit, whole_terms
from analysis.models.protocol import Model


@dataclass(frozen=True)
class TermTest:
    """A figure that does not exist is NaN, and `note` says why."""

    term: str
    df: int
    inflation: float  # Fox and Monette's generalised VIF, which is the usual one at 1 df
    deviance: float = math.nan  # without the term
    aic: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    note: str = ""

    @property
    def inflation_per_df(self) -> float:
        return self.inflation ** (1 / self.df) if self.df else math.nan


def uses_f(fitted: FittedGlm) -> bool:
    """Otherwise the statistic is the rise in deviance over the dispersion, against χ²."""
    return fitted.distribution.name == "gaussian"


def _inflations(study: Study, units: list[Unit], progress: Progress) -> list[float]:
    if study.likelihood.equations > 1:
        return [math.nan] * len(units)
    information = block(study.likelihood.information(study.point), study.columns)
    covariance = inverse(information, progress)
    about_the_mean = information - np.outer(information[0], information[0] / information[0, 0])

    def inflation(unit: Unit) -> float:
        own = np.flatnonzero(np.isin(study.columns, unit.columns))
        logs = (
            log_determinant(block(each, own), progress) for each in (covariance, about_the_mean)
        )
        return math.exp(min(sum(logs), 700)) if len(own) else math.nan

    return [inflation(unit) for unit in units]


def _tested(test: TermTest, fitted: FittedGlm, deviance: float) -> TermTest:
    """statsmodels has these tests only as methods of its own fitted models."""
    from scipy.special import chdtrc, fdtrc

    figures = fitted.figures
    if not figures.dispersion or (uses_f(fitted) and not figures.deviance):
        return replace(test, deviance=deviance, note="the fit is exact")
    statistic = loss = max(deviance - figures.deviance, 0) / figures.dispersion
    p_value = chdtrc(test.df, statistic)
    if uses_f(fitted):
        statistic, loss = statistic / test.df, figures.rows * math.log(deviance / figures.deviance)
        p_value = fdtrc(test.df, figures.residual_df, statistic)
    aic = math.nan if figures.aic is None else figures.aic + loss - 2 * test.df
    return replace(test, deviance=deviance, aic=aic, statistic=statistic, p_value=float(p_value))


@one_blas_thread()
def term_tests(model: Model, source: Table, progress: Progress) -> list[TermTest]:
    """As R's drop1. Each smaller model starts from where the full one predicts its best to be."""
    fitted, study = model.fitted, study_of(model, source, progress)
    assert isinstance(fitted, FittedGlm) and not fitted.ridged
    likelihood, offered = study.likelihood, fitted.status[0] != Status.DROPPED
    units = [
        u._replace(columns=u.columns[offered[u.columns]]) for u in whole_terms(fitted.form.terms)
    ]
    units = [unit for unit in units if len(unit.columns)]
    search, members = Search(likelihood, units, progress), set(range(len(units)))
    full = Solution(study.columns, study.point, True, 0, np.zeros(len(study.point.beta)))
    near, droppable, tests = Neighbours(search, members, full), search.droppable(members), []
    inflations = _inflations(study, units, progress)
    for at, (unit, inflation) in enumerate(zip(units, inflations, strict=True)):
        progress.report(at / len(units), unit.label)
        if at not in droppable:
            df = search.rank(np.intersect1d(unit.columns, study.columns))
            tests.append(TermTest(unit.label, df, inflation, note="an interaction needs it"))
            continue
        columns = near.columns(at)
        test = TermTest(unit.label, search.rank(study.columns) - search.rank(columns), inflation)
        if not test.df:
            tests.append(replace(test, note="the other terms explain it"))
        elif (smaller := maximise(likelihood, columns, near.guess(columns)[1])).converged:
            tests.append(_tested(test, fitted, smaller.deviance))
        else:
            tests.append(replace(test, note="no convergence without it"))
    return tests
