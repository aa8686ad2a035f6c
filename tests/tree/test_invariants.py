"""What must hold for any tree, whatever the data."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from analysis.core.compiled import KERNELS
from analysis.core.progress import Progress
from analysis.data.table import number_column
from analysis.families.tree.fitting import rank
from analysis.families.tree.warm_up import warm_up
from analysis.models.training import prepare_training, target_of
from analysis.tree import ranking
from analysis.tree.growing import Limits, grow_tree
from analysis.tree.held_out import poisson_deviances
from analysis.tree.kernels.records import HeldOut
from analysis.tree.layout import lay_out
from analysis.tree.pruning import complexities, prune
from tests.tables import ALL_ROWS, PREDICTORS, fit, mixed_table, predict, table_of

seeds = st.integers(0, 10_000)
targets = st.sampled_from(["amount", "yes", "grade", "claims"])


def grow(table, target, **settings):
    exposure = "exposure" if target == "claims" else None
    return fit(table, target, exposure=exposure, **{"prune": "none", "folds": 0} | settings)


def assert_same_splits(one, other):
    one, other = one.fitted.tree, other.fitted.tree
    assert_array_equal(one.right, other.right)
    for field in ("column", "cut", "level_count"):
        assert_array_equal(one.splits[field], other.splits[field])


@given(seeds, targets, st.integers(1, 25), st.integers(0, 8))
def test_nodes_add_up_and_respect_the_limits(seed, target, minbucket, maxdepth):
    table = mixed_table(seed=seed)
    model = grow(table, target, minbucket=minbucket, maxdepth=maxdepth, cp=0)
    tree = model.fitted.tree
    rows, inner = tree.nodes["rows"], np.flatnonzero(~tree.is_leaf)
    assert_allclose(
        tree.totals[inner], tree.totals[inner + 1] + tree.totals[tree.right[inner]], atol=1e-9
    )
    assert rows.min() >= minbucket and tree.depth.max() <= maxdepth
    assert np.all(rows[inner] >= 3 * minbucket)
    scored = np.bincount(tree.leaves_of(model.values(table)), minlength=len(tree))
    assert_array_equal(tree.branch_sums(scored), rows)  # scoring routes rows as growing did


@given(seeds, st.sampled_from(["amount", "yes", "grade"]), st.sampled_from([3.0, 0.001, 1e7]))
def test_scaling_every_weight_changes_nothing(seed, target, factor):
    table = mixed_table(seed=seed)
    scaled = table.with_column(number_column("weight", np.full(table.row_count, factor)))
    assert_same_splits(grow(table, target), grow(scaled, target, weights="weight"))


@given(seeds, targets)
def test_a_whole_weight_is_a_repeated_row(seed, target):
    table = mixed_table(150, seed, missing=0)
    times = np.random.default_rng(seed).integers(1, 4, 150)
    limits = {"minsplit": 2, "minbucket": 1, "maxdepth": 3, "prune_on": "errors", "maxsurrogate": 0}
    weighted = grow(
        table.with_column(number_column("weight", times)), target, weights="weight", **limits
    )
    repeated = grow(table.take(np.repeat(np.arange(150), times)), target, **limits)
    assert_allclose(predict(weighted, table), predict(repeated, table), atol=1e-12)


@given(seeds, targets, st.sampled_from(["gini", "entropy"]))
def test_sorted_and_binned_columns_give_the_same_tree(seed, target, criterion):
    table, models = mixed_table(seed=seed), []
    for most_bins in (0, 10_000):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ranking, "MOST_BINS", most_bins)
            models.append(grow(table, target, criterion=criterion, weights="weight"))
    assert_same_splits(*models)


@given(seeds, targets)
def test_the_order_of_rows_does_not_matter(seed, target):
    table = mixed_table(seed=seed)
    shuffled = table.take(np.random.default_rng(seed).permutation(table.row_count))
    assert_same_splits(grow(table, target), grow(shuffled, target))


@given(seeds)
def test_a_huge_offset_in_the_target_changes_no_split(seed):
    table = mixed_table(seed=seed)
    amount = np.round(table["amount"].values * 1024) / 1024  # exact after the shift too
    near, far = (table.with_column(number_column("amount", amount + by)) for by in (0, 2.0**30))
    assert_allclose(
        predict(grow(far, "amount"), table) - 2.0**30,
        predict(grow(near, "amount"), table),
        atol=1e-5,
    )


@given(seeds, targets, st.sampled_from([0.002, 0.01, 0.05]))
def test_stopping_early_gives_the_pruned_full_tree(seed, target, cp):
    table = mixed_table(seed=seed)
    early, full = grow(table, target, cp=cp).fitted.tree, grow(table, target, cp=0).fitted.tree
    assert_array_equal(early.nodes["rows"], prune(full, cp).nodes["rows"])


@given(seeds, targets)
def test_each_subtree_is_the_best_throughout_its_range(seed, target):
    fitted = grow(mixed_table(seed=seed), target, cp=0).fitted
    tree, sequence = fitted.grown.tree, fitted.grown.sequence
    risk = tree.nodes["risk"] / tree.nodes["risk"][0]

    def least_cost(node, price):
        below = (
            [] if tree.is_leaf[node] else [sum(least_cost(c, price) for c in tree.children(node))]
        )
        return min([risk[node] + price, *below])

    assert_allclose(
        sequence.cp[:-1], -np.diff(sequence.rel_error) / np.diff(sequence.splits), atol=1e-10
    )
    for step in range(1, len(sequence)):
        for price in sequence.cp[step - 1 : step + 1]:
            cost = sequence.rel_error[step] + price * (sequence.splits[step] + 1)
            assert cost == pytest.approx(least_cost(0, price))
        assert fitted.pruned_to(step).tree.leaf_count == sequence.splits[step] + 1


@given(seeds, targets, st.sampled_from(["errors", "brier"]))
def test_built_in_cross_validation_equals_a_manual_loop(seed, target, prune_on):
    table, settings = mixed_table(200, seed), {"prune_on": prune_on, "cp": 0.01}
    model = grow(table, target, folds=4, **settings)
    grown = model.fitted.grown
    data = prepare_training(table, (), model.roles, ALL_ROWS)
    total = np.zeros(len(grown.sequence))
    for fold in range(4):
        train, held = data.folds(4).split(fold)
        own, (actual, _, exposure) = (
            grow(table.take(train), target, **settings),
            data.target_at(held),
        )
        whole = own.fitted.grown
        for step, cp in enumerate(grown.sequence.typical_cp):
            subtree = whole.tree.collapsed(complexities(whole.tree) <= cp + 1e-11)
            guess = whole.objective.estimates(subtree.totals)[
                subtree.leaves_of(own.values(table), held)
            ]
            if target == "amount":
                total[step] += np.sum((actual - guess) ** 2)
            elif target == "claims":
                total[step] += poisson_deviances(actual, guess * exposure).sum()
            elif prune_on == "errors":
                total[step] += np.sum(guess.argmax(axis=1) != actual)
            else:
                total[step] += np.sum((guess - np.eye(guess.shape[1])[actual.astype(int)]) ** 2)
    assert_allclose(grown.cross_validation.error, total / grown.tree.nodes["risk"][0])


@given(seeds, st.sampled_from(["yes", "grade"]))
def test_the_subset_found_is_the_best_of_all(seed, target):
    table = mixed_table(seed=seed)
    counts = np.zeros((7, len(table[target].levels)))
    np.add.at(counts, (table["region"].values, table[target].values), 1)

    def purity(rows):
        return np.sum(rows.sum(axis=0) ** 2) / rows.sum()

    subsets = (list(each) for size in (1, 2, 3) for each in combinations(range(7), size))
    best = max(purity(counts[s]) + purity(np.delete(counts, s, axis=0)) for s in subsets)
    model = grow(table, target, predictors=["region"], minbucket=1, cp=0, prune_on="brier")
    assert model.fitted.tree.split(0)["score"] == pytest.approx(best - purity(counts))


@given(seeds)
def test_a_layout_has_no_overlap_and_keeps_each_parent_over_its_children(seed):
    rng, opened, count = np.random.default_rng(seed), {}, 1
    for node in range(40):
        if node < count and (node == 0 or rng.random() < 0.6):
            opened[node] = list(range(count, count := count + int(rng.integers(2, 6))))
    widths = rng.uniform(1, 9, count)
    layout = lay_out(0, opened, widths.__getitem__)
    half, centre = widths[layout.nodes] / 2, dict(zip(layout.nodes, layout.centre, strict=True))
    left, right = layout.centre - half, layout.centre + half
    assert_allclose([left.min(), right.max()], [0, layout.breadth], atol=1e-9)
    for depth in np.unique(layout.depth):
        own = layout.depth == depth
        assert np.all(left[own][1:] >= right[own][:-1] - 1e-9)
    for node, below in opened.items():
        assert centre[below[0]] - 1e-9 <= centre[node] <= centre[below[-1]] + 1e-9
    assert 2 * centre[0] == pytest.approx(centre[opened[0][0]] + centre[opened[0][-1]])


def test_ties_go_to_the_earlier_column_and_cuts_lie_midway():
    x = np.arange(40.0)
    for names in (("a", "b"), ("b", "a")):
        tree = fit(table_of(a=x, b=-x, y=x > 9), "y", predictors=names).fitted.tree
        assert (tree.split(0)["column"], abs(tree.split(0)["cut"])) == (0, 9.5)


def test_a_cut_separates_adjacent_doubles():
    table = table_of(x=[1.0, np.nextafter(1, 2)] * 20, y=[0, 1] * 20)
    assert_array_equal(predict(fit(table, "y"), table)[:, 1], table["y"].values)


def test_many_levels_and_classes_are_still_separated():
    level = np.arange(1200) % 40
    table = table_of(code=[f"c{at}" for at in level], y=[f"k{at * 7 % 4}" for at in level])
    assert_array_equal(predict(fit(table, "y"), table).argmax(axis=1), table["y"].values)


def test_an_ordered_category_splits_in_its_order():
    table = table_of(band=list("abc") * 30, y=[0, 1, 0] * 30)
    ordered = table.with_column(replace(table["band"], ordered=True))
    assert (fit(table, "y").fitted.tree.leaf_count, fit(ordered, "y").fitted.tree.leaf_count) == (
        2,
        3,
    )


def test_a_perfect_category_stands_in_for_a_missing_value():
    y = np.arange(60) % 3 == 0
    table = table_of(x=y, twin=np.where(y, "t", "f"), y=y)
    gap = table_of(x=[np.nan, np.nan], twin=["t", None])
    assert_array_equal(predict(fit(table, "y"), gap)[:, 1], [1, 0])


def test_entry_kernels_have_one_signature_so_a_warm_cache_covers_them():
    warm_up(Progress())
    before = {each: len(each.signatures) for each in KERNELS}
    for target in ("amount", "yes", "grade", "claims"):
        for predictors in (["x"], ["plan"], PREDICTORS):
            predict(grow(mixed_table(), target, predictors=predictors, folds=3), mixed_table(1))
    assert {each: len(each.signatures) for each in KERNELS} == before


@pytest.mark.parametrize("target", ["amount", "grade"])
def test_a_fold_finds_every_surrogate_that_its_held_out_rows_use(target):
    """Its own rows are complete, so only the held-out ones call for any."""
    model = fit(mixed_table(600, missing=0), target, folds=0)
    own, held = model.values(model.data), model.values(mixed_table(80, seed=1, missing=0.3))
    ranked, objective = rank(model.predictors, own, Progress()), model.fitted.grown.objective
    observed = target_of(model.data, model.roles, model.outcome)
    leaves = np.zeros(80, np.int32)
    full, fold = (
        grow_tree(
            ranked, np.arange(600), objective.kernel_target(observed), objective,
            Limits(cp=0), Progress(), held_out=held_out,
        )
        for held_out in (None, HeldOut(held, np.arange(80), leaves))
    )  # fmt: skip
    assert 0 < fold.nodes["surrogates"].sum() < full.nodes["surrogates"].sum()
    np.testing.assert_array_equal(leaves, full.leaves_of(held))
