"""Editing a project's recipe. All data are synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.roles import Role, RoleChoices
from analysis.data.table import Kind, Table
from analysis.evaluate.refitting import request_for
from analysis.prepare.partition import Partition, SplitBy
from analysis.prepare.steps.columns import AddFormula, AddLog, ChangeKind, Drop, Rename, SetBase
from analysis.prepare.steps.levels import MergeLevels, OneHot
from analysis.prepare.steps.outliers import RemoveOutliers
from analysis.prepare.steps.rows import FilterRows, Resample
from analysis.prepare.steps.scales import Standardise
from analysis.prepare.steps.selection import KeepBest
from analysis.project import edits
from analysis.project.effects import effect_of
from analysis.project.project import Project
from analysis.project.recipe_edits import (
    add_steps,
    among_predictors,
    move_step,
    remove_steps,
    with_steps,
)
from analysis.project.table_edits import with_first_file
from tests.tables import fit, mixed_table, table_of

TABLE = mixed_table()


def project_of(*steps, target="yes", **more):
    return add_steps(Project("", TABLE, choices=RoleChoices(target), **more), list(steps))


def aimed_at(project, target):
    return edits.assign_role(project, [target], Role.TARGET)


def test_a_rename_and_its_removal_carry_roles_split_event_and_scope():
    split = Partition(by=SplitBy.GROUP, column="region")
    start = project_of(Resample(only_for="yes"), partition=split, events={"yes": "no"})
    start = edits.assign_role(start, ["z"], Role.IGNORED)
    renamed = add_steps(start, [Rename("yes", "y"), Rename("region", "r"), Rename("z", "zed")])
    assert (renamed.choices.target, renamed.partition.column, renamed.events["y"]) == (
        "y",
        "r",
        "no",
    )
    assert renamed.role("zed")[0] is Role.IGNORED
    assert np.array_equal(renamed.prepared.rows, start.prepared.rows)
    back = remove_steps(renamed, [0, 1, 2])
    assert (back.recipe, back.choices, back.partition) == (start.recipe, start.choices, split)


def test_editing_a_step_moves_no_role_to_an_unrelated_column():
    renamed = project_of(Rename("yes", "y"))
    assert with_steps(renamed, [Rename("yes", "why")], 0).choices.target == "why"
    assert with_steps(renamed, [Rename("x", "y")], 0).choices.target == "yes"
    logged = aimed_at(project_of(AddLog("weight")), "log(weight)")
    edited = with_steps(logged, [AddLog("exposure"), AddLog("weight")], 0)
    assert edited.choices.target == "log(weight)"


def test_a_previewed_step_is_not_learned_again_when_it_is_added(monkeypatch):
    learned, learn = [], Standardise.learn
    monkeypatch.setattr(Standardise, "learn", lambda *given: learned.append(1) or learn(*given))
    project = Project("", mixed_table(50))
    effect_of(project, [Standardise("x")], None, Progress())
    assert add_steps(project, [Standardise("x")]).prepared.steps[0].mean != 0
    assert len(learned) == 1


def test_a_model_follows_renamed_recoded_and_dropped_columns_when_refitted():
    project = project_of(Rename("x", "ex"), Drop(("z",)), OneHot("plan", ("A", "B")))
    old = fit(TABLE, "yes", predictors=("x", "z", "plan"), partition=project.partition)
    assert "renamed" in project.staleness(old)
    new = edits.fit_with_baseline(project, request_for(old), Progress())[-1]
    assert new.roles.predictors == ("ex", "plan = A", "plan = B")
    assert project.staleness(new) == "" and set(new.inputs) == {"x", "plan"}


def test_what_later_steps_or_roles_need_cannot_be_taken_away():
    project = project_of(
        FilterRows("small = 0"), AddLog("small"), AddFormula("[log(small)] * 2", "f")
    )
    for change, message in (
        (lambda: remove_steps(project, [0]), r"“Add log\(small\)” would stop working.*zeros"),
        (lambda: remove_steps(project, [1]), r"“Set f = .*needs the column “log\(small\)”"),
        (lambda: move_step(project, 2, 0), "needs the column"),
        (lambda: with_steps(project, [AddLog("small", 1)], 1), "needs the column"),
        (lambda: remove_steps(aimed_at(project, "f"), [2]), "“f” is the target"),
        (lambda: add_steps(project, [Drop(("yes",))]), "“yes” is the target"),
    ):
        with pytest.raises(InputError, match=message):
            change()


def test_going_back_to_the_files_kind_leaves_no_step_unless_one_needs_it():
    category, number = ChangeKind("small", Kind.CATEGORY), ChangeKind("small", Kind.NUMBER)
    assert project_of(category, SetBase("small"), number).recipe == ()
    merged = project_of(category, MergeLevels("small", ("4", "5"), "4"), number)
    assert len(merged.recipe) == 3 and np.nanmax(merged.table["small"].values) == 4


def test_a_learning_step_leaves_a_later_target_and_weights_as_they_are():
    project = project_of(*map(Standardise, ("amount", "weight", "z")), Rename("amount", "a"))
    project = edits.assign_role(aimed_at(project, "a"), ["weight"], Role.WEIGHTS)
    assert np.array_equal(project.table["a"].values, TABLE["amount"].values)
    request = edits.Request("tree", project.roles(), {})
    model = edits.fit_with_baseline(project, request, Progress())[-1]
    assert model.recipe == (Standardise("z"), Rename("amount", "a"))
    with pytest.raises(InputError, match="“weight” is the weights"):
        add_steps(project, [Standardise("weight")])
    assert among_predictors(project, ["a", "weight", "x"]) == ["x"]


@pytest.mark.parametrize("only_for", [None, "yes"])
def test_steps_for_classes_do_not_block_another_target(only_for):
    project = project_of(
        Resample(only_for=only_for), KeepBest(2, only_for=only_for), AddLog("weight")
    )
    assert project.recipe[0] == AddLog("weight")
    assert len(project.prepared.rows) < 280 == len(aimed_at(project, "amount").prepared.rows)
    with pytest.raises(InputError, match="come last"):
        move_step(project, 0, 2)


def test_a_filter_can_be_for_one_target():
    project = project_of(FilterRows("claims = 0", only_for="amount"))
    assert project.prepared.kept.all()
    assert np.array_equal(aimed_at(project, "amount").prepared.kept, TABLE["claims"].values > 0)


def test_the_parts_of_a_ratio_give_it_away():
    steps = AddFormula("amount / claims", "size"), AddFormula("amount > 0", "any"), AddLog("weight")
    project = edits.assign_role(project_of(*steps), ["amount"], Role.PREDICTOR)
    project = edits.assign_role(aimed_at(project, "size"), ["claims"], Role.WEIGHTS)
    roles = project.roles()
    assert set(project.table.names) - set(roles.predictors) == {"size", "amount", "claims", "any"}
    assert project.role("amount") == (Role.IGNORED, "gives the target away")
    assert aimed_at(project, "claims").role("size")[1] == "gives the target away"


def test_a_name_that_passes_to_another_column_is_no_relative():
    project = project_of(Rename("amount", "paid"), AddFormula("x * 2", "amount"), target="amount")
    assert project.role("amount")[0] is Role.PREDICTOR


def test_effects_count_rows_by_class():
    table = table_of(y=list("aaaaaabb"), x=[1, 2, 3, 4, 5, 6, 7, 99])
    project = Project("", table, choices=RoleChoices("y"), partition=Partition(0))
    for step, after in ((FilterRows("x < 3"), (4, 2)), (RemoveOutliers(("x",)), (6, 1))):
        effect = effect_of(project, [step], None, Progress())
        assert (effect.classes, effect.before, effect.after) == (("a", "b"), (6, 2), after)
    edited = effect_of(add_steps(project, [step]), [RemoveOutliers(("x",), 50)], 0, Progress())
    assert edited.before == edited.after == (6, 2)


def test_a_new_reading_keeps_the_work_that_still_applies():
    project = replace(project_of(AddLog("weight"), Standardise("x")), models=(fit(TABLE, "yes"),))
    new, lost = with_first_file(
        project, Project("", Table(TABLE.columns[1:])).first_file, Progress()
    )
    assert (new.recipe, new.choices.target, new.models) == (
        (AddLog("weight"),),
        "yes",
        project.models,
    )
    assert "“Standardise x” no longer applies" in lost[0]
