"""Puts labels in order, and tells which of them mean the same."""

import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.distinct import slices, to_list
from analysis.data.reading.grid import as_numpy, text_array
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER, numbers_in
from analysis.data.table import ColumnType

_FIGURE = re.compile(
    r"((?:(?<![\w)\]%+])(?<![\w%] )-)?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
)
_BELOW = re.compile(r"(<=?|≤|under|below|less than|up to)\s*(?=\W?\d)")
_ABOVE = re.compile(r"(>=?|≥|over|above|more than)\s*(?=\W?\d)")
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)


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


def look_alikes(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two levels that differ only in capitals, spacing or a full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        if len(key := _folded(level)) > 1 and seen.setdefault(key, level) != level:
            return seen[key], level
    return None


def _folded(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def matched_levels(labels: list[str], trained: ColumnType, decimal: str = ".") -> dict[str, str]:
    """The trained level that each other label stands for, where only one can be meant.

    YES is Yes, 1234 is 01234, 2 is the label of that code, and 1 and 0 are TRUE and FALSE.
    """
    known = list(trained.levels)
    new = sorted(set(labels) - set(known)) if known else []
    if not new:
        return {}
    # Where labels are figures too, one cell that can only be a code makes codes of them all.
    codes = {
        float(code): level for code, level in trained.spelling.codes if _FIGURE.fullmatch(code)
    }
    if codes and set(figures := numbers_in(labels, decimal).tolist()) <= codes.keys():
        return {x: codes[n] for x, n in zip(labels, figures, strict=True) if codes[n] != x}
    # A letter or a figure is a truth only among truths: nobody knows which of 1 and 2 is true.
    all_truths = not trained.spelling.codes and all(_folded(x) in _TRUTH for x in known + labels)
    truths = _TRUTH if all_truths else {x: _TRUTH[x] for x in ("true", "yes", "false", "no")}

    def keys(texts: list[str], mark: str) -> list[list[Hashable]]:
        numbers = [x if abs(x) < LARGEST_EXACT_INTEGER else None for x in numbers_in(texts, mark)]
        words = list(map(_folded, texts))
        found = zip(words, numbers, map(truths.get, words), strict=True)
        return [[key for key in enumerate(each) if key[1] is not None] for each in found]

    meant: dict[Hashable, str] = {}
    for pairs in (trained.spelling.codes, [(level, level) for level in known]):
        found = keys([text for text, _ in pairs], ".")
        repeats = Counter(key for each in found for key in each)
        for each, (_, level) in zip(found, pairs, strict=True):
            meant |= {key: level for key in each if repeats[key] == 1}
    hits = ([meant[key] for key in each if key in meant] for each in keys(new, decimal))
    return {label: levels[0] for label, levels in zip(new, hits, strict=True) if levels}
