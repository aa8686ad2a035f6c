"""The gain of a split, and a node's totals and risk."""

import math

import numpy as np

from analysis.core.compiled import inlined
from analysis.tree.kernels.machine import borrowing
from analysis.tree.kernels.records import (
    BIN_MASS,
    BINARY_ENTROPY,
    BINARY_GINI,
    GINI,
    MASS,
    POISSON,
    RESPONSE,
    RISK_BRIER,
    RISK_DEVIANCE,
    RISK_SQUARES,
    SQUARES,
    SUMS,
    WEIGHT,
    Rules,
)


@inlined
def log_ratio(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0 and expected > 0 else 0.0


@inlined
def gain_bound(criterion: int, mean: float) -> float:
    """No gain exceeds this multiple of the sum of squares between the two sides.

    For the likelihoods that is Kullback-Leibler ≤ chi-squared, which spares most logarithms.
    """
    if criterion == SQUARES:
        return 1.0
    if criterion == BINARY_GINI:
        return 2.0
    return 2 / mean if criterion == POISSON else 1 / (mean * (1 - mean))


@inlined
def mean_gain(criterion: int, left: float, excess: float, mass: float, mean: float) -> float:
    """`left` is the left side's mass, and `excess` its sum of deviations from `mean`."""
    right = mass - left
    if left <= 0 or right <= 0:
        return 0.0
    if criterion <= BINARY_GINI:
        return gain_bound(criterion, mean) * excess * excess * mass / (left * right)
    events = log_ratio(left * mean + excess, left * mean)
    events += log_ratio(right * mean - excess, right * mean)
    if criterion == BINARY_ENTROPY:
        others = log_ratio(left * (1 - mean) - excess, left * (1 - mean))
        return events + others + log_ratio(right * (1 - mean) + excess, right * (1 - mean))
    return 2 * events


@inlined
def class_term(criterion: int, mass: float) -> float:
    return mass * mass if criterion == GINI else log_ratio(mass, 1.0)


@inlined
def purity(criterion: int, terms: float, mass: float) -> float:
    """Minus mass × impurity, apart from a part that is the same before and after a split."""
    return terms / mass if criterion == GINI else terms - log_ratio(mass, 1.0)


@inlined
def sums_gain(criterion: int, sums: np.ndarray) -> float:
    """The gain among classes, from two histogram rows: the left side's, and that of both sides."""
    left, mass = sums[0, BIN_MASS], sums[1, BIN_MASS]
    if left <= 0 or mass - left <= 0:
        return 0.0
    left_terms = right_terms = terms = 0.0
    for k in range(SUMS, sums.shape[1]):
        left_terms += class_term(criterion, sums[0, k])
        right_terms += class_term(criterion, sums[1, k] - sums[0, k])
        terms += class_term(criterion, sums[1, k])
    after = purity(criterion, left_terms, left) + purity(criterion, right_terms, mass - left)
    return after - purity(criterion, terms, mass)


@borrowing
def class_risk(totals: np.ndarray, rules: Rules) -> float:
    classes = len(totals)
    mass = squares = 0.0
    for k in range(classes):
        mass += totals[k] * rules.class_scale[k]
        squares += (totals[k] * rules.class_scale[k]) ** 2
    if rules.risk == RISK_BRIER:
        return max(mass - squares / mass, 0.0) if mass > 0 else 0.0
    least = np.inf
    for predicted in range(classes):
        loss = 0.0
        for actual in range(classes):
            loss += totals[actual] * rules.class_scale[actual] * rules.loss[actual, predicted]
        least = min(least, loss)
    return least


@borrowing
def summarise(
    target: np.ndarray, rules: Rules, pairs: np.ndarray, totals: np.ndarray
) -> tuple[float, float, float, float]:
    """Fill a node's `totals`, and the `pairs` for its split search.

    Totals are the weight of each class, or else the mass and the mass-weighted sum.
    Returns the weight, the risk, the mean response, and the size of a gain that is only rounding.
    """
    weight = mass = total = first = second = 0.0
    varies = False
    for row in range(len(target)):
        response = target[row, RESPONSE]
        weight += target[row, WEIGHT]
        mass += target[row, MASS]
        total += target[row, MASS] * response
        first += target[row, WEIGHT] * (1 - response)  # of two classes
        second += target[row, WEIGHT] * response
        varies |= response != target[0, RESPONSE]
    mean = total / mass if varies or not len(target) else target[0, RESPONSE]
    squares = 0.0
    for row in range(len(target)):
        deviation = target[row, RESPONSE] - mean
        squares += target[row, MASS] * deviation * deviation
        pairs[row, 0] = target[row, MASS]
        pairs[row, 1] = (
            target[row, RESPONSE] if rules.criterion >= GINI else target[row, MASS] * deviation
        )
    if rules.risk == RISK_SQUARES:
        totals[0], totals[1] = mass, total
        return weight, squares, mean, 1e-11 * squares
    if rules.risk == RISK_DEVIANCE:
        totals[0], totals[1] = mass, total
        rate = (total + rules.prior_events) / (mass + rules.prior_exposure)
        half = rate * mass - total
        for row in range(len(target)):
            half += target[row, MASS] * log_ratio(target[row, RESPONSE], rate)
        return weight, max(2 * half, 0.0), mean, 1e-11 * total if total > 0 else np.inf
    if len(totals) == 2:
        totals[0], totals[1] = first, second
    else:
        totals[:] = 0
        for row in range(len(target)):
            totals[int(target[row, RESPONSE])] += target[row, WEIGHT]
    return weight, class_risk(totals, rules), mean, 1e-11 * mass
