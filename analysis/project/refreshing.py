"""Reading a project's files again, or others in their place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import counted, quoted
from analysis.data.differences import Differences, differences
from analysis.data.sources import Relabelling, TableFile, TableStep, read_stamped
from analysis.prepare.matching import match_rows
from analysis.project.project import Project
from analysis.project.table_edits import assembled, with_labels, with_table


@dataclass(frozen=True, eq=False)
class FreshFile:
    file: TableFile
    remarks: tuple[str, ...] = ()  # on what is in doubt


def read_again(file: TableFile, path: Path | None, progress: Progress) -> FreshFile:
    """That path, or else its own, with its import settings. As it was if it has not changed."""
    if path is None and not file.has_changed():
        return FreshFile(file)
    path, options, remarks = path or file.path, file.options, []
    assert path is not None
    if path.suffix.lower() != Path(file.title).suffix.lower():
        options = replace(options, sheet=None, encoding=None, separator=None, decimal=None)
        options = replace(options, header_row=None, header_rows=None)
    if options.skip_rows or options.keep_rows:
        options = replace(options, skip_rows=(), keep_rows=())
        remarks.append(
            f"Rows of {file.title} were left out or kept by their numbers, which may now be those "
            "of other rows. Choose them again under Import settings."
        )
    reading = read_stamped(path, options, progress)
    remarks += (f"{path.name}: {doubt.message}" for doubt in reading.doubts)
    return FreshFile(TableFile.of(path, options, reading), tuple(remarks))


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
    return f"{text} Rows that were held out stay held out." if old.models else text


def refreshed(
    project: Project, files: Sequence[TableFile], labels: Relabelling | None, progress: Progress
) -> Refresh:
    """With those in place of `project.files`. Without `labels`, likely renamings are taken."""
    steps = tuple(_steps_on(project, files))
    source, kept, lost = assembled(files[0].table, steps, progress.stage(0, 3, ""))
    found = differences(project.source, source)
    labels = found.suggested if labels is None else labels
    if labels and (renamed := tuple(step.relabelled(labels) for step in steps)) != steps:
        source, kept, lost = assembled(files[0].table, renamed, progress.stage(1, 3, ""))
    new, more = with_table(project, files[0], kept, source, progress.stage(2, 3, ""), labels)
    rows = _rows_sentence(project, new, labels, progress)
    return Refresh(new, found, labels, rows, (*lost, *more))
