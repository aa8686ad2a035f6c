"""Maximum likelihood by Fisher scoring, in which no step may raise the deviance."""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.families.regression.algebra import Factored, solve
from analysis.families.regression.likelihood import Likelihood, Point

MOST_ITERATIONS = 200
TOLERANCE = 1e-11  # the gain that the next step promises, as a share of the deviance
_STALL_TOLERANCE = 1e-8
_MOST_HALVINGS = 60
_WORST_START = 40.0  # see Point.overshoots
LARGEST_THETA = 1e6
MANY_COEFFICIENTS = 400


@dataclass(frozen=True, eq=False)
class Solution:
    columns: np.ndarray  # those with a coefficient
    point: Point
    converged: bool
    iterations: int
    step: np.ndarray  # the last; it stays large along coefficients that have no finite value

    @property
    def deviance(self) -> float:
        return self.point.deviance


class _Steps:
    """With many coefficients, forming and factoring the information is nearly all the work. So
    one factor serves the next steps too, as the preconditioner of conjugate gradients."""

    def __init__(self, likelihood: Likelihood, columns: np.ndarray, penalty: np.ndarray) -> None:
        self._likelihood, self._columns, self._penalty = likelihood, columns, penalty
        self._free = likelihood.parameters(columns)
        self._earlier: Factored | None = None

    def forget(self) -> None:
        self._earlier = None

    def exact(self, point: Point, score: np.ndarray) -> np.ndarray:
        self.forget()  # so that two are never in memory
        progress = self._likelihood.design.progress
        curvature = self._likelihood.information(point, self._columns)
        curvature[np.diag_indices(len(score))] += self._penalty[self._free]
        if len(score) < MANY_COEFFICIENTS:
            return solve(curvature, score, progress)
        self._earlier = Factored(curvature, progress)
        return self._earlier.solve(score)

    def rough(self, point: Point, score: np.ndarray) -> np.ndarray | None:
        if self._earlier is None:
            return None
        information_times, whole = self._likelihood.information_times(point), 0 * point.beta

        def times(vector: np.ndarray) -> np.ndarray:
            self._likelihood.design.progress.check()
            whole[self._free] = vector
            return (information_times(whole) + self._penalty * whole)[self._free]

        return self._earlier.solve_near(times, score)


def maximise(
    likelihood: Likelihood,
    columns: np.ndarray,
    start: np.ndarray | None = None,
    ridge: np.ndarray | None = None,
) -> Solution:
    """`start` is used if it beats the overall mean. `ridge` adds Σ ridge × β² to the deviance."""
    free, point = likelihood.parameters(columns), likelihood.origin
    scale, step = point.deviance, np.zeros(len(point.beta))
    penalty = np.zeros(len(step)) if ridge is None else ridge
    if start is not None:
        step[free] = start[free]
        given = likelihood.at(step.copy())
        point = given if given.deviance < point.deviance and given.worst < _WORST_START else point

    def cost(at: Point) -> float:
        return at.deviance + float(penalty @ at.beta**2)

    steps = _Steps(likelihood, columns, penalty)
    for iteration in range(1, MOST_ITERATIONS + 1):
        likelihood.design.progress.check()
        with np.errstate(all="ignore"):
            score = (likelihood.score(point) - penalty * point.beta)[free]
            rough, size = steps.rough(point, score), point.deviance + 1e-4 * scale
            if rough is None or not score @ rough > TOLERANCE * size:
                rough = None  # only an exact step may end it
            step[free] = steps.exact(point, score) if rough is None else rough
            promised = float(score @ step[free])
        if not math.isfinite(promised + size):
            break
        if promised <= TOLERANCE * size:
            last = likelihood.at(point.beta + step)
            point = last if cost(last) <= cost(point) + TOLERANCE * size else point
            return Solution(columns, point, True, iteration, step)
        for length in 0.5 ** np.arange(_MOST_HALVINGS):
            likelihood.design.progress.check()
            trial = likelihood.at(point.beta + length * step)
            # Asking for a fair part of the promise also ends the zigzag of a heavy-tailed fit.
            if cost(point) - cost(trial) >= 0.4 * length * promised and not trial.overshoots(point):
                point = trial
                break
        else:
            if rough is not None:
                steps.forget()
                continue
            return Solution(columns, point, promised <= _STALL_TOLERANCE * size, iteration, step)
        if ridge is None and point.deviance < likelihood.separating_deviance:
            return Solution(columns, point, True, iteration, step)
    return Solution(columns, point, False, iteration, step)


def _best_theta(likelihood: Likelihood, point: Point) -> float:
    from scipy.optimize import brentq
    from scipy.special import digamma

    y, mean, weight = likelihood.y, likelihood.mean(point), likelihood.weight
    counts, which = np.unique(y, return_inverse=True)
    mass = np.bincount(which, weight)

    def slope(log_theta: float) -> float:
        likelihood.design.progress.check()
        theta = math.exp(log_theta)
        rest = (mean - y) / (mean + theta) - np.log1p(mean / theta)
        return float(mass @ (digamma(counts + theta) - digamma(theta)) + np.sum(weight * rest))

    low, high = math.log(1e-8), math.log(LARGEST_THETA)
    if slope(high) >= 0:
        return LARGEST_THETA
    return math.exp(low if slope(low) <= 0 else brentq(slope, low, high, xtol=1e-10))


def at_parameter(
    likelihood: Likelihood, near: Solution, value: float
) -> tuple[Likelihood, Solution]:
    distribution = replace(likelihood.distribution, parameter=value)
    likelihood = Likelihood(
        likelihood.design, likelihood.target, likelihood.offset, distribution, likelihood.link
    )
    return likelihood, maximise(likelihood, near.columns, near.point.beta)


def _in_turn(likelihood: Likelihood, solution: Solution) -> tuple[Likelihood, Solution]:
    """Theta and the coefficients in turn, until theta settles."""
    for _ in range(MOST_ITERATIONS):
        old, theta = likelihood.distribution, _best_theta(likelihood, solution.point)
        if not solution.converged or math.isclose(
            1 / theta, 1 / old.parameter, rel_tol=1e-7, abs_tol=1e-9
        ):
            return likelihood, solution
        likelihood, solution = at_parameter(likelihood, solution, theta)
    return likelihood, replace(solution, converged=False)


def with_best_theta(likelihood: Likelihood, solution: Solution) -> tuple[Likelihood, Solution]:
    """For the negative binomial. Poisson can be a local peak, so it must beat a second start."""
    fits = [_in_turn(likelihood, solution)]
    if fits[0][0].distribution.parameter == LARGEST_THETA or not fits[0][1].converged:
        fits.append(_in_turn(*at_parameter(likelihood, solution, 1.0)))

    def rank(fit: tuple[Likelihood, Solution]) -> tuple[bool, float]:
        return fit[1].converged, fit[0].log_likelihood(fit[1].point) or 0.0

    return max(fits, key=rank)
