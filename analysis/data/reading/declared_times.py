"""Dates and durations, by the display format that SPSS, Stata or SAS declares for a number."""

import re

import numpy as np
import pyarrow as pa

from analysis.core.wording import counted, exact, quoted
from analysis.data.reading.formats import Format
from analysis.data.reading.outcome import Topic
from analysis.data.reading.task import Task
from analysis.data.table import DATE_TYPE

_SECOND, _DAY = 1000, 86_400_000
_SPSS = {
    "[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS": ("1582-10-14", _SECOND),
    "[DM]?TIME": ("", _SECOND),
}
_SAS = {
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601(D[TNXZ]|LX)"
    "|NLDATM[A-Z]*|EURDFDT": ("1960", _SECOND),
    "DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|MONNAME|MONTH|QTRR?|YEAR"
    "|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|JULIAN|JULDAY|DOWNAME|([BE]|IS)8601DA|NLDATE[A-Z]*"
    "|EURDF[A-Z]+|MINGUO|NENGO": ("1960", _DAY),
    "TIME(AMPM)?|TOD|HHMM|MMSS|HOUR|([BE]|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP)": ("", _SECOND),
}
_STATA = {
    "%-?t[cC][Hh][HhMmSsAaPp:._]*": ("", 1),
    "%-?t[cC].*": ("1960", 1),
    "%-?t?d.*": ("1960", _DAY),
}
# Each pattern's origin, which a duration lacks, and its milliseconds per unit.
_UNITS = {Format.SPSS: _SPSS, Format.SPSS_PORTABLE: _SPSS, Format.STATA: _STATA}
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
# Stata's %tC counts the leap second before each of these months.
_LEAPS = """1972-07 1973 1974 1975 1976 1977 1978 1979 1980 1981-07 1982-07 1983-07 1985-07 1988
    1990 1991 1992-07 1993-07 1994-07 1996 1997-07 1999 2006 2009 2012-07 2015-07 2017"""


def as_declared(
    name: str, array: pa.Array, declared: str, format_: Format, task: Task
) -> pa.Array | None:
    """None if the format is that of a plain number."""
    if period := re.match("%-?t([wmqh])", declared):
        origin, unit = "1960", 0
    else:
        rules = _UNITS.get(format_, _SAS).items()
        hits = (rule for names, rule in rules if re.fullmatch(rf"({names})[\d.]*", declared))
        origin, unit = next(hits, ("", 0))
    if not (unit or period) or pa.types.is_string(array.type):
        return None
    numbers = array.cast(pa.float64()).to_numpy(zero_copy_only=False)
    if not origin:
        task.notice(f"The times in column {quoted(name)} are in seconds.")
        return pa.array(numbers * unit / _SECOND)
    known = np.where(np.abs(numbers) < (1e6 if period else 1e15 / unit), numbers, np.nan)
    start = np.datetime64(origin, "ms")
    if period:
        years, part = np.divmod(np.floor(known), per_year := _PERIODS_A_YEAR[period[1]])
        months, days = (0, 7 * part) if per_year == 52 else (part * 12 / per_year, 0 * part)
        moments = start.astype("M8[M]") + (12 * years + months).astype("m8[M]")
        moments = moments.astype(DATE_TYPE) + days.astype("m8[D]")
    else:
        moments = start + np.round(known * unit).astype("m8[ms]")
    for leap in _LEAPS.split() if re.match("%-?tC", declared) else ():
        moments[moments > np.datetime64(leap, "ms")] -= np.timedelta64(1, "s")
    possible = (moments >= np.datetime64("0001")) & (moments < np.datetime64("10000"))
    if len(rows := np.flatnonzero(~possible & ~np.isnan(numbers))):
        task.doubt(
            Topic.ROWS,
            f"Column {quoted(name)} has {counted(len(rows), 'impossible date')}, read as missing. "
            f"The first is {exact(numbers[rows[0]])}, in row {rows[0] + 1:,}.",
        )
    return pa.array(moments, mask=~possible)
