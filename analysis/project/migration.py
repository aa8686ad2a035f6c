"""Bringing the document of an earlier format up to date, one format at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.data.table import Kind, Table
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import looks_like_counts
from analysis.prepare.partition import Part
from analysis.prepare.preparing import Memo, run_unlearned
from analysis.prepare.recipe import apply_recipe, trace_back
from analysis.prepare.steps.rows import Resample
from analysis.prepare.ties import ties_in
from analysis.project.project import Project

Document = dict[str, Any]


def _rename_aims(fitted: Document) -> None:
    """An objective's `spec` was its `aim`."""
    if objective := fitted.get("grown", fitted).get("objective"):
        objective["spec"] = objective.pop("aim")
    for member in fitted.get("members", ()):
        _rename_aims(member["fitted"])


def _from_format_1(document: Document) -> None:
    """It had one table, which every model was taken to be fitted to."""
    project = document["project"]
    document["tables"], project["source"] = [project["source"]], 0
    for model in project.get("models", ()):
        model["source"] = 0
        _rename_aims(model["fitted"])
        model["notices"] = [{"code": "remark", "text": text} for text in model["notices"]]
        family_of(model["kind"]).from_format_1(model)


def migrate(document: Document) -> None:
    if document["format"] < 1:
        raise ValueError("there is no such format")
    for step in (_from_format_1,)[document["format"] - 1 :]:
        step(document)
    for model in document["project"].get("models", ()):
        for setting in family_of(model["kind"]).settings:
            former = setting.default if setting.formerly is None else setting.formerly
            model["settings"].setdefault(setting.name, former)


def _could_be_fitted_to(model: Model, table: Table) -> bool:
    columns = [*model.roles.columns, *filter(None, [model.partition.column])]
    needed = trace_back(model.recipe, columns, model_steps=True)[1]
    if len(model.parts) != table.row_count or not all(name in table for name in needed):
        return False
    for name, was in model.inputs.items():
        if (was.kind, was.levels) != (table[name].kind, table[name].levels):
            return False
    made = {name for step in model.recipe for name in step.writes}
    for each in model.predictors:
        if each.span and each.kind is Kind.NUMBER and each.name not in made:
            values = each.encode(table[each.name].take(model.rows))
            if np.any((values < each.span[0]) | (values > each.span[1])):
                return False
    return _was_dealt_from(model, table)


def _was_dealt_from(model: Model, table: Table) -> bool:
    """Format 1 dealt the rows that had a target, so other rows give another split."""
    fixed = run_unlearned(table, model.recipe, model.roles.target, Memo())
    target, split = fixed.table[model.roles.target], model.partition
    by = None if split.column is None else fixed.table[split.column]
    parts, used = split.assign(target, by, fixed.kept & ~target.missing), model.parts != Part.UNUSED
    # A class of a row or two is moved into training, and may move another row now.
    return int(np.sum(parts[used] != model.parts[used])) <= 2 * len(model.outcome.classes)


def _is_outdated(model: Model) -> bool:
    """Amounts with an exposure, and resampled classes, are now fitted in other ways."""
    if model.source is None or not model.predictors:
        return False
    if model.roles.exposure is None:
        return any(isinstance(step, Resample) for step in model.recipe) and bool(
            model.outcome.classes
        )
    target = apply_recipe(model.recipe, model.source)[model.roles.target]
    return not looks_like_counts(target.values[model.rows])


def with_rows_accounted_for(project: Project) -> Project:
    """What format 1 left unsaid, and only its table can tell."""
    project = without_strays(project)
    models = tuple(replace(each, outdated=_is_outdated(each)) for each in project.models)
    if ties_in(project.source):  # its splits took no notice of them
        models = tuple(replace(m, partition=replace(m.partition, keeps_ties=False)) for m in models)
    split = project.partition
    if len({each.roles.target for each in models}) == 1 and models[-1].source:
        split = split.dealt_for_target(models[-1].roles.target, models[-1].recipe)
    return replace(project, models=models, partition=split)


def without_strays(project: Project) -> Project:
    """Format 1 could save a model beside a table that had replaced its own."""
    strays = [each for each in project.models if not _could_be_fitted_to(each, project.source)]

    def is_stray(model: Model) -> bool:
        """A baseline reads no column that could give it away, but has its fellow's split."""
        return model in strays or (
            not model.inputs and any(np.array_equal(model.parts, each.parts) for each in strays)
        )

    models = (replace(each, source=None) if is_stray(each) else each for each in project.models)
    return replace(project, models=tuple(models))
