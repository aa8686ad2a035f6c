"""Reads numbers as people write them, under each of the two decimal marks."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.distinct import map_non_ascii, matching, slices
from analysis.data.reading.grid import as_numpy, text_array

LARGEST_EXACT_INTEGER = 2**53

_PLAIN_FORMS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
    | dict.fromkeys("\xa0\u2007\u2009\u202f", " ")
    | dict.fromkeys("−–‒‐‑", "-")
    | {"’": "'", "∞": "inf"}
)
_CURRENCY = (
    r"(?:[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|KRW|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN"
    r"|ZAR|Rs\.?|Fr\.|kr\.?|zł|Kč|원|円|元)"
)
_SHAPE = (
    rf"^(?P<before>(?:[-+( ]|{_CURRENCY})*)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"(?P<after>(?:[-)% ]|{_CURRENCY})*)"
    r"(?P<flag> [bcdefnprsuz]{1,3}| ?\([bcdefnprsuz]{1,3}\))?$"  # Eurostat's: p is provisional
)
# What may stand around the digits (#), once currency and spaces are taken out.
_POSITIVE = r"\+?#%?"
_NEGATIVE = r"-#%?|#-%?|#%-|\(#%?\)|\(#\)%"
_GROUPED = r"[1-9]\d{0,2}(?:G\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3}"  # in threes, or the Indian way


@dataclass(frozen=True)
class Numerals:
    """For each value, its number under either mark, or NaN where it is no number."""

    point: np.ndarray
    comma: np.ndarray
    percent: np.ndarray
    flagged: np.ndarray
    currencies: frozenset[str]

    def under(self, decimal: str) -> np.ndarray:
        return self.point if decimal == "." else self.comma

    @property
    def readable(self) -> np.ndarray:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    def only_under(self, decimal: str) -> np.ndarray:
        return self.readable & np.isnan(self.comma if decimal == "." else self.point)


def read_numerals(values: pa.Array, progress: Progress | None = None) -> Numerals:
    parts = [_read_slice(piece) for piece in slices(values, progress)]
    *arrays, currencies = zip(*(vars(part).values() for part in parts), strict=True)
    point, comma, percent, flagged = map(np.concatenate, arrays)
    return Numerals(point, comma, percent, flagged, frozenset().union(*currencies))


def numbers_in(texts: list[str], decimal: str = ".") -> np.ndarray:
    """Each text's number: by the given mark where that is possible, or else by the other."""
    numerals = read_numerals(text_array(texts))
    preferred = numerals.under(decimal)
    numbers = np.where(np.isnan(preferred), np.fmax(numerals.point, numerals.comma), preferred)
    return np.where(numerals.flagged, np.nan, numbers)


def _read_slice(values: pa.Array) -> Numerals:
    if matching(values, r"-?\d+").all():
        whole = as_numpy(pc.cast(values, pa.float64()))
        never = np.zeros(len(values), bool)
        return Numerals(whole, whole, never, never, frozenset())
    values = map_non_ascii(values, lambda text: text.translate(_PLAIN_FORMS))
    parts = pc.extract_regex(values, _SHAPE)
    before, digits, exponent, after, flag = (part.fill_null("") for part in parts.flatten())
    frames = pc.dictionary_encode(pc.binary_join_element_wise(before, after, "#"))
    frame = as_numpy(frames.indices)
    bare = pc.replace_substring_regex(frames.dictionary, f"{_CURRENCY}| ", "")
    sign = np.select([matching(bare, _POSITIVE), matching(bare, _NEGATIVE)], [1.0, -1.0], np.nan)
    percent = matching(bare, ".*%.*")[frame]
    # Moving the point in the text makes 1.1% exactly the double nearest to 0.011.
    shifted = percent & as_numpy(pc.equal(exponent, ""))
    exponent = pc.if_else(pa.array(shifted), "e-2", exponent)
    scale = sign[frame] / np.where(percent & ~shifted, 100, 1)
    point, comma = (_magnitudes(digits, exponent, mark) * scale for mark in ".,")
    for pattern, number in (
        (r"(?i)\+?inf(inity)?", np.inf),
        (r"(?i)-inf(inity)?", -np.inf),
        (rf"{_CURRENCY} *-|- *{_CURRENCY}", 0),  # zero in Excel's accounting format
    ):
        found = matching(values, pattern)
        point[found] = comma[found] = number
    symbols = pc.replace_substring_regex(frames.dictionary, "[-+()%# ]", "").to_pylist()
    flagged = as_numpy(pc.not_equal(flag, ""))
    return Numerals(point, comma, percent, flagged, frozenset(symbols) - {""})


def _magnitudes(digits: pa.Array, exponent: pa.Array, decimal: str) -> np.ndarray:
    groupers = " '" + ("," if decimal == "." else ".")
    whole = "|".join([r"\d+", *(_GROUPED.replace("G", f"[{mark}]") for mark in groupers)])
    valid = matching(digits, rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+")
    plain = pc.if_else(pa.array(valid), digits, None)
    for mark in groupers:
        plain = pc.replace_substring(plain, mark, "")
    plain = pc.binary_join_element_wise(pc.replace_substring(plain, ",", "."), exponent, "")
    return as_numpy(pc.cast(plain, pa.float64()))
