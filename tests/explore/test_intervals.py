"""Intervals against R's answers, and by how often they hold the truth in synthetic bands."""

import numpy as np
import pytest
from pytest import approx

from analysis.data.target import Target
from analysis.explore.intervals import rate_interval

BANDS, ROWS = 1000, 300


def interval(y, weight=1.0, exposure=1.0, is_share=False, groups=None, bands=1):
    y = np.ravel(y).astype(float)
    target = Target(y, *(np.ravel(x) * np.ones(len(y)) for x in (weight, exposure)))
    codes = np.arange(len(y)) * bands // len(y)
    return np.squeeze(rate_interval(codes, bands, target, is_share, groups))


def test_a_share_is_as_prop_test_without_correction():
    in_r = approx([0.05236875, 0.36041886], 1e-6)
    assert interval([1] * 3 + [0] * 17, is_share=True) == in_r
    assert interval([1, 0], [3, 17], is_share=True) == in_r


def test_a_count_is_as_poisson_test():
    assert interval([1] * 3 + [0] * 17, exposure=0.5) == approx([0.06186721, 0.87672731], 1e-6)
    assert interval([0] * 20, exposure=0.5) == approx([0, 0.3688879], 1e-6)


def test_a_mean_is_as_t_test():
    assert interval([4, 7, 5, 9, 6]) == approx([3.811612, 8.588388], 1e-6)


def test_one_row_or_no_weight_gives_no_interval():
    assert np.isnan(interval([2.5])).all()
    found = interval([4, 7, 5, 9], [1, 1, 0, 0], bands=2)
    assert np.isfinite(found[:, 0]).all() and np.isnan(found[:, 1]).all()


@pytest.mark.parametrize("kind", ["share", "count", "overdispersed", "amount", "mean"])
@pytest.mark.parametrize("copies", [1, 4])
def test_about_95_in_100_hold_the_truth(kind, copies):
    rng, shape = np.random.default_rng(0), (BANDS, ROWS)
    weight, exposure = rng.uniform(0.2, 3, shape), rng.uniform(0.1, 1, shape)
    claims = rng.poisson(0.3 * exposure)
    y, truth, exposure = {
        "share": (rng.random(shape) < 0.1, 0.1, np.ones(shape)),
        "count": (claims, 0.3, exposure),
        "overdispersed": (rng.poisson(20 * exposure * rng.gamma(2, 0.5, shape)), 20, exposure),
        "amount": (rng.gamma(claims, 1000), 300, exposure),
        "mean": (rng.normal(-5, weight**-0.5), -5, np.ones(shape)),
    }[kind]
    groups = np.repeat(np.arange(y.size), copies) if copies > 1 else None
    rows = (np.repeat(each, copies) for each in (y, weight, exposure))
    low, high = interval(*rows, kind == "share", groups, BANDS)
    assert 0.925 < np.mean((low <= truth) & (truth <= high)) < 0.98
