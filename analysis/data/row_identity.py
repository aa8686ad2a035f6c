"""Knowing one row again in a table whose rows may have been moved, added, removed or changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.data.identifiers import is_identifier
from analysis.data.sources import Relabelling
from analysis.data.table import Column, Kind, Table

# By column, the values that a row may have there: several, if that cell has been corrected.
Cells = Mapping[str, tuple[str, ...]]

_MOST_CELLS = 40  # of a wide row, the rarest are kept, so that a saved project stays small
_SAMPLED_ROWS, _FEW_ROWS = 2000, 50
_DISTINCTIVE = 3  # cells by which a row differs from all others; a new row is then no chance twin


def value_in(column: Column, text: str) -> np.ndarray | None:
    """That number or date as the column stores it. None if it is not one."""
    try:
        return np.array(text or None, column.values.dtype)
    except ValueError:
        return None


def holds(column: Column, texts: Sequence[str], rows: np.ndarray | None = None) -> np.ndarray:
    """Which of those rows, or of all, hold one of the values, given as `Column.text` gives them."""
    if rows is not None and len(rows) <= _FEW_ROWS and column.coded:
        return np.array([column.text(row) in texts for row in rows], bool)
    values = column.values if rows is None else column.values[rows]
    found = np.zeros(len(values), bool)
    for text in texts:
        if column.coded:
            if not text or text in column.levels:
                found |= values == (column.levels.index(text) if text else -1)
        elif not text:
            found |= np.isnan(values)
        elif (value := value_in(column, text)) is not None:
            found |= values == value
        elif column.spelling.strays:  # a typo that was a level then, and is read as missing now
            found |= np.isnan(values)
    return found


def agreeing(table: Table, cells: Cells) -> np.ndarray:
    rows = None
    for name, texts in cells.items():
        same = holds(table[name], texts, rows)
        rows = np.flatnonzero(same) if rows is None else rows[same]
    return np.arange(table.row_count) if rows is None else rows


def _is_key(column: Column, row: int) -> bool:
    is_named = column.coded and column.distinct_count == len(column) > _DISTINCTIVE
    return (is_named or is_identifier(column)) and np.sum(column.values == column.values[row]) == 1


def _counts_rows(column: Column) -> bool:
    """Such numbers may have been given afresh, and so prove nothing by themselves."""
    return column.kind is Kind.NUMBER and bool(np.all(np.diff(column.values) == 1))


def _telling_columns(columns: Sequence[Column], row: int) -> list[Column]:
    """Those in which the row is most unusual, and any more that tell it from another row."""
    if not columns:
        return []
    stride = len(columns[0]) // _SAMPLED_ROWS + 1

    def alike(column: Column, rows: np.ndarray | slice) -> np.ndarray:
        bits = column.values if column.coded else column.values.view(np.int64)
        return bits[rows] == bits[row]

    ranked = sorted(columns, key=lambda each: np.count_nonzero(alike(each, np.s_[::stride])))
    chosen, twins = list[Column](), np.arange(len(columns[0]))
    for column in ranked:
        if len(chosen) >= _MOST_CELLS and len(twins) == 1:
            break
        same = alike(column, twins)
        if len(chosen) < _MOST_CELLS or not same.all():
            chosen.append(column)
            twins = twins[same]
    return chosen


@dataclass(frozen=True)
class RowIdentity:
    cells: Cells
    key: str | None  # among those columns, the identifier
    margin: int  # the fewest of those cells, but for the key, in which any other row differed

    @classmethod
    def of(cls, table: Table, row: int, without: str, also: Cells) -> "RowIdentity":
        """`also` gives the values that its cells had before they were corrected."""
        others = [each for each in table.columns if each.name != without]
        keys = [each for each in others if _is_key(each, row)]
        key = min(keys, key=_counts_rows, default=None)
        telling = _telling_columns([each for each in others if each is not key], row)
        cells = {x.name: (x.text(row),) for x in (key, *telling) if x is not None}
        # With those it outlasts the other corrections, but they must let no further row in.
        wider = {name: (*texts, *also.get(name, ())) for name, texts in cells.items()}
        is_safe = also and len(agreeing(table, wider)) == len(agreeing(table, cells))
        known: Cells = wider if is_safe else cells
        differences = np.zeros(table.row_count, np.int16)
        for column in telling:
            differences += ~holds(column, known[column.name])
        margin = np.delete(differences, row).min(initial=len(telling))
        return cls(known, None if key is None else key.name, int(margin))

    def _agreeing(self, table: Table, names: Sequence[str]) -> np.ndarray:
        return agreeing(table, {name: self.cells[name] for name in names})

    def rows_in(self, table: Table) -> np.ndarray:
        """The row and any copies of it. InputError if it has gone, or if that is in doubt."""
        present = [name for name in self.cells if name in table]
        others = [name for name in present if name != self.key]
        lost = len(self.cells) - len(present)
        if not lost and len(rows := self._agreeing(table, present)):
            return rows
        if self.key in present:
            return self._by_key(table, table[str(self.key)], others, lost)
        if lost < self.margin and len(rows := self._agreeing(table, others)):
            return rows
        raise InputError("Its row has gone or changed, and has no identifier to know it by.")

    def _by_key(self, table: Table, key: Column, others: Sequence[str], lost: int) -> np.ndarray:
        keyed, twins = self._agreeing(table, [key.name]), self._agreeing(table, others)
        is_counter = _counts_rows(key)
        if is_counter and len(twins) == 1 and self.margin - lost >= _DISTINCTIVE:
            return twins
        if len(keyed) != 1:
            raise InputError(f"Its {key.name} is {'repeated' if len(keyed) else 'gone'}.")
        changed = sum(not holds(table[name], self.cells[name], keyed)[0] for name in others)
        has_moved = changed > 0 and self.margin > 0 and len(twins) > 0
        could_be_another = is_counter and changed + lost >= self.margin
        if 2 * changed > len(others) or has_moved or could_be_another:
            raise InputError(f"The row with its {key.name} has changed, and may be another.")
        return keyed

    def allowing(self, name: str, text: str) -> Self:
        if name not in self.cells:
            return self
        return replace(self, cells={**self.cells, name: (*self.cells[name], text)})

    def relabelled(self, labels: Relabelling) -> Self:
        cells = {
            name: tuple(labels.get(name, {}).get(text, text) for text in texts)
            for name, texts in self.cells.items()
        }
        return replace(self, cells=cells)
