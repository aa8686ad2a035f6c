"""The variances of the components, by marginal likelihood, and the coefficients given them."""

from typing import NamedTuple

import numpy as np

from analysis.families.additive.terms import SINGLE

_NEGLIGIBLE = 0.01  # a shape whose variance times its information is less is left at 0
_SPREAD = 2.0  # the standard deviation of the log variances of one kind
_DOUBT = 1.1  # what a wiggle's evidence is divided by. It halves what is fitted to pure noise
_VARIANCE_RANGE = 1e-12, 25.0  # the top keeps the odds of separated classes finite


class Posterior(NamedTuple):
    """Of the kept coefficients: its mean is `root @ whitened`, its covariance `root @ root.T`."""

    kept: np.ndarray
    root: np.ndarray
    whitened: np.ndarray
    # Per shape, twice the log likelihood's slope in its variance is `found - expected`.
    found: np.ndarray
    expected: np.ndarray


def posterior(gram: np.ndarray, right: np.ndarray, prior: np.ndarray) -> Posterior:
    """For the log likelihood right'u − u'(gram)u / 2, where u has independent variances `prior`.

    A fit solves some fifty of these, so it takes LAPACK's triangular inverse and no full one.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri

    expected = np.maximum(np.diag(gram), 0)
    kept = np.flatnonzero(prior * expected > _NEGLIGIBLE)
    if not len(kept):
        return Posterior(kept, np.zeros((0, 0)), np.zeros(0), right**2, expected)
    spread, rows = np.sqrt(prior[kept]), gram[kept]
    matrix = rows[:, kept] * spread
    matrix *= spread[:, None]
    # The factor keeps rounding from making the matrix indefinite where there is hardly any noise.
    np.fill_diagonal(matrix, 1 + np.diag(matrix) * (1 + 1e-11))
    factor, _ = dpotrf(matrix.T, lower=True, overwrite_a=True)
    root = dtrtri(factor, lower=True, overwrite_c=True)[0].T
    expected[kept] = np.maximum(1 - np.einsum("ij,ij->i", root, root), 0) / prior[kept]
    root *= spread[:, None]
    whitened = right[kept] @ root
    mean = root @ whitened
    left = right - mean @ rows
    left[kept] = mean / prior[kept]
    return Posterior(kept, root, whitened, left**2, expected)


def improved(
    variances: np.ndarray, kinds: np.ndarray, found: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """A step towards the most probable variances, where those of a kind are log-normal.

    By itself each would be multiplied by found / expected (MacKay, 1992; Wood and Fasiolo, 2017).
    That is weighed against the mean of its kind, so the many weak predictors of a small table
    share what they know about how large and how smooth effects are.
    """
    found = found / np.where(np.isin(kinds, ["level", "line", SINGLE]), 1, _DOUBT)
    found, expected = variances * found + 1e-12, variances * expected + 1e-12
    step = np.log(found / expected)
    # The curvature at which Newton's step in the log is that step.
    precision = np.divide(found - expected, 2 * step, out=expected / 2, where=np.abs(step) > 1e-6)
    alone, spread = np.log(variances) + step, _SPREAD**2
    weight, kind = 1 / (spread + 1 / precision), np.unique(kinds, return_inverse=True)[1]
    usual = (np.bincount(kind, weight * alone) / np.bincount(kind, weight))[kind]
    logs = np.where(kinds == SINGLE, alone, usual + (alone - usual) * weight * spread)
    change = np.clip(logs - np.log(variances), -3, 3)
    return np.clip(variances * np.exp(change), *_VARIANCE_RANGE)
