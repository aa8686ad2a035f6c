"""Reads dates as people write them, under each order of day, month and year."""

import datetime
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.distinct import Distinct, matching, slices, to_list
from analysis.data.reading.grid import as_numpy
from analysis.data.reading.options import DateOrder
from analysis.data.table import DATE_TYPE

FIRST_TWO_DIGIT_YEAR = 1950

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"  # juin or juillet
}
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "kst": 9, "jst": 9,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_DATE_AND_TIME = (
    r"(?i)^(?P<date>.{5,40}?)(?:(?:T|:|,? +(?:at )?)(?P<before>오전 |오후 )?"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r"[ \x{202f}]?(?P<half>[ap]\.?m\.?)? ?"
    rf"(?P<zone>(?:{'|'.join(_ZONE_HOURS)})?(?:[-+]\d\d(?::?\d\d)?)?))?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])|[年년]) ?(\d\d?)(?:\2|[月월]) ?(\d\d?)[.日일]?")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/](\d\d)|[年년] ?(\d\d?)[月월])")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)/((?:19|20)\d\d)")
_IN_FIGURES = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_FILLERS = re.compile(
    r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b"
)
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "ms")
_DAY_MS = 86_400_000

_Day = datetime.date | None


@dataclass(frozen=True)
class Dates:
    """For each value, its moment under each order, or NaT where it is no date."""

    under: dict[DateOrder, np.ndarray]
    short_year: np.ndarray
    partial: np.ndarray  # a year and a month only
    shifted: np.ndarray  # moved to UTC from another zone

    @property
    def readable(self) -> np.ndarray:
        return ~np.all([np.isnat(moments) for moments in self.under.values()], axis=0)


def read_dates(values: pa.Array, progress: Progress | None = None) -> Dates:
    parts = [_read_slice(piece) for piece in slices(values, progress)]
    return Dates(
        {order: np.concatenate([part.under[order] for part in parts]) for order in DateOrder},
        np.concatenate([part.short_year for part in parts]),
        np.concatenate([part.partial for part in parts]),
        np.concatenate([part.shifted for part in parts]),
    )


def dates_from_numbers(numbers: np.ndarray) -> np.ndarray:
    """20240131, or a spreadsheet's count of days. Small counts are more likely years."""
    moments = np.full(len(numbers), np.datetime64("NaT"), DATE_TYPE)
    serial = (numbers >= 3000) & (numbers < 110_000)
    elapsed = np.round(numbers[serial] * _DAY_MS).astype("timedelta64[ms]")
    moments[serial] = _SPREADSHEET_EPOCH + elapsed
    compact = (numbers >= 1e7) & (numbers < 1e8) & (numbers == np.floor(numbers))
    days = [
        _day(n // 10_000, n // 100 % 100, n % 100) for n in numbers[compact].astype(int).tolist()
    ]
    moments[compact] = np.array(days, DATE_TYPE)
    return moments


def _read_slice(values: pa.Array) -> Dates:
    parts = pc.extract_regex(values, _DATE_AND_TIME)
    date, before, hour, minute, second, half, zone = (x.fill_null("") for x in parts.flatten())
    hours, minutes, seconds = (_figures(part) for part in (hour, minute, second))
    morning = matching(half, "(?i)a.+") | matching(before, "오전 ")
    afternoon = matching(half, "(?i)p.+") | matching(before, "오후 ")
    valid = (hours * 60 + minutes <= 24 * 60) & (minutes < 60) & (seconds < 61)
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    zones = Distinct.of(zone)
    offsets = np.array([_offset_minutes(text) for text in to_list(zones.values)], int)[zones.codes]
    clock = np.round(((hours * 60 + minutes - offsets) * 60 + seconds) * 1000)
    elapsed = np.where(valid, clock.astype("timedelta64[ms]"), np.timedelta64("NaT"))
    distinct = Distinct.of(date)
    days = [_read_day(text) for text in to_list(distinct.values)]
    under = {
        order: np.array([day.under[position] for day in days], DATE_TYPE)[distinct.codes] + elapsed
        for position, order in enumerate(DateOrder)
    }
    return Dates(
        under,
        np.array([day.short_year for day in days], bool)[distinct.codes],
        np.array([day.partial for day in days], bool)[distinct.codes],
        offsets != 0,
    )


def _figures(part: pa.Array) -> np.ndarray:
    padded = pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0")
    return as_numpy(pc.cast(padded, pa.float64()))


def _offset_minutes(zone: str) -> int:
    if found := re.search(r"([-+])(\d\d):?(\d\d)?", zone):
        return (int(found[2]) * 60 + int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
    return _ZONE_HOURS.get(zone.lower(), 0) * 60


@dataclass(frozen=True)
class _Days:
    under: tuple[_Day, ...] = (None, None, None)  # in the order of DateOrder
    short_year: bool = False
    partial: bool = False


def _read_day(text: str) -> _Days:
    if found := _YEAR_FIRST.fullmatch(text):
        return _Days((_day(*map(int, found.group(1, 3, 4))),) * 3)
    if found := _YEAR_AND_MONTH.fullmatch(text):
        return _Days((_day(int(found[1]), int(found[2] or found[3]), 1),) * 3, partial=True)
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return _Days((_day(int(found[2]), int(found[1]), 1),) * 3, partial=True)
    if found := _IN_FIGURES.fullmatch(text):
        first, mark, second, last = found.groups()
        short = len(last) == 2
        if short and mark != "/" and len(first + second) < 4:
            return _Days()  # a version or a code, such as 1.2.10
        year_first = short and len(first) == 2
        return _Days(
            (
                _day(_year(last), int(second), int(first)),
                _day(_year(last), int(first), int(second)),
                _day(_year(first), int(second), int(last)) if year_first else None,
            ),
            short,
        )
    return _read_worded_day(text)


def _read_worded_day(text: str) -> _Days:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    tokens = re.findall(r"[0-9]+|[a-z]+|[^-/.,'\s]", _FILLERS.sub(" ", plain))
    months = [_MONTHS[token] for token in tokens if token in _MONTHS]
    figures = [token for token in tokens if token.isascii() and token.isdigit()]
    if len(months) != 1 or len(figures) != len(tokens) - 1:
        return _Days()
    match [len(figure) for figure in figures]:
        case [4]:
            return _Days((_day(int(figures[0]), months[0], 1),) * 3, partial=True)
        case [4, 1 | 2]:
            year, day = figures
        case [1 | 2, 2 | 4]:
            day, year = figures
        case _:
            return _Days()
    return _Days((_day(_year(year), months[0], int(day)),) * 3, len(year) == 2)


def _year(figures: str) -> int:
    if len(figures) > 2:
        return int(figures)
    return FIRST_TWO_DIGIT_YEAR + (int(figures) - FIRST_TWO_DIGIT_YEAR) % 100


def _day(year: int, month: int, day: int) -> _Day:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None
