"""Writes the current format's fixture: python -m tests.project.released.make

Run it once, when a format is new. A released format's files never change.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.combine.append import Append
from analysis.combine.join import Join
from analysis.combine.summaries import NewColumn
from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.sources import TableFile
from analysis.evaluate import refitting
from analysis.metrics.cutoffs import Costs
from analysis.models.fitting import Request
from analysis.models.hand_edits import Edit, Grouping
from analysis.models.registry import KINDS, family_of
from analysis.models.scoring import score
from analysis.project import edits
from analysis.project.corrections import correct
from analysis.project.monitoring import with_new_data
from analysis.project.report import ReportPart, Snapshot
from analysis.project.snapshots import with_parts, with_snapshot
from analysis.project.storage import FORMAT, save_project
from analysis.project.table_edits import with_table_steps
from analysis.project.versions import Refits, refitted, with_versions
from analysis.tree.profile import Division
from tests.prepare.recipes import project_with_every_step
from tests.tables import mixed_table, table_of

HERE = Path(__file__).parent
SMALL = {"trees": 3, "rounds": 4, "folds": 3}
TERMS = "spline(x, 3) + poly(zed, 2) + region + x:region + bands(PC1, 0)"


def predictions(project):
    """Every number and label that each model gives for some of the rows."""
    rows, found = project.source.take(np.arange(0, 400, 16)), {}
    for model in project.models:
        columns = score(model, rows)[0].columns
        found[model.name] = {
            each.name: [each.text(row) for row in range(len(each))]
            if each.coded
            else each.values.tolist()
            for each in columns
            if each.name != "flag"
        }
    return found


def with_model(project, kind, roles, **settings):
    small = {each.name: SMALL[each.name] for each in family_of(kind).settings if each.name in SMALL}
    request = Request(kind, roles, small | settings)
    return edits.add_models(project, edits.fit_with_baseline(project, request, Progress()))


def with_combined_table(project):
    regions = TableFile("regions.csv", table_of(region=["R1", "R2"], size=[3, 5]))
    more = TableFile("more.csv", mixed_table(20, 1))
    join = Join(regions, (("region", "region"),), (NewColumn("size", "size"),))
    project = with_table_steps(project, [Append((more,)), join], Progress())[0]
    return correct(project, 3, "weight", "1.5", Progress())[0]


def project_with_everything():
    project = with_combined_table(project_with_every_step())
    few = ("x", "zed", "region", "PC1")
    numbers, classes = Roles("weight", few), Roles("small", few)
    members = {"members": "tree,glm"}
    own = {"linear": numbers, "polynomial": numbers, "frequency_severity": Roles("claims", few)}
    for kind in KINDS:
        roles = own.get(kind) or project.roles()
        project = with_model(
            project, kind, roles, **members if kind in ("voting", "stacking") else {}
        )
    project = with_model(
        project, "glm", replace(numbers, exposure="exposure"), family="gamma", terms=TERMS
    )
    project = with_model(project, "linear", numbers, stepwise="backward")
    for kind in ("tree", "logistic", "boosting"):
        project = with_model(project, kind, classes)
    edit = Edit((Grouping("x", cuts=(0.0, 1.0), missing=1),), what="Banded", reason="To match")
    for name in ("GLM 1", "Additive 1", "Scorecard 1"):
        edited = refitting.with_edits(project.model(name), [edit], Progress())
        project = edits.set_hand_made(project, name, edited.fitted)
    tree = project.model("Tree 1")
    split = Division(next(at for at, each in enumerate(tree.predictors) if each.span), 0.0, (), ())
    by_hand = refitting.with_splits(tree, project.source, [(1, split)], Progress())
    project = edits.set_hand_made(project, tree.name, by_hand.fitted)
    project = edits.set_out_of_fold(
        project, tree.fitted, refitting.cross_validate(tree, project.source, Progress())
    )
    project = edits.add_models(
        project, [refitting.refit_on_all_rows(tree, project.source, Progress())]
    )
    project = edits.set_costs(project, "yes", Costs(1, 2, 9, -1))
    return with_report(with_later_data(edits.set_cutoff(project, tree.name, 0.3)))


def with_report(project):
    table = Snapshot((("Rows", "Share"), ("All", "100%")))
    project = with_snapshot(project, "Shares", table, [project.selected])
    return with_parts(project, [ReportPart(text="A note"), *project.report.parts])


def with_later_data(project):
    """With a model's next version, and a file to test on."""
    old = project.model("Tree 1")
    project = with_versions(project, Refits(((old, tuple(refitted(project, old, Progress()))),)))
    return with_new_data(project, TableFile("next.csv", mixed_table(30, 2)), {"plan": {"b": "B"}})


if __name__ == "__main__":
    made = project_with_everything()
    save_project(made, HERE / f"format-{FORMAT}.leafwise")
    (HERE / f"format-{FORMAT}.json").write_text(json.dumps(predictions(made)) + "\n")
