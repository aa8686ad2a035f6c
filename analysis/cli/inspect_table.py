"""The `inspect` command, and the options with which every command opens a file."""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from analysis.cli.without_pandas import spare_pandas
from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, quoted, rounded
from analysis.data.reading import (
    MISSING_MARKERS,
    DateOrder,
    Reading,
    ReadOptions,
    Topic,
    read_table,
)
from analysis.data.reading.options import DECIMAL_MARKS, SEPARATORS
from analysis.data.reading.outcome import Doubt
from analysis.data.table import Column, ColumnType, Kind, date_text

_SEPARATORS = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
_DECIMALS = {name: mark for mark, name in DECIMAL_MARKS.items()} | {".": ".", ",": ","}
_ORDERS = {str(order): order for order in DateOrder}
_KINDS = {str(kind): kind for kind in Kind}
_NA_IS_MISSING = {"missing": True, "level": False}
_REMEDIES = {
    Topic.SHEET: "--sheet NAME",
    Topic.ODD_ROW: "--skip-row {row} or --keep-row {row}",
    Topic.ENCODING: "--encoding NAME",
    Topic.HEADER: "--header-row N and --header-rows N (0 for none)",
    Topic.DECIMAL: "--decimal point or --decimal comma",
    Topic.DATE_ORDER: "--date-order day-first, month-first or year-first",
    Topic.SEPARATOR: "--separator, if the wrong one was taken",
    Topic.NA: '--na "{column}=level" or --na "{column}=missing"',
    Topic.KIND: '--kind "{column}=KIND" (number, date, category or text)',
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file", "Each is worked out unless you give it.")
    add = group.add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the table of an R or zip file")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or cp949")
    add(
        "--separator", metavar="MARK", help="comma, semicolon, tab, bar, space, none or a character"
    )
    add("--header-row", metavar="N", type=int, help="the row where the header starts, from 1")
    add("--header-rows", metavar="N", type=int, help="how many rows the header takes; 0 for none")
    for option, metavar, help_ in (
        ("--decimal", "[COL=]MARK", "point or comma"),
        ("--date-order", "[COL=]ORDER", "day-first, month-first or year-first"),
        ("--missing", "TEXT", "a further marker of missing values, as in --missing=-999"),
        ("--kind", "COL=KIND", "number, category, date or text"),
        ("--na", "COL=MEANING", "whether NA is `missing` or a `level` in that column"),
    ):
        # Prefixed, so that they cannot collide with a command's own options.
        name = "read_" + option[2:].replace("-", "_")
        add(option, dest=name, metavar=metavar, action="append", default=[], help=help_)
    for option, help_ in (
        ("--skip-row", "leave out that row of the file, counted from 1"),
        ("--keep-row", "read that row as data, whatever it looks like"),
    ):
        add(option, metavar="N", type=int, action="append", default=[], help=help_)
    add("--keep-summary-rows", action="store_true", help="read totals and footnotes as data")


def read_from_arguments(
    path: Path, arguments: argparse.Namespace, expected: Mapping[str, ColumnType] | None = None
) -> Reading:
    """Notices and doubts go to standard error, each doubt with the option that settles it."""
    reading = read_table(Path(path), replace(read_options(arguments), expected=expected or {}))
    for notice in reading.notices:
        print(f"Note: {notice}", file=sys.stderr)
    for doubt in reading.doubts:
        print(f"Check: {_with_remedy(doubt)}", file=sys.stderr)
    return reading


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    summary = "show how a file is read: its rows, columns and kinds"
    parser = subparsers.add_parser("inspect", help=summary, description=summary)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    spare_pandas(arguments.file)
    reading = read_from_arguments(arguments.file, arguments)
    rows, columns = reading.table.row_count, [_summary(x) for x in reading.table.columns]
    if arguments.json:
        report: dict[str, Any] = {"rows": rows, "columns": columns}
        if reading.decisions.sheets:
            report |= {"sheet": reading.decisions.sheet, "sheets": reading.decisions.sheets}
        print(json.dumps(report, ensure_ascii=False, allow_nan=False))
        return
    print(f"{counted(rows, 'row')}, {counted(len(columns), 'column')}{_how_read(reading)}")
    width = min(40, max(len(name) for name in ("Column", *reading.table.names)))
    print(f"\n{'Column':{width}}  {'Kind':8}  {'Missing':>9}  Values")
    for column in columns:
        print(
            f"{column['name']:{width}}  {column['kind']:8}  {column['missing']:9,}  "
            f"{_values(column)}".rstrip()
        )


def _with_remedy(doubt: Doubt) -> str:
    if doubt.topic not in _REMEDIES:
        return doubt.message
    remedy = _REMEDIES[doubt.topic].format(column=doubt.column, row=doubt.row)
    return f"{doubt.message} To settle it, use {remedy}."


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    options = ReadOptions(
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        separator=_SEPARATORS.get(arguments.separator, arguments.separator),
        header_row=arguments.header_row,
        header_rows=arguments.header_rows,
        missing_markers=(*MISSING_MARKERS, *arguments.read_missing),
        keep_summary_rows=arguments.keep_summary_rows,
        skip_rows=tuple(arguments.skip_row),
        keep_rows=tuple(arguments.keep_row),
    )
    for option, field, given, choices in (
        ("--decimal", "decimal", arguments.read_decimal, _DECIMALS),
        ("--date-order", "date_order", arguments.read_date_order, _ORDERS),
        ("--kind", "kind", arguments.read_kind, _KINDS),
        ("--na", "na_is_missing", arguments.read_na, _NA_IS_MISSING),
    ):
        for column, value in _assignments(option, given, choices):
            if column:
                options = options.with_column(column, **{field: value})
            elif hasattr(options, field):
                options = replace(options, **{field: value})
            else:
                raise InputError(f"{option} needs a column, as in {option} COLUMN={given[0]}.")
    return options


def _assignments(
    option: str, given: list[str], choices: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    for text in given:
        column, _, word = text.rpartition("=")
        if word not in choices:
            known = listed([name for name in choices if len(name) > 1], last="or")
            raise InputError(f"{option} takes {known}, not {quoted(word)}.")
        yield column, choices[word]


def _summary(column: Column) -> dict[str, Any]:
    """JSON has no infinity, so a number column is described by its finite values."""
    summary: dict[str, Any] = {
        "name": column.name,
        "kind": str(column.kind),
        "missing": column.missing_count,
    }
    if column.description:
        summary["description"] = column.description
    if column.kind is Kind.CATEGORY:
        return summary | {"levels": list(column.levels), "ordered": column.ordered}
    if column.kind is Kind.TEXT:
        return summary | {"distinct": column.distinct_count}
    values = column.values[np.isfinite(column.values)]
    if column.kind is Kind.DATE:
        ends = [date_text(values.min()), date_text(values.max())] if len(values) else [None, None]
        return summary | {"min": ends[0], "max": ends[1]}
    if infinite := int(np.isinf(column.values).sum()):
        summary["infinite"] = infinite
    if not len(values):
        return summary | {"mean": None, "min": None, "max": None}
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(values.mean())
    if not math.isfinite(mean):
        mean = float((values / len(values)).sum())
    return summary | {"mean": mean, "min": float(values.min()), "max": float(values.max())}


def _how_read(reading: Reading) -> str:
    decided = reading.decisions
    parts = [f"sheet {quoted(decided.sheet)}"] if decided.sheet else []
    if decided.encoding:
        parts.append(decided.encoding.replace("_", "-"))
    if decided.separator:
        parts.append(f"{SEPARATORS.get(decided.separator, decided.separator)}-separated")
    if decided.decimal == ",":
        parts.append("decimal comma")
    return f" ({', '.join(parts)})" if parts else ""


def _values(summary: dict[str, Any]) -> str:
    if "levels" in summary:
        return listed([" ".join(level.split()) for level in summary["levels"]])
    if "distinct" in summary:
        return f"{summary['distinct']:,} different"
    if summary["min"] is None:
        return ""
    if "mean" not in summary:
        return f"{summary['min']} to {summary['max']}"
    infinite = f", {summary['infinite']:,} infinite" if "infinite" in summary else ""
    low, high, mean = (rounded(summary[key]) for key in ("min", "max", "mean"))
    return f"{low} to {high}, mean {mean}{infinite}"
