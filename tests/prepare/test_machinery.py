"""A recipe with every kind of step: it leaks nothing, travels with the model, and exports."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.roles import Roles
from analysis.data.table import DATE_TYPE, Column, Kind, Table, category_column, number_column
from analysis.models.registry import family_of
from analysis.models.scoring import score
from analysis.models.training import Outcome, Task, prepare_training
from analysis.prepare.evaluation import evaluate
from analysis.prepare.partition import Part, Partition, SplitBy
from analysis.prepare.preparing import Memo, run_recipe
from analysis.prepare.recipe import apply_recipe, as_expressions, unseen_levels
from analysis.prepare.step import ColumnStep
from analysis.prepare.steps import (
    STEPS,
    columns,
    rows,
    scales,
)
from analysis.prepare.steps.multivariate.space import MultivariateStep
from analysis.project.storage import load_project, save_project
from tests.prepare.recipes import RECIPE, TABLE, project_with_every_step
from tests.tables import fit, predict, table_of

PROJECT = project_with_every_step()
PREDICTORS = PROJECT.roles().predictors
SIMPLE = tuple(step for step in RECIPE if not isinstance(step, MultivariateStep))
QUICK = {"trees": 5, "rounds": 5, "folds": 3, "prune": "none"}


def fitted(table=TABLE, kind="tree", partition=PROJECT.partition, **settings):
    settings |= {s.name: QUICK[s.name] for s in family_of(kind).settings if s.name in QUICK}
    return fit(
        table, "yes", kind, predictors=PREDICTORS, partition=partition, recipe=RECIPE, **settings
    )


def learned_by(model):
    return [asdict(step) for step in model.recipe]


def scrambled(table, chosen, spared):
    """Wild numbers, new levels and shuffled classes in those rows."""
    rng = np.random.default_rng(9)

    def scramble(column):
        values = column.values.copy()
        values[chosen] = rng.permutation(values[chosen])
        if column.kind is Kind.NUMBER:
            values[chosen] = np.abs(values[chosen]) * 50 + 3 if column.name != "small" else 1
        if column.name == "region":
            values[chosen[::2]] = len(column.levels)
            return replace(column, values=values, levels=(*column.levels, "new"))
        return replace(column, values=values)

    return Table(tuple(x if x.name in spared else scramble(x) for x in table.columns))


def test_the_recipe_has_every_step():
    assert {type(step) for step in RECIPE} == set(STEPS.values())


@pytest.mark.parametrize("kind", ["tree", "baseline", "glm", "forest", "boosting"])
@pytest.mark.parametrize("by", [SplitBy.RANDOM, SplitBy.STRATIFIED, SplitBy.TIME])
def test_scrambling_the_test_rows_changes_no_learned_step_and_no_model(kind, by):
    partition = Partition(by=by, column="when" if by is SplitBy.TIME else None)
    model = fitted(TABLE, kind, partition)
    # What decides which rows are test rows has to stay.
    spared = {"weight", partition.column, "yes" if by is SplitBy.STRATIFIED else None}
    other = scrambled(TABLE, np.flatnonzero(model.parts == Part.TEST), spared)
    again = fitted(other, kind, partition)
    np.testing.assert_equal(learned_by(again), learned_by(model))
    assert again.predictors == model.predictors and np.array_equal(again.rows, model.rows)
    assert np.array_equal(predict(again, TABLE), predict(model, TABLE))
    assert kind == "baseline" or not np.array_equal(predict(model, other), predict(model, TABLE))


def test_a_fold_learns_again_from_its_own_rows():
    data = prepare_training(TABLE, (scales.Standardise("z"),), Roles("yes", ("z",)), Partition())
    train = data.pool[data.folds(4).split(0)[0]]
    assert data.on(train).prepared.steps[0].mean == pytest.approx(TABLE["z"].values[train].mean())
    assert data.prepared.steps[0].mean == pytest.approx(TABLE["z"].values[data.pool].mean())


@pytest.mark.parametrize("sampling", rows.Sampling)
def test_probabilities_return_to_the_true_shares(sampling):
    table = table_of(y=list("a" * 90 + "b" * 10), x=range(100))
    model = fit(table, "y", "baseline", recipe=(rows.Resample(sampling),))
    assert predict(model, table)[0] == pytest.approx([0.9, 0.1])


def test_resampled_classes_are_not_modelled_as_a_number():
    table, recipe = table_of(y=[0] * 9 + [1] * 3, x=range(12)), (rows.Resample(),)
    roles = Roles("y", ("x",))
    assert prepare_training(table, recipe, roles, Partition()).outcome == Outcome(("0", "1"))
    with pytest.raises(InputError, match="would be biased"):
        prepare_training(table, recipe, roles, Partition(), Task.NUMBER)


def test_every_step_survives_having_no_training_rows():
    prepared = run_recipe(TABLE, SIMPLE, np.arange(0), PROJECT.roles(), 1, Memo())
    assert set(PROJECT.table.names) - set(prepared.table.names) == {"PC1", "PC2", "cluster"}


def test_a_saved_model_scores_raw_rows_as_before(tmp_path):
    model = fitted()
    save_project(replace(PROJECT, models=(model,)), tmp_path / "p.leafwise")
    loaded = load_project(tmp_path / "p.leafwise")
    np.testing.assert_equal(learned_by(loaded.models[0]), learned_by(model))
    assert loaded.staleness(loaded.models[0]) == ""
    assert np.array_equal(predict(loaded.models[0], TABLE), predict(model, TABLE))


def awkward_rows(inputs):
    def column(name, kind):
        if kind is Kind.NUMBER:
            return number_column(name, [np.nan, np.inf, -1e308, 0])
        if kind is Kind.DATE:
            return Column(name, kind, np.array(["NaT", "0001", "9999", "2024"], DATE_TYPE))
        return category_column(name, [None, "new", None, None])

    return Table(tuple(column(name, type_.kind) for name, type_ in inputs.items()))


@pytest.mark.parametrize("count", [0, 1, 4])
def test_scoring_drops_no_row(count):
    model = fitted()
    scored, _ = score(model, awkward_rows(model.inputs).take(np.arange(count)))
    assert scored.row_count == count and np.isfinite(scored["p_yes"].values).all()


def test_a_level_that_a_step_hides_is_flagged():
    model = fitted()
    flags = unseen_levels(model.recipe, awkward_rows({c.name: c.type for c in TABLE.columns}))
    assert {str(why): np.flatnonzero(at).tolist() for why, at in flags.items() if at.any()} == {
        "unseen level of region, taken as Other": [1],
        "unseen level of plan, coded as all zeros": [1],
    }


def test_a_label_that_cannot_become_a_number_is_flagged():
    flags = unseen_levels((columns.ChangeKind("n", Kind.NUMBER),), table_of(n=["1", "x", None]))
    ((why, rows),) = flags.items()
    assert (why.text, rows.tolist()) == ("n is no number, taken as missing", [False, True, False])


def test_the_exported_expressions_compute_what_the_steps_do():
    learned, table = tuple(step for step in PROJECT.prepared.steps if step in SIMPLE), TABLE
    for column, expression in as_expressions(learned, {c.name: c.type for c in TABLE.columns}):
        table = table.with_column(evaluate(expression, table, column.name))
        assert table[column.name].coded == column.coded
    for column in apply_recipe(learned, TABLE).columns:
        if column.kind is not Kind.DATE:
            exported = table[column.name]
            assert [exported.text(at) for at in range(400)] == [
                column.text(at) for at in range(400)
            ]


def test_a_step_without_expressions_is_named():
    step = columns.ChangeKind("when", Kind.CATEGORY)
    assert ColumnStep().expressions(TABLE) is None
    with pytest.raises(InputError, match="“Treat when as a category” cannot be exported"):
        as_expressions((step,), {"when": TABLE["when"].type})
