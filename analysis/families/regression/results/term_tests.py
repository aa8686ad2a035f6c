"""What each term is worth: the test of dropping it, and how far the others inflate its variance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.families.regression.algebra import block, log_determinant
from analysis.families.regression.fitted import FittedGlm, Status
from analysis.families.regression.neighbours import Move, Neighbours
from analysis.families.regression.newton import Solution, maximise
from analysis.families.regression.results.study import Study, study_of
from analysis.families.regression.stepwise import Search, Unit, whole_terms
from analysis.models.protocol import Model

_TERMS_AT_ONCE = 64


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


def _inflations(
    study: Study, near: Neighbours, units: list[Unit], progress: Progress
) -> list[float]:
    if study.likelihood.equations > 1:
        return [math.nan] * len(units)
    information, covariance = block(near.information, study.columns), near.covariance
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
    near, droppable = Neighbours(likelihood, full), set(search.droppable(members))
    inflations = _inflations(study, near, units, progress)

    def test_of(at: int, move: Move | None) -> TermTest:
        unit = units[at]
        progress.report(at / len(units), unit.label)
        if move is None:
            df = search.rank(np.intersect1d(unit.columns, study.columns))
            return TermTest(unit.label, df, inflations[at], note="an interaction needs it")
        df = search.rank(study.columns) - search.rank(move.columns)
        test = TermTest(unit.label, df, inflations[at])
        if not df:
            return replace(test, note="the other terms explain it")
        if move.least is not None:
            return _tested(test, fitted, move.least)
        if (smaller := maximise(likelihood, move.columns, move.beta)).converged:
            return _tested(test, fitted, smaller.deviance)
        return replace(test, note="no convergence without it")

    tests = []
    for start in range(0, len(units), _TERMS_AT_ONCE):
        batch = range(start, min(start + _TERMS_AT_ONCE, len(units)))
        smaller = {at: search.moved(members, study.columns, at) for at in batch if at in droppable}
        moves = {at: near.move(columns) for at, columns in smaller.items()}
        near.settle(list(moves.values()))
        tests += [test_of(at, moves.get(at)) for at in batch]
    return tests
