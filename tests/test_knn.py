"""k-nearest neighbours, against scikit-learn's own estimators and by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

from analysis.core.errors import InputError
from analysis.families import knn
from analysis.prepare.partition import Part, Partition
from tests.tables import fit, mixed_table, predict, table_of

TABLE = mixed_table(600, missing=0)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("weighting", ["uniform", "distance"])
@pytest.mark.parametrize("target", ["grade", "amount"])
def test_it_predicts_as_scikit_learn_does_on_standardised_numbers(target, weighting, metric):
    options = {"k": 7, "weighting": weighting, "metric": metric}
    model = fit(TABLE, target, "knn", predictors=("x", "z"), partition=Partition(), **options)
    x, y = np.column_stack([TABLE[name].values for name in "xz"]), TABLE[target].values
    x, test = StandardScaler().fit(x[model.rows]).transform(x), model.parts == Part.TEST
    kind = KNeighborsClassifier if target == "grade" else KNeighborsRegressor
    peer = kind(7, weights=weighting, metric=metric).fit(x[model.rows], y[model.rows])
    expected = peer.predict_proba(x[test]) if target == "grade" else peer.predict(x[test])
    assert_allclose(predict(model, TABLE)[test], expected)


def test_tied_rows_all_vote_so_a_sorted_file_is_not_biased():
    table = table_of(plan=list("ab") * 50, y=["no"] * 70 + ["yes"] * 30)
    assert_allclose(predict(fit(table, "y", "knn", k=3), table)[:, 1], 0.3)


def test_a_rate_is_the_neighbours_events_over_their_exposure_and_never_zero():
    table = table_of(x=[0, 1, 10, 11], n=[0, 0, 3, 1], years=[1, 3, 2, 2])
    rates = predict(fit(table, "n", "knn", exposure="years", k=2), table)
    assert_allclose(rates[[0, 2]], [(0 + 1) / (4 + 2), (4 + 1) / (4 + 2)])


def test_k_is_small_for_a_sharp_pattern_and_large_for_noise():
    rng = np.random.default_rng(0)
    x = rng.random(1000)
    table = table_of(x=x, sharp=np.sin(60 * x), noise=rng.normal(size=1000))
    sharp, noise = (fit(table, y, "knn", predictors=["x"]).fitted.k for y in ("sharp", "noise"))
    assert sharp <= 3 and noise >= 100


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(knn, "MOST_ROWS", 500)
    with pytest.raises(InputError, match="at most 500 training rows"):
        fit(TABLE, "yes", "knn")


@pytest.mark.parametrize("k", [1, 5, 25])
def test_all_of_many_tied_rows_vote(k):
    rng = np.random.default_rng(1)
    flags, y = rng.integers(0, 2, (12, 700)), rng.normal(size=700)
    table = table_of(**{f"f{at}": np.take(["a", "b"], x) for at, x in enumerate(flags)}, y=y)
    model = fit(table, "y", "knn", partition=Partition(keeps_ties=False), k=k)
    unlike = (flags[:, :, None] != flags[:, None, model.rows]).sum(axis=0)
    votes = unlike <= np.sort(unlike, axis=1)[:, k - 1, None]
    assert_allclose(predict(model, table), votes @ y[model.rows] / votes.sum(axis=1))


@pytest.mark.parametrize("trouble", ["none", "ties", "far", "close"])
def test_single_precision_changes_no_neighbour(trouble):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8, 2600))
    if trouble == "ties":
        x = x.round()
    elif trouble == "far":
        x[0, 2500:] += 3000
    elif trouble == "close":  # two clumps, within which single precision tells nothing apart
        x = np.sign(x[0]) + 1e-4 * x
    table = table_of(y=rng.normal(size=2600), **{f"x{at}": each for at, each in enumerate(x)})
    model = fit(table.take(np.arange(2500)), "y", "knn", k=9)
    sieved = predict(model, table.take(np.arange(2300, 2600)))
    features = model.fitted.scaling.dense(x)
    distances = cdist(features[2300:], features[:2500])
    near = distances <= np.sort(distances)[:, 8:9] + 1e-6
    assert_allclose(sieved, near @ table["y"].values[:2500] / near.sum(axis=1), atol=1e-12)
