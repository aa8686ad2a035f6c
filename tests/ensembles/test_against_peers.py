"""Accuracy beside scikit-learn's, and boosted trees beside LightGBM's own predictions."""

import lightgbm
import numpy as np
import pytest
from sklearn import ensemble, svm
from sklearn.datasets import load_breast_cancer, load_wine, make_classification, make_friedman1
from sklearn.metrics import log_loss, mean_poisson_deviance, r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from analysis.prepare.partition import Part, Partition
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of

HALVES = Partition(test_share=0.5)
TWO = make_classification(2400, 10, n_informative=5, flip_y=0.1, random_state=0)
NUMBER = make_friedman1(2400, 8, noise=1, random_state=0)


def contest(data, kind, peer, **settings):
    """The test rows' target, our predictions, and the peer after the same training rows."""
    x, y = data
    labels = [f"c{each}" for each in y] if y.dtype.kind == "i" else y
    table = table_of(y=labels, **{f"x{at}": each for at, each in enumerate(x.T)})
    model = fit(table, "y", kind, partition=HALVES, **settings)
    test = model.parts == Part.TEST
    return y[test], predict(model, table)[test], peer.fit(x[~test], y[~test]), x[test]


@pytest.mark.parametrize("kind", ["forest", "bagging"])
def test_classes_as_accurate_as_scikit_learns_forest(kind):
    features = "sqrt" if kind == "forest" else None
    peer = ensemble.RandomForestClassifier(
        60, min_samples_leaf=5, max_features=features, random_state=0
    )
    y, ours, peer, x = contest(TWO, kind, peer, trees=60, minbucket=5)
    theirs = roc_auc_score(y, peer.predict_proba(x)[:, 1])
    assert roc_auc_score(y, ours[:, 1]) == pytest.approx(theirs, abs=0.01)


def test_numbers_as_accurate_as_scikit_learns_forest():
    peer = ensemble.RandomForestRegressor(60, min_samples_leaf=3, max_features=3, random_state=0)
    y, ours, peer, x = contest(NUMBER, "forest", peer, trees=60, minbucket=3, mtry=3)
    assert r2_score(y, ours) == pytest.approx(peer.score(x, y), abs=0.015)


def test_adaboost_is_samme():
    """With few distinct values nothing is binned, so the two make the very same stumps."""
    peer = ensemble.AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=1), n_estimators=25, learning_rate=0.5, random_state=0
    )
    data = (TWO[0].round(1), TWO[1])
    _, ours, peer, x = contest(data, "adaboost", peer, rounds=25, maxdepth=1, calibrate=False)
    votes = peer.decision_function(x) * peer.estimator_weights_.sum() / 2
    np.testing.assert_allclose(np.log(ours[:, 1] / ours[:, 0]), votes, atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "peer"), [("rbf", svm.SVC(gamma=0.05)), ("linear", svm.LinearSVC(dual=False))]
)
def test_svm_ranks_as_scikit_learns_and_is_calibrated(kernel, peer):
    peer = make_pipeline(StandardScaler(), peer)
    y, ours, peer, x = contest(TWO, "svm", peer, kernel=kernel, gamma=0.05, balance=False)
    log_odds = np.log(ours[:, 1] / ours[:, 0])
    assert np.corrcoef(log_odds, peer.decision_function(x))[0, 1] > 0.9999
    sharpened = [log_loss(y, 1 / (1 + np.exp(-factor * log_odds))) for factor in (0.6, 1, 1.6)]
    assert np.argmin(sharpened) == 1


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_svm_on_unscaled_columns_is_as_accurate_as_a_scaled_one(load):
    peer = make_pipeline(StandardScaler(), svm.SVC())
    y, ours, peer, x = contest(load(return_X_y=True), "svm", peer)
    assert np.mean(ours.argmax(axis=1) == y) >= peer.score(x, y) - 0.025


def test_svm_regression_is_scikit_learns_on_a_standardised_target():
    x, y = NUMBER[0][:800], (NUMBER[1][:800] - NUMBER[1][:800].mean()) / NUMBER[1][:800].std()
    peer = make_pipeline(StandardScaler(), svm.SVR(gamma=0.1))
    _, ours, peer, x = contest((x, y), "svm", peer, gamma=0.1, calibrate=False)
    np.testing.assert_allclose(ours, peer.predict(x), atol=0.03)


@pytest.mark.parametrize(
    ("target", "loss", "own"),
    [
        ("yes", "auto", {"objective": "binary"}),
        ("grade", "auto", {"objective": "multiclass", "num_class": 3}),
        ("amount", "auto", {"objective": "regression"}),
        ("claims", "poisson", {"objective": "poisson"}),
        ("claims", "tweedie", {"objective": "tweedie", "tweedie_variance_power": 1.5}),
        ("exposure", "gamma", {"objective": "gamma"}),
    ],
)
def test_boosting_predicts_as_lightgbm_with_categories_missing_values_and_weights(
    target, loss, own
):
    table = mixed_table(1500)
    settings = {"rounds": 15, "early_stopping": False, "leaves": 6, "learning_rate": 0.2}
    settings |= {"subsample": 1, "colsample": 1, "minbucket": 20}  # as LightGBM has them
    model = fit(table, target, "boosting", weights="weight", loss=loss, **settings)
    x, weight = model.values(table).T, table["weight"].values
    parameters = {"num_leaves": 6, "learning_rate": 0.2, "verbosity": -1, "num_threads": 1} | own
    parameters |= {"lambda_l2": 1, "max_delta_step": 0 if target == "amount" else 0.5 / 0.2}
    categories = [PREDICTORS.index("plan"), PREDICTORS.index("region")]
    y = table[target].values
    # Amounts reach LightGBM in units of their mean, which its smoothing of categories can tell.
    unit = np.average(y, weights=weight) if loss == "tweedie" else 1
    rows = lightgbm.Dataset(
        x, y / unit, weight=weight / weight.mean(), categorical_feature=categories
    )
    theirs, ours = unit * lightgbm.train(parameters, rows, 15).predict(x), predict(model, table)
    np.testing.assert_allclose(
        ours[:, 1] if target == "yes" else ours, theirs, rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize("kind", ["forest", "boosting"])
def test_an_exposure_scales_counts_and_the_true_rate_is_found(kind):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 6000)
    years = rng.uniform(0.1, 1, 6000) * (1 + 4 * x)  # the safer group has the more claims
    claims = rng.poisson(years * np.where(x, 0.5, 1.0))
    table = table_of(x=x, years=years, claims=claims)
    model = fit(
        table, "claims", kind, exposure="years", **{"trees": 20} if kind == "forest" else {}
    )
    rates = predict(model, table)
    np.testing.assert_allclose(rates, np.where(x, 0.5, 1.0), rtol=0.07)
    if kind == "boosting":
        plain = fit(table, "claims", kind, exposure="years", rounds=9, early_stopping=False)
        deviance = mean_poisson_deviance(claims, predict(plain, table) * years)
        assert plain.fitted.history.curves[0].loss[-1] == pytest.approx(deviance, rel=1e-5)
