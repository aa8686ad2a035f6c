"""Decides whether a column holds dates, and whether the day or the month comes first."""

import numpy as np

from analysis.core.wording import quoted
from analysis.data.reading.column_reading import (
    ColumnReading,
    ColumnTask,
    Habits,
    report_strays,
    shown_cell,
)
from analysis.data.reading.dates import FIRST_TWO_DIGIT_YEAR, Dates, dates_from_numbers, read_dates
from analysis.data.reading.distinct import Distinct, matching
from analysis.data.reading.missing import gaps
from analysis.data.reading.numerals import numbers_in
from analysis.data.reading.options import DateOrder
from analysis.data.reading.outcome import ColumnDecision, Remarks, Topic
from analysis.data.table import Column, Kind, date_text

_SAMPLE = 200
_MOST_STRAY_SHARE = 0.25
_NO_DATE = r"0000-00-00( 00:00:00)?|00[./]00[./]0000"


def read_date_column(
    task: ColumnTask, distinct: Distinct, missing: np.ndarray
) -> ColumnReading | None:
    """None if the column is better read as something else."""
    forced = task.wanted.kind is Kind.DATE
    if not forced and not _may_be_dates(distinct, missing):
        return None
    missing = missing | gaps(distinct) | matching(distinct.values, _NO_DATE)
    dates = read_dates(distinct.values, task.progress)
    remarks = Remarks()
    order, proven, ambiguous = _date_order(task, distinct, dates, ~missing, remarks)
    moments = dates.under[order].copy()
    stray = ~missing & np.isnat(moments)
    if not forced and not _are_dates(distinct, dates, ~missing, stray):
        return None
    if stray.any():
        moments[stray] = dates_from_numbers(numbers_in(distinct.texts(stray)))
        counted = stray & ~np.isnat(moments)
        _show_reading(task, distinct, moments, counted, "Numbers were taken as dates", remarks)
        stray &= ~counted
    moments[missing] = np.datetime64("NaT")
    read = ~np.isnat(moments)
    century = f"Two-digit years were placed in {FIRST_TWO_DIGIT_YEAR}–{FIRST_TWO_DIGIT_YEAR + 99}"
    _show_reading(task, distinct, moments, read & dates.short_year, century, remarks)
    _show_reading(task, distinct, moments, read & dates.shifted, "Times were moved to UTC", remarks)
    strays, stray_count = report_strays(task, Kind.DATE, distinct, stray, remarks)
    decision = ColumnDecision(
        task.name,
        Kind.DATE,
        date_order=order if proven or ambiguous else None,
        markers=tuple(filter(None, distinct.texts(missing))),
        strays=strays,
        stray_count=stray_count,
    )
    column = Column(task.name, Kind.DATE, moments[distinct.codes])
    shown = Habits(date_order=order if proven else None)
    return ColumnReading(column, decision, remarks, shown, ambiguous)


def _may_be_dates(distinct: Distinct, missing: np.ndarray) -> bool:
    present = np.flatnonzero(~missing)
    spread = distinct.values.take(present[:: len(present) // _SAMPLE + 1])
    return bool(len(present) and read_dates(spread).readable.mean() >= 0.2)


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
    task: ColumnTask, distinct: Distinct, dates: Dates, present: np.ndarray, remarks: Remarks
) -> tuple[DateOrder, bool, bool]:
    """The order, whether the column proves it, and whether it matters without being proven."""
    day_first, month_first, year_first = (dates.under[order].view(np.int64) for order in DateOrder)
    matters = (present & ((day_first != month_first) | (day_first != year_first))).any()
    if task.wanted.date_order or not matters:
        return task.wanted.date_order or DateOrder.DAY_FIRST, False, bool(matters)
    fits = {order: distinct.rows(present & ~np.isnat(dates.under[order])) for order in DateOrder}
    best = [order for order in DateOrder if fits[order] == max(fits.values())]
    if (
        DateOrder.YEAR_FIRST in best
        and len(best) == 2
        and _year_first_is_closer(dates, best[0], present)
    ):
        example, taken = distinct.first(present), dates.under[best[0]][present]
        remarks.doubt(
            Topic.DATE_ORDER,
            f"In column {quoted(task.name)}, dates such as {shown_cell(example)} may have the year "
            f"first. They were read {best[0].replace('-', ' ')}, "
            f"this one as {date_text(taken[0])}.",
            task.name,
        )
        return best[0], False, True
    # Nearly every 31/01/24 could be year first too, but that is rare enough to need proof.
    best = [order for order in best if order is not DateOrder.YEAR_FIRST] or best
    if len(best) == 1:
        return best[0], True, False
    differs = present & (day_first != month_first)
    if task.habits.date_order in best:
        return task.habits.date_order, False, True
    if not differs.any():
        return best[0], False, True
    example = distinct.first(differs)
    american = "/" in example and not task.habits.continental
    order = DateOrder.MONTH_FIRST if american else DateOrder.DAY_FIRST
    taken = dates.under[order][differs]
    remarks.doubt(
        Topic.DATE_ORDER,
        f"In column {quoted(task.name)}, dates such as {shown_cell(example)} could have the day or "
        f"the month first. They were read {order.replace('-', ' ')}, "
        f"this one as {'missing' if np.isnat(taken[0]) else date_text(taken[0])}.",
        task.name,
    )
    return order, False, True


def _year_first_is_closer(dates: Dates, order: DateOrder, present: np.ndarray) -> bool:
    """Days mistaken for years scatter the dates over decades."""
    readings = [dates.under[each][present] for each in (DateOrder.YEAR_FIRST, order)]
    if any(np.isnat(moments).any() for moments in readings):
        return False
    narrow, wide = (np.ptp(moments.view(np.int64)) for moments in readings)
    return bool(2 * narrow < wide)


def _show_reading(
    task: ColumnTask,
    distinct: Distinct,
    moments: np.ndarray,
    affected: np.ndarray,
    what: str,
    remarks: Remarks,
) -> None:
    if affected.any():
        remarks.notice(
            f"{what} in column {quoted(task.name)}: {shown_cell(distinct.first(affected))} "
            f"is {date_text(moments[affected.argmax()])}."
        )
