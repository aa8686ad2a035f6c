"""Correcting the cells that a user sees, and knowing which have been corrected."""

from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted, suggestion
from analysis.data.correction import CorrectCell, shown_value
from analysis.data.reading.typed_cell import read_typed
from analysis.data.sources import TableStep
from analysis.data.table import Column, Kind, Table
from analysis.prepare.matching import match_rows
from analysis.prepare.step import Step
from analysis.prepare.steps.columns import KindStep, Rename
from analysis.prepare.steps.levels import MergeLevels, PoolRare
from analysis.prepare.steps.missing import DeclareMissing, FillWith, Impute
from analysis.prepare.steps.outliers import CapOutliers
from analysis.project.project import Project
from analysis.project.table_edits import with_table, with_table_steps

Corrected = Mapping[tuple[str, int], CorrectCell]  # by the source's column and row
Outcome = tuple[Project, list[str]]  # with sentences on what else has changed

# After these a column is still in the file's own terms, so what is typed means the same in both.
_KEEP_TERMS = (
    KindStep,
    Rename,
    DeclareMissing,
    Impute,
    FillWith,
    CapOutliers,
    MergeLevels,
    PoolRare,
)
# Per source, so that a further correction does not repeat all the earlier ones.
_corrected: WeakKeyDictionary[Table, Corrected] = WeakKeyDictionary()


def _origin(project: Project, name: str) -> str | Step:
    """The source's column that is shown under that name, or else the step that works it out."""
    for step in reversed(project.applied):
        if name in step.writes:
            is_in_place = isinstance(step, Rename) or step.writes == step.reads
            if not (is_in_place and isinstance(step, _KEEP_TERMS)):
                return step
            name = step.reads[0]
    return name


def underlying(project: Project, name: str) -> Column:
    """The source's column that takes what is typed into that one of the project's table."""
    origin = _origin(project, project.table[name].name)
    if isinstance(origin, str):
        return project.source[origin]
    remedy = (
        "Remove that step, correct the cell, and add the step again."
        if name in origin.reads or origin.removes
        else "Correct the cell that it is made from."
    )
    raise InputError(
        f"{quoted(name)} is worked out by the step {quoted(origin.describe())}. {remedy}"
    )


def _replayed(project: Project, progress: Progress) -> Corrected:
    table, cells = project.first_file.table, dict[tuple[str, int], CorrectCell]()
    for step in project.table_steps:
        progress.check()
        if isinstance(step, CorrectCell):
            row = step.row_in(table)
            table, cells[step.column, row] = step.applied_at(table, row, progress), step
            continue
        before, table = table, step.apply(table, progress)
        if cells:
            earlier = match_rows(before, table, progress).earlier
            cells = {
                (name, now): each
                for (name, row), each in cells.items()
                for now in np.flatnonzero(earlier == row).tolist()
                if name in table and table[name].text(now) == each.new
            }
    return cells


def corrected_cells(project: Project, progress: Progress) -> Corrected:
    steps = {step for step in project.table_steps if isinstance(step, CorrectCell)}
    if not steps:
        return {}
    known = _corrected.get(project.source)
    if known is None or not steps.issuperset(known.values()):
        known = _corrected[project.source] = _replayed(project, progress)
    return known


def earlier_values(project: Project, progress: Progress) -> dict[str, dict[int, str]]:
    """By column of the project's table and by row, what each corrected cell was."""
    by_source: dict[str, dict[int, str]] = {}
    for (name, row), step in corrected_cells(project, progress).items():
        by_source.setdefault(name, {})[row] = shown_value(step.old)
    origins = {name: _origin(project, name) for name in project.table.names} if by_source else {}
    return {name: by_source[x] for name, x in origins.items() if x in by_source}


def same_rows(one: Project, other: Project) -> bool:
    """Whether a row's number and a column's name mean the same in both."""

    def basis(project: Project) -> object:
        steps = [step for step in project.table_steps if not isinstance(step, CorrectCell)]
        return project.first_file.table, steps, project.recipe

    return basis(one) == basis(other)


def _amended(project: Project, cells: Corrected, name: str, row: int, new: str) -> list[TableStep]:
    """A cell has one correction, and none once it is as the file has it."""
    old = cells[name, row]
    later = project.table_steps[project.table_steps.index(old) :]
    neighbours = {step for (_, at), step in cells.items() if at == row}.intersection(later)
    steps: list[TableStep] = []
    for step in project.table_steps:
        if step is old:
            # Rows that are like the new value were not counted, so none may count against it.
            steps += [] if new == old.old else [replace(old, new=new, like_new=old.row_count)]
        elif isinstance(step, CorrectCell) and step in neighbours:
            steps.append(replace(step, identity=step.identity.allowing(name, new)))
        else:
            steps.append(step)
    return steps


def correct(project: Project, row: int, name: str, typed: str, progress: Progress) -> Outcome:
    """`row` counts the source's rows from 0, and `name` is of a column of the project's table."""
    column, source, file = underlying(project, name), project.source, project.first_file
    if not 0 <= row < source.row_count:
        raise InputError(f"The table has only {counted(source.row_count, 'row')}.")
    new = read_typed(typed, column, row, file.options)
    if new == column.text(row):
        return project, []
    cells = corrected_cells(project, progress)
    if (column.name, row) in cells:
        steps = _amended(project, cells, column.name, row, new)
        after, news = with_table_steps(project, steps, progress)
    else:
        also = {other: (step.old,) for (other, at), step in cells.items() if at == row}
        step = CorrectCell.of(source, row, column.name, new, file.options, also)
        source = step.applied_at(source, row, progress)
        _corrected[source] = {**cells, (column.name, row): step}
        after, news = with_table(project, file, (*project.table_steps, step), source, progress)
    return after, [*_consequences(project, after, row, name), *news]


def restore(project: Project, row: int, name: str, progress: Progress) -> Outcome:
    """Without that cell's correction."""
    cells, name = corrected_cells(project, progress), underlying(project, name).name
    if (step := cells.get((name, row))) is None:
        return project, []
    return with_table_steps(project, _amended(project, cells, name, row, step.old), progress)


def _consequences(before: Project, after: Project, row: int, name: str) -> list[str]:
    if name not in after.table or after.source.row_count != before.source.row_count:
        return []
    old, new, shown = underlying(before, name), underlying(after, name), after.table[name]
    news = []
    if old.coded and not new.coded:
        news.append(f"{quoted(name)} now holds {new.kind}s.")
    elif new.kind is Kind.CATEGORY and (level := new.text(row)) not in ("", *old.levels):
        hint = suggestion(level, [x for x in new.levels[:1000] if x != level])
        news.append(f"{quoted(shown_value(level))} is a new level of {quoted(name)}.{hint}")
    if not after.prepared.kept[row]:
        news.append(f"A filter in the recipe now leaves row {row + 1:,} out.")
    elif shown.text(row) != new.text(row):
        typed, made = (quoted(shown_value(each.text(row))) for each in (new, shown))
        news.append(f"The cell is now {typed}, which the recipe turns into {made}.")
    return news
