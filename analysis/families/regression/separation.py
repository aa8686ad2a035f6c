"""Classes that the predictors tell apart, for which no coefficients are best."""

import math

import numpy as np

from analysis.families.regression.algebra import log_determinant
from analysis.families.regression.likelihood import Likelihood
from analysis.families.regression.newton import Solution, maximise

_RIDGES = 10.0 ** -np.arange(13)  # the first is a standard normal prior on standardised columns
_MISPLACED_SHARE = 0.005
_SEPARATED_SHARE = 0.9
_DECISIVE = 20  # twice the log of a Bayes factor


def separates(likelihood: Likelihood, solution: Solution) -> bool:
    """Whether nearly every row's class is given away, so that no coefficient means anything."""
    if likelihood.distribution.name not in ("binomial", "multinomial"):
        return False
    if solution.deviance < likelihood.separating_deviance:
        return True
    escaping = likelihood.escaping(solution.point, solution.step)
    return bool(escaping.mean() > _SEPARATED_SHARE)


def _price(likelihood: Likelihood, solution: Solution, ridge: np.ndarray) -> float:
    """What Laplace's approximation adds to the deviance, to give -2 log of the evidence."""
    own = ridge[likelihood.parameters(solution.columns)]
    curvature = likelihood.information(solution.point, solution.columns) + np.diag(own)
    narrowing = log_determinant(curvature, likelihood.design.progress) - np.log(own[own > 0]).sum()
    return float(narrowing + ridge @ solution.point.beta**2 / likelihood.weight.mean())


def lightly_ridged(likelihood: Likelihood, separated: Solution) -> Solution:
    """With the heaviest of the ridges that leaves the classes apart, if the evidence allows it.

    No one ridge is light for all: a long tail stretches a column's standard deviation far beyond
    the gap in which the classes part. But with nearly as many coefficients as rows they part by
    chance, and a light ridge would only learn the noise.
    """
    weight, classes = likelihood.weight, np.rint(likelihood.y).astype(int)
    unit = np.tile(likelihood.design.spreads(weight) ** 2 * weight.mean(), likelihood.equations)

    def misplaced(solution: Solution) -> np.ndarray:
        return np.bincount(classes, weight * likelihood.misplaced(solution.point))

    allowed = misplaced(separated) + _MISPLACED_SHARE * np.bincount(classes, weight)
    solution = maximise(likelihood, separated.columns, ridge=_RIDGES[0] * unit)
    likeliest, least = solution, math.inf
    for at, ridge in enumerate(_RIDGES):
        if at:
            lighter = maximise(likelihood, solution.columns, solution.point.beta, ridge * unit)
            if not lighter.converged:
                continue
            solution = lighter
        price = _price(likelihood, solution, ridge * unit)
        cost = price + solution.deviance / weight.mean()
        if cost < least:
            likeliest, least = solution, cost
        if price > least + _DECISIVE:  # it only grows from here
            return likeliest
        if np.all(misplaced(solution) <= allowed):
            return solution if cost <= least + _DECISIVE else likeliest
    return likeliest
