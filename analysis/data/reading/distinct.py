"""A column as its distinct values, so that each spelling is interpreted only once."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.progress import Progress
from analysis.data.reading.grid import PADDING, as_numpy, text_array

_SLICE = 20_000


@dataclass(frozen=True)
class Distinct:
    values: pa.Array
    codes: np.ndarray  # each row's position in `values`

    @classmethod
    def of(cls, text: pa.ChunkedArray | pa.Array) -> "Distinct":
        encoded = pc.dictionary_encode(text)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        return cls(encoded.dictionary, as_numpy(encoded.indices))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def rows(self, chosen: np.ndarray) -> int:
        """How many rows hold one of the chosen values."""
        if chosen.all() or not chosen.any():  # without counting
            return len(self.codes) if chosen.any() else 0
        return int(self.counts[chosen].sum())

    def at(self, row: int) -> str:
        return self.values[self.codes[row]].as_py()

    def first(self, chosen: np.ndarray) -> str:
        return self.values[int(chosen.argmax())].as_py()

    def texts(self, chosen: np.ndarray, most: int | None = None) -> list[str]:
        return to_list(self.values.take(np.flatnonzero(chosen)[:most]))

    def markers(self, missing: np.ndarray) -> tuple[str, ...]:
        return tuple(filter(None, self.texts(missing)))

    def spread(self, chosen: np.ndarray, count: int) -> pa.Array:
        """About that many of the chosen values, from all parts of the column."""
        return self.values.take(np.flatnonzero(chosen)[:: int(chosen.sum()) // count + 1])

    def tidied(self) -> "Distinct":
        """Without padding, and with each accented letter spelled one way."""
        values = pc.utf8_trim(self.values, PADDING)
        # Excel is told to keep a code's leading zeros by ="00123".
        if pc.any(pc.starts_with(values, '="')).as_py():
            values = pc.replace_substring_regex(values, '^="([^"]*)"$', r"\1")
        values = map_non_ascii(values, lambda text: unicodedata.normalize("NFC", text))
        if values.equals(self.values):
            return self
        merged = Distinct.of(values)
        return Distinct(merged.values, merged.codes[self.codes])


def matching(values: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Which values match the RE2 pattern from end to end."""
    return as_numpy(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def among(values: pa.Array, texts: list[str] | tuple[str, ...]) -> np.ndarray:
    return as_numpy(pc.is_in(values, text_array(texts)))


def slices(values: pa.Array, progress: Progress | None = None) -> Iterator[pa.Array]:
    """Pieces small enough that neither the window nor Cancel waits for one."""
    for start in range(0, max(len(values), 1), _SLICE):
        if progress:
            progress.check()
        yield values.slice(start, _SLICE)


def to_list(values: pa.Array) -> list[str]:
    return [text for piece in slices(values) for text in as_numpy(piece).tolist()]


def map_non_ascii(values: pa.Array, change: Callable[[str], str]) -> pa.Array:
    special = pc.invert(pc.string_is_ascii(values))
    if not pc.any(special).as_py():
        return values
    changed = [
        text_array([change(text) for text in to_list(piece)])
        for piece in slices(values.filter(special))
    ]
    return pc.replace_with_mask(values, special, pa.concat_arrays(changed))
