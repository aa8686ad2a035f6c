"""Reading a project's files again, or others in their place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import counted, named, quoted
from analysis.data.differences import Differences, differences
from analysis.data.sources import Relabelling, TableFile, TableStep
from analysis.data.table import Table
from analysis.prepare.matching import Matching, match_rows
from analysis.prepare.partition import Part, SplitBy
from analysis.project.monitoring import labelled, with_new_data_read_again
from analysis.project.project import Project
from analysis.project.table_edits import assembled, with_labels, with_table

_MOST_RENAMED = 60  # of a column's levels


def _steps_on(project: Project, files: Sequence[TableFile]) -> Iterator[TableStep]:
    rest = iter(files[1:])
    for step in project.table_steps:
        own = tuple(islice(rest, len(step.files)))
        yield step if own == step.files else step.with_files(own)


@dataclass(frozen=True, eq=False)
class Refresh:
    project: Project  # as it would be
    differences: Differences
    labels: Relabelling
    rows: str  # a sentence on which of them are found again
    lost: tuple[str, ...]


def _rows_sentence(old: Project, new: Project, labels: Relabelling, progress: Progress) -> str:
    if new.source is old.source:
        return "The table is the same in every cell."
    matching = match_rows(old.source, with_labels(new.source, labels), progress)
    found, changed = (int(np.count_nonzero(x)) for x in (matching.earlier >= 0, matching.changed))
    if not found:
        return "No row of the earlier table is in this one."
    by = f" by {quoted(matching.key)}" if matching.key else ""
    text = f"Found again{by}: {counted(found, 'row')}"
    text += f", {changed:,} with changes. " if changed else ". "
    text += f"New: {new.source.row_count - found:,}. Gone: {old.source.row_count - found:,}."
    return f"{text} {_on_held_out_rows(new, matching)}" if old.models else text


def _on_held_out_rows(new: Project, matching: Matching) -> str:
    if matching.is_doubtful:
        return (
            "With no identifier, new rows may be earlier ones that have changed. If they are, "
            "add an identifier, or held-out rows may become training rows."
        )
    text, added = "Rows that were held out stay held out.", new.parts[matching.earlier < 0]
    if new.partition.by is SplitBy.TIME and len(added) and not np.any(added == Part.TRAIN):
        return (
            f"{text} So all the new rows, being later, are held out too, and a refit learns "
            "nothing from them. To move the boundary, press Deal afresh in the Data pane first."
        )
    return text


def _renamed_in_rows(old: Table, new: Table, found: Differences, progress: Progress) -> Relabelling:
    """A new level whose rows are found again, nearly all under one level that has vanished."""
    if not (changes := [each for each in found.levels if each.new and each.vanished]):
        return {}
    earlier, labels = match_rows(old, new, progress).earlier, dict[str, dict[str, str]]()
    for each in changes:
        before, now = old[each.column], new[each.column]
        for level in islice(each.new, _MOST_RENAMED):
            rows = earlier[(now.values == now.levels.index(level)) & (earlier >= 0)]
            counts = np.bincount(before.values[rows] + 1, minlength=2)[1:]
            was = before.levels[counts.argmax()]
            if counts.max() >= max(0.9 * len(rows), 0.5 * each.vanished.get(was, np.inf)):
                labels.setdefault(each.column, {})[level] = was
    return labels


def _likely_labels(project: Project, found: Differences, seen: Relabelling) -> Relabelling:
    """What the user has matched for new data goes first, then what rows show, then spelling."""
    known, labels = project.new_data.labels if project.new_data else {}, dict[str, dict[str, str]]()
    for each in found.levels:
        given = known.get(each.column, {}).items()
        own = {**each.suggested, **seen.get(each.column, {})}
        own |= {a: b for a, b in given if a in each.new and b in each.earlier}
        labels |= {each.column: own} if own else {}
    return labels


def _lost_predictors(old: Project, new: Project) -> Iterator[str]:
    used = (name for model in old.models for name in model.roles.predictors)
    if gone := [x for x in dict.fromkeys(used) if x in old.table and x not in new.table]:
        yield f"Models that use {named(gone)} will be refitted without."


def _new_names(found: Differences, labels: Relabelling) -> Relabelling:
    """Of the levels that have vanished under their earlier ones."""
    names = {
        each.column: {b: a for a, b in labels.get(each.column, {}).items() if b in each.vanished}
        for each in found.levels
    }
    return {column: own for column, own in names.items() if own}


def refreshed(
    project: Project, files: Sequence[TableFile], labels: Relabelling | None, progress: Progress
) -> Refresh:
    """With those in place of `project.files`. Without `labels`, likely renamings are taken."""
    steps = tuple(_steps_on(project, files))
    source, kept, lost = assembled(files[0].table, steps, progress.stage(0, 3, ""))
    found = differences(project.source, source)
    if labels is None:
        seen = _renamed_in_rows(project.source, source, found, progress)
        labels = _likely_labels(project, found, seen)
    if names := _new_names(found, labels):
        steps = tuple(step.relabelled(names) for step in steps)
        source, kept, lost = assembled(files[0].table, steps, progress.stage(1, 3, ""))
    new, more = with_table(project, files[0], kept, source, progress.stage(2, 3, ""), labels)
    new, remarks = with_new_data_read_again(new, progress)
    if new.new_data and new.source is not project.source:
        tested = match_rows(with_labels(source, labels), labelled(new.new_data), progress).earlier
        if np.mean(tested >= 0) > 0.5:
            title, new = new.new_data.file.title, replace(new, new_data=None)
            remarks = (f"The table now has the rows of {title}, so they are new data no longer.",)
    more += (*_lost_predictors(project, new), *remarks)
    rows = _rows_sentence(project, new, labels, progress)
    return Refresh(new, found, labels, rows, (*lost, *more))
