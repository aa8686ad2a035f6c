"""The elastic net's coefficients at one lambda after another, each starting from the last.

Each step minimises a quadratic model of the deviance, over the coefficients that the strong rule
(Tibshirani and others, 2012) expects to move. The others are checked at the end.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.families.regression.likelihood import Likelihood, Point
from analysis.families.regression.quadratic import ByRows, Penalty, quadratic_of

_MOST_STEPS = 200
_SLOW = 0.02  # if a step promises more than this share of what the last did, the model is renewed
_LEAST_ALPHA = 1e-3  # ridge never reaches zero, so like glmnet it starts where this lasso would


class Precision(NamedTuple):
    # The share of the deviance that the last step may promise. It is still taken, and leaves
    # a fiftieth of that or less.
    step: float
    sweep: float  # the share of the null deviance that one move of the last sweep may gain


EXACT, ROUGH = Precision(1e-12, 1e-14), Precision(1e-5, 3e-8)


class PathSolver:
    def __init__(self, likelihood: Likelihood, alpha: float, precision: Precision) -> None:
        self._likelihood, self._alpha, design = likelihood, alpha, likelihood.design
        self.spreads = np.tile(design.spreads(likelihood.weight), likelihood.equations)
        self._intercepts = np.arange(len(self.spreads)) % design.width == 0
        self._varies, self._scale = self.spreads > 0, self.spreads + self._intercepts
        total, ridge_share = float(likelihood.weight.sum()), 1 - alpha
        if likelihood.is_quadratic:  # glmnet's convention
            y = (likelihood.y - likelihood.offset) / likelihood.exposure
            mean = np.average(y, weights=likelihood.weight)
            ridge_share /= math.sqrt(np.average((y - mean) ** 2, weights=likelihood.weight)) or 1
        self._unit_lasso = total * alpha * self.spreads
        self._unit_ridge = total * ridge_share * self.spreads**2
        self._model, self.null_deviance = quadratic_of(likelihood), likelihood.origin.deviance
        self._converge(self._penalty(self._intercepts, 0.0), EXACT)
        self._precision, self.null_deviance = precision, self._deviance()
        # Per coefficient at zero, the lambda × alpha below which it would move.
        self._thresholds, self._unit_pull = np.zeros(len(self.spreads)), total * self.spreads
        self._check(self._model.pulls, self._varies)
        self.largest_lambda = float(self._thresholds.max()) / max(alpha, _LEAST_ALPHA)
        self._found = [(self.largest_lambda, self._model.beta.copy())]

    def _penalty(self, working: np.ndarray, penalty: float) -> Penalty:
        at = np.flatnonzero(working)
        return Penalty(at, penalty * self._unit_lasso[at], penalty * self._unit_ridge[at])

    def _deviance(self) -> float:
        score, bend = self._model.step()
        return max(self._model.point.deviance - 2 * score + bend, 0.0)

    def _check(self, pulls: Callable[[np.ndarray], np.ndarray], chosen: np.ndarray) -> None:
        if len(at := np.flatnonzero(chosen)):
            self._thresholds[at] = np.abs(pulls(at)) / self._unit_pull[at]

    def _advance(self, penalty: Penalty, promised: float, halvings: int, renew: bool) -> bool:
        """Moves the model as far towards its `beta` as keeps a fair part of the promise."""
        model, (working, lasso, ridge) = self._model, penalty

        def cost(point: Point) -> float:
            beta = point.beta[working]
            return point.deviance + float(2 * lasso @ np.abs(beta) + ridge * beta @ beta)

        start = cost(model.point)
        for length in (0.5**count for count in range(halvings + 1)):
            trial = model.trial(length)
            enough = start - cost(trial) >= 0.2 * length * promised - 1e-13 * start
            if enough and not trial.overshoots(model.point):
                model.move_to(trial, renew)
                return True
        return False

    def _converge(self, penalty: Penalty, precision: Precision) -> bool:
        model, last = self._model, math.inf
        finest = precision.sweep * self.null_deviance
        if self._likelihood.is_quadratic:
            model.minimise(penalty, self._scale, finest)
            return True
        for _ in range(_MOST_STEPS):
            # There is no use in the exact minimum of a model that is about to be replaced.
            tolerance = max(finest, min(ROUGH.sweep * self.null_deviance, 1e-6 * last))
            model.minimise(penalty, self._scale, tolerance)
            move = (model.beta - model.point.beta)[penalty.working]
            promised = model.step()[1] + float(penalty.ridge * move @ move)
            if promised <= precision.step * (model.point.deviance + 1e-3 * self.null_deviance):
                if tolerance <= finest:
                    return True
                last = 0.0
                continue
            slow = promised > _SLOW * last > 0 and not model.is_fresh
            if not self._advance(penalty, promised, 30, slow):
                if model.is_fresh:
                    return False
                model.move_to(model.point, renew=True)
            last = promised
        return False

    def _extrapolate(self, model: ByRows, penalty: float, prices: Penalty) -> None:
        """Goes on as the path has been going, which saves about half of the sweeps."""
        (earlier, before), (latest, beta) = self._found
        guess = beta + min((latest - penalty) / (earlier - latest), 1.0) * (beta - before)
        guess[(guess * beta <= 0) & (self._unit_lasso > 0)] = 0
        model.head_for(guess)
        if not self._likelihood.is_quadratic and not self._advance(prices, 0.0, 0, False):
            model.head_for(beta.copy())

    def solve(self, penalty: float) -> tuple[np.ndarray, float] | None:
        """The coefficients of the centred design and their deviance, or None if they run away.

        Each lambda must be below the last.
        """
        model, alpha, latest = self._model, self._alpha, self._found[-1][0]
        if penalty >= self.largest_lambda and alpha >= _LEAST_ALPHA:
            return model.beta.copy(), self.null_deviance
        likely = self._varies & (self._thresholds >= alpha * (2 * penalty - max(latest, penalty)))
        working = likely | self._intercepts | (model.beta != 0) | (model.point.beta != 0)
        prices = self._penalty(working, penalty)
        if isinstance(model, ByRows) and len(self._found) > 1 and self._found[0][0] > latest:
            self._extrapolate(model, penalty, prices)
        while self._converge(prices, self._precision):
            self._check(model.estimates, self._varies & (model.beta == 0))
            self._check(model.pulls, (self._thresholds > 0.99 * alpha * penalty) & ~working)
            missed = (self._thresholds > alpha * penalty) & ~working
            if not missed.any():
                self._found = [self._found[-1], (penalty, model.beta.copy())]
                return self._found[-1][1], self._deviance()
            working |= missed
            prices = self._penalty(working, penalty)
        return None
