"""The step that corrects one cell."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted, shortened
from analysis.data.reading import ReadOptions
from analysis.data.row_identity import Cells, RowIdentity, agreeing, holds, value_in
from analysis.data.sources import Relabelling, TableStep
from analysis.data.table import MISSING_CODE, Column, Kind, Table

_MOST_SORTED_LEVELS = 5000


def shown_value(text: str) -> str:
    return shortened(" ".join(text.split()), 40) or "missing"


def _with_level(column: Column, label: str, progress: Progress) -> Column:
    """In its natural place, if the others are in theirs, as the reader would have put it."""
    from analysis.data.reading.levels import in_natural_order

    if column.ordered:
        raise InputError(f"{quoted(column.name)} no longer has the level {quoted(label)}.")
    levels, at = column.levels, len(column.levels)
    if column.kind is Kind.CATEGORY and at <= _MOST_SORTED_LEVELS:
        natural = in_natural_order([*levels, label], progress)
        at = natural.index(label) if tuple(x for x in natural if x != label) == levels else at
    codes = column.values + (column.values >= at)
    return replace(column, values=codes, levels=(*levels[:at], label, *levels[at:]))


def _with_label(column: Column, row: int, label: str, progress: Progress) -> Column:
    """A level goes with its last row, unless it is part of a scale."""
    if label and label not in column.levels:
        column = _with_level(column, label, progress)
    codes, levels, old = column.values.copy(), column.levels, int(column.values[row])
    codes[row] = levels.index(label) if label else MISSING_CODE
    if old != MISSING_CODE and not column.ordered and not (codes == old).any():
        codes -= codes > old
        levels = levels[:old] + levels[old + 1 :]
    return replace(column, values=codes, levels=levels)


@dataclass(frozen=True, eq=False)
class CorrectCell(TableStep):
    """It knows its row by the row's cells, since a row's number does not outlast a refresh."""

    tag = "correct_cell"
    is_optional = True
    column: str
    old: str  # as `Column.text` gives them
    new: str
    identity: RowIdentity
    row: int  # from 0, when it was made
    row_count: int
    # Of the rows that are equal in every other cell, those that had the old value and the new.
    copies: int
    place: int  # its own among the former
    like_new: int
    keeps_kind: bool  # if not, labels become numbers or dates once the last typo has gone
    decimal: str | None  # for that, the mark that the user has chosen

    @classmethod
    def of(
        cls,
        table: Table,
        row: int,
        name: str,
        new: str,
        options: ReadOptions,
        also: Cells,
    ) -> "CorrectCell":
        """`also` gives the values that the row's other cells had before they were corrected."""
        column, wanted = table[name], options.for_column(name)
        identity, old = RowIdentity.of(table, row, name, also), column.text(row)
        rows = identity.rows_in(table)
        copies, like_new = rows[holds(column, [old], rows)], holds(column, [new], rows)
        counts = (len(copies), int(np.searchsorted(copies, row)), int(like_new.sum()))
        keeps_kind = wanted.kind is not None or column.ordered or bool(column.spelling.codes)
        return cls(
            name, old, new, identity, row, table.row_count, *counts, keeps_kind, wanted.decimal
        )

    def row_in(self, table: Table) -> int:
        column, rows = table[self.column], self.identity.rows_in(table)
        copies = rows[holds(column, [self.old], rows)]
        # Taking back another correction can make copies of rows that have not moved.
        has_stayed = table.row_count == self.row_count and self.row in copies
        if has_stayed and len(copies) > self.copies:
            return self.row
        like_new = np.count_nonzero(holds(column, [self.new], rows))
        if like_new > self.like_new or like_new == len(rows):
            raise InputError("The file now has that value itself.")
        if not len(copies):
            raise InputError(f"That cell is now {quoted(shown_value(column.text(rows[0])))}.")
        if len(copies) != self.copies:
            raise InputError("Its row cannot be told from others that are just like it.")
        return int(copies[self.place])

    def applied_at(self, table: Table, row: int, progress: Progress) -> Table:
        from analysis.data.reading.typed_cell import reread

        column = table[self.column]
        if column.coded:
            changed = _with_label(column, row, self.new, progress)
            if not self.keeps_kind and self.old not in ("", *changed.levels):
                changed = reread(changed, self.decimal, self.old)
            return table.with_column(changed)
        if (value := value_in(column, self.new)) is None:
            raise InputError(f"{quoted(column.name)} now holds {column.kind}s.")
        values = column.values.copy()
        values[row] = value
        return table.with_column(replace(column, values=values))

    def apply(self, table: Table, progress: Progress) -> Table:
        progress.check()
        return self.applied_at(table, self.row_in(table), progress)

    def arguments(self, table: Table) -> tuple[int | dict[str, str], str, float | str | None]:
        """For a script's `correct`, given the table that it meets. Only a copy goes by position."""
        row, key = self.row_in(table), self.identity.key
        names = [key] if key in table else [x for x in self.identity.cells if x in table]
        cells = {str(name): table[str(name)].text(row) for name in (*names, self.column)}
        is_alone = len(agreeing(table, {name: (text,) for name, text in cells.items()})) == 1
        is_number = self.new and table[self.column].kind is Kind.NUMBER
        value = float(self.new) if is_number else self.new or None
        return cells if is_alone else row, self.column, value

    def describe(self) -> str:
        key = self.identity.key
        where = (
            f"in row {self.row + 1:,}"
            if key is None
            else f"of {key} {shown_value(self.identity.cells[key][0])}"
        )
        return (
            f"Correct {self.column} {where} from {shown_value(self.old)} to {shown_value(self.new)}"
        )

    def relabelled(self, labels: Relabelling) -> Self:
        own = labels.get(self.column, {})
        old, new = (own.get(text, text) for text in (self.old, self.new))
        return replace(self, old=old, new=new, identity=self.identity.relabelled(labels))
