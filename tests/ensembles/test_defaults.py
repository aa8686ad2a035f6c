"""What boosting and stacking choose for themselves. All tables are synthetic."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.evaluate.refitting import combined, fixed_settings, with_out_of_fold
from analysis.families.ensembles import combined as stacking
from analysis.families.ensembles.boosting_settings import SETTINGS, sizes_to_try
from analysis.prepare.partition import Part, Partition
from tests.tables import fit, mixed_table, predict, table_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(4, 900))
COLUMNS = {f"x{at}": each for at, each in enumerate(X)}
NOISE = RNG.normal(size=900)
TABLE = mixed_table(300)
QUICK = {"learning_rate": 0.3, "patience": 10, "folds": 3}


@pytest.mark.parametrize(
    ("rows", "columns", "trees", "bins"),
    [(1400, 16, 1, 255), (1400, 16, 26, 53), (1400, 16, 100, 31), (14_000, 500, 26, 100)],
)
def test_bins_are_fewer_for_many_predictors_or_few_rows_to_a_class(rows, columns, trees, bins):
    sizes = sizes_to_try(complete(SETTINGS, {}), rows, columns, trees)
    assert {each["bins"] for each in sizes} == {bins}


def test_trees_are_stumps_for_a_sum_of_steps_and_larger_where_columns_interact():
    def leaves(y):
        model = fit(table_of(y=y + NOISE, **COLUMNS), "y", "boosting", **QUICK)
        assert model.fitted.grove.leaves_per_tree.max() == model.fitted.leaves
        return model.fitted.leaves

    assert leaves((X > 0).sum(axis=0)) == 2
    assert leaves(4 * (X[:3] > -0.5).prod(axis=0)) > 2


@pytest.mark.parametrize("target", ["amount", "grade"])
def test_what_was_chosen_gives_the_same_model_again(target):
    model = fit(TABLE, target, "boosting")
    again = fit(TABLE, target, "boosting", **fixed_settings(model))
    assert not again.settings["early_stopping"]
    np.testing.assert_array_equal(predict(again, TABLE), predict(model, TABLE))


def test_the_curve_is_that_of_the_size_that_was_kept_on_all_folds(monkeypatch):
    monkeypatch.setattr("analysis.families.ensembles.boosting._ENOUGH_FOR_A_SIZE", 1)
    tried = fit(TABLE, "yes", "boosting").fitted
    alone = fit(TABLE, "yes", "boosting", leaves=tried.leaves).fitted
    ours, theirs = (each.history.curves[1].loss for each in (tried, alone))
    shared = min(len(ours), len(theirs))
    np.testing.assert_array_equal(ours[:shared], theirs[:shared])


def test_rounds_that_find_no_split_do_not_shift_the_rounds_that_are_kept():
    """Half the trees may use only a column that is too lopsided to split."""
    table = table_of(x=X[0], odd=np.arange(900) < 3, y=np.where(X[0] + NOISE > 0, "a", "b"))
    settings = {"colsample": 0.5, "leaves": 15, "learning_rate": 0.3}
    model = fit(table, "y", "boosting", partition=Partition(0, 0.3), **settings)
    held, losses = model.parts == Part.VALIDATION, model.fitted.history.curves[1].loss
    assert model.fitted.member_count < losses.argmin() + 1
    found = log_loss(table["y"].values[held], predict(model, table)[held])
    assert found == pytest.approx(losses.min())


def test_screening_keeps_a_bend_a_rare_flag_a_gap_and_a_level_among_noise():
    columns = {f"n{at}": each for at, each in enumerate(RNG.normal(size=(510, 300)))}
    bend, flag, is_gap, level = X[0, :300], X[1, :300] > -1.4, X[2, :300] > 1, X[3, :300] > 0
    y = bend**2 - 3 * flag + 3 * is_gap + 2 * level + NOISE[:300] / 4
    gap, labels = np.where(is_gap, np.nan, NOISE[300:600]), np.where(level, "a", "b")
    table = table_of(y=y, **columns, bend=bend, flag=flag, gap=gap, level=labels)
    model = fit(table, "y", "boosting", rounds=60, early_stopping=False)
    gains = model.fitted.gains(514)
    assert set(np.argsort(gains)[-4:]) == {510, 511, 512, 513}
    assert np.count_nonzero(gains) <= 100 and "screened" in [x.code for x in model.notices]


def test_default_stacking_is_as_good_as_its_better_member_on_new_rows():
    y = X[0] + np.sin(2 * X[1]) + 2 * (X[1:] > 0).prod(axis=0) + NOISE / 2
    table = table_of(y=y, **COLUMNS)
    model = fit(table, "y", "stacking", partition=Partition(0.6), folds=3)
    values, test = model.values(table), model.parts == Part.TEST
    whole, *members = (
        np.mean((each.predict(values) - y)[test] ** 2) for each in (model, *model.fitted.members)
    )
    assert [each.name for each in model.fitted.members] == ["Additive", "Boosting"]
    assert whole < 1.02 * min(members)


def test_an_automatic_member_that_cannot_be_fitted_is_left_out(monkeypatch):
    usual = stacking._fit_member

    def without_boosting(member, data, progress):
        if member.kind == "boosting":
            raise InputError("No OpenMP.")
        return usual(member, data, progress)

    monkeypatch.setattr(stacking, "_fit_member", without_boosting)
    model = fit(TABLE, "yes", "stacking", folds=2)
    assert [each.name for each in model.fitted.members] == ["Additive"]
    assert "Boosting is left out. No OpenMP." in map(str, model.notices)
    with pytest.raises(InputError, match="No OpenMP"):
        fit(TABLE, "yes", "stacking", folds=2, members="glm,boosting")


@pytest.mark.parametrize(("target", "exposure"), [("yes", None), ("claims", "exposure")])
def test_stacking_fitted_models_is_fitting_their_stack(target, exposure):
    kinds = {"glm": {}, "tree": {"folds": 2}, "forest": {"trees": 10, "minbucket": 5}}
    models = [
        with_out_of_fold(fit(TABLE, target, kind, exposure=exposure, **own), Progress())
        for kind, own in kinds.items()
    ]
    stack = combined("stacking", models)
    anew = fit(TABLE, target, "stacking", exposure=exposure, **stack.settings)
    np.testing.assert_allclose(predict(stack, TABLE), predict(anew, TABLE), rtol=1e-4)
