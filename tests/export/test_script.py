import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import analysis as lw
from analysis import steps
from analysis.core.progress import Progress
from analysis.data.roles import RoleChoices
from analysis.data.samples import SAMPLES
from analysis.evaluate import refitting
from analysis.export.script import as_script
from analysis.families.tree.by_hand import prune_here
from analysis.families.tree.code import leaves_as_step
from analysis.metrics.cutoffs import Costs
from analysis.models.fitting import Request
from analysis.project import edits
from analysis.project.project import Project
from analysis.project.recipe_edits import add_steps
from analysis.project.storage import load_project, save_project
from analysis.tree.labels import Label
from analysis.tree.profile import Division
from tests.prepare.recipes import project_with_every_step
from tests.tables import PREDICTORS, mixed_table, predict, write

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def fitted(project, kind, **settings):
    request = Request(kind, project.roles(), settings)
    return edits.add_models(project, edits.fit_with_baseline(project, request, Progress()))


def assert_same(project, again):
    assert [model.name for model in again.models] == [model.name for model in project.models]
    for one, other in zip(project.models, again.models, strict=True):
        np.testing.assert_allclose(*(predict(x, project.source) for x in (one, other)), 1e-9)
        assert (one.event, one.cutoff, one.costs) == (other.event, other.cutoff, other.costs)
        assert (one.roles, one.outcome, one.final) == (other.roles, other.outcome, other.final)
        assert again.staleness(other) == project.staleness(one)
    for name in ("recipe", "partition", "selected"):
        assert getattr(again, name) == getattr(project, name)
    assert again.roles() == project.roles()


def test_the_script_repeats_steps_fits_and_what_was_done_by_hand(tmp_path):
    project = replace(project_with_every_step(), title="it's.csv")
    project = fitted(fitted(fitted(project, "elastic_net"), "forest", trees=5), "tree")
    net, tree = project.models[1], project.models[-1]
    project = edits.set_fitted(project, net.name, net.fitted.at(7))
    project = edits.set_fitted(project, tree.name, tree.fitted.with_at_most(3))
    number = next(at for at, each in enumerate(tree.predictors) if each.span)
    division = Division(number, np.mean(tree.predictors[number].span), (), ())
    by_hand = refitting.with_splits(tree, project.source, [(1, division)], Progress())
    project = edits.set_hand_made(project, tree.name, by_hand.fitted)
    final = refitting.refit_on_all_rows(project.model(tree.name), project.source, Progress())
    project = edits.rename_model(edits.add_models(project, [final]), tree.name, '"""\nO\'Brien')
    project = edits.set_cutoff(edits.set_event(project, "yes", "no"), net.name, 0.3)
    project = edits.set_costs(project, "yes", Costs(missed=7))
    write(project.source, tmp_path / project.title)
    (tmp_path / "repeat.py").write_text(as_script(project), "utf-8")
    command = [sys.executable, "repeat.py", project.title, "again"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=ENVIRONMENT)
    assert re.search(r"Test +0\.\d", printed.stdout), printed.stderr
    assert_same(project, load_project(tmp_path / "again.leafwise"))


@pytest.fixture
def repeated(tmp_path, monkeypatch):
    """Checks the script of a project, run on that project's table, and gives its text."""

    def run(project, from_file=True):
        save_project(project, tmp_path / "p.leafwise")
        monkeypatch.setattr(sys, "argv", ["script", *[str(tmp_path / "p.leafwise")] * from_file])
        text, space = as_script(project), {}
        exec(text, space)
        assert_same(project, space["project"]._state)
        assert set(re.findall(r"^(?:from|import) (\S+)", text, re.M)) == {"sys", "analysis"}
        return text

    return run


def test_the_script_of_a_sample_needs_no_file_and_gives_no_default(repeated):
    sample = SAMPLES[1]
    project = fitted(Project(sample.title, sample.make(), choices=sample.roles), "tree")
    text = repeated(fitted(project, "forest", trees=4), from_file=False)
    assert re.findall("^project[.[].*", text, re.M) == [
        "project.fit('tree', 'progression')",
        "project.fit('forest', 'progression', trees=4)",
    ]


def test_models_of_earlier_recipes_splits_and_events_are_repeated(repeated):
    project = lw.Project(Project("t", mixed_table()))
    few = ["z", "x", "plan"]
    project.fit("linear", "amount", predictors=few)
    project.fit("glm", "yes", predictors=few, link="cloglog", family="binomial", event="yes")
    project.add_steps(steps.Impute("x"), steps.Standardise("z"))
    project.partition = lw.Partition(0.2, 0.1, seed=4)
    project.fit("tree", "claims", predictors=few, exposure="exposure", minsplit=40)
    project.fit("elastic_net", "yes", predictors=few, folds=3).refit_on_all_rows("Last")
    project.steps = [steps.Standardise("z"), steps.Rename("x", "x2")]
    project.set_event("yes", "no")["GLM 1"].cutoff = 0.1
    project.fit("tree", "claims", exclude=["amount"], task="count", weights="weight")
    project.partition = lw.Partition(by="column", column="region", test_values=["R1"])
    project.fit("baseline", "grade")
    state = edits.remove_model(edits.remove_model(project._state, "Baseline"), "Linear 1")
    state = edits.rename_model(edits.remove_model(state, "Baseline 2"), "Baseline 3", "Baseline")
    text = repeated(edits.select(state, "Tree 1"))
    assert "baseline=False" in text
    assert "dealt_for=lw.DealtFor('amount')" in text


def test_hand_made_splits_are_written_by_name_and_text_stays_text(repeated):
    rng, odd = np.random.default_rng(1), '\'""" \\n{x}\\'
    frame = pd.DataFrame(
        {
            odd: rng.choice([odd, "a\nb", "c"], 400),
            "grade": pd.Categorical.from_codes(rng.integers(0, 3, 400), ["lo", "mid", "hi"], True),
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 300, 400), "D"),
            "y": rng.normal(size=400),
        }
    )
    frame["y"] += 2 * (frame[odd] == "c") + frame["grade"].cat.codes + frame["day"].dt.month / 3
    project = lw.read(frame.mask(rng.random(frame.shape) < 0.05))
    splits = [
        lw.Split(1, odd, left=[odd, "a\nb"]),
        lw.Split(2, "grade", below="hi"),
        lw.Split(3, "day", below="2024-05-01"),
    ]
    project.fit("tree", "y", splits=splits, name=odd).refit_on_all_rows()
    grown = project.fit("tree", "y", prune="none", cp=0.002)._model
    state = edits.set_hand_made(project._state, grown.name, prune_here(grown.fitted, 2))
    text = repeated(replace(state, title=f"{odd}\n.csv"))
    assert "lw.Split(2, 'grade', below='hi')" in text
    assert "lw.Split(3, 'day', below='2024-05-01')" in text


def test_reading_options_are_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["script"])
    (tmp_path / "t.csv").write_text("a;b;c\n1,5;01/02/2024;7\n-1;03/04/2024;8\n")
    options = {"decimal": ",", "missing": -1, "columns": {"c": "category"}}
    project, space = lw.read("t.csv", date_order="month-first", **options), {}
    exec(as_script(project._state), space)
    assert space["project"]._state.read_options == project._state.read_options
    assert list(space["project"].table["a"].isna()) == [False, True]


@pytest.mark.parametrize("kind", ["tree", "chaid"])
def test_it_repeats_many_way_splits_names_and_a_column_of_leaves(kind, tmp_path, monkeypatch):
    table = mixed_table(900)
    predicts = {name: name in PREDICTORS for name in table.names}
    project = Project("t.csv", table, choices=RoleChoices("yes", predicts=predicts))
    project = edits.add_models(
        project, edits.fit_with_baseline(project, project.request(kind, {}), Progress())
    )
    tree = project.selected_model
    splits = [
        (1, Division.into(4, [[0, 3], [1, 2], [4, 5, 6]])),
        (2, Division.at(0, [-1, 1], missing=1)),
        (6, Division.at(3, [], missing=1)),
        (7, Division.into(3, [[0], [1, 2]], missing=2)),
    ]
    made = refitting.with_splits(tree, table, splits, Progress()).fitted
    project = edits.set_hand_made(project, tree.name, made.labelled(Label(4, "a'\"b", note="x\ny")))
    project = edits.set_labels(project, tree.name, tree.fitted.labelled(Label(1, segment="All")))
    project = add_steps(project, [leaves_as_step(project.selected_model, "leaf")])
    monkeypatch.setattr(
        sys, "argv", ["script", str(write(table, tmp_path / "t.csv")), str(tmp_path / "again")]
    )
    exec(as_script(project), {})
    again = load_project(tmp_path / "again.leafwise")
    assert again.recipe == project.recipe
    for one, other in zip(project.models[1:], again.models[1:], strict=True):
        np.testing.assert_allclose(predict(other, table), predict(one, table))
        assert (other.name, other.fitted.labels) == (one.name, one.fitted.labels)


def test_edited_factors_are_repeated_also_in_a_product_and_on_all_rows(repeated):
    project = lw.Project(Project("t", mixed_table(600)))
    few, bands = ["z", "x", "plan"], lw.Grouping("x", cuts=[-1, 0.5], missing=1)
    plans = lw.Edit([lw.Grouping("plan", groups=[["A", "C"], ["B"]])], [0, 0.2, 0], reason='"Law"')
    project.fit("scorecard", "yes", predictors=few).edit(lw.Edit([bands]), plans)
    net = project.fit("elastic_net", "yes", predictors=few, folds=3).resize(lambda_=0.05)
    net.edit(lw.Edit([bands], [-1, 0, 1, 0]))
    project.set_event("yes", "no")
    counts = project.fit("additive", "claims", predictors=few, exposure="exposure")
    counts.edit(plans, lw.Edit()).refit_on_all_rows()
    project.add_steps(steps.AddFormula("claims * weight", "cost"))
    project.fit(
        "frequency_severity", frequency=counts, severity=project.fit_severity("cost", "claims")
    )
    assert repeated(project._state).count(".edit(") == 4
