"""Gives a column of text cells its kind: number, date, category or text."""

from dataclasses import replace

import numpy as np

from analysis.core.wording import quoted
from analysis.data.reading.column_reading import ColumnReading, ColumnTask, shown_cell
from analysis.data.reading.date_columns import read_date_column
from analysis.data.reading.distinct import Distinct, among
from analysis.data.reading.grid import Cells
from analysis.data.reading.levels import category_of, label_kind, look_alikes, text_column
from analysis.data.reading.missing import marked_missing, na_is_code
from analysis.data.reading.number_columns import are_long_identifiers, plain_decimals, read_numbers
from analysis.data.reading.outcome import ColumnDecision, Remarks, Topic
from analysis.data.table import Kind

_MOST_CODES = 300


def read_cells(task: ColumnTask, cells: Cells) -> ColumnReading:
    reading = plain_decimals(task, cells) or _read_distinct(task, cells)
    if "NA" in reading.decision.markers:
        return replace(reading, decision=replace(reading.decision, na_is_missing=True))
    return reading


def _read_distinct(task: ColumnTask, cells: Cells) -> ColumnReading:
    distinct = Distinct.of(cells.text).tidied()
    task.progress.check()
    kind, na_is_missing = task.wanted.kind, task.wanted.na_is_missing
    missing = marked_missing(distinct, task.options.markers)
    na = among(distinct.values, ["NA"])
    if na_is_missing is not None:
        missing = np.where(na, na_is_missing, missing)
    if kind is None and na_is_missing is False and na.any():
        return _read_labels(task, distinct, missing, na)
    reading = None
    if kind in (None, Kind.NUMBER):
        reading = read_numbers(task, cells, distinct, missing)
    if reading is None and kind in (None, Kind.DATE):
        reading = read_date_column(task, distinct, missing)
    return reading or _read_labels(task, distinct, missing, na)


def _read_labels(
    task: ColumnTask, distinct: Distinct, missing: np.ndarray, na: np.ndarray
) -> ColumnReading:
    remarks = Remarks()
    if known := task.known_levels:
        chosen = na & (task.wanted.na_is_missing is not None)
        missing = missing & ~(among(distinct.values, known) & ~chosen)
    elif (na & missing).any() and task.wanted.na_is_missing is None:
        missing = missing & ~(na & _keeps_na(task, distinct.texts(~missing, _MOST_CODES), remarks))
    present = ~missing
    kind = task.wanted.kind or (
        Kind.TEXT if are_long_identifiers(distinct, present) else label_kind(distinct, present)
    )
    if kind is Kind.TEXT:
        column = text_column(task.name, distinct, present)
    else:
        column = category_of(task, distinct, present)
        if not known and len(column.levels) <= _MOST_CODES and (pair := look_alikes(column.levels)):
            remarks.notice(
                f"Column {quoted(task.name)} has both {shown_cell(pair[0])} and "
                f"{shown_cell(pair[1])}. They were kept as different levels."
            )
    decision = ColumnDecision(
        task.name,
        kind,
        na_is_missing=False if (na & present).any() else None,
        markers=tuple(filter(None, distinct.texts(missing))),
    )
    return ColumnReading(column, decision, remarks, ambiguous=bool(known))


def _keeps_na(task: ColumnTask, others: list[str], remarks: Remarks) -> bool:
    is_code, name = na_is_code(others), quoted(task.name)
    if is_code:
        remarks.notice(
            f"In column {name}, “NA” was kept as a level, since it stands among codes such as "
            f"{quoted(others[0])}."
        )
    elif is_code is None:
        remarks.doubt(
            Topic.NA,
            f"In column {name}, “NA” was read as missing, but it may be a code like "
            f"{quoted(others[0])}.",
            task.name,
        )
    return bool(is_code)
