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


def _paired(old: np.ndarray, new: np.ndarray, copies: bool) -> tuple[np.ndarray, np.ndarray]:
    """The places of equal hashes. The nth copy goes with the nth, or else copies do not match."""
    order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[order], new[new_order]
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


def match_rows(old: Table, new: Table, progress: Progress) -> Matching:
    """By an identifier, then by all their cells, and then by all their cells but one.

    An identifier counts only where most other cells agree, since rows may have been renumbered.
    """
    count = new.row_count
    if old.row_count == count and {id(x.values) for x in old.columns} & {
        id(x.values) for x in new.columns
    }:
        return Matching(np.arange(count), np.zeros(count, bool))
    names = [name for name in old.names if name in new]
    pairs = {name: _alike(old[name], new[name]) for name in names}
    earlier, changed, taken = (
        np.full(count, -1),
        np.zeros(count, bool),
        np.zeros(old.row_count, bool),
    )

    def hashes(name: str, rows: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
        progress.check()
        return [
            cell_hashes(*each, names.index(name)) for each in zip(pairs[name], rows, strict=True)
        ]

    def left() -> tuple[np.ndarray, np.ndarray]:
        return np.flatnonzero(~taken), np.flatnonzero(earlier < 0)

    def accept(before: np.ndarray, after: np.ndarray, differs: np.ndarray | bool) -> None:
        earlier[after], changed[after], taken[before] = before, differs, True

    keys = [name for name in names if _could_be_key(old[name]) and _could_be_key(new[name])]
    cells, key = [name for name in names if name not in keys] or names, ""
    for name in keys[:_MOST_KEYS]:
        rows = _paired(*hashes(name, left()), copies=False)
        same = np.zeros((len(cells), len(rows[0])), bool)
        for at, other in enumerate(cells):
            same[at] = np.equal(*hashes(other, rows))
        # Cells agree by chance too, so the rows are also compared with their neighbours' partners.
        turned = (rows[0], np.roll(rows[1], len(rows[1]) // 2))
        chance = (
            np.mean([np.equal(*hashes(other, turned)).mean() for other in cells])
            if same.size
            else 1
        )
        if same.size and same.mean() > (1 + chance) / 2 - 1e-9:
            sure = same.mean(axis=0) >= min(0.5, chance)
            accept(rows[0][sure], rows[1][sure], ~same.all(axis=0)[sure])
            key = name
            break
    # Beside a key that holds, a row with a new one is new, however like another it is.
    for left_out in (
        [] if key else [None, *cells[: _MOST_LEFT_OUT * (len(cells) >= _LEAST_COLUMNS)]]
    ):
        rows = left()
        if not (len(rows[0]) and len(rows[1]) and names):
            break
        if left_out is None:
            sums = [np.zeros(len(each), np.uint64) for each in rows]
            for name in cells:
                sums = [a + b for a, b in zip(sums, hashes(name, rows), strict=True)]
            own = sums
        else:
            own = [s[x] - h for s, x, h in zip(sums, rows, hashes(left_out, rows), strict=True)]
        before, after = _paired(own[0], own[1], copies=left_out is None)
        accept(rows[0][before], rows[1][after], left_out is not None)
    return Matching(earlier, changed, key)
