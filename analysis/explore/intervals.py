"""The 95% interval of a share, a rate or a mean, in each band of the rows."""

from typing import NamedTuple

import numpy as np

from analysis.data.target import Target

TAIL = 0.025
FEW_CLAIMS = 30


class Interval(NamedTuple):
    """NaN where a band has too few rows to tell."""

    low: np.ndarray
    high: np.ndarray


class _Sums(NamedTuple):
    """Per band, over its independent units: rows, or groups of them."""

    units: np.ndarray
    claims: np.ndarray  # the units whose amount is not zero
    total: np.ndarray
    volume: np.ndarray
    variance: np.ndarray  # of the total, from the units' residuals about the band's rate
    even_units: np.ndarray  # Kish's: so many of equal volume would tell as much


def _sums(codes: np.ndarray, count: int, target: Target, groups: np.ndarray | None) -> _Sums:
    amount, volume = target.weight * target.response, target.weight * target.exposure
    if groups is not None:
        cells, cell = np.unique(groups.astype(np.int64) * count + codes, return_inverse=True)
        codes, amount, volume = cells % count, np.bincount(cell, amount), np.bincount(cell, volume)
    units, claims, total, whole, squares = (
        np.bincount(codes, each, count)
        for each in (volume > 0, amount != 0, amount, volume, volume**2)
    )
    residuals = np.bincount(codes, (amount - volume * (total / whole)[codes]) ** 2, count)
    variance = np.where(units > 1, residuals * units / (units - 1), np.nan)
    return _Sums(units, claims, total, whole, variance, whole**2 / squares)


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.rint(values)))


def _of_shares(sums: _Sums, weight: np.ndarray, is_grouped: bool) -> Interval:
    """Wilson's. Whole weights are numbers of trials, as in a binomial GLM."""
    from scipy.special import ndtri

    share = np.clip(sums.total / sums.volume, 0, 1)
    trials = sums.volume if _is_whole(weight) else sums.even_units
    if is_grouped:  # as many independent trials as would vary this much
        varies = (sums.variance > 0) & (share > 0) & (share < 1)
        alike = share * (1 - share) * sums.volume**2 / sums.variance
        trials = np.minimum(trials, np.where(varies, alike, sums.even_units))
    pull = ndtri(TAIL) ** 2 / trials
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(*(np.clip((share + pull / 2 + x) / (1 + pull), 0, 1) for x in (-reach, reach)))


def _of_rates(sums: _Sums, target: Target) -> Interval:
    """Fay and Feuer's (1997): a gamma of the total's mean and variance, with one more claim for
    the upper end. For counts that vary no more than Poisson's, it is the exact Poisson interval.
    """
    from scipy.special import gammaincinv

    def quantile(mean: np.ndarray, variance: np.ndarray, share: float) -> np.ndarray:
        found = gammaincinv(mean**2 / variance, share) * variance / mean
        return np.where(variance > 0, found, mean) / sums.volume

    # Variance over mean is the size of the claims that a Poisson count of them would need.
    known = sums.variance > 0
    usual = sums.variance[known].sum() / sums.total[known].sum()
    size = np.where(known, sums.variance / sums.total, usual)
    # A band with few claims may have been spared a large one, so the others have a say.
    another = np.where(sums.claims < FEW_CLAIMS, np.fmax(size, usual), size)
    if _is_whole(target.response):
        least = np.average(target.weight, weights=target.weight * target.exposure)
        size, another = np.fmax(size, least), np.fmax(another, least)
    variance = size * sums.total
    low = quantile(sums.total, variance, TAIL)
    high = quantile(sums.total + another, variance + another**2, 1 - TAIL)
    return Interval(np.where(np.isnan(high), np.nan, low), high)


def _of_means(sums: _Sums, least: float) -> Interval:
    from scipy.special import stdtrit

    reach = stdtrit(sums.units - 1, 1 - TAIL) * np.sqrt(sums.variance)
    low, high = ((sums.total + x) / sums.volume for x in (-reach, reach))
    return Interval(np.maximum(low, least), high)


def rate_interval(
    codes: np.ndarray, count: int, target: Target, is_share: bool, groups: np.ndarray | None = None
) -> Interval:
    """Of Σ weight × response / Σ weight × exposure, in each of `count` bands.

    Rows with the same code in `groups` are not independent of each other.
    """
    if not (used := target.weight > 0).any():
        return Interval(*np.full((2, count), np.nan))
    if not used.all():
        codes, target = codes[used], target.take(used)
        groups = None if groups is None else groups[used]
    with np.errstate(all="ignore"):
        sums, y = _sums(codes, count, target, groups), target.response
        if is_share:
            return _of_shares(sums, target.weight, groups is not None)
        if y.min() < 0:
            return _of_means(sums, -np.inf)
        is_skewed = y.std() >= y.mean() or np.any(target.exposure != 1)
        return _of_rates(sums, target) if is_skewed else _of_means(sums, 0)
