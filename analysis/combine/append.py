"""Putting the rows of other files under those of the table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from analysis.combine.keys import loosened
from analysis.combine.size import refuse_too_large
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import listed, numbered, quoted
from analysis.data.sources import TableFile, TableStep
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.prepare.conversion import as_category, recoded, relabelled

Pieces = list[Column | None]  # of one column: the table's, and then each file's


def _plain(name: str) -> str:
    return name.strip().casefold()


def filled(pieces: Pieces) -> list[Column]:
    """A piece that is blank throughout has no say in the column's kind."""
    present = [each for each in pieces if each is not None]
    return [each for each in present if each.missing_count < len(each)] or present[:1]


def _as_codes_among(numbers: Column, labels: Sequence[str]) -> Column:
    """A file whose codes have no leading zero was read as numbers. Its 123 is the others' 00123."""
    import pandas as pd

    texts = pd.Series(list(dict.fromkeys(labels)), dtype="str")
    loose = loosened(texts)
    alone = ~loose.duplicated(keep=False)
    return relabelled(as_category(numbers), dict(zip(loose[alone], texts[alone], strict=True)))


def _spelled_alike(pieces: Sequence[Column]) -> Iterator[Column]:
    """A later file's MALE is the table's male, unless some file tells such levels apart."""
    spelled: dict[str, str] = {}
    is_safe = all(
        len({*map(_plain, x.levels)}) == len(x.levels) for x in pieces if x.kind is not Kind.TEXT
    )
    for each in pieces:
        if is_safe and each.kind is Kind.CATEGORY:
            each = relabelled(each, {x: spelled.setdefault(_plain(x), x) for x in each.levels})
        yield each


def _stacked(name: str, pieces: Pieces, sizes: Sequence[int]) -> Column:
    """Pieces of different kinds become labels, so that no cell is lost."""
    given = filled(pieces)
    first, kinds = given[0], {each.kind for each in given}
    if len(kinds) == 1 and not first.coded:
        parts = [
            each.values if each in given else np.full(size, None, first.values.dtype)
            for each, size in zip(pieces, sizes, strict=True)
        ]
        return replace(first, name=name, values=np.concatenate(parts))
    labels = [level for each in given for level in each.levels]
    coded = {
        each: _as_codes_among(each, labels) if each.kind is Kind.NUMBER else as_category(each)
        for each in given
    }
    coded = dict(zip(coded, _spelled_alike(list(coded.values())), strict=True))
    levels = tuple(dict.fromkeys(level for each in coded.values() for level in each.levels))
    parts = [
        recoded(coded[each], levels) if each in coded else np.full(size, MISSING_CODE, np.int32)
        for each, size in zip(pieces, sizes, strict=True)
    ]
    kind = first.kind if first.coded else Kind.TEXT if Kind.TEXT in kinds else Kind.CATEGORY
    is_ordered = first.ordered and levels == first.levels  # a new level has no known place
    values = np.concatenate(parts)
    return replace(first, name=name, kind=kind, values=values, levels=levels, ordered=is_ordered)


@dataclass(frozen=True, eq=False)
class Append(TableStep):
    """By column name. A column that a file lacks is missing in its rows."""

    tag: ClassVar[str] = "append"
    others: tuple[TableFile, ...]
    file_column: str | None = None  # a column to name each row's file
    own_label: str = ""  # what it says for the rows that the table had, unless it has that column

    @property
    def files(self) -> tuple[TableFile, ...]:
        return self.others

    def with_files(self, files: Sequence[TableFile]) -> Self:
        return replace(self, others=tuple(files))

    def describe(self) -> str:
        naming = f", naming each row's file in {quoted(self.file_column or '')}"
        titles = listed([each.title for each in self.others], 4)
        return f"Append {titles}{naming if self.file_column else ''}"

    def pieces(self, table: Table) -> dict[str, Pieces]:
        """Names match across case and padding, where that is not ambiguous."""
        tables = [table, *(each.table for each in self.others)]
        counts = (Counter(map(_plain, each.names)) for each in tables)
        ambiguous = {name for each in counts for name, count in each.items() if count > 1}
        found, spelled = dict[str, Pieces](), dict[str, str]()
        for at, each in enumerate(tables):
            for column in each.columns:
                name, plain = column.name, _plain(column.name)
                name = name if plain in ambiguous else spelled.setdefault(plain, name)
                found.setdefault(name, [None] * len(tables))[at] = column
        return found

    def _file_names(self, name: str, table: Table) -> Pieces:
        """An earlier step may have begun the column."""
        if any(name in each.table for each in self.others) or (
            name in table and table[name].kind is not Kind.CATEGORY
        ):
            raise InputError(f"There is a column {quoted(name)} already. Choose another name.")

        def constant(label: str, size: int) -> Column:
            return Column(name, Kind.CATEGORY, np.zeros(size, np.int32), (label,))

        own = table[name] if name in table else constant(self.own_label, table.row_count)
        pieces, used = [own], set(own.levels)
        for each in self.others:
            used.add(label := next(x for x in numbered(each.title) if x not in used))
            pieces.append(constant(label, each.table.row_count))
        return [*pieces]

    def apply(self, table: Table, progress: Progress) -> Table:
        if not self.others:
            raise InputError("Choose a file to append.")
        pieces = self.pieces(table)
        for at, file in enumerate(self.others, 1):
            if all(each[at] is None or each[0] is None for each in pieces.values()):
                raise InputError(f"{file.title} has none of the table's columns.")
        sizes = [table.row_count, *(each.table.row_count for each in self.others)]
        width = len(pieces.keys() | filter(None, [self.file_column]))
        row_bytes = sum(filled(each)[0].values.itemsize for each in pieces.values())
        refuse_too_large(sum(sizes), width, row_bytes)
        if self.file_column:
            pieces[self.file_column] = self._file_names(self.file_column, table)
        columns = list[Column]()
        for name, each in pieces.items():
            progress.report(len(columns) / len(pieces))
            columns.append(_stacked(name, each, sizes))
        return Table(tuple(columns))
