"""Splits delimited text into a grid."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis.core.errors import InputError
from analysis.core.threads import map_on_threads
from analysis.data.reading import limits
from analysis.data.reading.dialect import Dialect, find_dialect
from analysis.data.reading.grid import Cells, Grid
from analysis.data.reading.outcome import Decisions, Topic
from analysis.data.reading.task import Task

_BLOCK = 1 << 22
_PIECE = 8_000_000
_HEAD = 1 << 16
_STAND_IN = "\x1f"  # Arrow needs a separator, and one in ASCII

_Ragged = list[pyarrow.csv.InvalidRow]


def split(text: bytes, encoding: str | None, task: Task) -> tuple[Grid, Decisions]:
    given = task.options.separator
    first_line = text[:1000].decode(errors="ignore").partition("\n")[0].strip()
    dialect = find_dialect(text, "" if first_line in task.options.expected and not given else given)
    mark = dialect.separator if dialect.separator.isascii() and dialect.separator else _STAND_IN
    if not dialect.separator.isascii():
        text = text.replace(dialect.separator.encode(), mark.encode())
    plain = Dialect(mark, dialect.quote, dialect.escape)
    text = _unpadded(text, plain)
    try:
        table, lengths = _parse_ragged(text, plain, task)
    except pa.ArrowInvalid as error:
        _check_quotes(text, plain, 0, task)
        raise InputError("A row of the file is longer than 4 MB, the most that opens.") from error
    if dialect.quote.encode() in text:
        lines = (text.count(b"\n") or text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))
        if len(table) < lines:
            _check_quotes(text, plain, int(np.median(lengths)), task)
    columns = table.columns
    if not dialect.separator.isascii():
        columns = [pc.replace_substring(cells, mark, dialect.separator) for cells in columns]
    if given is None and dialect.separator == " " and len(columns) == 2:
        task.doubt(Topic.SEPARATOR, "The text was split at spaces, but may be a single column.")
    decided = Decisions(encoding=encoding, separator=dialect.separator)
    return Grid([Cells(cells) for cells in columns], lengths), decided


def _unpadded(text: bytes, dialect: Dialect) -> bytes:
    """Without the blanks that align columns, or that hide an opening quote from the parser."""
    mark, quote = f"\\x{ord(dialect.separator):02x}", dialect.quote
    cell = f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"
    if dialect.separator == " ":
        text = text.replace(b"\t", b" ")
        pattern = rf"(?m)(^|\r) +| +(\r|$)|({quote}[^{quote}\r\n]*{quote})|( ) +"
    elif quote.encode() in text and f"{dialect.separator} {quote}".encode() in text:
        pattern = rf"(?m)(^|\r|{mark}) *({cell})()()"
    else:
        return text
    whole = pa.array([text], pa.large_binary())
    return pc.replace_substring_regex(whole, pattern, r"\1\2\3\4")[0].as_py()


def _parse(text: bytes, dialect: Dialect, width: int, ragged: _Ragged) -> Iterator[pa.Table]:
    """The rows of that many cells. The others are added to `ragged`."""
    types = {str(position): pa.string() for position in range(width)}
    for batch in pyarrow.csv.open_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=[*types], block_size=_BLOCK, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=dialect.quote.encode() in text,
            ignore_empty_lines=False,
            invalid_row_handler=lambda row: ragged.append(row) or "skip",  # type: ignore[func-returns-value]
        ),
        pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
    ):
        yield pa.table(batch)


def _parse_ragged(text: bytes, dialect: Dialect, task: Task) -> tuple[pa.Table, np.ndarray]:
    """Every row in its place, filled up to the longest, and the number of cells that each had."""
    ragged: _Ragged = []
    single = sum(map(len, _parse(text[: text.find(b"\n", _HEAD) + 1 or None], dialect, 1, ragged)))
    width = int(np.bincount([row.actual_columns for row in ragged] + [1] * single).argmax())
    limits.check_size(columns=width)
    # Pieces are parsed side by side. A line starts a row if its first quote can only open a cell.
    quote, mark = dialect.quote, re.escape(dialect.separator)
    opens = rf"(?=([^{quote}\n]*{mark})?{quote}[^{quote}{mark}\s])"
    start = re.compile(f"\n{opens}".encode() if quote.encode() in text else b"\n")
    found = (start.search(text, at, at + _HEAD) for at in range(_PIECE, len(text), _PIECE))
    cuts, sizes = sorted({0, len(text), *(x.end() for x in found if x)}), list[int]()

    def parse(span: tuple[int, int]) -> tuple[list[pa.Table], _Ragged]:
        own, odd = [], _Ragged()
        for part in _parse(text[slice(*span)], dialect, width, odd):
            sizes.append(len(part))
            limits.check_size(sum(sizes) - limits.MOST_TITLE_ROWS)
            task.report_rows(len(sizes) * _BLOCK / len(text))
            own.append(part)
        return own, odd

    parts, counts, by_width = [], [], defaultdict(list)
    for own, ragged in map_on_threads(parse, pairwise(cuts), task.progress):
        parts += own
        counts.append(np.full(sum(map(len, own)) + len(ragged), width, np.int16))
        for row in ragged:
            limits.check_size(columns=row.actual_columns)
            counts[-1][row.number - 1] = row.actual_columns
            by_width[row.actual_columns].append(row.text)
    lengths = np.concatenate(counts)
    for count, texts in sorted(by_width.items()):
        task.progress.check()
        parts += _parse("\n".join(texts).encode(), dialect, count, [])
    table = pa.concat_tables(parts, promote_options="default")
    if not by_width:
        return table, lengths
    place = np.argsort(np.argsort(np.where(lengths == width, 0, lengths), kind="stable"))
    runs = np.split(place, np.flatnonzero(np.diff(place) != 1)[:100] + 1)
    # Slices cost nothing, and titles and notes make only a few runs.
    pieces = [table.slice(run[0], len(run)) for run in runs]
    table = pa.concat_tables(pieces) if len(runs) <= 100 else table.take(place)
    return pa.table([cells.fill_null("") for cells in table.columns], table.column_names), lengths


def _check_quotes(text: bytes, dialect: Dialect, width: int, task: Task) -> None:
    """A cell that takes several lines may be the work of a stray quotation mark."""
    mark, quote = re.escape(dialect.separator), dialect.quote
    other, inner = (rf"[^{quote}\\]*+", r"|\\.") if dialect.escape else (f"[^{quote}]*+", "")
    cell = f"{quote}(?<![^{mark}\r\n]{quote}){other}(?:(?:{quote}{quote}{inner}){other})*+"
    cell += f"(?:{quote}( *(?![^{mark}\r\n]))?)?"
    doubt = ""
    for found in re.finditer(cell.encode(), text, re.DOTALL):
        if len(inside := found[0].splitlines()) < 2:
            continue
        marks = [line.count(dialect.separator.encode()) for line in inside]
        joins_rows = 0 < width - 1 <= min([marks[0] + marks[-1], *marks[1:-1]]) and not doubt
        if found[1] is None or joins_rows:
            line = len(text[: found.start() + 1].splitlines())
            doubt = f"Lines {line:,} to {line + len(inside) - 1:,} look like separate rows, but "
        if found[1] is None:
            raise InputError(
                f"A quotation mark ({quote}) on line {line:,} is not closed, "
                "so the rows after it would be lost. Close it or remove it."
            )
    if doubt:
        advice = "quotation marks join them into one. Check the file for stray quotation marks."
        task.doubt(Topic.ROWS, doubt + advice)
