"""Reads dates as people write them, under each order of day, month and year."""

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
DOTTED_MONTH = r"(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])"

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
    "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "kst": 9, "jst": 9,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_AM, _PM = r"a\.?m\.?|오전|午前|上午", r"p\.?m\.?|오후|午後|下午"
_DATE_AND_TIME = (
    rf"(?i)^(?P<date>.{{5,40}}?)(?:(?:T|:|,? +(?:at )?)(?P<before>{_AM}|{_PM})? ?"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    rf"[ \x{{202f}}]?(?P<half>{_AM}|{_PM})? ?"
    rf"(?P<zone>(?:{'|'.join(_ZONE_HOURS)})? ?(?:[-+]\d\d?(?::?\d\d)?)?)(?: \([^)]+\))?)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])|[年년]) ?(\d\d?)(?:\2|[月월]) ?(\d\d?)[.日일]?")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/](?=\d\d)|[.mM年년] ?)(\d\d?)[.月월]?")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)/((?:19|20)\d\d)")
_IN_FIGURES = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_FILLERS = re.compile(
    r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b"
)
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "ms")
_DAY_MS = 86_400_000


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
    under = {order: np.concatenate([part.under[order] for part in parts]) for order in DateOrder}
    return Dates(under, *np.hstack([[x.short_year, x.partial, x.shifted] for x in parts]))


def dates_from_numbers(numbers: np.ndarray) -> np.ndarray:
    """20240131, or a spreadsheet's count of days. Small counts are more likely years."""
    moments = np.full(len(numbers), np.datetime64("NaT"), DATE_TYPE)
    serial = (numbers >= 3000) & (numbers < 110_000)
    elapsed = np.round(numbers[serial] * _DAY_MS).astype("timedelta64[ms]")
    moments[serial] = _SPREADSHEET_EPOCH + elapsed
    compact = (numbers >= 1e7) & (numbers < 1e8) & (numbers == np.floor(numbers))
    moments[compact] = parse_dates(numbers[compact].astype(int).astype(str).tolist(), "%Y%m%d")
    return moments


def parse_dates(texts: list[str], layout: str) -> np.ndarray:
    """In UTC, and NaT for what is no such date."""
    if not any(texts):  # most text is not spelled like a date, and pandas is slow to load
        return np.full(len(texts), np.datetime64("NaT"), DATE_TYPE)
    import pandas as pd

    moments = pd.to_datetime(texts, format=layout, errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy(DATE_TYPE)


def _read_slice(values: pa.Array) -> Dates:
    parts = pc.extract_regex(values, _DATE_AND_TIME)
    date, before, hour, minute, second, half, zone = (x.fill_null("") for x in parts.flatten())
    hours, minutes, seconds = (_figures(part) for part in (hour, minute, second))
    morning, afternoon = (
        matching(half, f"(?i){each}") | matching(before, f"(?i){each}") for each in (_AM, _PM)
    )
    valid = (hours * 60 + minutes <= 24 * 60) & (minutes < 60) & (seconds < 61)
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    zones = Distinct.of(zone)
    offsets = np.array([_offset_minutes(text) for text in to_list(zones.values)], int)[zones.codes]
    clock = np.round(((hours * 60 + minutes - offsets) * 60 + seconds) * 1000)
    elapsed = np.where(valid, clock.astype("timedelta64[ms]"), np.timedelta64("NaT"))
    distinct = Distinct.of(date)
    days = [_spelled_day(text) for text in to_list(distinct.values)]
    # One row for each order, where the spelling leaves a choice.
    spelled = [(day * 3 if len(day) == 1 else day) for day, _, _ in days]
    parsed = parse_dates([text for day in spelled for text in day], "%Y-%m-%d").reshape(-1, 3)
    under = {order: parsed[distinct.codes, at] + elapsed for at, order in enumerate(DateOrder)}
    short, partial = np.array([day[1:] for day in days], bool).reshape(-1, 2)[distinct.codes].T
    return Dates(under, short, partial, offsets != 0)


def _figures(part: pa.Array) -> np.ndarray:
    padded = pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0")
    return as_numpy(pc.cast(padded, pa.float64()))


def _offset_minutes(zone: str) -> int:
    if found := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone):
        return (int(found[2]) * 60 + int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
    return _ZONE_HOURS.get(zone.lower().strip(), 0) * 60


def _spelled_day(text: str) -> tuple[list[str], bool, bool]:
    """In ISO's form, once or in each DateOrder; whether the year is short or the day absent."""
    if found := _YEAR_FIRST.fullmatch(text):
        return [_iso(*found.group(1, 3, 4))], False, False
    if found := _YEAR_AND_MONTH.fullmatch(text) or _MONTH_AND_YEAR.fullmatch(text):
        return [_iso(*sorted(found.groups(), key=len, reverse=True))], False, True
    if found := _IN_FIGURES.fullmatch(text):
        first, mark, second, last = found.groups()
        short = len(last) == 2
        if short and mark != "/" and len(first + second) < 4:
            return [""], False, False  # a version or a code, such as 1.2.10
        year_first = _iso(first, second, last) if short and len(first) == 2 else ""
        return [_iso(last, second, first), _iso(last, first, second), year_first], short, False
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    tokens = re.findall(r"[0-9]+|[a-z]+|[^-/.,'\s]", _FILLERS.sub(" ", plain))
    months = [str(_MONTHS[token]) for token in tokens if token in _MONTHS]
    figures = [token for token in tokens if token.isascii() and token.isdigit()]
    match [len(x) for x in figures] if len(months) == 1 == len(tokens) - len(figures) else []:
        case [4] | [4, 1 | 2]:
            return [_iso(figures[0], *months, *figures[1:])], False, len(figures) == 1
        case [1 | 2, 2 | 4]:
            return [_iso(figures[1], months[0], figures[0])], len(figures[1]) == 2, False
    return [""], False, False


def _iso(year: str, month: str = "1", day: str = "1") -> str:
    if len(year) == 2:
        year = str(FIRST_TWO_DIGIT_YEAR + (int(year) - FIRST_TWO_DIGIT_YEAR) % 100)
    return f"{int(year):04}-{int(month):02}-{int(day):02}" if int(year) else ""
