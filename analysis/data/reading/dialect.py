"""Finds how a text file separates and quotes its cells."""

import re
from dataclasses import dataclass

import clevercsv

from analysis.core.errors import InputError
from analysis.core.wording import quoted

_SAMPLE_BYTES = 400_000
_SAMPLE_LINES = 150
_SNIFFED_CHARACTERS = 12_000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_NUMBER_WITH_COMMA = re.compile(r"\W{0,3}\d[\d.\s]*(,\d+|(,\d{3})+(\.\d+)?)?\W{0,3}|NA")
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str  # "" for a single column
    quote: str = '"'
    escape: str | None = None


def find_dialect(text: bytes, separator: str | None) -> Dialect:
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise InputError(f"{quoted(separator)} cannot be a separator. Give a single character.")
    if separator is None and (hint := _EXCEL_HINT.match(text)):
        separator = hint[1].decode(errors="ignore")
    lines = _sample(text)
    candidates = _candidates(lines) if separator is None else [separator]
    if not any(candidates):
        return Dialect("")
    sample = "\n".join(lines)
    single_quoted = '"' not in sample and re.search(r"(?m)(^|[,;\t|])'[^'\n]+'([,;\t|]|$)", sample)
    if len(candidates) == 1 and not single_quoted and '\\"' not in sample:
        return Dialect(candidates[0])
    found = clevercsv.Detector().detect(_shortened(lines), delimiters=candidates)
    if found is None or found.delimiter not in candidates:
        return Dialect(candidates[0])
    return Dialect(
        found.delimiter,
        # A sample without quotes says nothing of the rest, so the usual quote always stays on.
        "'" if single_quoted and found.quotechar == "'" else '"',
        "\\" if found.escapechar == "\\" and '\\"' in sample else None,
    )


def is_excel_hint(row: list[str]) -> bool:
    """Excel's `sep=;` line, once split into cells."""
    return re.fullmatch(r"(?i)sep=.?", "".join(row)) is not None


def _sample(text: bytes) -> list[str]:
    lines = text[:_SAMPLE_BYTES].splitlines()
    if len(text) > _SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    filled = [
        line.replace(b"\0", b"").decode(errors="ignore") for line in lines if line.strip(b" \t\0")
    ]
    uncommented = [line for line in filled if not line.startswith(("# ", "```", "sep="))]
    return (uncommented if len(uncommented) > 1 else filled)[:_SAMPLE_LINES]


def _shortened(lines: list[str]) -> str:
    """Detection takes time in proportion to the sample."""
    count = _SNIFFED_CHARACTERS * len(lines) // sum(map(len, lines))
    return "\n".join(lines if count >= len(lines) else lines[:1] + lines[1:][-max(count, 1) :])


def _candidates(lines: list[str]) -> list[str]:
    """Left to choose freely, the detector splits single columns at spaces and decimal commas."""
    if not lines:
        return []
    bare = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])', "x", "\n".join(lines)).split("\n")
    share = {mark: sum(mark in line for line in bare) / len(bare) for mark in "\t;,|"}
    if "," not in bare[0] and _commas_are_inside(bare[1:]):
        share[","] = 0
    most = max(share.values())
    spaced = _is_spaced(bare)
    if most > 0.5 and not (spaced and not any(mark in bare[0] for mark in share)):
        common = [mark for mark in share if share[mark] >= 0.9 * most]
        # Commas are common inside cells, but tabs and semicolons on every line are no accident.
        steady = [mark for mark in "\t;" if share[mark] == 1 == len({x.count(mark) for x in bare})]
        return steady or common
    if spaced:
        return [" "]
    # Long titles or short rows thin the separator out; the header or the last rows still have it.
    return [
        mark
        for mark in share
        if share[mark]
        and (mark in bare[0] or (len(bare) > 3 and all(mark in x for x in bare[-3:])))
    ]


def _commas_are_inside(lines: list[str]) -> bool:
    """As in a single column of 1,5 or of Smith, John."""
    if all(_NUMBER_WITH_COMMA.fullmatch(line.strip()) for line in lines):
        return True
    pieces = [piece for line in lines for piece in line.split(", ")]
    return not any("," in piece or _NUMBER.fullmatch(piece.strip()) for piece in pieces)


def _is_spaced(lines: list[str]) -> bool:
    """Whether blanks part the lines into equally many cells, with numbers among them."""
    header, *rows = (line.split() for line in lines)
    widths = {len(row) for row in rows}
    if len(widths) != 1 or len(header) < 2 or min(widths) - len(header) not in (0, 1):
        return False
    return any(
        sum(bool(_NUMBER.fullmatch(cell)) for cell in column) > len(column) / 2
        for column in zip(*rows, strict=True)
    )
