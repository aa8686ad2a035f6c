"""Reads Weka's ARFF files, dense or sparse."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.wording import counted, quoted
from analysis.data.reading import limits
from analysis.data.reading.dates import parse_dates
from analysis.data.reading.grid import as_numpy, text_array
from analysis.data.reading.numerals import read_numerals
from analysis.data.reading.outcome import Decisions
from analysis.data.reading.stored import Stored, labelled
from analysis.data.reading.task import Task, shown_cell

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j",
    "EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip
_BATCH_CELLS = 50_000


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    levels: list[str]
    layout: str  # of a date, in Java's notation

    @property
    def numeric(self) -> bool:
        return self.type in ("numeric", "real", "integer")


def read_arff(text: bytes, encoding: str, task: Task) -> tuple[list[Stored], Decisions]:
    lines = _tokenised(text)
    attributes = _read_attributes(lines)
    limits.check_size(columns=len(attributes))
    chunks: list[list[pa.Array]] = [[text_array([])] for _ in attributes]
    count, weighted = 0, False
    while batch := list(islice(lines, _BATCH_CELLS // len(attributes))):
        task.progress.report(None, "Reading rows")
        limits.check_size(count := count + len(batch))
        rows = []
        for number, tokens in batch:
            if len(tokens) > 3 and tokens[-3] == "{":
                tokens, weighted = tokens[:-3], True
            rows.append(_read_row(number, tokens, attributes))
        for column, cells in zip(chunks, zip(*rows, strict=True), strict=True):
            column.append(text_array(cells))
    if weighted:
        task.notice("The weights that the file gives its rows were left out.")
    columns = list(map(_column, attributes, map(pa.concat_arrays, chunks)))
    return columns, Decisions(encoding=encoding)


def _tokenised(text: bytes) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return token


def _read_attributes(lines: Iterator[tuple[int, list[str]]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() != "@attribute":
            continue
        if len(rest) < 2 or rest[1].lower() == "relational":
            raise InputError(f"Line {number:,} declares no column of numbers, dates or labels.")
        while rest[1] == "{" and rest[-1] != "}" and (more := next(lines, None)):
            rest += more[1]
        levels = [_unquoted(token) for token in rest[2:-1]] if rest[1] == "{" else []
        layout = " ".join(map(_unquoted, rest[2:]))
        attributes.append(_Attribute(_unquoted(rest[0]), rest[1].lower(), levels, layout))
    raise InputError("The ARFF file lacks its @attribute lines or its @data line.")


def _read_row(number: int, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] != "{":
        if len(cells) != len(attributes):
            found, declared = counted(len(cells), "value"), counted(len(attributes), "column")
            raise InputError(f"Line {number:,} has {found}, but the file declares {declared}.")
        return cells
    # What a sparse row means by leaving a value out.
    row = [x.levels[0] if x.levels else "0" if x.numeric else None for x in attributes]
    try:
        for position, cell in zip(tokens[1:-1:2], cells[2:-1:2], strict=True):
            row[int(position)] = cell
    except (ValueError, IndexError) as error:
        raise InputError(f"Line {number:,} is not a list of column numbers and values.") from error
    return row


def _date_field(found: re.Match[str]) -> str:
    return found[1] or _JAVA_FIELDS.get(found[0]) or _JAVA_FIELDS.get(found[2], found[0])


def _column(attribute: _Attribute, text: pa.Array) -> Stored:
    if attribute.numeric:
        numbers = read_numerals(text.fill_null("")).point
        array, unfit = pa.array(numbers), np.isnan(numbers)
        unfit &= as_numpy(pc.not_equal(text, "NaN").fill_null(False))
    elif attribute.levels:
        codes = as_numpy(pc.index_in(text, text_array(attribute.levels)).fill_null(-1))
        array, unfit = labelled(codes, attribute.levels), (codes < 0) & as_numpy(text.is_valid())
    elif attribute.type == "date":
        layout = re.sub(r"'([^']*)'|([A-Za-z])\2*", _date_field, attribute.layout) or "ISO8601"
        moments = parse_dates(text.to_pylist(), layout)
        array, unfit = pa.array(moments), np.isnat(moments) & as_numpy(text.is_valid())
    else:
        return Stored(attribute.name, text, is_words=True)
    if unfit.any():
        row = int(unfit.argmax())
        raise InputError(
            f"Row {row + 1:,} of column {quoted(attribute.name)} holds "
            f"{shown_cell(text[row].as_py())}, which its @attribute line does not allow."
        )
    return Stored(attribute.name, array)
