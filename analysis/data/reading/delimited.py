"""Splits delimited text into a grid: by Arrow where it is regular, and row by row where not."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.data.reading import limits
from analysis.data.reading.dialect import Dialect
from analysis.data.reading.grid import Cells, Grid, text_array
from analysis.data.reading.outcome import Remarks, Topic

_HEAD_ROWS = 200  # titles and headers, which are often ragged, lie within these
_BATCH_CELLS = 100_000
_BLOCK = 1 << 22
_NO_SEPARATOR = "\x1f"
_MOST_CELL_CHARACTERS = 1 << 26
SHARE_OF_WORK = 0.4


def split(text: bytes, dialect: Dialect, remarks: Remarks, progress: Progress) -> Grid:
    if not text:
        raise InputError("The file is empty.")
    lines = _count_lines(text, progress)
    quoting = _contains(text, dialect.quote, progress)
    if not quoting:
        limits.check_rows(lines - _HEAD_ROWS)
    csv.field_size_limit(_MOST_CELL_CHARACTERS)
    # Arrow would not see a quote that follows a space as one.
    spaced = dialect.separator == " " or (
        quoting
        and _contains(text, f"{dialect.separator or _NO_SEPARATOR} {dialect.quote}", progress)
    )
    records = _Records(text, dialect, spaced, remarks)
    rows = iter(records)
    builder = _Builder()
    builder.add_rows(list(islice(rows, _HEAD_ROWS)))
    if records.line < lines and not spaced and dialect.separator.isascii():
        rest = pa.py_buffer(text).slice(records.offset)
        width = int(np.bincount(builder.lengths[0][_HEAD_ROWS // 2 :]).argmax())
        batches = _regular_batches(rest, dialect, width, lines - records.line, progress)
        if batches is not None:
            for batch in batches:
                builder.add_columns(batch.columns, np.full(len(batch), width, np.int16))
            return builder.grid()
    while more := list(islice(rows, _BATCH_CELLS // max(len(builder.chunks), 1))):
        progress.report(SHARE_OF_WORK * records.offset / len(text), "Reading rows")
        builder.add_rows(more)
    return builder.grid()


def _contains(text: bytes, part: str, progress: Progress) -> bool:
    for start in range(0, len(text), _BLOCK):
        progress.check()
        if text.find(part.encode(), start, start + _BLOCK + 8) >= 0:
            return True
    return False


def _count_lines(text: bytes, progress: Progress) -> int:
    codes, count = np.frombuffer(text, np.uint8), 0
    for start in range(0, len(codes), _BLOCK):
        progress.check()
        block = codes[start : start + _BLOCK + 1]
        feeds, returns = block == ord("\n"), block == ord("\r")
        returns[:-1] &= ~feeds[1:]
        count += int(np.count_nonzero((feeds | returns)[:_BLOCK]))
    return count + (not text.endswith((b"\n", b"\r")))


def _regular_batches(
    text: pa.Buffer, dialect: Dialect, width: int, lines: int, progress: Progress
) -> list[pa.RecordBatch] | None:
    """None unless each line is one row of that width, so that no quote can have swallowed any."""
    names = [str(position) for position in range(max(width, 1))]
    batches, rows = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator or _NO_SEPARATOR,
                quote_char=dialect.quote,
                escape_char=dialect.escape or False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        ):
            batches.append(batch)
            rows += len(batch)
            limits.check_rows(rows)
            progress.report(SHARE_OF_WORK * rows / lines, "Reading rows")
    except pa.ArrowInvalid:
        return None
    return batches if rows == lines else None


class _Records:
    """The rows of a text, with a check on each one that takes more than a line."""

    def __init__(self, text: bytes, dialect: Dialect, skip_spaces: bool, remarks: Remarks) -> None:
        self._text, self._dialect, self._remarks = text, dialect, remarks
        self._separator = dialect.separator or _NO_SEPARATOR
        self._lines: list[str] = []
        self.line = self.offset = 0
        self._skip_spaces = skip_spaces
        self._doubted = False

    def __iter__(self) -> Iterator[list[str]]:
        try:
            for row in self._reader(self._feed(), strict=False):
                if len(self._lines) > 1:
                    self._check_quotes(row)
                self._lines.clear()
                limits.check_columns(len(row))
                yield row
        except csv.Error as error:
            raise self._unclosed() from error

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self._separator,
            quotechar=self._dialect.quote,
            escapechar=self._dialect.escape,
            skipinitialspace=self._skip_spaces,
            strict=strict,
        )

    def _feed(self) -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(self._text), "utf-8", newline=""):
            self.line += 1
            self.offset += len(line) if line.isascii() else len(line.encode())
            if self._separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            self._lines.append(line)
            yield line

    def _check_quotes(self, row: list[str]) -> None:
        padded_end = re.compile(
            f"(?<={self._dialect.quote}) +(?={re.escape(self._separator)}|\r?$)"
        )
        lines = (
            self._lines if self._separator == " " else [padded_end.sub("", x) for x in self._lines]
        )
        list(self._reader(iter(lines), strict=True))
        whole = len(row) - 1
        if whole and not self._doubted and all(x.count(self._separator) >= whole for x in lines):
            self._doubted = True
            self._remarks.doubt(
                Topic.ROWS,
                f"Lines {self._first_line:,} to {self.line:,} look like separate rows, but "
                "quotation marks join them into one. Check the file for stray quotation marks.",
            )

    @property
    def _first_line(self) -> int:
        return self.line - len(self._lines) + 1

    def _unclosed(self) -> InputError:
        return InputError(
            f"A quotation mark ({self._dialect.quote}) on line {self._first_line:,} is not closed, "
            "so the rows after it would be lost. Close it or remove it."
        )


class _Builder:
    """Gathers batches of differing widths, filling up the narrow ones."""

    def __init__(self) -> None:
        self.chunks: list[list[pa.Array]] = []
        self.lengths: list[np.ndarray] = []
        self._height = 0

    def add_rows(self, rows: list[list[str]]) -> None:
        columns = [text_array(column) for column in zip_longest(*rows, fillvalue="")]
        self.add_columns(columns, np.array([len(row) for row in rows], np.int16))

    def add_columns(self, columns: list[pa.Array], lengths: np.ndarray) -> None:
        while len(self.chunks) < len(columns):
            self.chunks.append([pa.repeat("", self._height)])
        for chunks, column in zip_longest(self.chunks, columns):
            chunks.append(pa.repeat("", len(lengths)) if column is None else column)
        self.lengths.append(lengths)
        self._height += len(lengths)
        limits.check_rows(self._height - _HEAD_ROWS)

    def grid(self) -> Grid:
        columns = [Cells(pa.chunked_array(chunks, pa.string())) for chunks in self.chunks]
        return Grid(columns, np.concatenate(self.lengths))
