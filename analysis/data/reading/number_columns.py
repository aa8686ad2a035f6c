"""Decides whether a column holds numbers, and with which decimal mark."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.wording import exact, listed
from analysis.data.reading.dates import DOTTED_MONTH
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.grid import Cells, as_numpy, text_array
from analysis.data.reading.missing import GAP
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER, Numerals, read_numerals
from analysis.data.reading.outcome import ColumnDecision, Topic
from analysis.data.reading.strays import with_strays
from analysis.data.reading.task import ColumnReading, ColumnTask, shown_cell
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
    top = cells.text[:_SAMPLE]
    if cells.numbers is not None or not (matching(top, proof) > matching(top, DOTTED_MONTH)).any():
        return None
    text, found = cells.text, tuple[str, ...]()
    if (numbers := _as_floats(text)) is None:
        marked = pc.is_in(text, text_array(["", *task.options.markers]))
        found = tuple(filter(None, pc.unique(text.filter(marked)).to_pylist()))
        numbers = _as_floats(pc.if_else(marked, None, text))
    if numbers is None or ("NA" in found and task.wanted.na_is_missing is False):
        return None
    if (as_numpy(pc.starts_with(text, "0")) & (numbers >= 1)).any():
        return None  # 038.9
    column = Column(task.name, Kind.NUMBER, numbers)
    return ColumnReading(column, replace(ColumnDecision.of(column, found), decimal="."), True)


def _as_floats(text: pa.ChunkedArray) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        return as_numpy(pc.cast(text, pa.float64()))
    return None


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
    sample = distinct.spread(~missing, _SAMPLE)  # spares a long column of text the full parsing
    if not forced and len(missing) > 10 * _SAMPLE and read_numerals(sample).readable.mean() < 0.01:
        return None
    numerals = read_numerals(distinct.values, task.progress)
    missing = missing | (matching(distinct.values, GAP) & ~numerals.readable)
    written = ~missing
    if cells.numbers is not None:
        # Cells that the file stores as numbers are spelled with a point, and prove nothing.
        written &= np.bincount(distinct.codes[np.isnan(cells.numbers)], minlength=len(missing)) > 0
    decimal, proven, ambiguous = _decimal_mark(task, distinct, numerals, written)
    values = np.select([written, ~missing], [numerals.under(decimal), numerals.point], np.nan)
    flagged = written & numerals.flagged
    has_colons = matching(distinct.values.filter(missing), ":.*").any()
    if not has_colons and not forced and 2 * distinct.rows(flagged) > distinct.rows(written):
        values[flagged] = np.nan  # more likely a unit: 5 p, 10 s
    if (span := task.trained.span) and 0 <= span[0] <= span[1] <= 1:
        values[matching(distinct.values, "(?i)true")] = 1
        values[matching(distinct.values, "(?i)false")] = 0
    stray = written & np.isnan(values)
    numeric = ~missing & ~stray
    if not forced and not _are_numbers(distinct, written, numeric, stray):
        return None
    if not forced and _are_codes(task, distinct, numeric):
        return None
    if (flagged := flagged & numeric).any():
        note = f"letters as in {shown_cell(distinct.first(flagged))} were taken as flags, and cut."
        (task.notice if has_colons or forced else partial(task.doubt, Topic.KIND))(note)
    if not task.kind_is_chosen:
        _doubt_units(task, distinct, numerals, written & numeric & (values != 0))
    numbers = values[distinct.codes]
    if cells.numbers is not None:
        stored = ~np.isnan(cells.numbers) & ~missing[distinct.codes]
        numbers[stored] = cells.numbers[stored]
    column = Column(task.name, Kind.NUMBER, numbers)
    decision = ColumnDecision.of(column, distinct.markers(missing))
    decision = replace(decision, decimal=decimal if proven or ambiguous else None)
    return replace(with_strays(task, column, decision, distinct, stray), proven=proven)


def _are_codes(task: ColumnTask, distinct: Distinct, numeric: np.ndarray) -> bool:
    """Months such as 2005.01, or diagnoses such as 038.9. If they only may be, that is a doubt."""
    sample = distinct.spread(numeric, _SAMPLE)
    if matching(sample, DOTTED_MONTH).all() and matching(sample, r".*\.\d\d").any():
        example, may_be, certain = sample[0].as_py(), "a year and a month", len(sample) >= 3
    elif (padded := numeric & matching(distinct.values, r"0\d+\.\d+")).any():
        # Amounts that are padded to one width all have as many decimals.
        decimals = {len(text.partition(".")[2]) for text in sample.to_pylist()}
        example, may_be, certain = distinct.first(padded), "a code", len(decimals) > 1
    else:
        return False
    task.doubt(Topic.KIND, f"{shown_cell(example)} was read as a number, but may be {may_be}.")
    return certain


def _decimal_mark(
    task: ColumnTask, distinct: Distinct, numerals: Numerals, written: np.ndarray
) -> tuple[str, bool, bool]:
    """The mark, whether the column proves it, and whether it matters without being proven."""
    points, commas = (distinct.rows(written & numerals.only_under(mark)) for mark in ".,")
    either = written & ((numerals.point < numerals.comma) | (numerals.point > numerals.comma))
    if task.wanted.decimal:
        return task.wanted.decimal, False, bool(points or commas or either.any())
    if points or commas:
        return "." if points >= commas else ",", True, False
    decimal = task.decimal or ("," if task.separator == ";" else ".")  # a hint, and no proof
    if not either.any():
        return decimal, False, False
    example, cell = int(either.argmax()), distinct.first(either)
    taken, other = (exact(numerals.under(x)[example]) for x in (decimal, ".,".strip(decimal)))
    if task.trained.spelling.decimal == decimal and decimal in cell:
        return decimal, False, True
    fitting = task.trained.span and _mark_in_range(task.trained.span, numerals, either)
    if fitting and fitting != decimal:
        task.notice(f"{shown_cell(cell)} was read as {other}, which fits the training range.")
    elif not (fitting or task.decimal):
        unsure = f"{shown_cell(cell)} could be {taken} or {other}."
        task.doubt(Topic.DECIMAL, f"{unsure} It was read as {taken}.")
    return fitting or decimal, False, True


def _mark_in_range(span: tuple[float, float], numerals: Numerals, either: np.ndarray) -> str | None:
    """The two readings are a thousand times apart, so seldom are both near the training range."""
    for slack in (1, 10):
        low, high = min(span[0] * slack, span[0] / slack), max(span[1] * slack, span[1] / slack)
        readings = np.array([numerals.point[either], numerals.comma[either]])
        point, comma = ((low <= readings) & (readings <= high)).mean(axis=1)
        if abs(point - comma) >= 0.5:
            return "." if point > comma else ","
    return None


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


def _doubt_units(task: ColumnTask, cells: Distinct, numerals: Numerals, read: np.ndarray) -> None:
    percent, plain = read & numerals.percent, read & ~numerals.percent
    if percent.any() and plain.any():
        mixed = " with ".join(shown_cell(cells.first(each)) for each in (percent, plain))
        task.doubt(Topic.KIND, f"the file mixes {mixed}. Only percentages were divided by 100.")
    if len(numerals.currencies) > 1:
        mixed = listed(sorted(numerals.currencies))
        task.doubt(Topic.KIND, f"the file mixes {mixed}. The amounts were not converted.")
