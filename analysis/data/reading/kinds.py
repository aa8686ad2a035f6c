"""Gives a column of text cells its kind: number, date, category or text."""

import numpy as np

from analysis.core.wording import listed, quoted
from analysis.data.reading.date_columns import read_date_column
from analysis.data.reading.distinct import Distinct, among
from analysis.data.reading.grid import Cells
from analysis.data.reading.levels import in_natural_order, look_alikes, matched_levels
from analysis.data.reading.missing import SPREADSHEET_ERRORS, na_is_code
from analysis.data.reading.number_columns import are_long_identifiers, plain_decimals, read_numbers
from analysis.data.reading.outcome import ColumnDecision, Topic
from analysis.data.reading.task import ColumnReading, ColumnTask, shown_cell
from analysis.data.table import MISSING_CODE, Column, Kind

_MOST_CODES = 300
_FEWEST_TEXT_ROWS = 20
_TEXT_SHARE = 0.75


def read_cells(task: ColumnTask, cells: Cells, is_words: bool = False) -> ColumnReading:
    """`is_words` if the file declares them to be, however much they look like numbers."""
    if not is_words and (reading := plain_decimals(task, cells)):
        return reading
    distinct, wanted = Distinct.of(cells.text).tidied(), task.wanted
    missing = among(distinct.values, ["", *task.options.markers, *SPREADSHEET_ERRORS])
    na = among(distinct.values, ["NA"])
    if wanted.na_is_missing is not None:
        missing = np.where(na, wanted.na_is_missing, missing)
    is_words |= wanted.na_is_missing is False and bool(na.any())
    for kind, read in ((Kind.NUMBER, read_numbers), (Kind.DATE, read_date_column)):
        if wanted.kind is kind or not (wanted.kind or is_words):
            if reading := read(task, cells, distinct, missing):
                return reading
            task.doubts.clear()
    return _read_labels(task, distinct, missing, na)


def _read_labels(
    task: ColumnTask, distinct: Distinct, missing: np.ndarray, na: np.ndarray
) -> ColumnReading:
    if known := task.trained.levels:
        chosen = na & (task.wanted.na_is_missing is not None)
        missing = missing & ~(among(distinct.values, known) & ~chosen)
    elif (na & missing).any() and task.wanted.na_is_missing is None:
        others = distinct.texts(~missing, _MOST_CODES)
        if is_code := na_is_code(others):
            missing = missing & ~na
            task.notice(f"“NA” was kept as a level, among codes such as {quoted(others[0])}.")
        elif is_code is None:
            like = f"it may be a code like {quoted(others[0])}"
            task.doubt(Topic.NA, f"“NA” was read as missing, but {like}.")
    present, rows = ~missing, distinct.rows(~missing)
    all_differ = rows >= _FEWEST_TEXT_ROWS and present.sum() > _TEXT_SHARE * rows
    is_text = all_differ or are_long_identifiers(distinct, present)
    kind = task.wanted.kind or (Kind.TEXT if is_text else Kind.CATEGORY)
    if kind is Kind.TEXT and not known:
        column = text_column(task.name, distinct, present)
    else:
        column = _with_levels(task, kind, distinct, present)
        if not known and len(column.levels) <= _MOST_CODES and (pair := look_alikes(column.levels)):
            task.notice(f"{' and '.join(map(shown_cell, pair))} were kept as different levels.")
    na_is_missing = bool(missing[na].any()) if na.any() else None
    markers = distinct.markers(missing)
    return ColumnReading(column, ColumnDecision(task.name, kind, na_is_missing, markers=markers))


def text_column(name: str, distinct: Distinct, present: np.ndarray) -> Column:
    codes = np.where(present, np.cumsum(present) - 1, MISSING_CODE).astype(np.int32)
    return Column(name, Kind.TEXT, codes[distinct.codes], tuple(distinct.texts(present)))


def _with_levels(task: ColumnTask, kind: Kind, distinct: Distinct, present: np.ndarray) -> Column:
    """The known levels come first, and the others follow in natural order."""
    labels, known = distinct.texts(present), task.trained.levels
    if matched := matched_levels(labels, task.trained, task.wanted.decimal or task.decimal or "."):
        pairs = listed([f"{shown_cell(a)} as {shown_cell(b)}" for a, b in matched.items()])
        task.notice(f"the model takes {pairs}.")
    elif not known and all(label.lower() in ("true", "false") for label in labels):
        first: dict[str, str] = {}
        matched = {label: first.setdefault(label.lower(), label) for label in labels}
    labels = [matched.get(label, label) for label in labels] if matched else labels
    levels = (*known, *in_natural_order(list(set(labels) - set(known)), task.progress))
    position = {level: code for code, level in enumerate(levels)}
    codes = np.full(len(present), MISSING_CODE, np.int32)
    codes[present] = [position[label] for label in labels]
    return Column(task.name, kind, codes[distinct.codes], levels)
