"""The regression that turns several scores into one prediction, with no weight below zero."""

from dataclasses import dataclass

import numpy as np

from analysis.data.target import Target
from analysis.metrics.errors import softmax
from analysis.models.training import Outcome


@dataclass(frozen=True, eq=False)
class Blend:
    """Multinomial logistic for classes, Poisson for counts, and otherwise least squares."""

    weights: np.ndarray  # per source
    intercepts: np.ndarray  # per class, or one
    logarithmic: bool = False

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """`scores` are [row, class or 1, source]."""
        linear = self.intercepts + np.sum(scores * self.weights, axis=2)
        if len(self.intercepts) > 1:
            return softmax(linear)
        return np.exp(linear[:, 0]) if self.logarithmic else linear[:, 0]

    def check(self, sources: int, outcome: Outcome) -> None:
        width = max(len(outcome.classes), 1)
        if (self.weights.shape, self.intercepts.shape) != ((sources,), (width,)):
            raise ValueError("a blend does not fit its sources")


def _least_squares(scores: np.ndarray, response: np.ndarray, shares: np.ndarray) -> Blend:
    from scipy.optimize import nnls

    centres, mean = (np.average(each, axis=0, weights=shares) for each in (scores, response))
    root = np.sqrt(shares) / (np.std(response) or 1)
    weights, _ = nnls((scores - centres) * root[:, None], (response - mean) * root)
    return Blend(weights, np.array([mean - centres @ weights]))


def fit_blend(scores: np.ndarray, target: Target, outcome: Outcome, least: float = 0.0) -> Blend:
    """Every row must have weight. `least` bounds the weights for classes and counts."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    (_, width, sources), shares = scores.shape, target.weight / target.weight.sum()
    if not (outcome.classes or outcome.counts):
        return _least_squares(scores[:, 0], target.response, shares)
    if outcome.classes:
        # Platt's targets, a little short of 0 and 1, keep the weights finite if classes separate.
        # Classes are counted in one unit of weight, so that the doubt leaves their shares alone.
        codes = target.response.astype(int)
        totals = np.bincount(codes, shares)[codes]
        counts = totals / np.min(totals / np.bincount(codes)[codes])
        doubt = 1 / (counts[:, None] + width)
        actual = doubt + np.eye(width)[codes] * (1 - width * doubt)
    else:
        actual = target.response[:, None]
    centres = scores.mean(axis=0)
    centred, size = scores - centres, float(np.sum(shares[:, None] * actual)) or 1.0

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        linear = parameters[sources:] + np.sum(centred * parameters[:sources], axis=2)
        if outcome.classes:
            logs = log_softmax(linear, axis=1)
        else:
            logs = np.minimum(linear + np.log(target.exposure * size)[:, None], 500)
        expected, weight = np.exp(logs), shares[:, None] / size
        excess = weight * (expected - actual)
        slopes = np.append(np.einsum("ik,iks->s", excess, centred), excess.sum(axis=0))
        return float(np.sum(weight * (expected - actual * logs))), slopes

    start = np.append(np.full(sources, 1 / sources), np.zeros(width))
    bounds = [(least, None)] * sources + [(None, None)] * width
    tight = {"ftol": 1e-13, "gtol": 1e-8}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=tight).x
    weights, level = found[:sources], np.log(size) * outcome.counts
    return Blend(weights, found[sources:] + level - centres @ weights, outcome.counts)
