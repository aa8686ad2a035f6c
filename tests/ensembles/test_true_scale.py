"""On synthetic data whose truth is known, predictions are right on average and beat a constant."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_tweedie_deviance, roc_auc_score

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.explain.reasons import reasons_for
from analysis.explain.sampling import sample_of
from analysis.families.baselines import one_period_ahead
from analysis.families.ensembles import forest
from analysis.families.ensembles.members import Member, write_members
from analysis.models.fitting import Request, fit_on, training_data
from analysis.models.out_of_fold import out_of_fold
from analysis.models.registry import family_of
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project.project import Project
from analysis.project.storage import load_project, save_project
from tests.tables import ALL_ROWS, fit, predict, table_of

ROWS, NEW_ROWS = 1500, 6000
QUICK = {
    "forest": {"trees": 40},
    "boosting": {"learning_rate": 0.2, "patience": 10, "folds": 3},
    "adaboost": {"rounds": 30},
    "svm": {"kernel": "linear"},
}
MEMBERS = write_members([Member(kind, kind, QUICK[kind]) for kind in ("forest", "boosting")])
QUICK |= {"voting": {"members": MEMBERS}, "stacking": {"members": MEMBERS, "folds": 3}}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(5, ROWS + NEW_ROWS))
SIGNAL = X[0] - 0.6 * X[1]
ODDS = np.array([0 * SIGNAL, SIGNAL - 3, X[2] - 1.5]) + RNG.gumbel(size=(3, X.shape[1]))
CLASSES = {2: ODDS[:2].argmax(axis=0), 3: ODDS.argmax(axis=0)}


def halves(y, **more):
    """The rows to fit, and new ones."""
    labels = np.array(["a", "b", "c"])[y] if y.dtype.kind == "i" else y
    table = table_of(y=labels, **{f"x{at}": each for at, each in enumerate(X)}, **more)
    return table.take(np.arange(ROWS)), table.take(np.arange(ROWS, len(y)))


def assert_true_scale(kind, y, **settings):
    known, new = halves(y)
    model = fit(known, "y", kind, **QUICK.get(kind, {}) | settings)
    predicted, shares = predict(model, new), np.bincount(y[:ROWS]) / ROWS
    np.testing.assert_allclose(predicted.mean(axis=0), shares, rtol=0.18)
    assert log_loss(y[ROWS:], predicted) < -1.01 * np.log(shares[y[ROWS:]]).mean()
    return model


@pytest.mark.parametrize(
    ("classes", "sampling"), [(2, Sampling.OVER), (3, Sampling.OVER), (2, Sampling.UNDER)]
)
@pytest.mark.parametrize("kind", [*QUICK, "baseline"])
def test_resampling_leaves_probabilities_on_the_true_scale(kind, classes, sampling):
    assert_true_scale(kind, CLASSES[classes], recipe=(Resample(sampling=sampling),))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("forest", {"minbucket": 1}),
        ("forest", {"replace": False, "sample": 1}),
        ("boosting", {"early_stopping": False, "rounds": 60}),
        ("boosting", {"partition": Partition(0, 0.3)}),
    ],
)
def test_so_it_does_with_settings_that_learn_the_copies_by_heart(kind, settings):
    assert_true_scale(kind, CLASSES[2], recipe=(Resample(sampling=Sampling.OVER),), **settings)


@pytest.mark.parametrize(("classes", "weights"), [(2, "balanced"), (3, "1,20,3")])
def test_class_weights_leave_them_there_too_and_the_model_is_saved_and_explained(
    classes, weights, tmp_path
):
    model = assert_true_scale("forest", CLASSES[classes], class_weights=weights)
    table = model.source
    save_project(Project("t", table, models=(model,)), tmp_path / "p.leafwise")
    again = load_project(tmp_path / "p.leafwise").models[0]
    np.testing.assert_array_equal(predict(again, table), predict(model, table))
    background = sample_of(model, table, most=20)
    found = reasons_for(model, background, model.values(table)[:, 0], Progress(), 1)
    assert found.base + found.parts.sum() == pytest.approx(predict(model, table)[0, 1])


def test_a_hard_vote_is_the_share_of_the_verdicts_after_resampling():
    known, _ = halves(CLASSES[2])
    recipe, kinds = (Resample(sampling=Sampling.OVER),), ("glm", "svm", "baseline")
    said = [predict(fit(known, "y", kind, recipe=recipe), known)[:, 1] for kind in kinds]
    voting = fit(known, "y", "voting", recipe=recipe, vote="hard", members=",".join(kinds))
    votes = np.mean(np.array(said) > 0.5, axis=0)
    assert votes.max() > 0
    np.testing.assert_allclose(predict(voting, known)[:, 1], votes)


@pytest.mark.parametrize("kind", ["tree", "glm", "forest", "voting"])
def test_a_fold_predicts_as_a_model_of_its_rows_would(kind):
    request = Request(kind, Roles("y", ("x0", "x1")), QUICK.get(kind, {}))
    data = training_data(halves(CLASSES[2])[0], (Resample(),), ALL_ROWS, request)
    folds = data.folds(2)
    train, held = folds.split(0)
    model = fit_on(data.on(data.pool[train]), kind, request.settings, Progress())
    found = out_of_fold(data, family_of(kind), model.settings, folds, Progress())
    np.testing.assert_allclose(found[held], model.predict(data.values(data.pool[held])))


def test_the_previous_value_ignores_resampling():
    table = table_of(day=np.arange(200) // 20, y=np.where(np.arange(200) % 7, "no", "yes"))
    by_day = Partition(by=SplitBy.TIME, column="day")
    plain, under = (
        fit(table, "y", "previous", partition=by_day, recipe=recipe)
        for recipe in ((), (Resample(),))
    )
    np.testing.assert_allclose(one_period_ahead(under, table), one_period_ahead(plain, table))
    np.testing.assert_allclose(predict(under, table), predict(plain, table))


@pytest.mark.parametrize(("effect", "spread"), [(0.5, 1.5), (0, 0.3)])
@pytest.mark.parametrize("kind", ["forest", "boosting", "adaboost", "svm"])
def test_long_tails_and_noise_cost_nothing_against_the_mean(kind, effect, spread):
    y = np.exp(7 + effect * SIGNAL + np.random.default_rng(1).normal(0, spread, len(SIGNAL)))
    known, new = halves(y)
    predicted, mean = predict(fit(known, "y", kind), new), y[:ROWS].mean()
    assert predicted.mean() == pytest.approx(mean, rel=0.08)
    truth = np.exp(7 + effect * SIGNAL[ROWS:] + spread**2 / 2)
    noise = np.mean(truth**2) * np.expm1(spread**2)
    assert np.mean((predicted - truth) ** 2) < np.mean((mean - truth) ** 2) + 0.01 * noise


@pytest.mark.parametrize("kind", ["forest", "boosting", "stacking"])
def test_an_amount_is_modelled_per_exposure_in_any_currency(kind):
    """Short exposures claim at three times the rate, which misleads any other weighting."""
    rng = np.random.default_rng(2)
    years = rng.choice([0.1, 1.0], len(SIGNAL))
    claims = rng.poisson(years * np.where(years < 1, 1.5, 0.5) * np.exp(0.5 * SIGNAL))
    amount = rng.gamma(2 * claims, 400)
    rates = []
    for unit in (1, 2**-14):
        known, new = halves(amount * unit, years=years)
        rates.append(predict(fit(known, "y", kind, exposure="years", **QUICK[kind]), new) / unit)
    np.testing.assert_allclose(*rates, rtol=1e-4)
    mean, weight = amount[:ROWS].sum() / years[:ROWS].sum(), years[ROWS:]
    assert np.average(rates[0], weights=weight) == pytest.approx(mean, rel=0.1)
    ours, constant = (
        mean_tweedie_deviance(amount[ROWS:] / weight, each, sample_weight=weight, power=1.5)
        for each in (rates[0], np.full(NEW_ROWS, mean))
    )
    assert ours < 0.97 * constant


def test_the_curve_of_boosted_amounts_is_the_deviance_of_the_rates():
    rng = np.random.default_rng(3)
    years = rng.uniform(0.1, 1, len(SIGNAL))
    amount = rng.gamma(rng.poisson(years), 900)
    known, _ = halves(amount, years=years)
    model = fit(known, "y", "boosting", exposure="years", rounds=1, early_stopping=False)
    years, amount = years[:ROWS], amount[:ROWS]
    rates = predict(model, known)
    assert rates @ years == pytest.approx(amount.sum())
    expected = mean_tweedie_deviance(amount / years, rates, sample_weight=years, power=1.5)
    assert model.fitted.history.curves[0].loss[-1] == pytest.approx(expected, rel=1e-4)


def rare_table(rows=20_000):
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(4, rows)), np.arange(rows) % 400 == 0
    x[:, y] += rng.normal(3, 1.5, (4, y.sum()))
    return table_of(y=y.astype(float), **{f"x{at}": each for at, each in enumerate(x)}), y


@pytest.mark.parametrize("l2", [0, 1])
def test_boosting_does_not_overshoot_on_rare_events(l2):
    table, y = rare_table()
    first = fit(table, "y", "boosting", rounds=1, early_stopping=False, l2=l2)
    odds = predict(first, table)[:, 1].max() / predict(first, table)[:, 0].min()
    assert odds <= 1.0001 * np.exp(0.5) / 399
    model = fit(table, "y", "boosting", partition=Partition(0.3, 0.3), l2=l2)
    test = model.parts == 2
    assert model.fitted.member_count > 10
    assert roc_auc_score(y[test], predict(model, table)[test, 1]) > 0.9


def test_a_forest_is_refused_by_the_size_of_its_trees_and_not_of_its_table(monkeypatch):
    monkeypatch.setattr(forest, "MOST_BYTES", 1 << 20)
    table, _ = rare_table()
    assert fit(table, "y", "forest", minbucket=1, trees=10).fitted.member_count == 10
    even = table.with_column(replace(table["y"], values=np.arange(20_000) % 2.0))
    with pytest.raises(InputError, match="10 trees with leaves of 1 row would take"):
        fit(even, "y", "forest", minbucket=1, trees=10)
