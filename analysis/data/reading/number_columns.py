"""Decides whether a column holds numbers, and with which decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.wording import exact, listed, quoted
from analysis.data.reading.column_reading import (
    ColumnReading,
    ColumnTask,
    Habits,
    report_strays,
    shown_cell,
)
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.grid import Cells, as_numpy, text_array
from analysis.data.reading.missing import gaps
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER, Numerals, read_numerals
from analysis.data.reading.outcome import ColumnDecision, Remarks, Topic
from analysis.data.table import Column, Kind

_SAMPLE = 1000
_FEW_VALUES = 20
_MOST_STRAY_SHARE = 0.25
_BAND = (
    r"(?i)\d+ ?(\+|plus|(or |and )?(more|over|less|under|above))|\d+ ?(-|–|to) ?\d+"
    r"|([<>≤≥]=?|over|under|more than|less than) ?\d+|none"
)
_CODE = r"[A-Za-z]{1,4}-?\d[\w.-]*|\d+[A-Za-z]\w*"


def plain_decimals(task: ColumnTask, cells: Cells) -> ColumnReading | None:
    """The quick way for the commonest column of many values: nothing but numbers like -12.5."""
    if task.wanted.kind not in (None, Kind.NUMBER) or task.wanted.decimal == ",":
        return None
    # A fraction that cannot be a group of thousands proves the mark, and rules out codes.
    proof = r"-?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+)"
    if cells.numbers is not None or not matching(cells.text[:_SAMPLE], proof).any():
        return None
    text, markers = cells.text, task.options.markers
    found: list[str] = []
    marked = pc.is_in(text, text_array(["", *markers]))
    if pc.any(marked).as_py():
        found = [marker for marker in pc.unique(text.filter(marked)).to_pylist() if marker]
        text = pc.if_else(marked, None, text)
    if "NA" in found and task.wanted.na_is_missing is False:
        return None
    try:
        numbers = as_numpy(pc.cast(text, pa.float64()))
    except pa.ArrowInvalid:
        return None
    decision = ColumnDecision(task.name, Kind.NUMBER, decimal=".", markers=tuple(found))
    return ColumnReading(Column(task.name, Kind.NUMBER, numbers), decision, shown=Habits("."))


def are_long_identifiers(distinct: Distinct, present: np.ndarray) -> bool:
    """Whole numbers with more digits than a double keeps."""
    long = distinct.texts(present & matching(distinct.values, r"-?\d{16,300}"), most=_SAMPLE)
    return any(abs(int(text)) > LARGEST_EXACT_INTEGER for text in long) and bool(
        matching(distinct.values, r"-?\d+")[present].mean() > 0.5
    )


def read_numbers(
    task: ColumnTask, cells: Cells, distinct: Distinct, missing: np.ndarray
) -> ColumnReading | None:
    """None if the column is better read as something else."""
    forced = task.wanted.kind is Kind.NUMBER
    if not forced and _plainly_not_numbers(distinct, missing):
        return None
    numerals = read_numerals(distinct.values, task.progress)
    missing = missing | (gaps(distinct) & ~numerals.readable)
    written = ~missing
    if cells.numbers is not None:
        # Cells that the file stores as numbers are spelled with a point, and prove nothing.
        written &= np.bincount(distinct.codes[np.isnan(cells.numbers)], minlength=len(missing)) > 0
    remarks = Remarks()
    decimal, proven, ambiguous = _decimal_mark(task, distinct, numerals, written, remarks)
    values = np.select([written, ~missing], [numerals.under(decimal), numerals.point], np.nan)
    stray = written & np.isnan(values)
    if not forced and not _are_numbers(distinct, written, ~missing & ~stray, stray):
        return None
    numbers = values[distinct.codes]
    if cells.numbers is not None:
        stored = ~np.isnan(cells.numbers) & ~missing[distinct.codes]
        numbers[stored] = cells.numbers[stored]
    strays, stray_count = report_strays(task, Kind.NUMBER, distinct, stray, remarks)
    if not task.kind_is_chosen:
        _doubt_units(task, distinct, numerals, written & ~stray & (values != 0), remarks)
    decision = ColumnDecision(
        task.name,
        Kind.NUMBER,
        decimal=decimal if proven or ambiguous else None,
        markers=tuple(filter(None, distinct.texts(missing))),
        strays=strays,
        stray_count=stray_count,
    )
    column = Column(task.name, Kind.NUMBER, numbers)
    return ColumnReading(column, decision, remarks, Habits(decimal if proven else None), ambiguous)


def _plainly_not_numbers(distinct: Distinct, missing: np.ndarray) -> bool:
    """Spares a long column of text the full parsing."""
    present = np.flatnonzero(~missing)
    if len(present) < 10 * _SAMPLE:
        return False
    spread = distinct.values.take(present[:: len(present) // _SAMPLE])
    return bool(read_numerals(spread).readable.mean() < 0.01)


def _decimal_mark(
    task: ColumnTask, distinct: Distinct, numerals: Numerals, written: np.ndarray, remarks: Remarks
) -> tuple[str, bool, bool]:
    """The mark, whether the column proves it, and whether it matters without being proven."""
    points, commas = (distinct.rows(written & numerals.only_under(mark)) for mark in ".,")
    either = written & numerals.ambiguous
    if task.wanted.decimal:
        return task.wanted.decimal, False, bool(points or commas or either.any())
    if points or commas:
        return "." if points >= commas else ",", True, False
    decimal = task.habits.decimal or ("," if task.habits.continental else ".")
    if either.any() and not task.habits.decimal:
        example = int(either.argmax())
        taken, other = (numerals.under(mark)[example] for mark in (decimal, ".,".strip(decimal)))
        remarks.doubt(
            Topic.DECIMAL,
            f"In column {quoted(task.name)}, {shown_cell(distinct.first(either))} could be "
            f"{exact(taken)} or {exact(other)}. It was read as {exact(taken)}.",
            task.name,
        )
    return decimal, False, bool(either.any())


def _are_numbers(
    distinct: Distinct, written: np.ndarray, numeric: np.ndarray, stray: np.ndarray
) -> bool:
    if not numeric.any() or are_long_identifiers(distinct, written):
        return False
    if matching(distinct.values.take(np.flatnonzero(numeric)[:_SAMPLE]), r"\D+").all():
        return False  # "Inf" with no other number is a label
    padded = written & matching(distinct.values, r"0\d+|\+\d{9,}")  # postcodes, telephones
    if padded.any() and matching(distinct.values, r"\+?[\d ]+")[numeric].all():
        return False
    if not stray.any():
        return True
    values, stray_values = int(numeric.sum()), int(stray.sum())
    share = distinct.rows(stray) / distinct.rows(stray | numeric)
    if values <= _FEW_VALUES:
        if not matching(distinct.values, r"-?\d+")[numeric].all():
            return share <= _MOST_STRAY_SHARE
        # As in 1, 2, 3+ or in grades 1, 2, U: the odd ones are levels like the others.
        recurs = share > 0.02 and distinct.counts[stray].max() > 1
        banded = matching(distinct.values, _BAND)[stray].all()
        return share <= _MOST_STRAY_SHARE and not recurs and not banded
    if stray_values > _FEW_VALUES and matching(distinct.values, _CODE)[stray].mean() > 0.9:
        return False  # diagnoses such as 250.01, V45 and E888
    return share <= _MOST_STRAY_SHARE / 2 or stray_values <= 3


def _doubt_units(
    task: ColumnTask, distinct: Distinct, numerals: Numerals, counted: np.ndarray, remarks: Remarks
) -> None:
    name = quoted(task.name)
    percent, plain = counted & numerals.percent, counted & ~numerals.percent
    if percent.any() and plain.any():
        remarks.doubt(
            Topic.KIND,
            f"Column {name} mixes percentages such as {shown_cell(distinct.first(percent))} with "
            f"plain numbers such as {shown_cell(distinct.first(plain))}. "
            "Only the percentages were divided by 100.",
            task.name,
        )
    if len(numerals.currencies) > 1:
        remarks.doubt(
            Topic.KIND,
            f"Column {name} mixes {listed(sorted(numerals.currencies))}. "
            "The amounts were read as they stand, without conversion.",
            task.name,
        )
