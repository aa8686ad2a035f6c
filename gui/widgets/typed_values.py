"""Numbers and dates as a person types them into a field."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QLabel

from analysis.core.errors import InputError
from analysis.core.typed_numbers import list_items, number_text, understood
from analysis.core.wording import exact, quoted, rounded
from analysis.data.table import DATE_TYPE, Kind, date_text
from analysis.prepare.encoding import Predictor, as_days, from_days
from gui.widgets.basic import show_text


def read_number(text: str, what: str, low: float, high: float) -> float:
    try:
        value = float(number_text(text))
    except ValueError:
        raise InputError(f"{what} must be a number, not {quoted(text)}.") from None
    if not low <= value <= high:
        raise InputError(f"{what} must be from {rounded(low)} to {rounded(high)}.")
    return value


def read_value(text: str, predictor: Predictor) -> float:
    """A number or a date, as the predictor encodes it. Blank is missing."""
    if not text.strip():
        return math.nan
    is_date = predictor.kind is Kind.DATE
    try:
        value = float(as_days(np.array(text.strip(), DATE_TYPE)) if is_date else number_text(text))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        expected = "a date such as 2024-03-31" if is_date else "a number"
        raise InputError(f"{predictor.name} takes {expected}, not {quoted(text)}.")
    return value


def value_text(value: float, predictor: Predictor) -> str:
    if math.isnan(value):
        return ""
    return date_text(from_days(value)) if predictor.kind is Kind.DATE else exact(value)


def read_values(text: str, predictor: Predictor) -> list[float]:
    return [read_value(item, predictor) for item in list_items(text)]


def show_reading(note: QLabel, read: Callable[[], list[str]], noun: str) -> None:
    """Under a field for a list: how it is understood so far. Its form gives any refusal."""
    try:
        show_text(note, understood(read(), noun))
    except InputError:
        show_text(note, "")
