"""Giving a project another table, with as much of its work as still applies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.combine.append import Append
from analysis.combine.join import Join
from analysis.combine.summaries import Summarise
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted, suggestion
from analysis.data.correction import CorrectCell
from analysis.data.roles import RoleChoices
from analysis.data.sources import Relabelling, TableFile, TableStep
from analysis.data.table import Table
from analysis.prepare.conversion import relabelled
from analysis.prepare.matching import Matching, match_rows
from analysis.prepare.partition import Part, Partition, SplitBy, packed
from analysis.prepare.preparing import run_unlearned
from analysis.prepare.steps.levels import MergeLevels
from analysis.project.project import EarlierTable, Project
from analysis.project.recipe_edits import with_steps, with_summaries

# By tag. A project file names them so.
TABLE_STEPS: dict[str, type[TableStep]] = {
    each.tag: each for each in (Join, Append, Summarise, CorrectCell)
}


def assembled(
    table: Table, steps: Sequence[TableStep], progress: Progress
) -> tuple[Table, tuple[TableStep, ...], list[str]]:
    """Also the steps that applied, and sentences on those that did not."""
    kept, lost = [], []
    for done, step in enumerate(steps):
        try:
            table = step.apply(table, progress.stage(done, len(steps), ""))
            kept.append(step)
        except InputError as error:
            if not step.is_optional:
                text = f"The step {quoted(step.describe())} fails. {error}"
                raise InputError(f"{text} Edit that step in the Data pane first.") from error
            lost.append(f"The step {quoted(step.describe())} is dropped. {error}")
    return table, tuple(kept), lost


def with_labels(table: Table, labels: Relabelling) -> Table:
    for name in labels.keys() & table.names:
        table = table.with_column(relabelled(table[name], labels[name]))
    return table


def _same_cells(one: Table, other: Table) -> bool:
    return one.names == other.names and all(
        (a.type, a.ordered) == (b.type, b.ordered) and np.array_equal(a.values, b.values, True)
        for a, b in zip(one.columns, other.columns, strict=True)
    )


def _deal(project: Project, progress: Progress) -> np.ndarray:
    target = project.choices.target
    fixed = run_unlearned(project.source, project.applied, target, project.memo(progress))
    return fixed.deal(project.partition, target)


def _keeping_parts(old: Project, new: Project, matching: Matching, progress: Progress) -> Project:
    """Once a model has seen the training rows, no other deal gives a fair test of it."""
    if old.partition.dealt_for is None or new.partition.by is not old.partition.by:
        return new
    settled = replace(new.partition, dealt_for=old.partition.dealt_for)
    try:
        afresh = _deal(replace(new, partition=settled), progress)
    except InputError:  # the target that it was dealt for has gone
        settled, afresh = new.partition, np.zeros(0)
    earlier = np.append(_deal(old, progress), Part.UNUSED)[matching.earlier]
    known = earlier != Part.UNUSED
    is_as_dealt = len(afresh) and np.array_equal(afresh[known], earlier[known])
    if settled.by is SplitBy.COLUMN or is_as_dealt:
        return replace(new, partition=settled)
    return replace(new, partition=replace(settled, earlier=packed(earlier)))


def _carried_over(
    project: Project, new: Project, labels: Relabelling, progress: Progress
) -> tuple[Project, list[str]]:
    """The recipe, the roles and the split, as far as they suit the table of `new`."""
    lost = []
    renaming = [MergeLevels(x, (a,), b) for x, own in labels.items() for a, b in own.items()]
    for step in (*renaming, *project.recipe):
        progress.check()
        try:
            new = with_steps(new, [step], None, new.memo(progress))
        except InputError:
            lost.append(f"The step {quoted(step.describe())} no longer applies.")
    old, table = project.choices, new.table
    split = replace(project.partition, dealt_for=None, earlier="")
    roles = [name if name in table else None for name in (old.target, old.weights, old.exposure)]
    predicts = {name: used for name, used in old.predicts.items() if name in table}
    if split.column is not None and split.column not in table:
        lost.append(f"The rows are no longer split by {quoted(split.column)}.")
        split = Partition(split.test_share, split.validation_share, split.seed)
    for use, name in (("target", old.target), ("weights", old.weights), ("exposure", old.exposure)):
        if name is not None and name not in table:
            hint = suggestion(name, table.names)
            lost.insert(0, f"This table lacks the {use} {quoted(name)}, so none is set.{hint}")
    choices = RoleChoices(roles[0], roles[1], roles[2], predicts)
    return replace(new, choices=choices, partition=split), lost


def with_table(
    project: Project,
    file: TableFile,
    steps: Sequence[TableStep],
    source: Table,
    progress: Progress,
    labels: Relabelling | None = None,
) -> tuple[Project, list[str]]:
    """`source` is what those steps make of that file. Also sentences on what could not be kept.

    `labels` gives the earlier names of levels that have been renamed.
    """
    made = replace(
        project, title=file.title, file=file, table_steps=tuple(steps), read_options=file.options
    )
    if _same_cells(project.source, source):
        return made, []
    by_steps = file.table is project.first_file.table
    earlier = tuple(
        replace(each, by_steps=each.by_steps and by_steps)
        for each in (
            *project.without_unused_tables().earlier,
            EarlierTable(project.title, project.source, by_steps),
        )
    )
    runs = (replace(r, earlier_table=r.earlier_table or project.title) for r in project.tuning)
    bare = replace(made, source=source, recipe=(), choices=RoleChoices(), partition=Partition())
    new, lost = _carried_over(
        project, replace(bare, earlier=earlier, tuning=tuple(runs)), labels or {}, progress
    )
    try:
        if project.partition.dealt_for:
            matching = match_rows(project.source, with_labels(source, labels or {}), progress)
            new = _keeping_parts(project, new, matching, progress)
        return with_summaries(new, progress), lost
    except InputError as error:
        lost.append(f"The rows are split afresh. {error}")
        afresh = Partition(seed=project.partition.seed)
        return with_summaries(replace(new, partition=afresh), progress), lost


def with_table_steps(
    project: Project, steps: Sequence[TableStep], progress: Progress
) -> tuple[Project, list[str]]:
    """Those in place of its own. A new one that does not suit is refused."""
    file, count = project.first_file, len(project.table_steps)
    if tuple(steps[:count]) == project.table_steps:
        source, lost = project.source, list[str]()
        for step in steps[count:]:
            source = step.apply(source, progress)
    else:
        source, steps, lost = assembled(file.table, steps, progress)
    new, more = with_table(project, file, steps, source, progress)
    return new, lost + more


def with_first_file(
    project: Project, file: TableFile, progress: Progress
) -> tuple[Project, list[str]]:
    """The same work on that file, as after new import settings."""
    source, steps, lost = assembled(file.table, project.table_steps, progress)
    new, more = with_table(project, file, steps, source, progress)
    if project.models and new.source is not project.source:
        more.append("Your models are kept as they were. Refit one to fit it to this table.")
    return new, lost + more
