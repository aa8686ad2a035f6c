"""The keys and the summaries that a user most likely wants."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import product

import numpy as np

from analysis.combine.join import Join
from analysis.combine.keys import match_keys, tally
from analysis.combine.summaries import Statistic, Wanted
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.identifiers import NAMES_A_TIME, subject_rank
from analysis.data.roles import unsuitability
from analysis.data.sources import TableStep
from analysis.data.table import Column, Kind, Table

_MOST_COLUMNS, _MOST_PAIRS, _MOST_PARTS, _MOST_SUMS = 40, 16, 4, 8
_NEARLY_ALL = 0.9
_LEAST_OVERLAP = 0.5  # of keys that are named differently

Pair = tuple[Column, Column]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _could_be_key(column: Column) -> bool:
    top = column.values[:1000]
    return column.kind is not Kind.NUMBER or np.array_equal(top, np.rint(top), equal_nan=True)


def _judged(pairs: Sequence[Pair], progress: Progress) -> tuple[float, float]:
    """The shares of keys that match, and of rows that a key singles out, on the better side."""
    try:
        keys = match_keys([x for x, _ in pairs], [x for _, x in pairs], False, True, progress)
    except InputError:
        return 0, 0
    own, other = (tally(side, keys.count) > 0 for side in (keys.own, keys.other))
    overlap = np.sum(own & other) / max(min(own.sum(), other.sum()), 1)
    return overlap, max(own.sum() / max(len(keys.own), 1), other.sum() / max(len(keys.other), 1))


def _by_name(table: Table, other: Table, progress: Progress) -> list[Pair]:
    """The best of the shared columns, with as many more as help to single out a row."""
    theirs = {_plain(each.name): each for each in other.columns}
    shared = [(x, theirs[_plain(x.name)]) for x in table.columns if _plain(x.name) in theirs]
    shared = [pair for pair in shared if all(map(_could_be_key, pair))][:_MOST_PAIRS]
    chosen, best = list[Pair](), 0.0
    while shared and len(chosen) < _MOST_PARTS and best < _NEARLY_ALL:
        judged = [_judged([*chosen, pair], progress) for pair in shared]
        # Few matches may just mean few claims, so singling rows out counts for more.
        scores = [singled * overlap**0.25 for overlap, singled in judged]
        at = int(np.argmax(scores))
        if scores[at] <= best:
            break
        best = scores[at]
        chosen.append(shared.pop(at))
        if judged[at][1] == 1:
            break
    return chosen if best >= 0.5 or len(chosen) == 1 else chosen[:1]


def _by_values(table: Table, other: Table, progress: Progress) -> list[Pair]:
    def is_distinct(column: Column) -> bool:
        return column.distinct_count >= _NEARLY_ALL * len(column)

    def likeness(pair: Pair) -> float:
        return SequenceMatcher(None, _plain(pair[0].name), _plain(pair[1].name)).ratio()

    sides = (filter(_could_be_key, each.columns[:_MOST_COLUMNS]) for each in (table, other))
    pairs = [(a, b) for a, b in product(*sides) if is_distinct(a) or is_distinct(b)]
    scores = {}
    for pair in sorted(pairs, key=likeness, reverse=True)[:_MOST_PAIRS]:
        if (overlap := _judged([pair], progress)[0]) >= _LEAST_OVERLAP:
            # Any small whole numbers are among a counter's, so a key should have many values.
            few, many = sorted(each.distinct_count for each in pair)
            scores[pair] = overlap + likeness(pair) + np.log1p(few) / np.log1p(many)
    return [max(scores, key=scores.__getitem__)] if scores else []


def guess_keys(table: Table, other: Table, progress: Progress) -> tuple[tuple[str, str], ...]:
    """Empty if nothing matches."""
    found = _by_name(table, other, progress)
    if not found or _judged(found, progress)[1] < _NEARLY_ALL:
        found = _by_values(table, other, progress) or found
    return tuple((own.name, theirs.name) for own, theirs in found)


def guess_groups(table: Table) -> tuple[str, ...]:
    """The column that names a subject of several rows, or else the first category."""
    columns = table.columns[:_MOST_COLUMNS]
    best = max(columns, key=lambda each: (subject_rank(each), each.kind is Kind.CATEGORY))
    return (best.name,)


def place_to_append(steps: Sequence[TableStep], file: Table) -> int:
    """Before the last joins, as far as the file lacks their columns and so needs them too."""
    at = len(steps)
    for step in reversed(steps):
        if not isinstance(step, Join) or any(each.name in file for each in step.columns):
            break
        at -= 1
    return at


def usual_summaries(table: Table, keys: Collection[str]) -> list[Wanted]:
    """The count of rows, and the sums of the first columns that look like amounts."""
    amounts = [
        each.name
        for each in table.columns[:_MOST_COLUMNS]
        if each.kind is Kind.NUMBER and each.name not in keys
        if unsuitability(each) != "identifier" and not NAMES_A_TIME.search(each.name)
    ]
    return [(None, Statistic.COUNT), *((name, Statistic.SUM) for name in amounts[:_MOST_SUMS])]
