"""Joining, appending, summarising and correcting, as a program sees them."""

from collections.abc import Hashable, Iterable, Mapping
from enum import StrEnum
from typing import Any, Literal, Self, TypeVar, Unpack

import pandas as pd

from analysis.api.arguments import column_names, label
from analysis.api.corrections import Row, corrected
from analysis.api.notices import DoubtWarning, warn
from analysis.api.tables import Data, Opened, Options, opened, read_options
from analysis.combine.append import Append
from analysis.combine.join import Join, Repeats, stem_of
from analysis.combine.preview import preview
from analysis.combine.summaries import NewColumn, Statistic, Summarise, new_columns
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import listed
from analysis.data.reading.frames import column_name
from analysis.data.sources import TableFile, TableStep
from analysis.project.project import Project as State
from analysis.project.table_edits import with_table

Names = Hashable | Iterable[Hashable]
Summaries = Mapping[str, str | tuple[Hashable, str]]  # by new name: "count", or (column, "sum")
Choice = TypeVar("Choice", bound=StrEnum)


def _choice(options: Iterable[Choice], given: object, what: str) -> Choice:
    known = {str(each): each for each in options}
    if not isinstance(given, str) or given not in known:
        raise InputError(f"{what} must be {listed(list(known), last='or')}, not {given!r}.")
    return known[given]


def _summaries(given: Summaries) -> tuple[NewColumn, ...]:
    def summary(name: str, what: object) -> NewColumn:
        if what == Statistic.COUNT:
            return NewColumn(name, None, Statistic.COUNT)
        if not (isinstance(what, tuple | list) and len(what) == 2):
            raise InputError(f"A summary is 'count' or such as ('amount', 'sum'), not {what!r}.")
        return NewColumn(name, column_name(what[0]), _choice(Statistic, what[1], "A summary"))

    if not isinstance(given, Mapping):
        raise InputError("Give the summaries in a dict, such as {'paid': ('amount', 'sum')}.")
    return tuple(summary(column_name(name), what) for name, what in given.items())


def _other(data: "Data | Combining", options: Options) -> Opened:
    if not isinstance(data, Combining):
        return opened(data, read_options(options))
    if options:
        raise InputError("A project has been read already, so it takes no reading options.")
    state = data._state
    file = TableFile(state.title, state.source) if state.table_steps else state.first_file
    return Opened(file.title, file.table, file.options, path=file.path, stamp=file.stamp)


class Combining:
    """The methods of a Project that make its table. They come before the whole recipe."""

    __slots__ = ("_index", "_state")
    _index: pd.Index | None
    _state: State

    @property
    def table_steps(self) -> tuple[str, ...]:
        """What has made the table of the first file, in words."""
        return tuple(step.describe() for step in self._state.table_steps)

    def _add_table_step(self, step: TableStep) -> list[Notice]:
        state = self._state
        found = preview(step, state.source, Progress())
        if found.result is None:
            remedy = " Pass summaries=, repeats='first' or repeats='all'."
            raise InputError(f"{found.refusal}{remedy if found.keys_repeat else ''}")
        steps = (*state.table_steps, step)
        self._state, lost = with_table(state, state.first_file, steps, found.result, Progress())
        if found.result.columns[0] is not state.source.columns[0]:  # the rows are others
            self._index = None
        return [*found.notices, *(Notice("lost", text) for text in lost)]

    def join(
        self,
        data: "Data | Combining",
        on: Names | Mapping[Any, Any],
        *,
        take: Names | Mapping[Any, Any] = None,
        summaries: Summaries | None = None,
        repeats: Literal["first", "all"] | None = None,
        drop_unmatched: bool = False,
        exact: bool = False,
        same_levels: Mapping[Any, Mapping[Any, Any]] | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Add the columns of another table to the rows that have the same key.

        `on` names the keys, or is a dict from their names here to their names there. `take`
        names the columns, or is a dict of them by their new names. Keys that repeat there need
        `summaries`, as for `summarise`, or `repeats`. `same_levels` gives, by key, pairs of labels
        that mean the same. The rest are the options of `read`.
        """
        other = _other(data, options)
        pairs = on.items() if isinstance(on, Mapping) else [(x, x) for x in column_names(on)]
        keys = tuple((column_name(own), column_name(theirs)) for own, theirs in pairs)
        way = Repeats.REFUSE
        if repeats is not None:
            way = _choice((Repeats.FIRST, Repeats.ALL), repeats, "repeats")
        if summaries is not None:
            if take is not None or repeats is not None:
                raise InputError("With summaries, give neither take nor repeats.")
            way, brought = Repeats.SUMMARISE, _summaries(summaries)
        elif isinstance(take, Mapping):
            brought = tuple(NewColumn(column_name(a), column_name(b)) for a, b in take.items())
        else:
            rest = [name for name in other.table.names if all(name != x for _, x in keys)]
            wanted = [(x, None) for x in (rest if take is None else column_names(take))]
            brought = new_columns(wanted, self._state.source.names, stem_of(other.file))
        aliases = {
            column_name(name): {label(a): label(b) for a, b in own.items()}
            for name, own in (same_levels or {}).items()
        }
        step = Join(other.file, keys, brought, way, bool(drop_unmatched), bool(exact), aliases)
        warn(other.notices)
        warn(other.doubts, DoubtWarning)
        warn(self._add_table_step(step))
        return self

    def append(
        self,
        *data: "Data | Combining",
        file_column: Hashable = None,
        own_label: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Put the rows of other tables under these, by column name.

        `file_column` is a new column to name each row's file. For the rows so far it says
        `own_label`, or else the first file's name. The rest are the options of `read`.
        """
        others = [_other(each, options) for each in data]
        name = None if file_column is None else column_name(file_column)
        step = Append(tuple(x.file for x in others), name, str(own_label or self._state.title))
        warn(notice for each in others for notice in each.notices)
        warn((doubt for each in others for doubt in each.doubts), DoubtWarning)
        warn(self._add_table_step(step))
        return self

    def summarise(self, by: Names, summaries: Summaries) -> Self:
        """Make one row of each group.

        `summaries` gives, by new name, "count" for the rows, or a column with "count", "sum",
        "mean", "least" or "greatest": {"claims": "count", "paid": ("amount", "sum")}.
        """
        warn(self._add_table_step(Summarise(tuple(column_names(by)), _summaries(summaries))))
        return self

    def correct(self, row: Row, column: Hashable, value: object, was: object = None) -> Self:
        """Change one cell. `row` is a position from 0, or cells that only it has: {"id": 7}.

        With `was`, a row that is absent or holds something else is passed over, with a warning.
        """
        self._state, notices = corrected(self._state, row, column, value, was)
        warn(notices)
        return self
