"""Trees after resampling, under priors, and on tables that are small or trimmed."""

import numpy as np
import pytest
from pytest import approx

from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.families.tree.narration import Narrator
from analysis.families.tree.stability import resample_splits
from analysis.families.tree.study import study_tree
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.steps.outliers import RemoveOutliers
from analysis.prepare.steps.rows import Resample, Sampling
from tests.tables import fit, mixed_table, predict, table_of

OVER, UNDER = (Resample(Sampling.OVER),), (Resample(Sampling.UNDER),)


def rare_events(seed, rows=5000):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    return table_of(x=x, z=z, y=1.2 * x - 3.2 + rng.logistic(size=rows) > 0)


RARE, FRESH = rare_events(0), rare_events(1)
SHARE = RARE["y"].values.mean()


@pytest.mark.parametrize(
    ("priors", "rule"),
    [({}, "brier"), ({"priors": "equal"}, "errors"), ({"loss": "0,1;2,0"}, "errors")],
)
def test_classes_are_pruned_on_brier_unless_priors_or_losses_are_set(priors, rule):
    assert fit(mixed_table(), "yes", **priors).fitted.grown.objective.risk_name == rule


def test_copies_weigh_as_priors_do_and_are_no_evidence():
    copied = fit(RARE, "y", recipe=OVER).fitted
    weighed = fit(RARE, "y", priors="equal", prune_on="brier").fitted
    assert copied.tree.nodes["rows"][0] == RARE.row_count
    for ours, theirs in zip(copied.cp_table(), weighed.cp_table(), strict=True):
        assert ours == approx(theirs)


def test_the_standard_error_after_under_sampling_counts_the_events():
    under, equal = (
        fit(RARE, "y", prune_on="errors", **options).fitted.grown.cross_validation
        for options in ({"recipe": UNDER}, {"priors": "equal"})
    )
    assert under.error[0] == approx(1, abs=0.1)
    assert under.standard_error[1] == approx(equal.standard_error[1], rel=0.25)


@pytest.mark.parametrize("recipe", [(), OVER, UNDER])
@pytest.mark.parametrize("priors", ["data", "balanced", f"{1 - SHARE},{SHARE}"])
def test_probabilities_average_to_the_true_share(recipe, priors):
    model = fit(RARE, "y", recipe=recipe, priors=priors, prune_on="brier")
    assert model.fitted.grown.estimates[0, 1] == approx(SHARE) and model.fitted.step > 0
    assert predict(model, FRESH)[:, 1].mean() == approx(SHARE, rel=0.15)


@pytest.mark.parametrize("recipe", [(), OVER, UNDER])
def test_stated_priors_hold_whatever_the_sampling(recipe):
    model = fit(RARE, "y", recipe=recipe, priors="0.8,0.2", partition=Partition())
    assert model.fitted.grown.estimates[0] == approx([0.8, 0.2])
    assert study_tree(model, RARE).held_out.estimates[0] == approx([0.8, 0.2], abs=0.01)


@pytest.mark.parametrize("recipe", [OVER, UNDER])
def test_validation_rows_judge_a_resampled_tree_as_its_folds_do(recipe):
    model = fit(RARE, "y", recipe=recipe, partition=Partition(0, 0.4))
    study = study_tree(model, RARE)
    assert study.best_on_validation > 0
    assert study.validation_error[1] == approx(study.grown.cross_validation.error[1], abs=0.1)
    assert study.held_out.estimates[0, 1] == approx(SHARE, rel=0.02)
    assert study.chance[0] > 0.5


def test_rows_of_one_group_are_resampled_together():
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=80) for at in range(6)} | {"y": rng.normal(size=80)}
    table = table_of(**columns, who=np.arange(80)).take(np.repeat(np.arange(80), 30))

    def wins(partition):
        options = {"predictors": list(columns)[:-1], "maxdepth": 1, "prune": "none", "folds": 0}
        model = fit(table, "y", partition=partition, **options)
        found = resample_splits(study_tree(model, table), model.fitted, 1, Progress())
        return max(found[0].wins.values())

    assert wins(Partition(0, by=SplitBy.GROUP, column="who")) < 0.6


def test_the_root_has_a_cross_validated_error_of_one_without_its_outliers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    table = table_of(x=x, y=np.exp(x + rng.normal(size=1000) / 2))
    errors = fit(table, "y", recipe=(RemoveOutliers(("y",)),)).fitted.grown.cross_validation.error
    assert errors[0] == approx(1, abs=0.02) and errors.min() < 0.9


def test_outliers_that_are_removed_do_not_choose_the_size():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    y = np.where(np.arange(1000) < 6, 5000, x + rng.normal(size=1000) / 2)
    model = fit(table_of(x=x, y=y), "y", recipe=(RemoveOutliers(("y",)),))
    assert (
        model.fitted.grown.cross_validation.error.min() < 0.3 and model.fitted.tree.leaf_count > 5
    )


def separable(rows):
    return table_of(x=np.arange(rows), y=np.arange(rows) < rows // 2)


def test_a_table_too_small_to_split_says_so():
    model = fit(separable(14), "y")
    why, remedies = Narrator(model).why_only_a_root()
    assert "20 rows (minsplit)" in why and "20 rows (minsplit)" in in_words(model.notices)
    assert fit(separable(14), "y", **remedies[0].settings).fitted.tree.leaf_count == 2


@pytest.mark.parametrize("rows", [20, 21, 22])
def test_a_table_just_large_enough_keeps_its_split(rows):
    assert fit(separable(rows), "y").fitted.tree.leaf_count == 2
