"""Finding text among a table's cells, as a grid shows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.grid import as_numpy, text_array
from analysis.data.table import Column, Kind

_POWERS = np.array([float(10**power) for power in range(23)])  # each is exact
_COULD_BE_IN = {Kind.NUMBER: r"[-+.\de]+|-?i?n?f?", Kind.DATE: r"[-:. \d]+"}


def cell_number(value: float) -> str:
    """In full, unless it has the endless digits of a computed number, such as a logarithm."""
    text = f"{value:.15g}"
    is_endless = len(text.partition(".")[2]) > 9
    return f"{value:.{max(7, len(f'{value:.0f}') + 2)}g}" if is_endless else text


def number_texts(values: np.ndarray) -> pa.Array:
    """`cell_number` of each, some ten times sooner. It does those for which rounding is close."""
    is_whole = (values == np.rint(values)) & (np.abs(values) < 1e15) & (values != 0)
    if is_whole.all():
        return pc.cast(pa.array(values.astype(np.int64)), pa.string())
    is_usual = (np.abs(values) >= 1e-4) & (np.abs(values) < 9e9)  # neither writes an exponent
    usual = np.where(is_usual, values, 1.0)
    size = np.abs(usual)
    exponent = np.floor(np.log10(size)).astype(int)
    beyond = np.abs(size - np.round(size, 9))
    is_endless = (beyond > 0) & (size < 1e5)
    scale = _POWERS[np.where(is_endless, 6, 14) - exponent]
    scaled = usual * scale
    is_close = np.abs(scaled - np.rint(scaled)) > np.where(is_endless, 0.499, 0.35)
    is_close |= is_endless & ((beyond < 1e-13 * size) | (np.abs(usual - 0.5) > 9998))
    texts = pc.cast(pa.array(np.rint(scaled) / scale), pa.string())
    rest = is_close | ~is_usual
    return pc.replace_with_mask(
        texts, pa.array(rest), pa.array(map(cell_number, values[rest].tolist()), pa.string())
    )


def _holding(column: Column, text: str, missing_text: str) -> np.ndarray | None:
    """Per row, whether its cell has the text in it. None if no cell of that kind can."""
    in_missing = text.lower() in missing_text.lower()
    if column.coded:
        texts, codes = text_array(list(column.levels)), column.values
    elif re.fullmatch(_COULD_BE_IN[column.kind], text.lower()):
        encoded = pc.dictionary_encode(pa.array(column.values.view(np.int64)))
        distinct = as_numpy(encoded.dictionary).view(column.values.dtype)
        codes = np.where(column.missing, -1, as_numpy(encoded.indices))
        if column.kind is Kind.NUMBER:
            texts = number_texts(np.where(np.isnan(distinct), 1, distinct))
        else:
            written = pa.array(np.datetime_as_string(distinct, unit="auto"))
            texts = pc.replace_substring(written, "T", " ")
    else:
        return column.missing if in_missing else None
    has_case = text.lower() != text.upper()  # ignoring it takes several times as long
    found = as_numpy(pc.match_substring(texts, text, ignore_case=has_case))
    return np.append(found, in_missing).astype(bool)[codes]


@dataclass(frozen=True, eq=False)
class Matches:
    """They are numbered from 0, along each row and then down."""

    bits: np.ndarray  # per column, a bit for each row on show
    ends: np.ndarray  # per row, how many there are up to its end

    @property
    def count(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0

    def holds(self, row: int, column: int) -> bool:
        return bool(self.bits[column, row // 8] >> (7 - row % 8) & 1)

    def _columns(self, row: int) -> np.ndarray:
        return np.flatnonzero(self.bits[:, row // 8] >> (7 - row % 8) & 1)

    def before(self, row: int, column: int) -> int:
        """How many come before that cell."""
        return int(self.ends[row] - np.count_nonzero(self._columns(row) >= column))

    def cell(self, number: int) -> tuple[int, int]:
        row = int(np.searchsorted(self.ends, number, "right"))
        return row, int(self._columns(row)[number - self.ends[row]])


def find(
    columns: Sequence[Column], rows: np.ndarray, text: str, missing_text: str, progress: Progress
) -> Matches:
    """Anywhere in a cell, whatever the capitals. `rows` are those on show, in their order."""
    bits = np.zeros((len(columns), (len(rows) + 7) // 8), np.uint8)
    counts = np.zeros(len(rows), np.int32)
    for at, column in enumerate(columns):
        progress.report(at / len(columns))
        if (found := _holding(column, text, missing_text)) is not None and found.any():
            found = found[rows]
            bits[at] = np.packbits(found)
            counts += found
    return Matches(bits, np.cumsum(counts, dtype=np.int64))
