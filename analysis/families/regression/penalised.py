"""The elastic net's coefficients at one lambda after another, each starting from the last.

Each step minimises a quadratic model of the deviance, which needs only X'WX. That matrix is kept
for as long as it still gives quick convergence, so most lambdas cost one or two passes of the rows.
"""

import math

import numpy as np

from analysis.families.regression.algebra import block, solve
from analysis.families.regression.kernels.descent import descend
from analysis.families.regression.likelihood import Likelihood, Point
from analysis.families.regression.newton import maximise

_MOST_STEPS = 200
_MOST_ROUNDS = 300
_WIDEST_FACTORED, _MOST_GRADIENTS = 300, 40
_WORK_PER_ROUND = 1 << 27
_SLOW = 0.02  # if a step promises more than this share of what the last did, X'WX is renewed


class PathSolver:
    def __init__(self, likelihood: Likelihood, alpha: float, tolerance: float) -> None:
        """`tolerance` is a share of the null deviance."""
        self._likelihood, self._alpha, design = likelihood, alpha, likelihood.design
        self._total = float(likelihood.weight.sum())
        self.spreads = design.spreads(likelihood.weight)
        self._free = np.flatnonzero(self.spreads)
        self._scale = self.spreads[self._free]
        self._ridge_share = 1 - alpha
        if likelihood.is_quadratic:  # glmnet's convention
            y = (likelihood.y - likelihood.offset) / likelihood.exposure
            mean = np.average(y, weights=likelihood.weight)
            self._ridge_share /= (
                math.sqrt(np.average((y - mean) ** 2, weights=likelihood.weight)) or 1
            )
        self._move_to(maximise(likelihood, np.array([0])).point)
        self.null_deviance = self._point.deviance
        self._tolerance = tolerance * self.null_deviance / self._total
        self._renew()
        # Ridge never reaches zero, so like glmnet it starts where a trace of lasso would.
        self.largest_lambda = float(np.abs(self._pull()).max(initial=0)) / max(alpha, 1e-3)

    def _move_to(self, point: Point) -> None:
        self._point, self._score = point, self._likelihood.score(point) / self._total
        self._fresh = self._likelihood.is_quadratic

    def _renew(self) -> None:
        """The curvature of the standardised slopes, with the intercept always at its best."""
        information = self._likelihood.information(self._point)
        self._mass = information[0, 0] / self._total
        self._means = information[0, self._free] / information[0, 0]
        curvature = block(information, self._free) / self._total
        curvature -= self._mass * np.outer(self._means, self._means)
        curvature /= np.outer(self._scale, self._scale)
        self._curvature, self._fresh = curvature, True

    def _pull(self) -> np.ndarray:
        return (self._score[self._free] - self._means * self._score[0]) / self._scale

    def _newton_step(self, matrix: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """A large matrix is mostly flags, for which a few conjugate gradients are enough."""
        if len(matrix) > _WIDEST_FACTORED:
            from scipy.sparse.linalg import cg

            step, unfinished = cg(matrix, pull, rtol=1e-8, maxiter=_MOST_GRADIENTS)
            if not unfinished:
                return step
        return solve(matrix, pull, self._likelihood.design.progress)

    def _minimise_model(self, slopes: np.ndarray, lasso: float, ridge: float) -> np.ndarray:
        slopes, pull, curvature = slopes.copy(), self._pull(), self._curvature
        sweeps = min(max(_WORK_PER_ROUND // max(curvature.size, 1), 2), 30)
        for _ in range(_MOST_ROUNDS):
            self._likelihood.design.progress.check()
            if descend(curvature, pull, slopes, lasso, ridge, self._tolerance / 100, sweeps):
                break
            # Descent crawls along correlated columns, so jump to the best point with these signs.
            active = np.flatnonzero(slopes)
            own, matrix = slopes[active], block(curvature, active)
            matrix[np.diag_indices(len(active))] += ridge + 1e-10 * self._mass
            jump = self._newton_step(matrix, pull[active] - lasso * np.sign(own) - ridge * own)
            crossing = ((own + jump) * own < 0) & (lasso > 0)
            jump *= np.min(-own[crossing] / jump[crossing], initial=1)
            slopes[active] += jump
            pull -= jump @ curvature[active]
        return slopes

    def solve(self, penalty: float) -> tuple[np.ndarray, float] | None:
        """The coefficients of the centred design and their deviance, or None if they run away."""
        lasso, ridge, last = penalty * self._alpha, penalty * self._ridge_share, math.inf

        def price(beta: np.ndarray) -> float:
            slopes = beta[self._free] * self._scale
            return float(2 * lasso * np.abs(slopes).sum() + ridge * slopes @ slopes)

        for _ in range(_MOST_STEPS):
            point = self._point
            slopes = point.beta[self._free] * self._scale
            best = self._minimise_model(slopes, lasso * (1 + 1e-12), ridge)
            move, beta = best - slopes, point.beta.copy()
            beta[self._free] = best / self._scale
            beta[0] += self._score[0] / self._mass - self._means @ (move / self._scale)
            bend = float(move @ self._curvature @ move + self._score[0] ** 2 / self._mass)
            promised = bend + ridge * float(move @ move)
            if promised <= self._tolerance or self._likelihood.is_quadratic:
                gain = 2 * float(self._score @ (beta - point.beta)) - bend
                if self._likelihood.is_quadratic:
                    self._score = (
                        self._score - self._likelihood.gram @ (beta - point.beta) / self._total
                    )
                    self._point = Point(
                        beta, point.eta, point.rate, point.deviance - gain * self._total
                    )
                return beta, max(point.deviance - gain * self._total, 0.0)
            if promised > _SLOW * last and not self._fresh:
                self._renew()
                last = math.inf
                continue
            last, cost = promised, point.deviance / self._total + price(point.beta)
            for length in 0.5 ** np.arange(30):
                trial = self._likelihood.at(point.beta + length * (beta - point.beta))
                gained = cost - trial.deviance / self._total - price(trial.beta)
                if gained >= 0.2 * length * promised - 1e-14 * cost and not trial.overshoots(point):
                    break
            else:
                return None
            self._move_to(trial)
        return None
