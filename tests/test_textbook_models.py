"""Naive Bayes, the discriminants and the network, against hand calculations and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from analysis.prepare.partition import Part, Partition
from analysis.prepare.steps.rows import Resample, Sampling
from tests.tables import fit, predict, table_of

X, CODES = (each[10:135] for each in load_iris(return_X_y=True))
IRIS = table_of(**{f"x{at}": X[:, at] for at in range(4)}, y=np.array(list("abc"))[CODES])
KINDS = ["naive_bayes", "lda", "qda"]


def bayes_rule(densities):
    joint = np.bincount(CODES) * np.transpose(densities)
    return joint / joint.sum(1, keepdims=True)


def test_each_is_bayes_rule_on_normal_densities_with_unbiased_variances():
    groups = [X[code == CODES] for code in range(3)]
    pooled = sum((len(x) - 1) * np.cov(x.T) for x in groups) / (len(X) - 3)
    densities = {
        "naive_bayes": [norm.pdf(X, x.mean(0), x.std(0, ddof=1)).prod(1) for x in groups],
        "lda": [multivariate_normal.pdf(X, x.mean(0), pooled) for x in groups],
        "qda": [multivariate_normal.pdf(X, x.mean(0), np.cov(x.T)) for x in groups],
    }
    for kind, own in densities.items():
        assert_allclose(predict(fit(IRIS, "y", kind), IRIS), bayes_rule(own), atol=1e-9)
    theirs = LinearDiscriminantAnalysis().fit(X, CODES).predict(X)
    assert predict(fit(IRIS, "y", "lda"), IRIS).argmax(1).tolist() == theirs.tolist()


def test_naive_bayes_smooths_levels_and_takes_a_missing_value_as_no_evidence():
    table = table_of(sky=["sun", "sun", "sun", "rain", "rain", None], y=[*"aaabbb"])
    # P(sun | a) = 4/5 and P(sun | b) = 1/4, with one row added to each level.
    sun, rain = 0.8 / (0.8 + 0.25), 0.2 / (0.2 + 0.75)
    assert_allclose(predict(fit(table, "y", "naive_bayes"), table)[[0, 3, 5], 0], [sun, rain, 0.5])


@pytest.mark.parametrize("kind", KINDS)
def test_weights_count_as_copies_and_resampling_is_undone(kind):
    rng = np.random.default_rng(0)
    y, copies = rng.random(4000) < 0.2, rng.integers(1, 4, 4000)
    columns = {"x": rng.normal(y, 1 + y), "c": np.where(rng.random(4000) < 0.3 + 0.2 * y, "u", "v")}
    table = table_of(**columns, y=np.where(y, "b", "a"), w=copies * (1 + (columns["x"] > 0)))
    repeated = table.take(np.repeat(np.arange(4000), table["w"].values.astype(int)))
    weighted = predict(fit(table, "y", kind, weights="w"), table)
    assert_allclose(weighted, predict(fit(repeated, "y", kind, predictors="xc"), table), atol=3e-3)
    plain, over = (
        predict(fit(table, "y", kind, predictors="xc", recipe=recipe), table)
        for recipe in ((), (Resample(Sampling.OVER),))
    )
    assert np.abs(plain - over).mean() < 0.01


@pytest.mark.parametrize("kind", [*KINDS, "neural_net"])
def test_constant_separating_and_too_many_predictors_give_a_model(kind):
    rng, y = np.random.default_rng(1), np.arange(60) % 2
    noise = {f"n{at}": rng.normal(y * (at < 30)) for at in range(150)}
    for columns in ({"same": y * 2.0, "half": y * rng.normal(size=60), "n": noise["n0"]}, noise):
        table = table_of(**columns, y=np.where(y, "b", "a"))
        model = fit(table, "y", kind, partition=Partition())
        right = predict(model, table).argmax(1) == y
        assert right[model.parts == Part.TEST].mean() > 0.85


def test_the_network_finds_what_no_line_can_and_its_totals_agree():
    rng = np.random.default_rng(2)
    a, b, years = *rng.uniform(-1, 1, (2, 1500)), rng.uniform(0.2, 1, 1500)
    counts = rng.poisson(years * np.exp(1 + 2 * a * b))
    table = table_of(a=a, b=b, y=np.where(a * b > 0, "p", "q"), n=counts, years=years)
    model = fit(table, "y", "neural_net", predictors="ab", partition=Partition())
    found = predict(model, table)
    assert np.mean((found[:, 1] < 0.5) == (a * b > 0)) > 0.95
    assert found[model.rows, 0].mean() == pytest.approx(np.mean((a * b > 0)[model.rows]), abs=0.005)
    rates = predict(fit(table, "n", "neural_net", predictors="ab", exposure="years"), table)
    assert np.corrcoef(np.log(rates), a * b)[0, 1] > 0.95
    assert rates @ years == pytest.approx(counts.sum())
