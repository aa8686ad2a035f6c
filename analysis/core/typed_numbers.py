"""Numbers and lists as a person types them, with a decimal point or a decimal comma."""

import math
import re

from analysis.core.errors import InputError
from analysis.core.wording import counted, exact, listed, quoted

_GROUPED = r"[+-]?[1-9]\d{0,2}(?:MARK\d{3})+"
_WITH_COMMAS = re.compile(_GROUPED.replace("MARK", ",") + r"(?:\.\d*)?")
_WITH_SPACES = re.compile(_GROUPED.replace("MARK", r"\s") + r"(?:[.,]\d*)?")
_WITH_POINTS = re.compile(_GROUPED.replace("MARK", r"\.") + r",\d*")
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d*(?:[eE][+-]?\d+)?")


def number_text(text: str) -> str:
    """One number as Python reads it. A comma is a decimal mark unless it sets off thousands.

    Anything else, such as `1, 2` or `1 2 3`, is left as it is, and so reads as no number.
    """
    text = re.sub(r"^([+-])\s+", r"\1", text.strip().replace("−", "-"))
    if _WITH_COMMAS.fullmatch(text):
        return text.replace(",", "")
    if _WITH_SPACES.fullmatch(text):
        return "".join(text.split()).replace(",", ".")
    if _WITH_POINTS.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text


def finite_number(text: str | float) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def _refuse_two_readings(text: str, items: list[str]) -> None:
    if len(items) > 1 and (one := finite_number(number_text(text))) is not None:
        raise InputError(
            f"{quoted(text)} could be the one number {exact(one)}, or {listed(items)}. "
            f"Type {exact(one)}, or {'; '.join(items)}."
        )


def _refuse_mixed(text: str, doubtful: list[str], mark: str = "comma") -> None:
    if doubtful:
        raise InputError(
            f"In {quoted(text)}, a {mark} may be part of a number. Put semicolons between numbers."
        )


def list_items(text: str, whole: bool = False) -> list[str]:
    """The items, with numbers as Python reads them. What can be read in two ways is refused.

    Semicolons part the items if there are any; else commas before a space; else spaces; else bare
    commas. `whole` rules out fractions, so that `3,7` is two numbers.
    """
    text = text.strip().replace("−", "-")
    if ";" in text or re.search(r",\s", text):
        items = [each.strip() for each in re.split(";" if ";" in text else r",(?:\s|$)", text)]
        if ";" not in text:  # in `1,2, 3` the commas do not agree on what they are
            _refuse_mixed(text, [x for x in items if "," in x and not _WITH_COMMAS.fullmatch(x)])
        return [number_text(each) for each in items if each]
    if len(items := text.split()) > 1:
        # `50 100 150` rises as a list does, but `1 500` may be one number.
        numbers = [each for each in map(finite_number, items) if each is not None]
        rises = len(numbers) > 2 and numbers == sorted(numbers)
        padded = [each for each in items[1:] if re.match(r"0\d", each)]
        if padded or not (rises or len({len(each.lstrip("+-")) for each in items}) == 1):
            _refuse_two_readings(text, items)
        _refuse_mixed(text, padded, "space")
        return [number_text(each) for each in items]
    items = [each for each in text.split(",") if each]
    if _WITH_COMMAS.fullmatch(text) or not whole:
        _refuse_two_readings(text, items)
    _refuse_mixed(text, [each for each in items[1:] if re.match(r"0\d", each)])  # 1,000,2,000
    return items


def _numbers(items: list[str]) -> tuple[float, ...]:
    for item in items:
        if finite_number(item) is None:
            raise InputError(f"{quoted(item)} is not a number. Put semicolons between numbers.")
    return tuple(map(float, items))


def exact_list(text: str) -> list[str]:
    """A list that holds numbers only, each in its shortest form."""
    return [exact(number) for number in _numbers(list_items(text))]


def number_rows(text: str) -> tuple[tuple[float, ...], ...]:
    """A setting's `1,2;3,4`, in which commas part a row's cells; nothing if it holds anything else.

    So a cell takes a decimal point only, and `0 1; 5 0` reads the same.
    """
    rows = (re.split(r"\s*,\s*|\s+", row.strip()) for row in text.replace("−", "-").split(";"))
    try:
        return tuple(_numbers(cells) for cells in rows)
    except InputError:
        return ()


def understood(items: list[str], noun: str) -> str:
    """What to show beside the field: 'Read as 2 cuts: 1; 2.5'."""
    return f"Read as {counted(len(items), noun)}: {'; '.join(items)}" if items else ""
