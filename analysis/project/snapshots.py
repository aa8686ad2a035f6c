"""Keeping a table or a picture for the report, and knowing when it has gone out of date."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.weak_cache import weak_cache
from analysis.data.table import Table
from analysis.models.protocol import Model
from analysis.prepare.preparing import digest
from analysis.project.project import Project
from analysis.project.report import ReportPart, ReportSection, Snapshot

_TRIED_ROWS = 100


def _digest(*things: object) -> str:
    return hashlib.blake2b(repr(things).encode(), digest_size=12).hexdigest()


@weak_cache
def _of_cells(table: Table) -> str:
    return _digest([(each.name, digest(each.values), each.levels) for each in table.columns])


def _of_table(project: Project) -> str:
    steps = [step.describe() for step in project.recipe]
    return _digest(_of_cells(project.source), steps, project.partition.describe())


@weak_cache
def _of_fit(model: Model) -> str:
    """It outlasts saving and renaming. Predictions are rounded, as machines differ in last bits."""
    rows = model.source.take(model.rows[:_TRIED_ROWS]) if model.source else None
    predicted = [] if rows is None else np.ravel(model.predict(model.values(rows))).tolist()
    fitted = model.fitted
    size = fitted.size if fitted.size_name else None
    shape = size, [each.what for each in fitted.edits], [f"{each:.5g}" for each in predicted]
    return _digest(model.kind, model.fit_seconds, model.event, shape)


def _of_model(model: Model, at_cutoff: bool) -> str:
    costs = [float(each) for each in (model.cutoff, *vars(model.costs).values())]
    return _digest(_of_fit(model), costs) if at_cutoff else _of_fit(model)


def with_snapshot(
    project: Project, title: str, snapshot: Snapshot, names: Sequence[str] = ()
) -> Project:
    """Of the models with those names, or else of the table. It goes before the versions."""
    models = tuple(_of_model(project.model(name), snapshot.at_cutoff) for name in names)
    snapshot = replace(snapshot, models=models, table="" if names else _of_table(project))
    part = ReportPart(
        snapshot=snapshot, title=f"{title} ({names[0]})" if len(names) == 1 else title
    )
    parts = [*project.report.parts]
    parts.insert(len(parts) - (bool(parts) and parts[-1].section is ReportSection.VERSIONS), part)
    return with_parts(project, parts)


def with_parts(project: Project, parts: list[ReportPart]) -> Project:
    """Once the user has shaped the report, it no longer follows the selection."""
    report = replace(project.report, parts=tuple(parts)).about("", project.selected or "")
    return replace(project, report=report)


def outdating(project: Project, part: ReportPart) -> str:
    """Why it no longer shows the project as it stands. Empty if it does."""
    if part.section and part.model:
        if not (models := [each for each in project.models if each.name == part.model]):
            return f"{part.model} has been deleted."
    elif (snapshot := part.snapshot) is None:
        return ""
    elif not snapshot.models:
        is_same = snapshot.table == _of_table(project)
        return "" if is_same else "The table, its recipe or its split has changed since."
    else:
        now = {_of_model(each, snapshot.at_cutoff): each for each in project.models}
        if not set(snapshot.models) <= set(now):
            which = "One of its models" if len(snapshot.models) > 1 else "Its model"
            return f"{which} has been changed or deleted since."
        models = [now[each] for each in snapshot.models]
    stale = (f"{x.name} was fitted {how}." for x in models if (how := project.staleness(x)))
    return next(stale, "")
