"""The deviance as a quadratic about one point, and its minimum under an elastic-net penalty.

A narrow design keeps the curvature as a matrix, so that a sweep reads no row. For a wide one that
matrix would cost more than all the sweeps, which therefore read the columns that may move.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.families.regression.algebra import block, solve
from analysis.families.regression.coding import MOST_COEFFICIENTS
from analysis.families.regression.kernels import descent
from analysis.families.regression.likelihood import Likelihood, Point

_SWEEPS, _MOST_ROUNDS = 5, 300
_ALWAYS_A_MATRIX = 150  # coefficients
_MOST_RENEWED = 1_000  # entries of a row
_BLAS_GAIN = 6  # how many of LAPACK's multiplications take the time of one in a sweep
_LEAP_WORK = 500_000  # the multiplications that would take as long as the Python of one round
_DRIFT = 0.15  # of the curvature along a step, beyond which the matrix is made anew
_LARGE = 1 << 17  # entries, which no longer fit in a core's own cache
_LARGEST_SHARE = 1 - 1e-9


class Penalty(NamedTuple):
    """On the `working` coefficients, half the deviance gains lasso × |β| + ridge × β² / 2."""

    working: np.ndarray
    lasso: np.ndarray
    ridge: np.ndarray


def _best_length(
    beta: np.ndarray, way: np.ndarray, lasso: np.ndarray, pull: float, bend: float
) -> float:
    """Along a line the cost is a parabola, with a kink wherever a coefficient passes zero."""
    rates = lasso * way * np.sign(beta)
    pull -= rates.sum()
    if not (pull > 0 and bend > 0):
        return 0.0
    passing = np.flatnonzero((rates < 0) & (np.abs(beta) * bend < np.abs(way) * pull))
    if not len(passing):
        return pull / bend
    kinks = -beta[passing] / way[passing]
    order = np.argsort(kinks)
    beyond = (pull + 2 * np.cumsum(rates[passing][order])) / bend
    return min(pull / bend, float(np.maximum(kinks[order], beyond).min()))


class Quadratic(ABC):
    """`point` is where it touches the deviance, and `beta` where its descent has got to."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.is_fresh = True  # whether its curvature is that at `point`
        self._touch(likelihood.origin)

    def _touch(self, point: Point) -> None:
        self.point, self.beta = point, point.beta.copy()

    @abstractmethod
    def move_to(self, point: Point, renew: bool = False) -> None: ...

    @abstractmethod
    def trial(self, length: float) -> Point:
        """The true deviance at that share of the way to `beta`."""

    @abstractmethod
    def pulls(self, which: np.ndarray) -> np.ndarray:
        """Minus half its gradient at `beta`."""

    def estimates(self, which: np.ndarray) -> np.ndarray:
        """Those, to about five digits."""
        return self.pulls(which)

    @abstractmethod
    def step(self) -> tuple[float, float]:
        """Score × step and step × curvature × step, for the step from `point` to `beta`."""

    @abstractmethod
    def _descend(
        self, penalty: Penalty, beta: np.ndarray, tolerance: float, trail: np.ndarray
    ) -> bool: ...

    @abstractmethod
    def _along(self, working: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, float, float]:
        """What `_advance` needs, and the pull and the curvature in that direction."""

    @abstractmethod
    def _advance(self, effect: np.ndarray) -> None: ...

    @abstractmethod
    def _curvature(self) -> np.ndarray: ...

    @abstractmethod
    def _rounds_per_factor(self, active: int) -> float:
        """What Newton's step on so many coefficients would cost, in rounds of sweeps."""

    def _newton(self, penalty: Penalty, beta: np.ndarray) -> np.ndarray:
        """The way to the best point that has these signs."""
        active, way = np.flatnonzero(beta), np.zeros(len(beta))
        which, lasso, ridge = (each[active] for each in penalty)
        matrix = block(self._curvature(), which)
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-10) + ridge)
        pull = self.pulls(which) - lasso * np.sign(beta[active]) - ridge * beta[active]
        way[active] = solve(matrix, pull, self.likelihood.design.progress)
        return way

    @staticmethod
    def _anderson(trail: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """The way to that mix of the last sweeps' ends whose mix of moves is least."""
        moves = (trail[1:] - trail[:-1]) * scale
        products = moves @ moves.T
        products.flat[:: _SWEEPS + 1] += 1e-13 * products.trace() + 1e-300
        mix = np.linalg.solve(products / products.trace(), np.ones(_SWEEPS))
        return mix / mix.sum() @ (trail[1:] - trail[-1]) * (trail[-1] != 0)

    def minimise(self, penalty: Penalty, scale: np.ndarray, tolerance: float) -> None:
        """Descent crawls along correlated columns, so after each few sweeps it takes a leap.

        That is an extrapolation, until those have cost as much as Newton's step would.
        """
        working, lasso, ridge = penalty
        beta, trail, rounds = self.beta[working], np.empty((_SWEEPS + 1, len(working))), 0
        for _ in range(_MOST_ROUNDS):
            self.likelihood.design.progress.check()
            if self._descend(penalty, beta, tolerance, trail):
                break
            if (rounds := rounds + 1) > self._rounds_per_factor(int(np.count_nonzero(beta))):
                way, rounds = self._newton(penalty, beta), 0
            else:
                way = self._anderson(trail, scale[working])
            effect, pull, bend = self._along(working, way)
            shrunk = ridge * way
            if length := _best_length(beta, way, lasso, pull - shrunk @ beta, bend + shrunk @ way):
                beta += length * way
                self._advance(length * effect)
        self.beta[working] = beta


class ByMatrix(Quadratic):
    """The matrix is corrected after each step, and kept for as long as it foretells them well."""

    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__(likelihood)
        self._matrix = likelihood.curvature(self.point)

    def _touch(self, point: Point) -> None:
        super()._touch(point)
        self._score = self.likelihood.score(point)
        self._pull = self._score.copy()

    def move_to(self, point: Point, renew: bool = False) -> None:
        step, before = point.beta - self.point.beta, self._score
        self._touch(point)
        foretold, found = self._matrix @ step, before - self._score
        bend, true_bend = float(step @ foretold), float(step @ found)
        telling = bend > 1e-18 * point.deviance  # or else the scores differ by their rounding
        self.is_fresh = renew or (telling and abs(true_bend - bend) > _DRIFT * bend)
        if self.is_fresh:
            self._matrix = self.likelihood.curvature(point)
        elif telling:  # BFGS
            both = np.array([found, foretold])
            self._matrix += (both.T / [true_bend, -bend]) @ both

    def trial(self, length: float) -> Point:
        return self.likelihood.at(self.point.beta + length * (self.beta - self.point.beta))

    def pulls(self, which: np.ndarray) -> np.ndarray:
        return self._pull[which]

    def step(self) -> tuple[float, float]:
        step = self.beta - self.point.beta
        return float(self._score @ step), float((self._score - self._pull) @ step)

    def _descend(
        self, penalty: Penalty, beta: np.ndarray, tolerance: float, trail: np.ndarray
    ) -> bool:
        # Sweeps are so cheap here that they may as well go further.
        return descent.descend_by_matrix(
            self._matrix, self._pull, *penalty, beta, tolerance / 30, trail
        )

    def _along(self, working: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, float, float]:
        whole = np.zeros(len(self.beta))
        whole[working] = way
        effect = self._matrix @ whole
        return effect, float(self._pull @ whole), float(effect @ whole)

    def _advance(self, effect: np.ndarray) -> None:
        self._pull -= effect

    def _curvature(self) -> np.ndarray:
        return self._matrix

    def _rounds_per_factor(self, active: int) -> float:
        return active**2 / len(self.beta) / (3 * _BLAS_GAIN * _SWEEPS)


class ByRows(Quadratic):
    """Its curvature is a weight for each row, and is always fresh."""

    def __init__(self, likelihood: Likelihood) -> None:
        self._columns = likelihood.design.by_column()
        super().__init__(likelihood)

    def _touch(self, point: Point) -> None:
        super()._touch(point)
        likelihood = self.likelihood
        self._residuals = np.atleast_2d(likelihood.row_scores(point))
        self._change = np.zeros(self._residuals.shape)
        if likelihood.equations > 1:
            self._shares = np.minimum(point.rate, _LARGEST_SHARE)
            self._masses = likelihood.weight * self._shares
        else:
            self._shares = np.zeros(self._change.shape)
            self._masses = likelihood.row_curvatures(point)[None]
        self._weights = np.maximum(self._masses * (1 - self._shares), 1e-200)
        self._working = self._matrix = np.zeros(0)

    def move_to(self, point: Point, renew: bool = False) -> None:
        self._touch(point)

    def head_for(self, beta: np.ndarray) -> None:
        moved = np.flatnonzero(beta != self.beta)
        self._change += self._effect(moved, (beta - self.beta)[moved])
        self.beta = beta

    def trial(self, length: float) -> Point:
        point = self.point
        eta = point.eta + length * self._change.reshape(point.eta.shape)
        return self.likelihood.at(point.beta + length * (self.beta - point.beta), eta)

    def _effect(self, which: np.ndarray, moves: np.ndarray) -> np.ndarray:
        return descent.effects(self._columns, which, moves, len(self._change))

    def _spent(self, change: np.ndarray) -> np.ndarray:
        """How much of each row's score that change would use up."""
        if len(change) > 1:
            change = change - np.einsum("ki,ki->i", self.point.rate, change)
        return self._masses * change

    def pulls(self, which: np.ndarray) -> np.ndarray:
        return descent.sums(self._columns, which, self._residuals - self._spent(self._change))

    @cached_property
    def _single(self) -> tuple[np.ndarray, np.ndarray]:
        """The dense columns in single precision, and what each was divided by to fit in that."""
        dense = self._columns[0]
        sizes = np.sqrt(np.einsum("ij,ij->i", dense, dense)) + 1e-300
        return np.multiply(dense, 1 / sizes[:, None], out=np.empty(dense.shape, np.float32)), sizes

    def estimates(self, which: np.ndarray) -> np.ndarray:
        """Reading a large table is most of a lasso's time, and single precision halves that."""
        dense, places = self._columns[0], self._columns[-1]
        if dense.size < _LARGE or 3 * len(which) < len(self.beta):
            return self.pulls(which)
        left, (single, sizes) = self._residuals - self._spent(self._change), self._single
        largest, found = np.abs(left).max() or 1, np.empty((len(left), len(places)))
        found[:, : len(dense)] = (left / largest).astype(np.float32) @ single.T * (sizes * largest)
        found, flags = found[:, places].ravel()[which], places[which % len(places)] >= len(dense)
        found[flags] = descent.sums(self._columns, which[flags], left)
        return found

    def step(self) -> tuple[float, float]:
        change = self._change
        return float(np.vdot(self._residuals, change)), float(np.vdot(self._spent(change), change))

    def _descend(
        self, penalty: Penalty, beta: np.ndarray, tolerance: float, trail: np.ndarray
    ) -> bool:
        if penalty.working is not self._working:
            self._working = penalty.working
            self._sums = descent.sums_and_squares(
                self._columns, penalty.working, self._residuals, self._weights
            )
        rows, (scores, diagonal) = (self._weights, self._shares, self._change), self._sums
        return descent.descend_by_rows(
            self._columns, *rows, scores, diagonal, *penalty, beta, tolerance, trail
        )

    def _along(self, working: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, float, float]:
        effect = self._effect(working, way)
        spent = self._spent(effect)
        pull = np.vdot(self._residuals, effect) - np.vdot(spent, self._change)
        return effect, float(pull), float(np.vdot(spent, effect))

    def _advance(self, effect: np.ndarray) -> None:
        self._change += effect

    def _curvature(self) -> np.ndarray:
        if not self._matrix.size:
            self._matrix = self.likelihood.curvature(self.point)
        return self._matrix

    def _rounds_per_factor(self, active: int) -> float:
        design, equations, size = self.likelihood.design, len(self._change), len(self.beta)
        if size > MOST_COEFFICIENTS:
            return np.inf
        matrix = design.rows * (equations * design.entries) ** 2 + 100 * size**2
        sweep = design.rows * (equations + design.entries * active / design.width)
        return (matrix + active**3 / 3) / _BLAS_GAIN / (2 * sweep * _SWEEPS + _LEAP_WORK)


def quadratic_of(likelihood: Likelihood) -> Quadratic:
    """By matrix where a sweep of that is several times cheaper than one of the rows."""
    size, work = len(likelihood.origin.beta), likelihood.equations * likelihood.design.work
    cheaper = size**2 <= work
    if not likelihood.is_quadratic:  # the matrix will need renewing
        cheaper = 4 * size**2 <= work and likelihood.design.entries <= _MOST_RENEWED
    small = size <= _ALWAYS_A_MATRIX or (cheaper and size <= MOST_COEFFICIENTS)
    return ByMatrix(likelihood) if small else ByRows(likelihood)
