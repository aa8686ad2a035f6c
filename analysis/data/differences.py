"""How a table differs from an earlier one: its rows, columns, kinds and levels."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import islice

import numpy as np

from analysis.core.wording import counted, listed, named, quoted
from analysis.data.identifiers import LEAST_ROWS_TO_JUDGE, subject_rank
from analysis.data.sources import Relabelling
from analysis.data.table import Column, Kind, Table

_MOST_MATCHED = 60  # of a column's new levels and of its vanished ones, the commonest
_LEAST_MISSED = 3  # rows; a level that would have had fewer may be absent by chance
_LIKE_SPELLING = 0.8  # above that of November and December


@dataclass(frozen=True, eq=False)
class LevelChanges:
    """Each count is of rows, with the commonest level first."""

    column: str
    new: Mapping[str, int]
    vanished: Mapping[str, int]  # in the earlier table
    earlier: tuple[str, ...]  # all the levels that it had
    suggested: Mapping[str, str]  # for a new level, the earlier one that it may stand for


@dataclass(frozen=True, eq=False)
class Differences:
    rows_before: int
    rows_now: int
    added: tuple[str, ...] = ()
    vanished: tuple[str, ...] = ()
    kinds: Mapping[str, tuple[Kind, Kind]] = field(default_factory=dict)  # before, and now
    levels: tuple[LevelChanges, ...] = ()

    @property
    def suggested(self) -> Relabelling:
        return {each.column: each.suggested for each in self.levels if each.suggested}

    def carrying(self, earlier: Relabelling) -> Relabelling:
        """The suggestions, with what the user chose for another file wherever that applies."""
        chosen = {}
        for each in self.levels:
            pairs = earlier.get(each.column, {}).items()
            kept = {a: b for a, b in pairs if a in each.new and b in each.earlier}
            if own := {**each.suggested, **kept}:
                chosen[each.column] = own
        return chosen

    def sentences(self) -> Iterator[str]:
        """On all but the levels."""
        rows = counted(self.rows_now, "row")
        same = self.rows_now == self.rows_before
        yield f"{rows}, as before." if same else f"{rows}, against {self.rows_before:,} before."
        for word, names in (("New", self.added), ("Absent", self.vanished)):
            if names:
                yield f"{word} {'column' if len(names) == 1 else 'columns'}: {named(names)}."
        if kinds := [f"{quoted(x)} from {a} to {b}" for x, (a, b) in self.kinds.items()]:
            yield f"Changed kind: {listed(kinds)}."


def _level_counts(column: Column) -> dict[str, int]:
    rows = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
    commonest = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
    return {column.levels[code]: int(rows[code]) for code in commonest}


def _names_its_rows(column: Column) -> bool:
    """Free text or an identifier, in which a new value is no news."""
    present = len(column) - column.missing_count
    hardly_repeats = present >= LEAST_ROWS_TO_JUDGE and column.distinct_count > present / 2
    return column.kind is Kind.TEXT or hardly_repeats or subject_rank(column) > 1


def _plain(level: str) -> str:
    """Without case, accents and spacing. Signs stay, since A+ is not A−."""
    letters = unicodedata.normalize("NFKD", level.casefold())
    return "".join(x for x in letters if not (unicodedata.combining(x) or x.isspace() or x == "_"))


def _likeness(one: str, other: str) -> float:
    short, long = sorted((_plain(one), _plain(other)), key=len)
    if re.findall(r"\d+", short) != re.findall(r"\d+", long):  # such as another month
        return 0.0
    return max(SequenceMatcher(None, short, long).ratio(), _LIKE_SPELLING * long.startswith(short))


def _suggested(
    new: Mapping[str, int], vanished: Mapping[str, int], earlier: Collection[str], growth: float
) -> dict[str, str]:
    """By another spelling of the same word; then among levels of like share, by their names."""
    spellings: dict[str, list[str]] = {}
    for level in earlier:
        spellings.setdefault(_plain(level), []).append(level)
    found = {x: same[0] for x in new if len(same := spellings.get(_plain(x), [])) == 1}
    taken = set(found.values())
    missed = {x: rows * growth for x, rows in vanished.items() if x not in taken}
    pairs = [
        (_likeness(level, old), level, old)
        for level in islice((x for x in new if x not in found), _MOST_MATCHED)
        for old, expected in islice(missed.items(), _MOST_MATCHED)
        if expected >= _LEAST_MISSED
        and abs(math.log(new[level] / expected)) < math.log(1.5) + 2 / math.sqrt(expected)
    ]
    while pairs:
        likeness, level, old = best = max(pairs)
        rivals = [each for each in pairs if each != best and {level, old} & {*each[1:]}]
        if _LIKE_SPELLING <= likeness > max(rivals, default=(0,))[0]:
            found[level] = old
        else:  # these are in doubt, and none may win by the others' going
            rivals = [x for x in pairs if any({*x[1:]} & {*each[1:]} for each in rivals)]
        gone = {best, *rivals}
        pairs = [each for each in pairs if each not in gone]
    return found


def _level_changes(old: Column, new: Column) -> LevelChanges | None:
    if not (old.coded and new.coded) or _names_its_rows(old):
        return None
    before, now = _level_counts(old), _level_counts(new)
    added = {level: rows for level, rows in now.items() if level not in before}
    vanished = {level: rows for level, rows in before.items() if level not in now}
    if not (added or vanished):
        return None
    earlier = tuple(level for level in old.levels if level in before)
    suggested = _suggested(added, vanished, earlier, len(new) / max(len(old), 1))
    return LevelChanges(old.name, added, vanished, earlier, suggested)


def differences(old: Table, new: Table) -> Differences:
    pairs = [(column, new[column.name]) for column in old.columns if column.name in new]
    return Differences(
        old.row_count,
        new.row_count,
        tuple(name for name in new.names if name not in old),
        tuple(name for name in old.names if name not in new),
        {a.name: (a.kind, b.kind) for a, b in pairs if a.kind is not b.kind},
        tuple(filter(None, (_level_changes(*pair) for pair in pairs))),
    )
