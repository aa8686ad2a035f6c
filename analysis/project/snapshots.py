"""Keeping a table or a picture for the report, and knowing when it has gone out of date."""

import hashlib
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
def _of_model(model: Model) -> str:
    """It outlasts saving and renaming. Predictions are rounded, as machines differ in last bits."""
    rows = model.source.take(model.rows[:_TRIED_ROWS]) if model.source else None
    predicted = [] if rows is None else np.ravel(model.predict(model.values(rows))).tolist()
    fitted = model.fitted
    size = fitted.size if fitted.size_name else None
    shape = size, [each.what for each in fitted.edits], [f"{each:.5g}" for each in predicted]
    costs = [float(each) for each in (model.cutoff, *vars(model.costs).values())]
    return _digest(model.kind, model.fit_seconds, model.event, costs, shape)


def with_snapshot(project: Project, title: str, snapshot: Snapshot) -> Project:
    """At the report's end, or before the versions if those are."""
    model, parts = project.selected_model if snapshot.of_model else None, [*project.report.parts]
    basis = _of_model(model) if model else _of_table(project)
    snapshot = replace(snapshot, of_model=model is not None, basis=basis)
    part = ReportPart(snapshot=snapshot, title=f"{title} ({model.name})" if model else title)
    parts.insert(len(parts) - (bool(parts) and parts[-1].section is ReportSection.VERSIONS), part)
    return with_parts(project, parts)


def with_parts(project: Project, parts: list[ReportPart]) -> Project:
    """Once the user has shaped the report, it no longer follows the selection."""
    report = replace(project.report, parts=tuple(parts)).about("", project.selected or "")
    return replace(project, report=report)


def outdating(project: Project, part: ReportPart) -> str:
    """Why it no longer shows the project as it stands. Empty if it does."""
    if part.section and part.model:
        model = next((each for each in project.models if each.name == part.model), None)
        if model is None:
            return f"{part.model} has been deleted."
    elif part.snapshot is None:
        return ""
    elif not part.snapshot.of_model:
        is_same = part.snapshot.basis == _of_table(project)
        return "" if is_same else "The table, its recipe or its split has changed since."
    else:
        model = next((x for x in project.models if _of_model(x) == part.snapshot.basis), None)
        if model is None:
            return "Its model has been changed or deleted since."
    return f"{model.name} was fitted {how}." if (how := project.staleness(model)) else ""
