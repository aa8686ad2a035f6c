"""Telling the reader of exported code which of its inputs came from joined files."""

from analysis.combine.summaries import NewColumn, Statistic
from analysis.models.protocol import Model
from analysis.project.new_data import supplying_joins
from analysis.project.project import Project


def _account(column: NewColumn) -> str:
    source = "rows" if column.source is None else repr(column.source)
    what = f"the {column.statistic} of {source}" if column.statistic else f"its column {source}"
    is_total = column.statistic in (Statistic.COUNT, Statistic.SUM)
    return f"  {column.name!r}: {what}, or {0 if is_total else 'missing'} without a match"


def with_sources(code: str, comment: str, project: Project, model: Model) -> str:
    """After its opening comment. Names are written by repr, so none can end a comment's line."""
    notes = []
    for join in supplying_joins(project, model.inputs):
        keys = " and ".join(f"{own!r} = {other!r}" for own, other in join.keys)
        notes += [f"Join these columns first, from {join.file.title!r} on {keys}:"]
        notes += map(_account, join.columns)
    lines = code.split("\n")
    at = next(at for at, line in enumerate(lines) if not line.startswith(comment))
    return "\n".join([*lines[:at], *(f"{comment} {note}" for note in notes), *lines[at:]])
