"""What a step would do to a table, in figures, sentences and a few of its rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from analysis.combine.append import Append, filled
from analysis.combine.join import Join, RepeatedKeys, Repeats, key_text
from analysis.combine.keys import NO_KEY, Keys, are_unsure, tally
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, listed, named, quoted
from analysis.data.sources import TableStep
from analysis.data.table import Column, Table

MOST_ROWS_SHOWN = 200
Rows = tuple[Table, np.ndarray]


@dataclass(frozen=True)
class Side:
    """How the rows of one of a join's tables fare."""

    rows: int
    matched: int
    loose: int  # of the matched rows, those whose key the other table spells differently
    unmatched: int
    unmatched_keys: int
    keyless: int  # of the unmatched rows
    repeated_keys: int


@dataclass(frozen=True, eq=False)
class Preview:
    result: Table | None
    refusal: InputError | None = None
    notices: tuple[Notice, ...] = ()
    samples: Mapping[str, Rows] = field(default_factory=dict)  # by what they show
    sides: tuple[Side, ...] = ()  # the table and the other file

    @property
    def keys_repeat(self) -> bool:
        return isinstance(self.refusal, RepeatedKeys)


def _first(table: Table, marked: np.ndarray | None = None) -> Rows:
    rows = np.arange(table.row_count) if marked is None else np.flatnonzero(marked)
    return table, rows[:MOST_ROWS_SHOWN].copy()


def _side(keys: Keys, mine: slice, theirs: slice) -> tuple[Side, np.ndarray, np.ndarray]:
    """Also which rows are matched, and which of them loosely."""
    codes, spellings = keys.codes[mine], keys.spellings
    sizes, partners = tally(codes, keys.count), tally(keys.codes[theirs], keys.count)
    matched = partners[codes] > 0
    is_written = tally(spellings[theirs], int(spellings.max(initial=0)) + 1) > 0
    loose = matched & ~is_written[spellings[mine]]
    marks = (matched, loose, ~matched, (sizes > 0) & (partners == 0), codes == NO_KEY, sizes > 1)
    return Side(len(codes), *(int(np.count_nonzero(each)) for each in marks)), matched, loose


def _key_notices(
    columns: list[Column], title: str, loose: np.ndarray, apart: np.ndarray
) -> Iterator[Notice]:
    unsure = np.logical_or.reduce([are_unsure(each) for each in columns])
    for code, marked, what in (
        ("loose_keys", loose, "matched only with case, padding and leading zeros set aside"),
        ("look_alike_keys", apart, "left unmatched, as different keys there or here look alike"),
        ("long_keys", unsure, "left unmatched, as a number so long loses digits. Read it as text"),
    ):
        if count := int(marked.sum()):
            example = key_text(columns, int(marked.argmax()))
            text = f"{counted(count, 'row')} of {title}, such as {example}: {what}."
            yield Notice(code, text, tuple(each.name for each in columns), {"rows": count})


def _join_notices(join: Join, own: Side, other: Side) -> Iterator[Notice]:
    title, is_summary = join.file.title, join.repeats is Repeats.SUMMARISE
    if own.unmatched:
        kept = "with counts and sums of 0" if is_summary else "with the new columns missing"
        fate = "dropped" if join.drops_unmatched else f"kept, {kept}"
        text = f"{counted(own.unmatched, 'row')} of the table without a match: {fate}."
        yield Notice("unmatched_rows", text, figures={"rows": own.unmatched})
    if other.unmatched:
        size = f"{counted(other.unmatched, 'row')} of {title}"
        text = f"{size}, on {counted(other.unmatched_keys, 'key')}, without a match: left out."
        figures = {"rows": other.unmatched, "keys": other.unmatched_keys}
        yield Notice("unused_rows", text, figures=figures)
    if is_summary and own.repeated_keys:
        text = (
            f"The table has several rows for {counted(own.repeated_keys, 'key')}. Each gets the "
            "whole count and sum, so a total of those would count them more than once."
        )
        yield Notice("repeated_keys", text, figures={"keys": own.repeated_keys})
    for each in join.columns:
        if not each.statistic and each.source not in (None, each.name):
            text = f"{quoted(str(each.source))} of {title} becomes {quoted(each.name)}."
            yield Notice("renamed", text, (each.name,))


def _of_join(join: Join, table: Table, progress: Progress) -> Preview:
    keys, title = join.matched(table, progress), join.file.title
    here, there = slice(keys.own_count), slice(keys.own_count, None)
    own, matched, loose = _side(keys, here, there)
    other, used, other_loose = _side(keys, there, here)
    own_keys, other_keys = join.key_columns(table)
    notices = (
        *_key_notices(own_keys, "the table", loose, keys.kept_apart[here]),
        *_key_notices(other_keys, title, other_loose, keys.kept_apart[there]),
        *_join_notices(join, own, other),
    )
    sizes = tally(keys.other, keys.count)
    samples = {
        "Rows of the table without a match": _first(table, ~matched),
        "Rows of the file without a match": _first(join.file.table, ~used),
        "Rows of the file whose key repeats": _first(join.file.table, sizes[keys.other] > 1),
        "Rows of the table that match loosely": _first(table, loose),
    }
    try:
        result = join.joined(table, keys, progress)
    except InputError as error:
        return Preview(None, error, notices, samples, (own, other))
    front = dict.fromkeys([*(name for name, _ in join.keys), *(x.name for x in join.columns)])
    shown = Table(tuple(result[name] for name in front | dict.fromkeys(table.names)))
    first = {
        "Rows with a match": _first(shown, np.repeat(matched, join.rows_made(sizes[keys.own]))),
        "First rows of the result": _first(shown),
    }
    return Preview(result, None, notices, first | samples, (own, other))


def _append_notices(append: Append, table: Table, result: Table) -> Iterator[Notice]:
    pieces = append.pieces(table)
    pieces.pop(append.file_column or "", None)
    for at, title in enumerate(["The table", *(each.title for each in append.others)]):
        if absent := tuple(name for name, each in pieces.items() if each[at] is None):
            text = f"{title} lacks {named(absent)}, which will be missing in its rows."
            yield Notice("absent_columns", text, absent)
    for name, each in pieces.items():
        given, made = filled(each), result[name]
        if others := sorted({piece.name for piece in given} - {name}):
            yield Notice("renamed", f"{named(others)} is taken as {quoted(name)}.", (name,))
        if len(kinds := {piece.kind for piece in given}) > 1 and not all(x.coded for x in given):
            text = (
                f"{quoted(name)} is of different kinds ({listed(sorted(kinds))}), so it becomes "
                f"{made.kind}. To keep one kind, choose it in a file's import settings."
            )
            yield Notice("mixed_kinds", text, (name,))
        elif made.kind == "category" and (new := made.levels[len(given[0].levels) :]):
            order = ", and loses its order" if given[0].ordered else ""
            yield Notice("new_levels", f"{quoted(name)} gains {named(new, 4)}{order}.", (name,))


def preview(step: TableStep, table: Table, progress: Progress) -> Preview:
    """A join that is refused still has its figures."""
    try:
        if isinstance(step, Join):
            return _of_join(step, table, progress)
        result = step.apply(table, progress)
    except InputError as error:
        return Preview(None, error)
    samples = {"First rows of the result": _first(result)}
    if not isinstance(step, Append):
        return Preview(result, samples=samples)
    added = {"First new rows": _first(result, np.arange(result.row_count) >= table.row_count)}
    return Preview(result, None, tuple(_append_notices(step, table, result)), added | samples)
