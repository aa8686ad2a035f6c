"""Makes categories and text of a column's labels."""

import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.column_reading import ColumnTask
from analysis.data.reading.distinct import Distinct, slices, to_list
from analysis.data.reading.grid import as_numpy, text_array
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER, numbers_in
from analysis.data.table import MISSING_CODE, Column, Kind

_FEWEST_TEXT_ROWS = 20
_TEXT_SHARE = 0.75
_FIGURE = re.compile(
    r"((?:(?<![\w)\]%+])(?<![\w%] )-)?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
)
_BELOW = re.compile(r"(<=?|≤|under|below|less than|up to)\s*(?=\W?\d)")
_ABOVE = re.compile(r"(>=?|≥|over|above|more than)\s*(?=\W?\d)")
_TRUTH = ("true", "false")


def in_natural_order(labels: Sequence[str], progress: Progress) -> list[str]:
    """8-12 before 13-20 and <5 before both; otherwise alphabetical, the same in any locale."""
    keys = [
        pa.array([_sort_key(label) for label in to_list(piece)], pa.binary())
        for piece in slices(text_array(labels), progress)
    ]
    # Arrow sorts, because Python would hold the GIL for a second over many levels.
    return [labels[at] for at in as_numpy(pc.sort_indices(pa.concat_arrays(keys))).tolist()]


def _sort_key(label: str) -> bytes:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label.casefold()))
    side = b"\1"  # of the first figure: below it, from it on, or above it
    if found := _BELOW.match(text) or _ABOVE.match(text):
        text, side = text[found.end() :], b"\0" if found.re is _BELOW else b"\2"
    text = re.sub(r"^[\[(](?=-?\d|-inf)", "", text)
    key = b"\0\0" if text.startswith("-inf") else b""
    *parts, tail = _FIGURE.split(text)
    for words, figure in zip(parts[::2], parts[1::2], strict=True):
        key += words.encode() + b"\1" + _sortable(float(figure.replace(",", ""))) + side
        side = b""
    return key + tail.encode() + b"\0" + label.encode()


def _sortable(number: float) -> bytes:
    """Bytes that sort as the numbers do."""
    bits = int.from_bytes(struct.pack(">d", number + 0.0))
    return (bits ^ (2**64 - 1 if number < 0 else 2**63)).to_bytes(8)


def label_kind(distinct: Distinct, present: np.ndarray) -> Kind:
    if np.count_nonzero(present) <= _TEXT_SHARE * _FEWEST_TEXT_ROWS:
        return Kind.CATEGORY
    rows = distinct.rows(present)
    nearly_all_differ = np.count_nonzero(present) > _TEXT_SHARE * rows
    return Kind.TEXT if rows >= _FEWEST_TEXT_ROWS and nearly_all_differ else Kind.CATEGORY


def text_column(name: str, distinct: Distinct, present: np.ndarray) -> Column:
    codes = np.where(present, np.cumsum(present) - 1, MISSING_CODE).astype(np.int32)
    return Column(name, Kind.TEXT, codes[distinct.codes], tuple(distinct.texts(present)))


def category_of(task: ColumnTask, distinct: Distinct, present: np.ndarray) -> Column:
    """The known levels come first, and the others follow in natural order."""
    labels, known = distinct.texts(present), task.known_levels
    decimal = task.wanted.decimal or task.habits.decimal or "."
    labels = _as_known(labels, known, decimal) if known else _one_spelling_of_truth(labels)
    levels = (*known, *in_natural_order(list(set(labels) - set(known)), task.progress))
    position = {level: code for code, level in enumerate(levels)}
    codes = np.full(len(present), MISSING_CODE, np.int32)
    codes[present] = [position[label] for label in labels]
    return Column(task.name, Kind.CATEGORY, codes[distinct.codes], levels)


def look_alikes(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two levels that differ only in capitals, spacing or a full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
        if len(key) > 1 and seen.setdefault(key, level) != level:
            return seen[key], level
    return None


def _one_spelling_of_truth(labels: list[str]) -> list[str]:
    if not all(label.lower() in _TRUTH for label in labels):
        return labels
    first: dict[str, str] = {}
    return [first.setdefault(label.lower(), label) for label in labels]


def _as_known(labels: list[str], known: Sequence[str], decimal: str) -> list[str]:
    """Undoes what a spreadsheet does to labels: 01234 to 1234, 1.50 to 1.5, true to TRUE."""
    exact = set(known)
    if exact.issuperset(labels):
        return labels
    numbers = numbers_in(list(known)).tolist()
    repeats = Counter(numbers)
    by_number = {
        number: level
        for number, level in zip(numbers, known, strict=True)
        if abs(number) < LARGEST_EXACT_INTEGER and repeats[number] == 1
    }
    by_truth = {level.lower(): level for level in known if level.lower() in _TRUTH}
    return [
        label if label in exact else by_number.get(number, by_truth.get(label.lower(), label))
        for label, number in zip(labels, numbers_in(labels, decimal).tolist(), strict=True)
    ]
