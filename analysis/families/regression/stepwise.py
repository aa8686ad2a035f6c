"""Stepwise selection by AIC or BIC, with the same choices as R's stepAIC."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.core.progress import Progress
from analysis.families.regression.algebra import explained_by, independent
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.neighbours import TRUST, Neighbours
from analysis.families.regression.newton import Solution, maximise, with_best_theta
from analysis.families.regression.terms import FactorKind, Term, column_labels, spans

_MOST_AT_ONCE = 128  # candidates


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

    def moved(self, members: set[int], current: np.ndarray, unit: int) -> np.ndarray:
        """The columns of the model that differs by this unit from that with `current`."""
        own = self.units[unit].columns
        if self.entangled[own].any():
            return self.columns_of(members ^ {unit})
        return np.setxor1d(current, own, assume_unique=True)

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

    def _hopes(
        self, near: Neighbours, members: set[int], moves: list[int]
    ) -> Iterator[tuple[int, int, float, np.ndarray | None]]:
        """Of each move, the last first: its unit, count of columns and least deviance.

        Also its columns, unless it is plain that just the unit's one comes or goes.
        """
        likelihood, current = self.likelihood, near.current
        count, singles = len(current.columns), near.single_changes().tolist()
        none_aliased = count == 1 + sum(len(self.units[at].columns) for at in members)
        trust = 1 if likelihood.is_quadratic else TRUST
        for unit in reversed(moves):
            (first, *others), columns = self.units[unit].columns.tolist(), None
            change, size = singles[first], count - 1 if unit in members else count + 1
            if others or math.isnan(change) or (self.entangled[first] and not none_aliased):
                self.progress.check()
                size = len(columns := self.moved(members, current.columns, unit))
                change = near.move(columns).change if size < likelihood.design.rows else math.nan
            known = likelihood.is_canonical and not math.isnan(change)
            least = current.deviance + min(change / trust, change * trust)
            yield unit, size, least if known else -math.inf, columns

    def _best_move(
        self,
        members: set[int],
        current: Solution,
        moves: list[int],
        price: float,
        dispersion: float,
    ) -> tuple[int, Likelihood, Solution] | None:
        likelihood, rows = self.likelihood, self.likelihood.design.rows
        near, name = Neighbours(likelihood, current), likelihood.distribution.name

        def criterion(deviance: float, size: int) -> float:
            charge = price * size * likelihood.equations
            if name == "gaussian":
                return rows * math.log(max(deviance, 1e-300)) + charge
            return deviance / dispersion + charge

        def judged(own: Likelihood, fit: Solution) -> float:
            if name == "negative_binomial":  # deviances differ in their theta
                return criterion(-2 * (own.log_likelihood(fit.point) or 0.0), len(fit.columns))
            return criterion(fit.deviance, len(fit.columns))

        hopes: list[tuple[float, int]] = []
        known: dict[int, np.ndarray | None] = {}

        def columns_with(unit: int) -> np.ndarray:
            if (columns := known[unit]) is not None:
                return columns
            return np.setxor1d(current.columns, self.units[unit].columns, assume_unique=True)

        for unit, size, least, columns in self._hopes(near, members, moves):
            known[unit] = columns
            if size == len(current.columns):
                if unit in members:  # the others explain it, so it goes first
                    return unit, *self._refitted(columns_with(unit), current.point.beta)
            elif size < rows:
                hopes.append((criterion(least, size) if least > -math.inf else least, unit))
        hopes.sort()
        best, bar, at_once = None, judged(likelihood, current), 1

        def could_win(deviance: float, columns: np.ndarray) -> bool:
            return criterion(deviance, len(columns)) < bar - 1e-7

        while units := [unit for hope, unit in hopes[:at_once] if hope < bar]:
            del hopes[:at_once]
            batch = [near.move(columns_with(unit)) for unit in units]
            if name != "negative_binomial":
                near.settle(batch, could_win)
            # The lowest goes first, so that few others need their own information.
            values = [criterion(each.least or math.inf, len(each.columns)) for each in batch]
            for at in np.argsort(np.round(values, 7), kind="stable"):
                unit, move = units[at], batch[at]
                if move.least is None or could_win(move.least, move.columns):
                    own, fit = self._refitted(move.columns, move.beta)
                    if fit.converged and (value := judged(own, fit)) < bar - 1e-7:
                        best, bar = (unit, own, fit), value
            at_once = 1 if name == "negative_binomial" else min(8 * at_once, _MOST_AT_ONCE)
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
            best = self._best_move(members, current, moves, price, dispersion)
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
