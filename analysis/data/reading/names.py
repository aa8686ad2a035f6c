"""Makes unique, readable column names of header rows."""

import unicodedata
from collections.abc import Sequence

from analysis.core.wording import listed, numbered, quoted
from analysis.data.reading.grid import PADDING
from analysis.data.reading.task import Task


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name.strip(PADDING)).split())


def joined(header: Sequence[Sequence[str]]) -> list[str]:
    """One name per column from several rows, with each group's name carried over its columns."""
    rows = [[tidy(cell) for cell in row] for row in header]
    original = [list(row) for row in rows]
    for level, row in enumerate(rows[:-1]):
        for position in range(1, len(row)):
            starts_group = any(above[position] for above in original[:level])
            named_below = any(below[position] for below in original[level + 1 :])
            if not row[position] and named_below and not starts_group:
                row[position] = row[position - 1]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*rows, strict=True)]


def unique(names: Sequence[str], task: Task) -> list[str]:
    """A made-up name never takes that of another column."""
    taken, result, renamed = set(names), dict[str, None](), []
    for position, name in enumerate(names, 1):
        chosen = name
        if not name or name in result:
            chosen = next(x for x in numbered(name or f"Column {position}") if x not in taken)
            if name:
                renamed.append(quoted(chosen))
        taken.add(chosen)
        result[chosen] = None
    if renamed:
        task.notice(f"Repeated column names were numbered: {listed(renamed)}.")
    return list(result)
