"""Which rows of a new table are those of an earlier one."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.data.identifiers import is_identifier
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.ties import cell_hashes

_MOST_KEYS, _MOST_LEFT_OUT = 3, 60
_LEAST_COLUMNS = 4  # with fewer, a row that differs in one cell is just another row
Pair = tuple[np.ndarray, np.ndarray]  # of the earlier table, and of the new one


@dataclass(frozen=True, eq=False)
class Matching:
    earlier: np.ndarray  # per new row, its number in the earlier table; or -1
    changed: np.ndarray  # per new row, whether it is matched but differs in some cell
    key: str = ""  # the identifier that was followed, if there is one


def _alike(old: Column, new: Column) -> tuple[Column, Column]:
    """Coded the same way. A level that the earlier table lacks equals none of its cells."""
    if old.kind is new.kind and not old.coded:
        return old, new
    old, new = as_category(old), as_category(new)
    levels = tuple(dict.fromkeys((*old.levels, *new.levels)))
    first, second = (Column("", Kind.CATEGORY, recoded(x, levels), levels) for x in (old, new))
    return first, second


def _paired(hashes: Pair, copies: bool) -> Pair:
    """The places of equal hashes. The nth copy goes with the nth, or else copies do not match."""
    order, new_order = (np.argsort(each, kind="stable") for each in hashes)
    old, new = hashes[0][order], hashes[1][new_order]
    first, last = np.searchsorted(old, new), np.searchsorted(old, new, "right")
    nth = np.arange(len(new)) - np.searchsorted(new, new)
    found = first + nth < last
    if not copies:
        found &= (last - first == 1) & (
            np.searchsorted(new, new, "right") - np.arange(len(new)) == 1
        )
    return order[(first + nth)[found]], new_order[found]


def _could_be_key(column: Column) -> bool:
    is_distinct = column.distinct_count == len(column) > 2
    return is_distinct and (column.kind is not Kind.NUMBER or is_identifier(column))


class _Matcher:
    """Cells are compared by their hashes, and rows by the sum of those."""

    def __init__(self, old: Table, new: Table, progress: Progress) -> None:
        self._columns = {x: _alike(old[x], new[x]) for x in old.names if x in new}
        self._numbers, self._progress = {x: at for at, x in enumerate(self._columns)}, progress
        self.keys = [x for x in self._columns if _could_be_key(old[x]) and _could_be_key(new[x])]
        self.cells = [x for x in self._columns if x not in self.keys] or self.keys
        self.earlier, self.changed = np.full(new.row_count, -1), np.zeros(new.row_count, bool)
        self._taken = np.zeros(old.row_count, bool)

    def _hashes(self, name: str, rows: Pair) -> Pair:
        self._progress.check()
        (old, new), number = self._columns[name], self._numbers[name]
        return cell_hashes(old, rows[0], number), cell_hashes(new, rows[1], number)

    def _agree(self, name: str, rows: Pair) -> np.ndarray:
        old, new = self._hashes(name, rows)
        return np.asarray(old == new)

    def _left(self) -> Pair:
        return np.flatnonzero(~self._taken), np.flatnonzero(self.earlier < 0)

    def _accept(self, before: np.ndarray, after: np.ndarray, differs: np.ndarray | bool) -> None:
        self.earlier[after], self.changed[after], self._taken[before] = before, differs, True

    def by_key(self, name: str) -> bool:
        """It counts only if most other cells agree, since the rows may have been renumbered."""
        rows = _paired(self._hashes(name, self._left()), copies=False)
        if not len(rows[0]):
            return False
        share = sum((self._agree(x, rows) for x in self.cells), np.zeros(len(rows[0])))
        share /= len(self.cells)
        # Cells agree by chance too, as they do with the partners of other rows.
        turned = rows[0], np.roll(rows[1], len(rows[1]) // 2)
        chance = float(np.mean([self._agree(x, turned).mean() for x in self.cells]))
        if share.mean() < (1 + chance) / 2 - 1e-9:
            return False
        sure = share >= min(0.5, chance)
        self._accept(rows[0][sure], rows[1][sure], share[sure] < 1)
        return True

    def by_cells(self) -> None:
        """By all of them, and then by all but one."""
        rows = self._left()
        sums = [np.zeros(len(each), np.uint64) for each in rows]
        for name in self.cells:
            sums = [a + b for a, b in zip(sums, self._hashes(name, rows), strict=True)]
        self._accept(*_paired((sums[0], sums[1]), copies=True), False)
        for name in self.cells[:_MOST_LEFT_OUT] if len(self.cells) >= _LEAST_COLUMNS else ():
            rows = self._left()
            old, new = self._hashes(name, rows)
            before, after = _paired((sums[0][rows[0]] - old, sums[1][rows[1]] - new), copies=False)
            self._accept(rows[0][before], rows[1][after], True)


def match_rows(old: Table, new: Table, progress: Progress) -> Matching:
    """By an identifier or, without one, by their cells.

    Beside an identifier that holds, a row with a new one is new, however like another it is.
    """
    count, arrays = new.row_count, {id(each.values) for each in old.columns}
    if old.row_count == count and any(id(each.values) in arrays for each in new.columns):
        return Matching(np.arange(count), np.zeros(count, bool))
    matcher = _Matcher(old, new, progress)
    key = next(filter(matcher.by_key, matcher.keys[:_MOST_KEYS]), "")
    if matcher.cells and not key:
        matcher.by_cells()
    return Matching(matcher.earlier, matcher.changed, key)
