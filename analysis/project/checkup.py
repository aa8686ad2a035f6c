"""A model's test on new data as plain values, for a scheduled job or a program."""

import math
from typing import Any

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import listed, quoted, suggestion
from analysis.data.sources import Relabelling, TableFile
from analysis.data.table import Kind, Table
from analysis.evaluate.assessment import figures, score_parts
from analysis.evaluate.drift import date_columns, drift, periods
from analysis.evaluate.new_rows import result_on
from analysis.models.protocol import Model
from analysis.prepare.conversion import as_category
from analysis.project.monitoring import labelled, new_differences, rows_for
from analysis.project.project import NewData, Project


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def _records(**columns: Any) -> list[dict[str, Any]]:
    def plain(cell: Any) -> Any:
        return cell if isinstance(cell, str | int) else _finite(cell)

    known = {name: cells for name, cells in columns.items() if cells is not None}
    rows = zip(*known.values(), strict=True)
    return [dict(zip(known, map(plain, row), strict=True)) for row in rows]


def _renamings(project: Project, model: Model, new: NewData) -> list[Notice]:
    suggested = new_differences(project, model, labelled(new)).suggested
    notices = []
    for name in suggested.keys() & {*model.inputs, model.roles.target}:
        pairs = [f"{quoted(a)} may be {quoted(b)}" for a, b in suggested[name].items()]
        text = f"In {quoted(name)}, {listed(pairs)} under a new name."
        notices.append(Notice("renamed_levels", text, (name,)))
    return sorted(notices, key=str)


def _refuse_unknown(old: Table, new: Table, labels: Relabelling) -> None:
    for name, own in labels.items():
        known = as_category(old[name]).levels
        if new[name].kind is Kind.DATE:
            raise InputError(f"{quoted(name)} holds dates, which have no levels to map.")
        for level in sorted(set(own.values()) - set(known)):
            hint = suggestion(level, known)
            raise InputError(f"{quoted(name)} had no level {quoted(level)} in training.{hint}")


def checkup(
    project: Project, model: Model, file: TableFile, labels: Relabelling
) -> tuple[dict[str, Any], list[Notice]]:
    """A figure that is undefined is None."""
    _refuse_unknown(model.data, file.table, labels)
    given, progress, measure = NewData(file, labels), Progress(), project.measure(model)
    new = rows_for(project, model, given, progress)
    found = drift(model, score_parts(model, model.data), new, progress)
    report: dict[str, Any] = {"model": model.name, "rows": file.table.row_count}
    report["rows_tested"] = len(new.scored.rows) if new.scored else 0
    if new.scored:
        values = figures(model, result_on(model, new.scored, measure.power))
        report["metrics"] = {name: _finite(value) for name, value in values.items()}
    if model.outcome.binary:
        report |= {"event": model.outcome.classes[model.event], "cutoff": model.cutoff}
    report["stability"] = {
        "score": found.score.index,
        "predictors": {each.name: each.index for each in found.predictors},
    }
    report |= {
        "verdict": str(found.verdict.standing),
        "summary": found.sentence,
        "score_moved": found.score.has_moved,
        "moved": [each.name for each in found.predictors if each.has_moved],
        "checks": [
            {"figure": each.name, "verdict": str(each.standing)}
            | {"then": _finite(each.then), "now": _finite(each.now), "reach": _finite(each.reach)}
            for each in found.verdict.checks
        ],
    }
    if new.scored and (dates := date_columns(model, new)):
        by = periods(model, new.scored, dates[0], measure, found.code)
        totals = by.experience
        report["periods"] = _records(
            period=totals.labels,
            rows=totals.rows.tolist(),
            actual=totals.actual,
            expected=totals.expected,
            **{measure.name: by.figures},
        )
    if leaves := found.leaves:
        report["leaves"] = _records(
            leaf=leaves.names,
            rule=leaves.rules,
            share_then=leaves.share_then,
            share_now=leaves.share_now,
            **{f"rate_{part.name.lower()}": rate for part, rate in leaves.rates.items()},
            rate_now=leaves.rate_now,
        )
    return report, [*new.notices, *_renamings(project, model, given)]
