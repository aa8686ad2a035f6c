"""Adding the columns of another file to the rows that have the same key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar, Self

import numpy as np

from analysis.combine.keys import Keys, first_rows, match_keys, tally
from analysis.combine.size import refuse_too_large
from analysis.combine.summaries import NewColumn, refuse_clashes, summarised
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, quoted, suggestion
from analysis.data.sources import Relabelling, TableFile, TableStep
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.prepare.conversion import relabelled

_LONGEST_STEM = 20


class Repeats(StrEnum):
    """What becomes of a row that matches several of the other file."""

    REFUSE = "refuse"
    SUMMARISE = "summarise"
    FIRST = "first"
    ALL = "all"  # it is repeated for each


class RepeatedKeys(InputError):
    pass


def stem_of(file: TableFile) -> str:
    """For the names of new columns."""
    return re.sub(r"\W+", "_", file.title.partition(".")[0])[:_LONGEST_STEM].strip("_") or "other"


def key_text(columns: Sequence[Column], row: int) -> str:
    return quoted(", ".join(column.text(row) for column in columns))


def _taken(column: Column, rows: np.ndarray, may_be_category: bool) -> Column:
    """Missing at -1, and with the levels and the kind that it would have in a file of its own."""
    blank = np.array([MISSING_CODE if column.coded else None], column.values.dtype)
    values = np.append(column.values, blank)[rows]
    if not column.coded or column.ordered:
        return replace(column, values=values)
    sizes = tally(values, len(column.levels))
    used, levels = np.flatnonzero(sizes), column.levels
    if len(used) < len(levels):
        values = np.where(sizes > 0, np.cumsum(sizes > 0) - 1, MISSING_CODE)[values]
        levels = tuple(levels[code] for code in used.tolist())
    # In a look-up table each name occurs once, which made it text.
    kind = Kind.CATEGORY if may_be_category and 2 * len(used) <= sizes.sum() else column.kind
    return replace(column, kind=kind, values=values.astype(np.int32, copy=False), levels=levels)


@dataclass(frozen=True, eq=False)
class Join(TableStep):
    """By default every row stays, once and in its place."""

    tag: ClassVar[str] = "join"
    file: TableFile
    keys: tuple[tuple[str, str], ...]  # each as the table names it, and as the file does
    columns: tuple[NewColumn, ...]
    repeats: Repeats = Repeats.REFUSE
    drops_unmatched: bool = False
    is_exact: bool = False
    # By the table's key, pairs of labels for one level, which only one side may have renamed.
    aliases: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def files(self) -> tuple[TableFile, ...]:
        return (self.file,)

    def with_files(self, files: Sequence[TableFile]) -> Self:
        (file,) = files
        return replace(self, file=file)

    def relabelled(self, labels: Relabelling) -> Self:
        aliases = {x: {**self.aliases.get(x, {}), **labels.get(x, {})} for x, _ in self.keys}
        return replace(self, aliases={name: pairs for name, pairs in aliases.items() if pairs})

    def describe_keys(self) -> str:
        return listed([quoted(a) if a == b else f"{quoted(a)} = {quoted(b)}" for a, b in self.keys])

    def describe(self) -> str:
        ways = {Repeats.FIRST: "the first match", Repeats.ALL: "a row for each match"}
        choices = [ways[self.repeats]] if self.repeats in ways else []
        choices += ["matched rows only"] if self.drops_unmatched else []
        choices += ["exact keys"] if self.is_exact else []
        how = f" ({', '.join(choices)})" if choices else ""
        brought = listed([each.describe() for each in self.columns], 4)
        return f"Join {self.file.title} on {self.describe_keys()}{how}: {brought}"

    def _of_file(self, name: str) -> Column:
        if name not in (table := self.file.table):
            hint = suggestion(name, table.names)
            raise InputError(f"{self.file.title} has no column {quoted(name)}.{hint}")
        return table[name]

    def key_columns(self, table: Table) -> tuple[list[Column], list[Column]]:
        own, other = [], [self._of_file(name) for _, name in self.keys]
        for (name, _), theirs in zip(self.keys, other, strict=True):
            pairs = self.aliases.get(name, {}).items()
            known = set(theirs.levels if pairs else ())
            either_way = (way for a, b in pairs for way in ((a, b), (b, a)))
            labels = {a: b for a, b in either_way if b in known and a not in known}
            is_renamed = labels and table[name].coded
            own.append(relabelled(table[name], labels) if is_renamed else table[name])
        return own, other

    def matched(self, table: Table, progress: Progress) -> Keys:
        if not self.keys:
            raise InputError("Choose a key: a column that both tables have.")
        if len(dict(self.keys)) < len(self.keys):
            raise InputError("A column of the table is chosen for two keys. Remove one.")
        may_repeat = self.repeats is not Repeats.REFUSE
        return match_keys(*self.key_columns(table), self.is_exact, may_repeat, progress)

    def rows_made(self, matches: np.ndarray) -> np.ndarray:
        """Of each row of the table, given how many of the file's it matches."""
        most = None if self.repeats is Repeats.ALL else 1
        return np.clip(matches, 0 if self.drops_unmatched else 1, most)

    def _check(self, table: Table, matches: np.ndarray) -> None:
        if self.repeats is Repeats.REFUSE and (repeated := matches > 1).any():
            example = key_text(self.key_columns(table)[0], int(repeated.argmax()))
            raise RepeatedKeys(
                f"Keys repeat in {self.file.title}: {counted(int(repeated.sum()), 'row')} of the "
                f"table, such as {example}, would match more than one. Choose whether to "
                "summarise those, take the first, or have a row for each."
            )
        if self.drops_unmatched and not matches.any():
            raise InputError(f"No row has a match in {self.file.title}, so none would be left.")
        if not self.columns:
            raise InputError(f"Choose a column to take from {self.file.title}.")
        if any(bool(x.statistic) != (self.repeats is Repeats.SUMMARISE) for x in self.columns):
            raise InputError("A join takes either summaries or columns as they are, and not both.")
        refuse_clashes(self.columns, table.names)

    def apply(self, table: Table, progress: Progress) -> Table:
        return self.joined(table, self.matched(table, progress), progress)

    def joined(self, table: Table, keys: Keys, progress: Progress) -> Table:
        count = keys.count
        sizes = tally(keys.other, count)
        matches = sizes[keys.own]
        self._check(table, matches)
        made = self.rows_made(matches)
        keeps_rows = bool(np.all(made == 1))
        sources = [None if x.source is None else self._of_file(x.source) for x in self.columns]
        built = [*sources, *(() if keeps_rows else table.columns)]
        refuse_too_large(
            int(made.sum()),
            len(table.columns) + len(sources),
            sum(8 if each is None else each.values.itemsize for each in built),
        )
        codes = keys.own
        if not keeps_rows:
            rows = np.repeat(np.arange(len(made)), made)
            table, codes = table.take(rows), codes[rows]
        if self.repeats is Repeats.SUMMARISE:
            places = codes
        elif made.max(initial=0) > 1:
            order = np.argsort(keys.other, kind="stable")[len(keys.other) - sizes.sum() :]
            nth = np.arange(len(codes)) - np.repeat(np.cumsum(made) - made, made)
            starts = np.cumsum(sizes) - sizes
            places = np.append(order, -1)[np.where(sizes[codes] > 0, starts[codes] + nth, -1)]
        else:
            places = first_rows(keys.other, count)[codes]
        added = list[Column]()
        for each, source in zip(self.columns, sources, strict=True):
            progress.report(len(added) / len(sources))
            if source is None or each.statistic:
                added.append(summarised(self.file.table, each, keys.other, count).take(places))
            else:
                is_free = self.file.options.for_column(source.name).kind is None
                added.append(_taken(replace(source, name=each.name), places, is_free))
        return Table((*table.columns, *added))
