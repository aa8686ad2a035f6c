"""Stepwise selection by AIC or BIC, with the same choices as R's stepAIC."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.families.regression.algebra import block, explained_by, independent, inverse, solve
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.newton import Solution, maximise, with_best_theta
from analysis.families.regression.terms import FactorKind, Term, column_labels, spans

# Under a canonical link, Wald's and the score statistic are trusted to within this factor of the
# change in deviance. A move that would lose even then is not fitted.
_TRUST = 4.0


@dataclass(frozen=True)
class TraceStep:
    action: str  # start, drop or add
    term: str
    coefficients: int  # in the model after this step
    deviance: float
    criterion: float


class Unit(NamedTuple):
    """What moves as one. It needs every unit whose parts are among its own."""

    label: str
    columns: np.ndarray
    parts: frozenset[Hashable]


def whole_terms(terms: Sequence[Term]) -> list[Unit]:
    return [
        Unit(term.label, np.array(span), frozenset(basis.predictor for basis in term.bases))
        for term, span in zip(terms, spans(terms), strict=True)
    ]


def single_columns(terms: Sequence[Term]) -> list[Unit]:
    """Each level and each power alone. A spline stays whole, since its columns are one curve."""
    labels, units = column_labels(terms), []
    for term, whole in zip(terms, whole_terms(terms), strict=True):
        if any(basis.factors[0].kind is FactorKind.SPLINE for basis in term.bases):
            units.append(whole)
            continue
        for at, column in zip(whole.columns, term.columns(), strict=True):
            parts = (
                (predictor, factor.levels, factor.low, factor.high, power)
                for predictor, factor in column
                for power in range(factor.power)
            )
            units.append(Unit(labels[at], np.array([at]), frozenset(parts)))
    return units


class Neighbours:
    """The models that differ from one fit by a unit."""

    def __init__(self, search: "Search", members: set[int], current: Solution) -> None:
        self.search, self.members, self.current = search, members, current
        likelihood, self._beta = search.likelihood, current.point.beta
        self._free = likelihood.parameters(current.columns)
        self._information = likelihood.information(current.point)
        self._covariance = inverse(block(self._information, self._free), search.progress)
        self._score = likelihood.score(current.point)

    def columns(self, unit: int) -> np.ndarray:
        own = self.search.units[unit].columns
        if self.search.entangled[own].any():
            return self.search.columns_of(self.members ^ {unit})
        return np.setxor1d(self.current.columns, own, assume_unique=True)

    def guess(self, columns: np.ndarray) -> tuple[float | None, np.ndarray]:
        """The change in deviance and the coefficients, were the deviance quadratic."""
        parameters, beta = self.search.likelihood.parameters, self._beta.copy()
        gone = parameters(np.setdiff1d(self.current.columns, columns, assume_unique=True))
        new = parameters(np.setdiff1d(columns, self.current.columns, assume_unique=True))
        if len(gone) and len(new):
            return None, beta
        if len(gone):
            at = np.searchsorted(self._free, gone)
            shift = solve(block(self._covariance, at), beta[gone], self.search.progress)
            beta[self._free] -= self._covariance[:, at] @ shift
            return float(self._beta[gone] @ shift), beta
        coupling = block(self._information, self._free, new)
        explained = self._covariance @ coupling
        unexplained = block(self._information, new) - coupling.T @ explained
        beta[new] = solve(unexplained, self._score[new], self.search.progress)
        beta[self._free] -= explained @ beta[new]
        return -float(self._score[new] @ beta[new]), beta


class Search:
    def __init__(self, likelihood: Likelihood, units: Sequence[Unit], progress: Progress) -> None:
        self.likelihood, self.units, self.progress = likelihood, units, progress
        gram, everything = likelihood.gram, np.arange(likelihood.design.width)
        kept = independent(gram, everything, progress)
        # When such a column comes or goes, which others are aliased may change.
        self.entangled = ~np.isin(everything, kept)
        sources = explained_by(gram, kept, everything[self.entangled], progress)
        self.entangled[kept] = sources.any(axis=1)
        self._needs = {
            at: {other for other, part in enumerate(units) if part.parts < unit.parts}
            for at, unit in enumerate(units)
            if len(unit.parts) > 1
        }

    def columns_of(self, members: set[int]) -> np.ndarray:
        columns = np.concatenate([[0], *(self.units[at].columns for at in sorted(members))])
        checked = self.entangled[columns] | (columns == 0)
        kept = independent(self.likelihood.gram, columns[checked], self.progress)
        return np.union1d(kept, columns[~checked])

    def droppable(self, members: set[int]) -> list[int]:
        return sorted(members.difference(*(self._needs.get(at, ()) for at in members)))

    def addable(self, members: set[int]) -> list[int]:
        others = (at for at in range(len(self.units)) if at not in members)
        return [at for at in others if self._needs.get(at, set()) <= members]

    def rank(self, columns: np.ndarray) -> int:
        return len(columns) * self.likelihood.equations

    def _refitted(self, columns: np.ndarray, start: np.ndarray) -> tuple[Likelihood, Solution]:
        """Each negative binomial model has its own theta."""
        solution = maximise(self.likelihood, columns, start)
        if self.likelihood.distribution.name == "negative_binomial":
            return with_best_theta(self.likelihood, solution)
        return self.likelihood, solution

    def _best_move(
        self, near: Neighbours, moves: list[int], price: float, dispersion: float
    ) -> tuple[int, Likelihood, Solution] | None:
        likelihood, current, rows = self.likelihood, near.current, self.likelihood.design.rows

        def criterion(deviance: float, columns: np.ndarray) -> float:
            if likelihood.distribution.name == "gaussian":
                return rows * math.log(max(deviance, 1e-300)) + price * self.rank(columns)
            return deviance / dispersion + price * self.rank(columns)

        def judged(own: Likelihood, fit: Solution) -> float:
            if own.distribution.name == "negative_binomial":  # deviances differ in their theta
                return criterion(-2 * (own.log_likelihood(fit.point) or 0.0), fit.columns)
            return criterion(fit.deviance, fit.columns)

        hopes = []
        for unit in reversed(moves):
            self.progress.check()
            columns = near.columns(unit)
            if len(columns) == len(current.columns):
                if unit in near.members:  # the others explain it, so it goes first
                    return unit, *self._refitted(columns, current.point.beta)
            elif len(columns) < rows:
                change, hope = near.guess(columns)[0], -math.inf
                if change is not None and likelihood.is_canonical:
                    trust = 1 if likelihood.is_quadratic else _TRUST
                    least = current.deviance + min(change / trust, change * trust)
                    hope = criterion(least, columns)
                hopes.append((hope, unit, columns))
        best, bar = None, judged(likelihood, current)
        for hope, unit, columns in sorted(hopes, key=lambda each: each[:2]):
            if hope >= bar:
                break
            own, fit = self._refitted(columns, near.guess(columns)[1])
            if fit.converged and (value := judged(own, fit)) < bar - 1e-7:
                best, bar = (unit, own, fit), value
        return best

    def run(
        self, start: Solution, direction: str, price: float, quasi_dispersion: float
    ) -> tuple[Solution, set[int], tuple[TraceStep, ...]]:
        """From no unit if forward, and otherwise from all. `price` is that of one coefficient."""
        likelihood, current = self.likelihood, start
        members = set() if direction == "forward" else set(range(len(self.units)))
        has_likelihood = likelihood.log_likelihood(start.point) is not None

        def record(action: str, label: str) -> TraceStep:
            rank = self.rank(current.columns)
            if (value := likelihood.criterion(current.point, rank, price)) is None:
                value = current.deviance / quasi_dispersion + price * rank
            return TraceStep(action, label, rank, current.deviance, value)

        trace = [record("start", "")]
        while len(trace) <= 10 * len(self.units):
            self.progress.report(None, f"step {len(trace)}")
            moves = self.droppable(members) if direction != "forward" else []
            moves += self.addable(members) if direction != "backward" else []
            dispersion = quasi_dispersion
            if has_likelihood:
                dispersion = likelihood.dispersion(current.point, self.rank(current.columns))
            best = self._best_move(Neighbours(self, members, current), moves, price, dispersion)
            if best is None:
                break
            unit, likelihood, current = best
            self.likelihood = likelihood
            trace.append(record("drop" if unit in members else "add", self.units[unit].label))
            members ^= {unit}
            # Moves are ranked at the current dispersion, so one may fail to lower the criterion.
            if trace[-1].criterion >= trace[-2].criterion + 1e-6:
                break
        return current, members, tuple(trace)
