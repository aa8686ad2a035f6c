"""Named leaves, gains, the leaves as a column, pruning by α, and a model explained by a tree."""

import sqlite3
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.roles import Role, RoleChoices
from analysis.evaluate import refitting
from analysis.evaluate.assessment import score_parts
from analysis.export.code.python import as_python
from analysis.export.code.sql import DUCKDB, SQLITE
from analysis.families.tree import by_hand
from analysis.families.tree.code import leaves_as_step
from analysis.families.tree.cost_complexity import CostComplexity, errors_of, subtree_errors
from analysis.families.tree.gains import OtherColumn, gains_table
from analysis.families.tree.narration import Narrator
from analysis.families.tree.report import tree_report
from analysis.families.tree.study import study_tree
from analysis.families.tree.surrogate import explain_as_tree
from analysis.metrics.cutoffs import Costs
from analysis.models.scoring import score
from analysis.prepare.partition import Part, Partition
from analysis.prepare.recipe import apply_recipe
from analysis.prepare.steps.rows import Resample, Sampling
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from analysis.tree.labels import Label
from analysis.tree.profile import Division
from analysis.tree.rules import rule
from tests.export.test_code import query, raw_rows
from tests.tables import PREDICTORS, fit, mixed_table, predict, table_of

TABLE = mixed_table(1200)
SPLIT = Partition(0.25, 0.2)
AWKWARD = 'O\'Brien "=1" \\ 고객'


def named(kind="tree", **options):
    model = fit(TABLE, "yes", kind, partition=SPLIT, **options)
    fitted, number = model.fitted, model.fitted.grown.tree.number
    top = fitted.branches(0)[-1]
    labels = (
        Label(number(fitted.leaves[0]), AWKWARD, note="Why"),
        Label(number(top), "", "Top", "Call"),
    )
    return replace(model, fitted=fitted.labelled(*labels))


def texts(column):
    return [None if column.missing[row] else column.text(row) for row in range(len(column))]


@pytest.mark.parametrize("kind", ["tree", "chaid"])
def test_names_reach_scored_files_code_rules_and_the_report(kind):
    model = named(kind)
    scored, fitted = score(model, TABLE, with_leaf=True)[0], model.fitted
    reached = fitted.nodes[fitted.tree.leaves_of(model.values(TABLE))]
    numbers = [str(fitted.grown.tree.number(leaf)) for leaf in reached]
    assert texts(scored["leaf"]) == np.where(reached == fitted.leaves[0], AWKWARD, numbers).tolist()
    assert (
        texts(scored["segment"])
        == np.where(reached >= fitted.branches(0)[-1], "Top", None).tolist()
    )
    space, few = {}, TABLE.take(np.arange(150))
    exec(as_python(model), space)
    for results in (
        [space["predict"](dict(zip(few.names, row, strict=True))) for row in raw_rows(few)],
        query(duckdb.connect(), model, few, DUCKDB),
        query(sqlite3.connect(":memory:"), model, few, SQLITE),
    ):
        for name in ("leaf", "segment", "action"):
            assert [row[name] for row in results] == texts(scored[name])[:150]
        assert_allclose([row["p_yes"] for row in results], scored["p_yes"].values[:150])
    first, *_, last = Narrator(model).rules().splitlines()
    assert first.startswith(f"{AWKWARD}: If ") and first.endswith("Note: Why.")
    assert last.endswith("Segment: Top. Action: Call.")
    assert list(tree_report(model))[2].rows[0][0] == AWKWARD


def test_only_a_tree_has_leaves():
    with pytest.raises(InputError, match="is not a tree"):
        score(fit(TABLE, "yes", "glm"), TABLE, with_leaf=True)


@pytest.mark.parametrize("kind", ["tree", "chaid"])
def test_names_outlast_pruning_and_a_refit_but_not_another_split_above_them(kind):
    model = named(kind)
    fitted = model.fitted
    assert fitted.pruned_to(0).pruned_to(fitted.step).leaf_texts() == fitted.leaf_texts()
    final = refitting.refit_on_all_rows(model, TABLE, Progress())
    assert final.fitted.leaf_texts() == fitted.leaf_texts() and len(final.rows) == 1200
    assert Narrator(final).rule(final.fitted.leaves[0]) == Narrator(model).rule(fitted.leaves[0])
    study, top = study_tree(model, TABLE), fitted.branches(0)[-1]
    assert by_hand.prune_here(fitted, top).labels == fitted.labels
    assert not by_hand.split_by_hand(study, fitted, 0, Division(1, 0.0), Progress()).labels


@pytest.mark.parametrize("recipe", [(), (Resample(Sampling.UNDER),)])
def test_the_gains_table_is_a_group_by_of_the_original_rows(recipe):
    model = replace(
        named(weights="weight", recipe=recipe), costs=Costs(caught=-4, missed=1, false_alarm=2)
    )
    scored, other = score(model, TABLE, with_leaf=True)[0], OtherColumn(TABLE["x"], False)
    weight, x = TABLE["weight"].values, TABLE["x"].values
    frame = pd.DataFrame({"mass": weight, "events": weight * TABLE["yes"].values, "rows": 1})
    frame = frame.assign(x=weight * x, known=weight * ~np.isnan(x))
    leaf = pd.Series(texts(scored["leaf"]))
    for by_segment, line in (
        (False, leaf),
        (True, pd.Series(texts(scored["segment"])).fillna(leaf)),
    ):
        table = gains_table(model, score_parts(model, TABLE), 1, by_segment, other)
        assert np.all(np.diff(table.parts[Part.TRAIN].rate) <= 0) and len(table.parts) == 3
        for part, gains in table.parts.items():
            sums = (
                frame[model.parts == part].groupby(line).sum().reindex(table.titles, fill_value=0)
            )
            rate = sums.events / sums.mass
            assert_array_equal(gains.rows, sums.rows)
            assert_allclose(gains.index, rate / (sums.events.sum() / sums.mass.sum()))
            assert_allclose(gains.cumulative_gain, sums.events.cumsum() / sums.events.sum())
            assert_allclose(
                gains.profit(model.costs), 5 * sums.events - 2 * (sums.mass - sums.events)
            )
            assert_allclose(gains.other, sums.x / sums.known)


def test_another_columns_total_adds_up_the_tree():
    study = study_tree(named(), TABLE)
    totals = OtherColumn(TABLE["x"], True).per_node(study.tree, study.scored[Part.TRAIN])
    assert totals[0] == pytest.approx(np.nansum(TABLE["x"].values[study.model.rows]))
    assert totals[0] == pytest.approx(totals[study.tree.branches(0)].sum())


@pytest.mark.parametrize("kind", ["tree", "chaid"])
def test_the_column_of_leaves_is_the_trees_own_even_for_pooled_and_unseen_levels(kind):
    rng = np.random.default_rng(1)
    code = np.minimum(rng.geometric(0.08, 3000), 60)
    x = np.where(rng.random(3000) < 0.2, np.nan, rng.normal(size=3000))
    table = table_of(
        c=[f"c{each}" for each in code],
        x=x,
        y=code % 3 + np.nan_to_num(x, nan=3) + rng.normal(size=3000),
    )
    model, new = fit(table, "y", kind), table_of(c=["new", None, "c1"], x=[0, np.nan, np.nan])
    assert model.predictors[0].pooled
    for rows in (table, new):
        kept = apply_recipe((leaves_as_step(model, "leaf"),), rows)["leaf"]
        assert texts(kept) == [
            f"Leaf {n}" for n in texts(score(model, rows, with_leaf=True)[0]["leaf"])
        ]


def test_the_column_of_leaves_predicts_other_targets_but_never_its_own():
    step = leaves_as_step(named(), "leaf")
    project = add_steps(Project("synthetic", TABLE, choices=RoleChoices("yes")), [step])
    assert project.role("leaf")[0] is Role.IGNORED
    assert fit(TABLE, "claims", "glm", predictors=["leaf"], recipe=(step,)).predictors[0].levels
    with pytest.raises(InputError, match="would flatter"):
        fit(TABLE, "yes", "glm", predictors=["leaf"], recipe=(step,))


@pytest.mark.parametrize("part", [Part.TRAIN, Part.VALIDATION])
@pytest.mark.parametrize("target", ["yes", "amount"])
def test_cost_complexity_counts_each_subtrees_own_errors(part, target):
    model = fit(TABLE, target, partition=SPLIT, prune="none", cp=0.004, prune_on="errors")
    study, rows, actual = study_tree(model, TABLE), model.parts == part, TABLE[target].values
    total, mean = errors_of(study.grown.objective)[:2]
    sizes, counted = study.grown.sequence.splits + 1, []
    for step in range(len(sizes)):
        own = predict(replace(model, fitted=model.fitted.pruned_to(step)), TABLE)
        losses = own.argmax(axis=1) != actual if model.outcome.classes else (own - actual) ** 2
        counted.append(losses[rows].sum())
    assert_allclose(subtree_errors(study, part, total), counted)
    assert_allclose(subtree_errors(study, part, mean), np.divide(counted, rows.sum()))
    if part is Part.TRAIN:  # between two values of cp, α picks the subtree that cp does
        for step, cp in list(enumerate(study.grown.sequence.typical_cp))[1:]:
            assert CostComplexity(sizes, np.array(counted), cp * counted[0]).least == step


@pytest.mark.parametrize("target", ["yes", "grade", "claims"])
def test_a_surrogate_is_fitted_to_the_predictions_and_judged_on_held_out_rows(target):
    exposure = "exposure" if target == "claims" else None
    model = fit(TABLE, target, "glm", partition=SPLIT, exposure=exposure)
    surrogate, test = explain_as_tree(model, Progress()), model.parts == Part.TEST
    small = surrogate.narrator(8).model
    assert small.fitted.tree.leaf_count <= 8 and small.roles.predictors == PREDICTORS
    own, wanted = predict(small, TABLE)[test], predict(model, TABLE)[test]
    part, r2, agreement = surrogate.fidelity(8)
    if target == "grade":
        assert agreement == pytest.approx(np.mean(own.argmax(1) == wanted.argmax(1)))
        return
    wanted = wanted[:, model.event] if target == "yes" else wanted
    weight = TABLE["exposure"].values[test] if exposure else np.ones(len(own))
    spread = np.average((wanted - np.average(wanted, weights=weight)) ** 2, weights=weight)
    assert r2 == pytest.approx(1 - np.average((own - wanted) ** 2, weights=weight) / spread)
    assert part is Part.TEST and 0.4 < r2 < surrogate.fidelity(40)[1]


@pytest.mark.parametrize("kind", ["tree", "chaid"])
def test_a_rule_and_its_rows_with_gaps_account_for_the_leaf(kind):
    rng = np.random.default_rng(3)
    x, z = rng.normal(size=(2, 1500))
    y = x + 2 * (z > 0) * (x > 0) + rng.normal(0, 0.3, 1500)
    x[rng.random(1500) < 0.2], z[rng.random(1500) < 0.1] = np.nan, np.nan
    table = table_of(x=x, z=z, other=rng.normal(size=1500), y=y)
    model = fit(table, "y", kind)
    study = study_tree(model, table)
    narrator, values = Narrator(model, reading=study.reading), study.values[:, model.rows]
    for leaf in model.fitted.leaves:
        meets = np.ones(len(model.rows), bool)
        for each in rule(narrator.tree, model.predictors, leaf):
            own = values[model.predictors.index(each.predictor)]
            gap = np.isnan(own) & (each.or_missing or each.is_missing)
            meets &= ((each.low <= own) & (own < each.high)) | gap
        assert meets.sum() + study.reading.outside_rule[leaf] == study.train.rows[leaf]
    assert ("with a missing value" in narrator.rules()) == (kind == "tree")
