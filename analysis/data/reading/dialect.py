"""Finds how a text file separates and quotes its cells."""

import re
from dataclasses import dataclass
from itertools import dropwhile
from operator import not_

import clevercsv

from analysis.core.errors import InputError
from analysis.core.wording import quoted

_SAMPLE_BYTES = 400_000
_SAMPLE_LINES = 150
_SNIFFED_CHARACTERS = 3000  # detection takes time in proportion
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_NUMBER_WITH_COMMA = re.compile(r"\W{0,3}\d[\d.\s]*(,\d+|(,\d{3})+(\.\d+)?)?\W{0,3}|NA")
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')
EXCEL_HINT = re.compile(r'"?sep=([^\r\n]?)"?[,;\t]*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str  # "" for a single column, and " " for any run of blanks
    quote: str = '"'
    escape: str | None = None


def find_dialect(text: bytes, separator: str | None) -> Dialect:
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise InputError(f"{quoted(separator)} cannot be a separator. Give a single character.")
    lines = [x.decode(errors="ignore") for x in text[:_SAMPLE_BYTES].splitlines() if x.strip()]
    if not lines:
        raise InputError("The file is empty.")
    if separator is None and (hint := EXCEL_HINT.fullmatch(lines[0])):
        separator = hint[1]
    if len(text) > _SAMPLE_BYTES:
        lines = lines[:-1] or lines
    lines = ([x for x in lines if not x.startswith(("# ", "```"))] or lines)[:_SAMPLE_LINES]
    count = max(4, _SNIFFED_CHARACTERS * len(lines) // sum(map(len, lines)))
    sample = "\n".join(lines[:1] + lines[1:][-count:])
    found = clevercsv.Detector().detect(sample, delimiters=[separator] if separator else [*"\t;,|"])
    found = found or clevercsv.dialect.SimpleDialect("", "", "")
    if separator is None:
        bare = _QUOTED.sub("x", "\n".join(lines)).split("\n")
        separator = found.delimiter or ""
        if _is_aligned(bare, separator):
            separator = " "
        elif separator not in bare[0] and _is_inside_values(bare[1:], separator):
            separator = ""
    return Dialect(
        separator,
        # A sample without quotes says nothing of the rest, so the usual quote always stays on.
        "'" if found.quotechar == "'" and '"' not in sample else '"',
        "\\" if found.escapechar == "\\" and '\\"' in sample else None,
    )


def _is_inside_values(lines: list[str], mark: str) -> bool:
    """As in a single column of 1,5 or of Smith, John."""
    if all(_NUMBER_WITH_COMMA.fullmatch(line.strip()) for line in lines):
        return mark == ","
    pieces = [piece for line in lines for piece in line.split(", ")]
    rare = mark not in lines[-1] and 2 * sum(mark in line for line in lines) < len(lines)
    return rare or not any(mark in x or _NUMBER.fullmatch(x.strip()) for x in pieces)


def _is_aligned(lines: list[str], mark: str) -> bool:
    """Whether blanks, and not the mark, part the lines into equally many cells, some numbers."""
    header, *rows = (line.split() for line in lines)
    widths = {len(row) for row in rows}
    if len(widths) != 1 or len(header) < 2 or min(widths) - len(header) not in (0, 1):
        return False
    if mark == "\t":
        uneven = len({*dropwhile(not_, (x.count(mark) for x in lines))}) > 1  # below any title
        if not uneven and not all(re.search(r"\d\.? +-?\d+\.? +\S|\S  +\S", x) for x in lines[1:]):
            return False
    elif mark and mark in lines[0]:
        return False
    columns = zip(*rows, strict=True)
    return any(2 * sum(bool(_NUMBER.fullmatch(x)) for x in cells) > len(rows) for cells in columns)
