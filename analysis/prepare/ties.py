"""Rows that must stay together: those of one subject, and copies of one another.

If such rows were on both sides of a split, a model would be tested on what it had memorised.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.weak_cache import weak_cache
from analysis.core.wording import counted, quoted
from analysis.data.identifiers import is_identifier, subject_rank
from analysis.data.table import Column, Kind, Table

_FIRST_LOOK = 3  # columns; in most tables they already tell all rows apart
_MANY_VALUES, _MOST_NEAR_COPIES = 32, 12
_CHANCE = 0.25  # repeats are copies if chance explains less than this share of them


@dataclass(frozen=True, eq=False)
class Ties:
    groups: np.ndarray  # per row, a code from 0
    subject: str | None  # the column that names them
    copies: int  # rows that repeat an earlier one

    def describe(self) -> str:
        """What is kept together."""
        subjects = [f"rows with the same {quoted(self.subject)}"] if self.subject else []
        copies = [f"copies of a row ({counted(self.copies, 'repeat')})"] if self.copies else []
        return " and ".join(subjects + copies)


def comparable_values(column: Column) -> np.ndarray:
    """Floats in the column's own order, with NaN for missing."""
    values = column.values.view(np.int64) if column.values.dtype.kind == "M" else column.values
    return np.where(column.missing, np.nan, values)


def codes_of(column: Column) -> np.ndarray:
    """From 0, in the values' order. Each missing value has a code of its own."""
    return np.unique(comparable_values(column), return_inverse=True, equal_nan=False)[1]


def _hashes(column: Column, rows: np.ndarray | slice, salt: int) -> np.ndarray:
    """A row's hash is the sum of its cells', so a column is left out by subtracting it."""
    values = column.values[rows]
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and one zero
    bits = values.astype(np.uint64) if column.coded else values.view(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's mixer
        bits = (bits ^ (bits >> np.uint64(29)) ^ np.uint64(salt + 1)) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _row_hashes(columns: Sequence[Column]) -> np.ndarray:
    total = np.zeros(len(columns[0]), np.uint64)
    for at, column in enumerate(columns):
        total += _hashes(column, slice(None), at)
    return total


def _coincidences(
    columns: Sequence[Column], keys: np.ndarray, firsts: np.ndarray, repeated: np.ndarray
) -> np.ndarray:
    """For each distinct row that is repeated, how many equal rows chance alone would give.

    That is judged from the values' frequencies and, as columns are seldom independent, from how
    many rows differ from it in just one column.
    """
    independent, nearby = np.full(len(repeated), float(len(keys))), []
    for at, column in enumerate(columns):
        cells = _hashes(column, firsts, at)
        shares = _counts_in(cells, cells[repeated]) / len(keys)
        others = keys - cells
        near = _counts_in(others, others[repeated]) - 1
        independent *= shares
        nearby.append(np.mean(near * shares / np.maximum(1 - shares, 1 / len(keys))))
    return np.maximum(independent, max(nearby))


def _counts_in(every: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    ordered = np.sort(every)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def _originals(table: Table) -> np.ndarray | None:
    """Per row, the first that it is a copy of, or else itself. None if there are no copies."""
    count = table.row_count

    def is_stamp(column: Column) -> bool:
        """A copy may have got a new number or time stamp."""
        most = 0.9 * count if column.kind is Kind.DATE else count - 1
        return column.distinct_count > most or is_identifier(column)

    columns = [each for each in table.columns if each.distinct_count > 1 and not is_stamp(each)]
    columns.sort(key=lambda column: -column.distinct_count)
    # Rows that agree in several measurements are one case, whatever batch or visit they are of.
    measured = [c for c in columns if c.kind is Kind.NUMBER and c.distinct_count > _MANY_VALUES]
    found = None
    if len(measured) < len(columns):  # a few such rows may be chance, as the evidence is less
        found = _copies_by(measured, _MOST_NEAR_COPIES, least_repeats=count // 5)
    # A block of very many equal rows is a common case, such as all zeros, and not one row.
    return _copies_by(columns, max(_MOST_NEAR_COPIES, count // 20)) if found is None else found


def _copies_by(
    columns: Sequence[Column], most_copies: int, least_repeats: int = 1
) -> np.ndarray | None:
    if len(columns) < 2 or np.diff(np.sort(_row_hashes(columns[:_FIRST_LOOK]))).all():
        return None
    keys, firsts, distinct, sizes = np.unique(_row_hashes(columns), True, True, True)
    repeated = np.flatnonzero((sizes > 1) & (sizes <= most_copies))
    if np.sum(sizes[repeated] - 1) < max(least_repeats, 1):
        return None
    is_copied = np.zeros(len(keys), bool)
    by_chance = _coincidences(columns, keys, firsts, repeated)
    is_copied[repeated] = by_chance < _CHANCE * len(repeated) / len(keys)
    if not is_copied.any():
        return None
    return np.where(is_copied[distinct], firsts[distinct], np.arange(len(distinct)))


def _joined(subjects: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Subjects that share a copied row become one group."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = (subjects.max() + 1,) * 2
    links = coo_array((np.ones(len(subjects), bool), (subjects, subjects[originals])), size)
    return connected_components(links, directed=False)[1][subjects]


@weak_cache
def ties_in(table: Table) -> Ties | None:
    """Of the table as it was read, so that no step and no choice of target changes them."""
    named = [column for column in table.columns if subject_rank(column)]
    # The surest and then the coarsest, so that a household's members stay together too.
    subject = min(named, key=lambda each: (-subject_rank(each), each.distinct_count), default=None)
    originals = _originals(table)
    if originals is None:
        return None if subject is None else Ties(codes_of(subject), subject.name, 0)
    copies = int(np.sum(originals != np.arange(len(originals))))
    if subject is None:
        return Ties(np.unique(originals, return_inverse=True)[1], None, copies)
    return Ties(_joined(codes_of(subject), originals), subject.name, copies)
