"""Files and DataFrames on their way in, and DataFrames on their way out."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from analysis.api.arguments import several, typed
from analysis.core.errors import InputError
from analysis.core.files import Stamp
from analysis.core.notices import Notice
from analysis.core.wording import listed, quoted, suggestion
from analysis.data.reading import (
    MISSING_MARKERS,
    ColumnOptions,
    ReadOptions,
    Topic,
    read_frame,
)
from analysis.data.reading.frames import column_name
from analysis.data.reading.outcome import Doubt
from analysis.data.sources import TableFile, read_stamped
from analysis.data.table import Column, Kind, Table
from analysis.project.overwriting import is_project
from analysis.project.project import Project
from analysis.project.storage import load_project

Data = pd.DataFrame | str | os.PathLike[str]

_REMEDIES = {
    Topic.SHEET: "sheet=",
    Topic.ODD_ROW: "skip_rows=[{row}] or keep_rows=[{row}]",
    Topic.ENCODING: "encoding=",
    Topic.HEADER: "header_row= and header_rows= (0 for none)",
    Topic.DECIMAL: "decimal='.' or decimal=','",
    Topic.DATE_ORDER: "date_order='day-first', 'month-first' or 'year-first'",
    Topic.SEPARATOR: "separator=, if the wrong one was taken",
    Topic.NA: "columns={{{column!r}: {{'na_is_missing': False}}}}, or True",
    Topic.KIND: "columns={{{column!r}: 'number'}}, or 'date', 'category' or 'text'",
}


class Options(TypedDict, total=False):
    """How to read a table. Whatever is not given is worked out."""

    sheet: str | None
    encoding: str | None
    separator: str | None
    header_row: int | None
    header_rows: int | None
    decimal: str | None
    date_order: str | None
    missing: Iterable[str | float]  # beside the usual markers
    missing_markers: Iterable[str | float]  # in their place
    keep_summary_rows: bool
    skip_rows: Iterable[int]
    keep_rows: Iterable[int]
    columns: Mapping[Any, str | Mapping[str, Any]]  # a kind, or the fields of ColumnOptions


def _refuse_unknown(given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f" The options are {listed(known, len(known))}."
            raise InputError(f"There is no reading option {quoted(name)}.{hint}")


def _column_options(given: str | Mapping[str, Any]) -> ColumnOptions:
    named: Mapping[str, Any] = given if isinstance(given, Mapping) else {"kind": given}
    _refuse_unknown(named, [each.name for each in fields(ColumnOptions)])
    return typed(ColumnOptions(**named))


def read_options(options: Options) -> ReadOptions:
    _refuse_unknown(options, list(Options.__annotations__))
    given: dict[str, Any] = dict(options)
    if "missing" in given:
        usual = several(given.get("missing_markers", MISSING_MARKERS))
        given["missing_markers"] = [*usual, *several(given.pop("missing"))]
    columns = {column_name(x): _column_options(own) for x, own in given.pop("columns", {}).items()}
    return replace(typed(ReadOptions(**given)), columns=columns)


@dataclass(frozen=True, eq=False)
class Opened:
    title: str
    table: Table
    options: ReadOptions
    index: pd.Index | None = None
    notices: tuple[Notice, ...] = ()
    doubts: tuple[Notice, ...] = ()
    path: Path | None = None
    stamp: Stamp | None = None
    project: Project | None = None  # of a saved one, just the table and what made it

    @property
    def file(self) -> TableFile:
        return TableFile(self.title, self.table, self.options, self.path, self.stamp)


def _doubt_notice(doubt: Doubt) -> Notice:
    remedy = _REMEDIES.get(doubt.topic, "").format(row=doubt.row, column=doubt.column)
    text = f"{doubt.message} To settle it, pass {remedy}." if remedy else doubt.message
    columns = () if doubt.column is None else (doubt.column,)
    return Notice(f"doubt_{doubt.topic}", text, columns, {"row": doubt.row} if doubt.row else {})


def opened(data: Data, options: ReadOptions) -> Opened:
    if isinstance(data, pd.DataFrame):
        title, index, reading, at = "DataFrame", data.index, read_frame(data, options), None
    elif not isinstance(data, str | os.PathLike):
        raise InputError(f"Give a DataFrame or the path of a file, not {type(data).__name__}.")
    elif is_project(path := Path(data).expanduser()):
        saved = load_project(path)
        bare = Project(saved.title, saved.source, read_options=saved.read_options)
        bare = replace(bare, file=saved.file, table_steps=saved.table_steps)
        return Opened(saved.title, saved.source, saved.read_options, project=bare)
    else:
        title, index, reading, at = path.name, None, read_stamped(path, options), path.absolute()
    notices = tuple(Notice("reading", text) for text in reading.notices)
    doubts = tuple(map(_doubt_notice, reading.doubts))
    return Opened(title, reading.table, options, index, notices, doubts, at, reading.stamp)


def _values(column: Column) -> Any:
    if not column.coded:
        return column.values
    levels = pd.Index(column.levels, dtype="str")
    labels = pd.Categorical.from_codes(column.values, levels, column.ordered)
    return labels.astype("str") if column.kind is Kind.TEXT else labels


def as_frame(table: Table, index: pd.Index | None) -> pd.DataFrame:
    columns: dict[Hashable, Any] = {column.name: _values(column) for column in table.columns}
    return pd.DataFrame(columns, index)
