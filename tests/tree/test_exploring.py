"""Edits by hand, node figures, rules and checks of trust."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.families.tree import arithmetic, by_hand, stability
from analysis.families.tree.chance import beyond_chance
from analysis.families.tree.narration import Narrator
from analysis.families.tree.regions import GRID, regions
from analysis.families.tree.study import study_tree
from analysis.prepare.partition import Part, Partition
from analysis.tree.profile import Division
from analysis.tree.rules import rule
from tests.tables import fit, mixed_table, predict, table_of

seeds = st.integers(0, 10_000)
cases = st.sampled_from(
    [
        ("amount", {"weights": "weight"}),
        ("yes", {"criterion": "entropy"}),
        ("yes", {"loss": "0,1;3,0"}),
        ("grade", {"priors": "equal"}),
        ("claims", {"exposure": "exposure"}),
    ]
)


def studied(table, target, **options):
    options = {"prune": "none", "cp": 0.01, "folds": 0, "partition": Partition()} | options
    model = fit(table, target, **options)
    return model, study_tree(model, table)


@given(seeds, cases)
def test_rebuilding_by_hand_gives_the_automatic_tree(seed, case):
    table = mixed_table(seed=seed)
    model, study = studied(table, case[0], **case[1])
    stump = by_hand.split_on_best(study, by_hand.prune_here(model.fitted, 0), 0, Progress())
    assert stump.tree.nodes["by_hand"][0] and stump.grown.cross_validation is None
    if model.fitted.tree.leaf_count > 2:
        study = study_tree(replace(model, fitted=stump), table)
        rebuilt = by_hand.grow_the_rest(study, stump, 0, Progress())
        rebuilt.check(model.predictors, model.outcome)
        assert_allclose(predict(replace(model, fitted=rebuilt), table), predict(model, table))


@given(seeds, cases)
def test_the_gain_plot_agrees_with_the_search(seed, case):
    _, study = studied(mixed_table(2500, seed), case[0], **case[1])
    for found in by_hand.candidates(study, 1, Progress()):
        division = found.division
        profile = by_hand.node_profile(study, 1, division.column, [division.cut])
        assert profile.gain_of(division) == pytest.approx(found.gain)


@given(seeds, cases)
def test_the_worked_arithmetic_ends_in_the_splits_gain(seed, case):
    model, study = studied(mixed_table(seed=seed, missing=0), case[0], **case[1])
    for node in np.flatnonzero(~study.tree.is_leaf):
        assert arithmetic.workings(model.fitted, node)[-1].value == pytest.approx(
            study.tree.split(node)["score"]
        )


def test_gini_arithmetic_by_hand():
    table = table_of(x=[0] * 10 + [1] * 10, y=[0] * 9 + [1] + [0] * 3 + [1] * 7)
    assert [
        each.text() for each in arithmetic.workings(fit(table, "y", prune="none").fitted, 0)
    ] == [
        "1 − (12/20)² − (8/20)² = 0.48",
        "10/20 × 0.18 + 10/20 × 0.42 = 0.3",
        "0.48 − 0.3 = 0.18",
        "20 × 0.18 = 3.6",
    ]


def test_a_chosen_split_changes_only_its_branch():
    table = mixed_table(800)
    model, study = studied(table, "amount")
    node, z = study.tree.right[0], table["z"].values
    edited = by_hand.split_by_hand(study, model.fitted, node, Division(1, 0.25), Progress())
    after, inside = predict(replace(model, fitted=edited), table), np.zeros(800, bool)
    inside[study.rows_in(node)] = True
    assert_array_equal(after[~inside], predict(model, table)[~inside])
    for side in (z < 0.25, z >= 0.25):
        mean = table["amount"].values[inside & side & (model.parts == Part.TRAIN)].mean()
        assert_allclose(after[inside & side], mean)
    with pytest.raises(InputError, match="“z” leaves a branch without rows"):
        by_hand.split_by_hand(study, model.fitted, node, Division(1, 99.0), Progress())


@given(seeds)
def test_a_merged_rule_selects_just_its_nodes_rows(seed):
    table = mixed_table(seed=seed, missing=0)
    model, study = studied(table, "amount", cp=0.001)
    train = model.rows
    for leaf in np.flatnonzero(study.tree.is_leaf):
        met, conditions = np.ones(len(train), bool), rule(study.tree, model.predictors, leaf)
        for each in conditions:
            values = study.values[model.predictors.index(each.predictor), train]
            met &= (
                np.isin(values, each.levels)
                if each.levels
                else (each.low <= values) & (values < each.high)
            )
        assert len({each.predictor.name for each in conditions}) == len(conditions)
        assert_array_equal(train[met], np.intersect1d(study.rows_in(leaf), train))


def test_rules_read_in_the_users_terms():
    x = np.arange(90.0)
    table = table_of(age=x, y=np.where((x > 29) & (x < 60), "in", "out"))
    assert Narrator(fit(table, "y")).rules().splitlines() == [
        "If age < 29.5, y: out (P(in) = 0.0%); 30 rows.",
        "If 29.5 ≤ age < 59.5, y: in (P(in) = 100.0%); 30 rows.",
        "If age ≥ 59.5, y: out (P(in) = 0.0%); 30 rows.",
    ]


@pytest.mark.parametrize("target", ["yes", "amount", "claims"])
def test_held_out_p_values_are_the_textbook_tests(target):
    table = mixed_table(900)
    model, study = studied(table, target, exposure="exposure" if target == "claims" else None)
    node = int(np.flatnonzero(study.tree.is_leaf)[0])
    rows = study.rows_in(node)
    parts = [rows[model.parts[rows] == part] for part in (Part.TRAIN, Part.TEST)]
    train, test = (table[target].values[part] for part in parts)
    if target == "amount":
        expected = stats.ttest_ind(train, test, equal_var=False).pvalue
    else:
        if target == "yes":
            counts = [np.bincount(each, minlength=2) for each in (train, test)]
            tails = [stats.fisher_exact(counts, side).pvalue for side in ("less", "greater")]
        else:
            times = [table["exposure"].values[part] for part in parts]
            squares = sum(
                np.sum((y - y.sum() / t.sum() * t) ** 2)
                for y, t in zip((train, test), times, strict=True)
            )
            total = train.sum() + test.sum()
            seen, events = (round(count / max(squares / total, 1)) for count in (test.sum(), total))
            share = times[1].sum() / (times[0].sum() + times[1].sum())
            tails = [
                stats.binomtest(seen, events, share, side).pvalue for side in ("less", "greater")
            ]
        expected = min(2 * min(tails), 1)
    assert study.chance[node] == pytest.approx(expected)


@settings(max_examples=20)
@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=30))
def test_marks_follow_benjamini_and_hochberg(p_values):
    adjusted = stats.false_discovery_control(p_values)
    clear = np.abs(adjusted - 0.05) > 1e-12
    assert_array_equal(
        beyond_chance(np.array([*p_values, np.nan]))[:-1][clear], (adjusted <= 0.05)[clear]
    )


def test_only_a_noisy_many_levelled_split_is_flagged():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 60, 900)
    for effect, flagged in ((0, True), (3, False)):
        table = table_of(
            code=[f"c{at}" for at in code], y=effect * (code % 2) + rng.normal(size=900)
        )
        assert (0 in studied(table, "y", many_levels="keep")[1].overfitted_levels) == flagged


def test_validation_error_is_that_of_each_pruned_model():
    table = mixed_table(900)
    model, study = studied(table, "amount", partition=Partition(0.2, 0.2))
    rows = model.parts == Part.VALIDATION
    steps = (
        replace(model, fitted=model.fitted.pruned_to(at)) for at in range(len(study.grown.sequence))
    )
    squares = np.array(
        [np.sum((table["amount"].values - predict(each, table))[rows] ** 2) for each in steps]
    )
    assert_allclose(study.validation_error, squares / squares[0])
    assert study.best_on_validation == squares.argmin()


def test_resampling_tells_a_firm_split_from_a_toss_up():
    rng = np.random.default_rng(1)
    x, noise = rng.uniform(size=600), rng.normal(size=(2, 600))
    for rival, low, high in ((noise[0], 1, 1), (x + 0.01 * noise[0], 0.2, 0.9)):
        model, study = studied(table_of(x=x, rival=rival, y=(x > 0.5) + 0.8 * noise[1]), "y")
        found = stability.resample_splits(study, model.fitted, 1, Progress())[0]
        assert low <= found.wins[0] <= high
        assert 0.4 < found.cut_range[0] <= found.cut_range[1] < 0.6


def test_another_seeds_folds_are_those_of_a_fit_with_that_seed():
    table = mixed_table(200)
    repeats = stability.repeat_cross_validation(fit(table, "amount"), table, Progress())
    third = fit(table, "amount", partition=Partition(0, seed=4)).fitted.grown.cross_validation
    assert_array_equal(repeats[2].error, third.error)


def test_the_partition_plot_is_shaded_by_the_trees_predictions():
    table = mixed_table(missing=0)
    model, study = studied(table, "amount", predictors=["x", "z"], cp=0.002)
    found = regions(study, model.fitted, (0, 1))
    x, z = (low + (np.arange(GRID) + 0.5) * (high - low) / GRID for low, high in found.bounds)
    grid = np.array([np.repeat(x, GRID), np.tile(z, GRID)])
    assert_allclose(found.shading.ravel(), model.predict(grid))
    assert len(found.cuts) == 2 * (study.tree.leaf_count - 1)
    assert found.node_at(x[50], z[90]) == study.tree.leaves_of(grid)[50 * GRID + 90]
