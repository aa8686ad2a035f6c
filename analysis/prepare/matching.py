"""Which rows of a new table are those of an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import Progress
from analysis.data.identifiers import is_identifier
from analysis.data.table import Column, Kind, Table
from analysis.prepare.conversion import as_category, recoded
from analysis.prepare.ties import cell_hashes

_MOST_KEYS, _MOST_LEFT_OUT = 3, 60
_LEAST_COLUMNS = 4  # with fewer, a row that differs in one cell is just another row
_PROBES, _STEADY = 60, 0.9  # rows that look for their nearest; the share in which a column holds
Pair = tuple[np.ndarray, np.ndarray]  # of the earlier table, and of the new one


@dataclass(frozen=True, eq=False)
class Matching:
    earlier: np.ndarray  # per new row, its number in the earlier table; or -1
    changed: np.ndarray  # per new row, whether it is matched but differs in some cell
    key: str = ""  # the identifier that was followed, if there is one
    # Many rows are gone and many are new, with no identifier to say that they are not the same.
    is_doubtful: bool = False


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

    def _sums(self, names: Sequence[str], rows: Pair) -> Pair:
        old, new = (np.zeros(len(each), np.uint64) for each in rows)
        for name in names:
            own = self._hashes(name, rows)
            old, new = old + own[0], new + own[1]
        return old, new

    @property
    def leaves_many(self) -> bool:
        return min(map(len, self._left())) > max(
            0.05 * min(len(self._taken), len(self.earlier)), 10
        )

    def _agreement(self, rows: Pair) -> tuple[np.ndarray, float] | None:
        """Each pair's share of equal cells, and that of chance. None if they are no true pairs."""
        share = sum((self._agree(x, rows) for x in self.cells), np.zeros(len(rows[0])))
        share /= len(self.cells)
        # Cells agree by chance too, as they do with the partners of other rows.
        turned = rows[0], np.roll(rows[1], len(rows[1]) // 2)
        chance = float(np.mean([self._agree(x, turned).mean() for x in self.cells]))
        return None if share.mean() < (1 + chance) / 2 - 1e-9 else (share, chance)

    def by_key(self, name: str) -> bool:
        """It counts only if most other cells agree, since the rows may have been renumbered."""
        rows = _paired(self._hashes(name, self._left()), copies=False)
        if not len(rows[0]) or not (found := self._agreement(rows)):
            return False
        share, sure = found[0], found[0] >= min(0.5, found[1])
        self._accept(rows[0][sure], rows[1][sure], share[sure] < 1)
        return True

    def by_position(self) -> bool:
        """For a file with the same rows in the same order, in which some columns have moved on."""
        places = np.arange(min(len(self._taken), len(self.earlier)))
        steady = [x for x in self.cells if self._agree(x, (places, places)).mean() >= _STEADY]
        if len(steady) < len(self.cells) / 2:
            return False
        old, new = self._sums(steady, (places, places))
        sure = places[old == new]
        if np.mean(old == new) - np.mean(old == np.roll(new, 1)) < 0.5:  # as in any sorted table
            return False
        old, new = self._sums(self.cells, (sure, sure))
        self._accept(sure, sure, old != new)
        return True

    def _steady_columns(self, rows: Pair, few: int) -> list[str]:
        """Those in which rows agree with their nearest on the other side, by rare values most."""
        probes, names = (
            np.linspace(0, len(rows[few]) - 1, _PROBES).astype(int),
            self.cells[:_MOST_LEFT_OUT],
        )
        hashes = [self._hashes(name, rows) for name in names]
        scores, agreeing = [], []
        for probe in probes:
            self._progress.check()
            same = [each[1 - few] == each[few][probe] for each in hashes]
            score = np.zeros(len(rows[1 - few]), np.float32)
            for each in same:  # capped, so that one rare value shared by chance does not decide
                score += np.float32(min(-np.log(each.mean() or 1), 2)) * each
            scores.append(score[nearest := score.argmax()])
            agreeing.append([each[nearest] for each in same])
        shares = np.mean(np.array(agreeing)[np.argsort(scores)[_PROBES // 2 :]], axis=0)
        return [name for name, share in zip(names, shares, strict=True) if share >= _STEADY]

    def by_steady_columns(self) -> None:
        """Only if far more rows have a twin in the other table than its own rows have in it."""
        rows = self._left()
        few = int(len(rows[1]) < len(rows[0]))
        sums = self._sums(self._steady_columns(rows, few), rows)
        _, twins, counts = np.unique(sums[1 - few], return_inverse=True, return_counts=True)
        if np.isin(sums[few], sums[1 - few]).mean() - np.mean(counts[twins] > 1) > 0.25:
            before, after = _paired(sums, copies=True)
            self._accept(rows[0][before], rows[1][after], True)

    def by_cells(self) -> None:
        """By all of them, and then by all but one."""
        rows = self._left()
        before, after = _paired(own := self._sums(self.cells, rows), copies=True)
        self._accept(rows[0][before], rows[1][after], False)
        sums = np.zeros(len(self._taken), np.uint64), np.zeros(len(self.earlier), np.uint64)
        sums[0][rows[0]], sums[1][rows[1]] = own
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
    if key or not matcher.cells:
        return Matching(matcher.earlier, matcher.changed, key)
    matcher.by_cells()
    if matcher.leaves_many and len(matcher.cells) >= _LEAST_COLUMNS:
        if (in_order := _Matcher(old, new, progress)).by_position():
            (matcher := in_order).by_cells()
        if matcher.leaves_many:
            matcher.by_steady_columns()
    is_doubtful = np.mean(matcher.earlier >= 0) < 0.5 and matcher.leaves_many and not matcher.keys
    return Matching(matcher.earlier, matcher.changed, "", bool(is_doubtful))
