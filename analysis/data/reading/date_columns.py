"""Decides whether a column holds dates, and whether the day or the month comes first."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from analysis.data.reading.dates import FIRST_TWO_DIGIT_YEAR, Dates, dates_from_numbers, read_dates
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.grid import Cells
from analysis.data.reading.missing import GAP
from analysis.data.reading.numerals import numbers_in
from analysis.data.reading.options import DateOrder
from analysis.data.reading.outcome import ColumnDecision, Topic
from analysis.data.reading.strays import with_strays
from analysis.data.reading.task import ColumnReading, ColumnTask, shown_cell
from analysis.data.table import Column, Kind, date_text

_SAMPLE = 200
_MOST_STRAY_SHARE = 0.25
_NO_DATE = r"0000-00-00( 00:00:00)?|00[./]00[./]0000"


def read_date_column(
    task: ColumnTask, _: Cells, distinct: Distinct, missing: np.ndarray
) -> ColumnReading | None:
    """None if the column is better read as something else."""
    forced = task.wanted.kind is Kind.DATE
    sample = distinct.spread(~missing, _SAMPLE)
    if not forced and 5 * read_dates(sample).readable.sum() < len(sample):
        return None
    missing = missing | matching(distinct.values, f"{GAP}|{_NO_DATE}")
    values = distinct.values
    if not matching(values, r"\d{4}\.(10|[2-9])").any():  # a spreadsheet made 2005.1 of 2005.10
        values = pc.replace_substring_regex(values, r"^(\d{4}\.1)$", r"\10")
    dates = read_dates(values, task.progress)
    order, proven, ambiguous = _date_order(task, distinct, dates, ~missing)
    moments = dates.under[order].copy()
    stray = ~missing & np.isnat(moments)
    if not forced and not _are_dates(distinct, dates, ~missing, stray):
        return None
    moments[stray] = dates_from_numbers(numbers_in(distinct.texts(stray)))
    moments[missing] = np.datetime64("NaT")
    read, last = ~np.isnat(moments), FIRST_TWO_DIGIT_YEAR + 99
    for affected, what in (
        (stray, "numbers were taken as dates"),
        (matching(values, r"\d{4}\.\d\d?"), "numbers were taken as months"),
        (dates.short_year, f"two-digit years were placed in {FIRST_TWO_DIGIT_YEAR}–{last}"),
        (dates.shifted, "times were moved to UTC"),
    ):
        if (affected := affected & read).any():
            moment = date_text(moments[affected.argmax()])
            task.notice(f"{what}: {shown_cell(distinct.first(affected))} is {moment}.")
    column = Column(task.name, Kind.DATE, moments[distinct.codes])
    decision = ColumnDecision.of(column, distinct.markers(missing))
    decision = replace(decision, date_order=order if proven or ambiguous else None)
    return replace(with_strays(task, column, decision, distinct, stray & ~read), proven=proven)


def _are_dates(distinct: Distinct, dates: Dates, present: np.ndarray, stray: np.ndarray) -> bool:
    read = present & ~stray
    if not read.any():
        return False
    if stray.any() and (dates.partial | dates.short_year)[read].all():
        # Seasons (2011-12, 2012-13), sort codes and times have some values that pass for dates.
        return not matching(distinct.values, r"[\d./-]+")[stray].mean() > 0.5 or (
            not dates.partial.any() and distinct.rows(stray) <= 0.02 * distinct.rows(present)
        )
    # Dates in the other order count for the kind, though they are reported.
    unreadable = present & ~dates.readable
    return distinct.rows(unreadable) <= _MOST_STRAY_SHARE * distinct.rows(present) or (
        int(unreadable.sum()) <= 3 and int(read.sum()) > 20
    )


def _date_order(
    task: ColumnTask, distinct: Distinct, dates: Dates, present: np.ndarray
) -> tuple[DateOrder, bool, bool]:
    """The order, whether the column proves it, and whether it matters without being proven."""
    day_first, month_first, year_first = (dates.under[order].view(np.int64) for order in DateOrder)
    matters = (present & ((day_first != month_first) | (day_first != year_first))).any()
    if task.wanted.date_order or not matters:
        return task.wanted.date_order or DateOrder.DAY_FIRST, False, bool(matters)
    fits = {order: distinct.rows(present & ~np.isnat(dates.under[order])) for order in DateOrder}
    best = [order for order in DateOrder if fits[order] == max(fits.values())]
    order, differs, may = best[0], present, "may have the year first"
    if best[1:] != [DateOrder.YEAR_FIRST] or not _year_first_is_closer(dates, order, present):
        # Nearly every 31/01/24 could be year first too, but that is rare enough to need proof.
        best = [each for each in best if each is not DateOrder.YEAR_FIRST] or best
        differs, may = present & (day_first != month_first), "could have the day or the month first"
        if len(best) == 1:
            return order, True, False
        if task.date_order in best:
            return DateOrder(task.date_order), False, True
        if not differs.any():
            return order, False, True
        if "/" in distinct.first(differs) and task.separator != ";":
            order = DateOrder.MONTH_FIRST
    taken = dates.under[order][differs][0]
    task.doubt(
        Topic.DATE_ORDER,
        f"dates such as {shown_cell(distinct.first(differs))} {may}. They were read "
        f"{order.replace('-', ' ')}, this one as {date_text(taken).replace('NaT', 'missing')}.",
    )
    return order, False, True


def _year_first_is_closer(dates: Dates, order: DateOrder, present: np.ndarray) -> bool:
    """Days mistaken for years scatter the dates over decades."""
    readings = [dates.under[each][present] for each in (DateOrder.YEAR_FIRST, order)]
    if any(np.isnat(moments).any() for moments in readings):
        return False
    narrow, wide = (np.ptp(moments.view(np.int64)) for moments in readings)
    return bool(2 * narrow < wide)
