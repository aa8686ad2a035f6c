"""CHAID against SciPy, and against Kass's steps written out plainly."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.families.tree import arithmetic, by_hand, chaid
from analysis.families.tree.kernels.tails import log_chi_square_tail, log_f_tail
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import study_tree
from analysis.tree.many_way import division_at
from tests.tables import fit, mixed_table, predict, table_of


def root_test(model, table):
    return chaid.own_test(study_tree(model, table), 0, Progress())[0]


def test_the_tails_are_scipys_and_go_on_where_those_underflow():
    for df, statistic in product((1, 2, 5, 30, 900), (1e-3, 0.5, 3, 29, 200, 1100)):
        own = log_chi_square_tail(float(statistic), float(df))
        assert own == pytest.approx(stats.chi2.logsf(statistic, df), rel=1e-9, abs=1e-12)
    for df, more, statistic in product((1, 3, 20), (2, 40, 1e6), (0.01, 1, 2.5, 30)):
        own = log_f_tail(float(statistic), float(df), float(more))
        assert own == pytest.approx(stats.f.logsf(statistic, df, more), rel=1e-7, abs=1e-9)
    assert log_chi_square_tail(1e5, 2.0) == pytest.approx(-5e4)  # the tail is exp(−x/2)
    assert log_f_tail(1e4, 2.0, 1e5) == pytest.approx(-5e4 * math.log1p(0.2))


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for at in range(len(rest)):
            yield [*rest[:at], [items[0], *rest[at]], *rest[at + 1 :]]


@pytest.mark.parametrize(("count", "groups"), [(2, 2), (3, 2), (5, 3), (6, 4), (7, 7)])
def test_bonferronis_multiplier_counts_the_ways_to_merge(count, groups):
    def are_runs(parts, floating=None):
        kept = ([x for x in part if x != floating] for part in parts)
        return all(not part or max(part) - min(part) == len(part) - 1 for part in kept)

    every = [each for each in partitions(list(range(count))) if len(each) == groups]
    assert chaid.bonferroni(count, groups, False, False) == len(every)
    assert chaid.bonferroni(count, groups, True, False) == sum(map(are_runs, every))
    assert chaid.bonferroni(count, groups, True, True) == sum(are_runs(p, count - 1) for p in every)


def test_three_contracts_stay_apart_and_the_test_is_worked_out():
    counts = {"Monthly": (1655, 3875), "One year": (166, 1473), "Two year": (48, 1695)}
    table = table_of(
        contract=[name for name, (_, rows) in counts.items() for _ in range(rows)],
        left=["Yes" if at < yes else "No" for yes, rows in counts.values() for at in range(rows)],
    )
    model = fit(table, "left", "chaid")
    assert model.fitted.report(model.predictors)["leaves"] == 3
    totals = model.fitted.tree.totals[model.fitted.leaves]
    assert totals.tolist() == [[rows - yes, yes] for yes, rows in counts.values()]
    found, expected = root_test(model, table), stats.chi2_contingency(totals)
    assert (found.statistic, found.df) == (pytest.approx(expected.statistic), 2)
    statistic, p = (each.text() for each in arithmetic.chaid_workings(found, True))
    assert statistic.startswith("(2220 − 2847)²/2847 + ") and statistic.endswith("= 1184.6")
    assert p == f"p = {expected.pvalue:.1e}".replace("-", "−")


def by_the_book(codes, y, of_classes, ordered, floating):
    def p_of(groups):
        samples = [y[np.isin(codes, group)] for group in groups]
        if not of_classes:
            return stats.f_oneway(*samples).pvalue
        table = np.array([np.bincount(each, minlength=3) for each in samples])
        return stats.chi2_contingency(table[:, table.any(axis=0)], correction=False).pvalue

    groups = [[code] for code in np.unique(codes)]
    while len(groups) > 2:
        pairs = combinations(range(len(groups)), 2)
        pairs = [(a, b) for a, b in pairs if not ordered or b == a + 1 or groups[b] == [floating]]
        a, b = max(pairs, key=lambda pair: p_of([groups[at] for at in pair]))
        if p_of([groups[a], groups[b]]) <= 0.05:
            break
        groups[a] += groups.pop(b)
    return groups, p_of(groups)


@pytest.mark.parametrize(("of_classes", "ordered", "seed"), list(product((0, 1), (0, 1), range(4))))
def test_merging_and_p_values_are_those_of_the_textbook_steps(of_classes, ordered, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 8, 900)
    y = rng.choice([0, 0.5, 1], 8)[codes] + rng.normal(size=900)
    y = np.digitize(y, [0, 1]) if of_classes else y
    x = (
        np.where(codes == 7, np.nan, codes)
        if ordered
        else [None if c == 7 else f"L{c}" for c in codes]
    )
    table = table_of(x=x, y=[f"k{each}" for each in y] if of_classes else y)
    model = fit(table, "y", "chaid", maxdepth=1, alpha_split=1)
    groups, p = by_the_book(codes, y, of_classes, ordered, 7)
    leaves = model.fitted.tree.leaves_of(model.values(table))
    assert sorted(np.unique(codes[leaves == each]).tolist() for each in set(leaves)) == sorted(
        map(sorted, groups)
    )
    found = root_test(model, table)
    assert found.log_p == pytest.approx(math.log(p), rel=1e-7)
    assert found.multiplier == chaid.bonferroni(8, len(groups), bool(ordered), True)


def test_noise_is_seldom_split_however_many_levels_it_has():
    def splits(seed):
        rng = np.random.default_rng(seed)
        table = table_of(c=[f"c{x}" for x in rng.integers(0, 20, 400)], y=rng.random(400) < 0.3)
        return fit(table, "y", "chaid").fitted.step > 0

    assert sum(map(splits, range(40))) <= 4


@pytest.mark.parametrize("target", ["yes", "amount"])
def test_the_unit_of_the_weights_changes_nothing_and_no_leaf_is_too_small(target):
    table = mixed_table(1500)
    heavy = table.with_column(replace(table["weight"], values=1000 * table["weight"].values))
    one, other = (
        fit(each, target, "chaid", weights="weight", minbucket=40) for each in (table, heavy)
    )
    assert_allclose(predict(one, table), predict(other, table))
    tree = one.fitted.tree
    assert tree.leaf_count > 4 and tree.nodes["rows"].min() >= 40 and tree.generation.max() <= 3


def test_a_mostly_zero_number_still_gets_its_bands():
    x = np.append(np.zeros(1800), np.arange(1, 201))
    table = table_of(x=x, y=np.digitize(x, [0.5, 67, 134]) + np.arange(2000) % 2 / 10)
    assert fit(table, "y", "chaid", maxdepth=1).fitted.tree.leaf_count >= 4


def test_by_hand_it_grows_as_it_would_have_and_a_dragged_size_is_repeated():
    table = mixed_table(1500)
    model = fit(table, "yes", "chaid")
    root = by_hand.prune_here(model.fitted, 0)
    study = study_tree(replace(model, fitted=root), table)
    assert by_hand.candidates(study, 0, Progress())[0].division.same_as(
        division_at(model.fitted.tree, 0)
    )
    again = replace(model, fitted=by_hand.grow_the_rest(study, root, 0, Progress()))
    assert Narrator(again).rules() == Narrator(model).rules()
    smaller = replace(model, fitted=model.fitted.pruned_to(2))
    assert_allclose(
        predict(refitting.refit_on_all_rows(smaller, table, Progress()), table),
        predict(smaller, table),
    )


def test_too_many_levels_are_refused():
    table = table_of(c=[f"c{at % 1001}" for at in range(4004)], y=np.arange(4004) % 2)
    with pytest.raises(InputError, match="CHAID takes at most 1,000"):
        fit(table, "y", "chaid", many_levels="keep")
