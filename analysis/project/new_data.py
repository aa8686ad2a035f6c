"""Giving a new table the columns that the project took from other files."""

from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np

from analysis.combine.join import Join, RepeatedKeys, Repeats
from analysis.combine.keys import tally
from analysis.combine.summaries import Summarise
from analysis.core.errors import InputError
from analysis.core.notices import Notice, in_words
from analysis.core.progress import Progress
from analysis.core.wording import counted, named
from analysis.data.table import Table
from analysis.models.protocol import Model
from analysis.project.project import Project


def supplying_joins(
    project: Project, needed: Iterable[str], present: Container[str] = ()
) -> list[Join]:
    """In order, each with just the columns that are needed, or are the keys of a later one."""
    lacking, found = {name for name in needed if name not in present}, []
    for step in reversed(project.table_steps):
        if isinstance(step, Summarise):
            lacking &= set(step.by)  # its other columns are of groups, whatever their names
        elif isinstance(step, Join) and (own := [x for x in step.columns if x.name in lacking]):
            found.append(replace(step, columns=tuple(own), drops_unmatched=False))
            lacking -= {each.name for each in own}
            lacking |= {name for name, _ in step.keys if name not in present}
    return found[::-1]


def completion(
    project: Project, table: Table, needed: Iterable[str], progress: Progress
) -> tuple[Table, list[Notice]]:
    """As `completed`, with a notice of each join that was repeated, or that could not be."""
    notices = []
    for join in supplying_joins(project, needed, table):
        names, title = tuple(each.name for each in join.columns), join.file.title
        cannot = f"{named(names)} cannot be taken from {title}"
        if absent := [name for name, _ in join.keys if name not in table]:
            notices.append(Notice("not_joined", f"{cannot} without {named(absent)}.", names))
            continue
        keys = join.matched(table, progress)
        once = replace(join, repeats=Repeats.REFUSE) if join.repeats is Repeats.ALL else join
        try:
            table = once.joined(table, keys, progress)
        except RepeatedKeys:
            notices.append(Notice("not_joined", f"{cannot}, where the keys repeat.", names))
            continue
        unmatched = int(np.count_nonzero(tally(keys.other, keys.count)[keys.own] == 0))
        text = f"{named(names)} came from the project's copy of {title}"
        text += f", which has no match for {counted(unmatched, 'row')}." if unmatched else "."
        notices.append(Notice("joined", text, names, {"unmatched": unmatched}))
    return table, notices


def completed_for(
    project: Project, model: Model, table: Table, progress: Progress
) -> tuple[Table, list[Notice]]:
    """To score it. A join that the model needs, but that cannot be repeated, is an error."""
    table, notices = completion(project, table, model.inputs, progress)
    if failed := [each for each in notices if each.code == "not_joined"]:
        raise InputError(f"{model.name} needs columns that the table lacks. {in_words(failed)}")
    return table, notices


def completed(project: Project, table: Table, needed: Iterable[str], progress: Progress) -> Table:
    """With the needed columns that it lacks and that the project's joins supply.

    Its rows stay as they are: one without a match is kept, and a join that would multiply them,
    or whose key it lacks, is not repeated. Nor is any other kind of step.
    """
    return completion(project, table, needed, progress)[0]
