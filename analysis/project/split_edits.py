"""Changes to the way that a project's rows are split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.identifiers import NAMES_A_TIME, subject_rank
from analysis.data.table import Column, Kind
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.values import value_counts
from analysis.project.project import Project

MOST_MARKS = 40
_TEST_MARKS = ("test", "hold")


def _can_split(column: Column, by: SplitBy) -> bool:
    if by is SplitBy.TIME:
        return column.kind in (Kind.NUMBER, Kind.DATE) or column.ordered
    return column.distinct_count >= 2 and (
        by is SplitBy.GROUP or column.distinct_count <= MOST_MARKS
    )


def likely_column(project: Project, by: SplitBy) -> str | None:
    """The one that a method starts with. None if no column looks like a time."""

    def rank(column: Column) -> tuple[int, ...]:
        if by is SplitBy.TIME:
            is_named = bool(NAMES_A_TIME.search(column.name))
            return column.kind is Kind.DATE, is_named, column.distinct_count
        if by is SplitBy.GROUP:
            repeats = column.distinct_count < len(column) - column.missing_count
            return subject_rank(column), repeats, column.coded, column.distinct_count
        is_marked = any(level.lower().startswith(_TEST_MARKS) for level in column.levels)
        return is_marked, -column.distinct_count

    suited = columns_to_split_by(project, by)
    if not suited:
        raise InputError(f"No column suits a split by {by}.")
    best = max(suited, key=rank)
    return best.name if by is not SplitBy.TIME or any(rank(best)[:2]) else None


def columns_to_split_by(project: Project, by: SplitBy) -> list[Column]:
    target = project.choices.target
    return [each for each in project.table.columns if each.name != target and _can_split(each, by)]


def marks_of(project: Project, name: str) -> dict[str, int]:
    counts = value_counts(project.table[name], np.flatnonzero(project.prepared.kept))
    return {value: count for value, count in counts.items() if count}


def split_by(project: Project, by: SplitBy, name: str | None = None) -> Project:
    """In a split by a column, the test rows start as those marked “test”, or else the rarest."""
    if name is None and by not in (SplitBy.STRATIFIED, SplitBy.RANDOM):
        name = likely_column(project, by)
    split = replace(project.partition, by=by, column=name, test_values=(), validation_values=())
    if by is SplitBy.COLUMN and name is not None:
        marks = marks_of(project, name)
        test = tuple(x for x in marks if x.lower().startswith(_TEST_MARKS))
        validation = tuple(x for x in marks if x.lower().startswith("val"))
        if not test and not validation:
            test = (min(reversed(marks), key=marks.__getitem__),)
        split = replace(split, test_values=test, validation_values=validation)
    return replace(project, partition=split)


def set_marks(project: Project, part: Part, values: Sequence[str]) -> Project:
    """These values mark that part, and no longer the other."""
    split, name = project.partition, str(project.partition.column)
    test, validation = (
        tuple(values) if part is own else tuple(x for x in earlier if x not in values)
        for own, earlier in (
            (Part.TEST, split.test_values),
            (Part.VALIDATION, split.validation_values),
        )
    )
    if set(marks_of(project, name)) <= {*test, *validation}:
        raise InputError(f"Leave at least one value of {quoted(name)} to train on.")
    return replace(
        project, partition=replace(split, test_values=test, validation_values=validation)
    )
