import os
import subprocess
import sys
from dataclasses import replace

import numpy as np

from analysis.core.progress import Progress
from analysis.data.samples import SAMPLES
from analysis.evaluate import refitting
from analysis.export.script import as_script
from analysis.metrics.cutoffs import Costs
from analysis.models.fitting import Request
from analysis.project import edits
from analysis.project.project import Project
from analysis.project.storage import load_project
from analysis.tree.profile import Division
from tests.prepare.recipes import project_with_every_step
from tests.tables import predict, write

ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def fitted(project, kind, **settings):
    request = Request(kind, project.roles(), settings)
    return edits.add_models(project, edits.fit_with_baseline(project, request, Progress()))


def assert_same(project, again):
    assert [model.name for model in again.models] == [model.name for model in project.models]
    for one, other in zip(project.models, again.models, strict=True):
        np.testing.assert_allclose(predict(other, project.source), predict(one, project.source))
        assert (one.event, one.cutoff, one.costs) == (other.event, other.cutoff, other.costs)
        assert not again.staleness(other)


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
    assert "Test: auc 0." in printed.stdout, printed.stderr
    assert_same(project, load_project(tmp_path / "again.leafwise"))


def test_the_script_of_a_sample_needs_no_file():
    sample = SAMPLES[1]
    project, space = fitted(Project(sample.title, sample.make(), choices=sample.roles), "glm"), {}
    exec(as_script(project), space)
    assert_same(project, space["analyse"](space["read"]()))
