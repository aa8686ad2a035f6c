"""The call of the public API that repeats each of the table's steps."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from analysis.combine.append import Append
from analysis.combine.join import Join, Repeats
from analysis.combine.summaries import NewColumn, Summarise
from analysis.core.progress import Progress
from analysis.data.correction import CorrectCell
from analysis.data.sources import TableFile, TableStep
from analysis.data.table import Table

Call = tuple[str, list[Any], dict[str, Any]]  # a method of Project; None is not written
Reader = Callable[[TableFile], str]  # gives the code that reads a file


def place_of(file: TableFile, first: TableFile) -> str:
    """From the first file's folder."""
    if file.path is None or first.path is None or file.path.drive != first.path.drive:
        return file.title
    return Path(os.path.relpath(file.path, first.path.parent)).as_posix()


def _summaries(columns: Sequence[NewColumn]) -> dict[str, Any]:
    return {x.name: x.statistic if x.source is None else (x.source, x.statistic) for x in columns}


def _join(step: Join, read: Reader) -> Call:
    keys, columns = dict(step.keys), {each.name: each.source for each in step.columns}
    named: dict[str, Any] = {"on": list(keys) if list(keys) == list(keys.values()) else keys}
    if step.repeats is Repeats.SUMMARISE:
        named["summaries"] = _summaries(step.columns)
    else:
        named["take"] = list(columns) if list(columns) == list(columns.values()) else columns
        named["repeats"] = None if step.repeats is Repeats.REFUSE else step.repeats
    named |= {"drop_unmatched": step.drops_unmatched or None, "exact": step.is_exact or None}
    return "join", [read(step.file)], named | {"same_levels": step.aliases or None}


def _append(step: Append, read: Reader) -> Call:
    named = {"file_column": step.file_column, "own_label": step.file_column and step.own_label}
    return "append", list(map(read, step.others)), named


def _summarise(step: Summarise, _read: Reader) -> Call:
    return "summarise", [step.by, _summaries(step.columns)], {}


_CALLS: dict[type[TableStep], Callable[[Any, Reader], Call]] = {
    Join: _join,
    Append: _append,
    Summarise: _summarise,
}


def table_calls(table: Table, steps: Sequence[TableStep], read: Reader) -> Iterator[Call]:
    """A correction names its row by the table that it meets, so the steps before it are run."""
    last = max((at for at, step in enumerate(steps) if isinstance(step, CorrectCell)), default=0)
    for at, step in enumerate(steps):
        if isinstance(step, CorrectCell):
            yield "correct", list(step.arguments(table)), {"was": step.old}
        else:
            yield _CALLS[type(step)](step, read)
        table = step.apply(table, Progress()) if at < last else table
