"""The quick ways to permutation importance, against predicting every shuffle anew."""

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.explain import importance
from analysis.explain.importance import permutation_importance
from analysis.prepare.partition import Partition
from analysis.prepare.steps.levels import OneHot
from analysis.tree.grove import add_outputs
from tests.tables import fit, mixed_table, table_of

TABLE = mixed_table(500)
DUMMIES = (OneHot("region", TABLE["region"].levels),)


@pytest.mark.parametrize(
    ("kind", "target", "given"),
    [
        ("forest", "grade", {"trees": 2, "minbucket": 2}),  # too few to be judged out of bag
        ("forest", "amount", {"trees": 2, "predictors": ["x", "region"], "recipe": DUMMIES}),
        ("boosting", "grade", {"rounds": 5, "learning_rate": 0.5, "early_stopping": False}),
        ("adaboost", "yes", {"rounds": 5}),
        ("glm", "grade", {}),
        ("glm", "yes", {"predictors": ["region"]}),  # nearly all its predictions are tied
        ("polynomial", "amount", {}),
        ("additive", "amount", {}),
        ("tree", "amount", {"maxdepth": 2, "prune": "none"}),
    ],
)
def test_the_figures_are_those_of_predicting_anew(monkeypatch, kind, target, given):
    model = fit(TABLE, target, kind, partition=Partition(), **given)
    quick = permutation_importance(model, TABLE, Progress())
    monkeypatch.setattr(type(model.fitted), "shuffling", lambda *_: None)
    monkeypatch.setattr(type(model.fitted), "reads", lambda _, count: np.ones(count, bool))
    slow = permutation_importance(model, TABLE, Progress())
    assert quick.names == slow.names and slow.ranked()[1][0] > 0
    for measure, losses in slow.losses.items():
        # Predicted anew, some sums that should tie differ in their last digit.
        slack = 1e-3 if (kind, measure) == ("forest", "auc") else 1e-8
        np.testing.assert_allclose(quick.losses[measure], losses, atol=slack)


def test_out_of_bag_a_row_is_rerouted_only_in_the_trees_that_never_saw_it():
    model = fit(TABLE, "amount", "forest", trees=20, minbucket=2)
    forest, values = model.fitted, model.values(TABLE).take(model.rows, axis=1)
    places = np.arange(len(model.rows))
    order, voters = places[::-1], forest.unseen_by(places)
    shuffling, sums = forest.shuffling(values, places), np.zeros((len(places), 1))
    found = shuffling.scores + shuffling.changes([0, 2], order[None])[0]
    values[[0, 2]] = values[[0, 2]][:, order]
    for tree, outputs, votes in zip(forest.grove.trees, forest.outputs, voters, strict=True):
        add_outputs(tree, outputs, values, np.flatnonzero(votes), sums)
    np.testing.assert_allclose(found[:, 0], 20 * sums[:, 0] / voters.sum(axis=0))


def test_screening_keeps_the_columns_that_matter_and_says_what_it_did(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 600))
    y = np.where(x[7] + x[31] + rng.normal(0, 0.5, 600) > 0, "a", "b")
    table = table_of(y=y, **{f"x{at}": column for at, column in enumerate(x)})
    model = fit(table, "y", "lda", partition=Partition())
    every = permutation_importance(model, table, Progress())
    monkeypatch.setattr(importance, "MOST_UNSCREENED", 20)
    monkeypatch.setattr(importance, "_BLOCKS", 8)
    found = permutation_importance(model, table, Progress())
    assert found.ranked()[0][:2] == every.ranked()[0][:2] and len(found.names) <= 8
    assert found.ranked()[1][:2] == pytest.approx(every.ranked()[1][:2])
    assert "Of 40 columns" in found.screening and not every.screening
