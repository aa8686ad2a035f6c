"""Splits of more than two ways, made by hand, are one split to everything that reads them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.families.regression.from_tree import request_from_tree
from analysis.families.tree import arithmetic, by_hand
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import study_tree
from analysis.models.fitting import fit_model
from analysis.tree.many_way import division_at
from analysis.tree.profile import Division
from analysis.tree.short_cuts import shortest
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of

TABLE = mixed_table(900)
X, Z, SMALL, PLAN, REGION = range(len(PREDICTORS))
SETUPS = {
    "number": ("amount", {"weights": "weight"}),
    "two classes": ("yes", {"priors": "equal", "loss": "0,1;3,0"}),
    "three classes": ("grade", {"criterion": "entropy"}),
    "rate": ("claims", {"exposure": "exposure"}),
}
DIVISIONS = [
    Division.at(X, [-1, 0, 0.5, 1]),
    Division.at(X, [0], missing=2),
    Division.at(X, [], missing=1),
    Division.at(X, [-1, 1], missing=0),
    Division.into(PLAN, [[0], [1], [2]], missing=3),
    Division.into(REGION, [[0, 3, 6], [1], [2, 5], [4]]),
]


def split(model, *splits, table=TABLE):
    return refitting.with_splits(model, table, list(splits), Progress())


@pytest.fixture(params=SETUPS, scope="module")
def model(request):
    target, options = SETUPS[request.param]
    return fit(TABLE, target, folds=0, **options)


@pytest.mark.parametrize("division", DIVISIONS)
def test_rows_go_where_the_division_says_and_the_figures_are_the_kernels(model, division):
    made = split(model, (1, division))
    tree, values = made.fitted.tree, made.values(TABLE)
    branch = division.branch_of(values[division.column])
    reached = np.searchsorted(tree.branches(0), tree.leaves_of(values))
    assert_array_equal(reached[branch >= 0], branch[branch >= 0])
    assert len(set(reached[branch < 0])) <= 1 and tree.leaf_count == division.branch_count
    assert_array_equal(tree.nodes["rows"][tree.branches(0)], np.bincount(reached))
    assert tree.nodes["risk"][0] == pytest.approx(model.fitted.tree.nodes["risk"][0])
    assert_allclose(tree.totals[0], model.fitted.tree.totals[0])
    worked_out = arithmetic.workings(made.fitted, 0)[-1].value
    assert tree.splits["score"].sum() == pytest.approx(worked_out)
    again = division_at(tree, 0)
    assert again.same_as(
        division if division.missing is not None else replace(division, missing=again.missing)
    )
    tree.check([0, 0, 0, 3, 7])


def test_two_ways_in_a_row_and_three_at_once_are_the_same_model(model):
    at_once = split(model, (1, Division.at(Z, [-1, 1])))
    in_turn = split(model, (1, Division(Z, -1.0)), (3, Division(Z, 1.0)))
    assert_allclose(predict(at_once, TABLE), predict(in_turn, TABLE))
    assert_allclose(at_once.fitted.tree.nodes["risk"], in_turn.fitted.tree.nodes["risk"])
    assert_allclose(at_once.fitted.gains(5)[Z], in_turn.fitted.gains(5)[Z])
    assert at_once.fitted.grown.sequence.splits.tolist() == [0, 2]


def subtrees(tree, node):
    """Every (risk, leaves) that pruning whole splits can give."""
    found = [(tree.nodes["risk"][node], 1)]
    if not tree.is_leaf[node]:
        below = product(*(subtrees(tree, each) for each in tree.branches(node)))
        found += [tuple(np.sum(each, axis=0)) for each in below]
    return found


@pytest.mark.parametrize("seed", range(4))
def test_pruning_finds_the_best_of_all_subtrees_and_never_parts_a_split(seed):
    table = mixed_table(500, seed)
    model = fit(table, "amount", "chaid", alpha_split=1, alpha_merge=0.4, maxdepth=2, minbucket=25)
    grown = model.fitted.grown
    risks, leaves = np.array(subtrees(grown.tree, 0)).T
    assert grown.tree.is_link.any()
    for step, cp in enumerate(np.minimum(grown.sequence.typical_cp, 1)):
        pruned = model.fitted.pruned_to(step).tree
        assert not np.any(pruned.is_link & pruned.is_leaf)
        own = pruned.nodes["risk"][pruned.is_leaf].sum() / risks[0] + cp * pruned.leaf_count
        assert own == pytest.approx(np.min(risks / risks[0] + cp * leaves))


def test_rules_name_each_branch_once_and_say_where_missing_values_go():
    model = fit(TABLE, "amount", folds=0)
    made = split(model, (1, Division.at(X, [-1, 1], missing=1)), (6, DIVISIONS[4]))
    narrator = Narrator(made)
    assert [narrator.rule(leaf) for leaf in made.fitted.leaves] == [
        "x < -1",
        *(f"(-1 ≤ x < 1 or missing) and plan is {each}" for each in ("A", "B", "C", "missing")),
        "x ≥ 1",
    ]
    steps = [text for _, _, text in narrator.path(np.array([np.nan, 0, 0, 2, 0]))]
    assert steps[:2] == ["-1 ≤ x < 1 or missing.", "plan is C."] and len(steps) == 3


def test_a_level_that_the_node_never_saw_takes_the_largest_branch_and_not_the_missing_one():
    table = table_of(c=[*"aabbbbcc", None, None] * 5, y=np.arange(50.0) % 10)
    made = split(
        fit(table, "y", "chaid"), (1, Division.into(0, [[0], [1]], missing=2)), table=table
    )
    assert_allclose(predict(made, table_of(c=["c", "b", None])), [4.5, 4.5, 8.5])


def test_a_branch_without_rows_is_refused():
    with pytest.raises(InputError, match="a branch without rows"):
        split(fit(TABLE, "amount", folds=0), (1, Division.at(Z, [0], missing=2)))


def test_a_refit_and_growing_on_keep_the_split_and_a_glm_can_express_it(model):
    made = split(model, (1, DIVISIONS[5]), (4, Division.at(Z, [-1, 1])))
    again = refitting.refit(made, TABLE, (), made.partition, made.settings, Progress())
    assert_allclose(predict(again, TABLE), predict(made, TABLE))
    grown = by_hand.grow_the_rest(study_tree(made, TABLE), made.fitted, 0, Progress())
    assert division_at(grown.tree, 0).same_as(DIVISIONS[5]) and grown.tree.leaf_count > 6
    if not model.outcome.classes and not model.outcome.counts:
        glm = fit_model(TABLE, (), made.partition, request_from_tree(made), Progress())
        errors = (
            np.sum((predict(m, TABLE) - TABLE["amount"].values) ** 2 * TABLE["weight"].values)
            for m in (glm, made)
        )
        assert next(errors) <= next(errors) + 1e-9


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [(16, 17, 17), (1.9, 3, 2.5), (75.85, 75.9, 75.9), (4, 7, 6), (-0.4, 0.3, 0), (0.2, 0.3, 0.3),
     (-17, -16, -16), (1200, 98_000, 50_000), (0.00012, 0.00019, 0.00016),
     (1, np.nextafter(1, 2), np.nextafter(1, 2))],
)  # fmt: skip
def test_a_cut_has_no_more_digits_than_it_needs(low, high, shown):
    cut = max((low + high) / 2, np.nextafter(low, high))
    assert shortest(*np.array([[low], [cut], [high]], float)) == [shown]


def test_short_cuts_send_every_row_of_the_table_the_same_way():
    model = fit(
        TABLE,
        "amount",
        cp=0,
        prune="none",
        folds=0,
        partition=replace(fit(TABLE, "yes").partition, test_share=0.3),
    )
    study = study_tree(model, TABLE)
    assert_array_equal(
        study.reading.tree.leaves_of(study.values), study.tree.leaves_of(study.values)
    )
    exact, short = Narrator(model), Narrator(model, reading=study.reading)
    assert "small < 2.5" in exact.rules() and "small < 2.5" not in short.rules()


def test_a_column_of_two_values_reads_as_those():
    table = table_of(flag=[0, 1] * 20, share=np.linspace(0, 1, 40), y=[0.0, 5] * 20)
    narrator = Narrator(fit(table, "y", "tree", predictors=["flag"]))
    assert [narrator.rule(1), narrator.rule(2)] == ["flag is 0", "flag is 1"]
    table = table_of(share=np.linspace(0, 1, 40), y=np.arange(40) > 19)
    assert Narrator(fit(table, "y")).rule(2) == "share ≥ 0.5"
