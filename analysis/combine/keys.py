"""Which rows of two tables have the same key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import exact, quoted
from analysis.data.table import Column, Kind

if TYPE_CHECKING:
    import pandas as pd

NO_KEY = -1
_TEXTS_AT_ONCE = 50_000
_FIRST_UNSURE_NUMBER = 2.0**53  # from here on, several whole numbers are stored as one


@dataclass(frozen=True, eq=False)
class Keys:
    """A code for each row of the table and then of the other, equal where the rows match."""

    codes: np.ndarray
    spellings: np.ndarray  # the same, for the keys exactly as they are written
    own_count: int
    kept_apart: np.ndarray  # the rows that would have been matched loosely, but for a look-alike

    @property
    def own(self) -> np.ndarray:
        return self.codes[: self.own_count]

    @property
    def other(self) -> np.ndarray:
        return self.codes[self.own_count :]

    @property
    def count(self) -> int:
        return int(self.codes.max(initial=NO_KEY)) + 1


def tally(codes: np.ndarray, count: int) -> np.ndarray:
    """The rows of each code, and a last 0, which is what NO_KEY looks up."""
    return np.append(np.bincount(codes + 1, minlength=count + 1)[1:], 0)


def first_rows(codes: np.ndarray, count: int) -> np.ndarray:
    """Of each code; or -1, as also for NO_KEY."""
    rows = np.full(count + 1, len(codes))
    np.minimum.at(rows, codes, np.arange(len(codes)))
    rows[rows == len(codes)] = rows[NO_KEY] = -1
    return rows


def are_unsure(column: Column) -> np.ndarray:
    """Numbers so long that their last digits were lost on reading."""
    if column.kind is not Kind.NUMBER:
        return np.zeros(len(column), bool)
    return np.abs(column.values) >= _FIRST_UNSURE_NUMBER


def loosened(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Without padding or case, and whole numbers without leading zeros or a last `.0`.

    Digits stay text, so that a long identifier keeps all of them.
    """
    texts = texts.str.strip().str.lower()
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFC")
    if (pointed := texts.str.endswith((".0", ".00"))).any():
        texts = texts.mask(pointed, texts.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True))
    if (padded := texts.str.startswith("0") & texts.str.isdigit()).any():
        texts = texts.mask(padded, texts.str.lstrip("0").replace("", "0"))
    return texts


def _comparable(column: Column) -> np.ndarray:
    unsure = are_unsure(column)
    return np.where(unsure, np.nan, column.values) if unsure.any() else column.values


def _factorized(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers hash a third faster as integers."""
    import pandas as pd

    is_whole = values.dtype.kind == "f" and np.array_equal(values, np.rint(values))
    return pd.factorize(values.astype(np.int64) if is_whole else values)


def _as_texts(column: Column) -> tuple[np.ndarray, "pd.Series[str]"]:
    """Each row's place among the distinct texts, and those."""
    import pandas as pd
    import pyarrow as pa

    if column.coded:  # in pieces, since the window waits while Python's texts are copied
        starts = range(0, len(column.levels), _TEXTS_AT_ONCE)
        pieces = [
            pa.array(column.levels[at : at + _TEXTS_AT_ONCE], "large_string") for at in starts
        ]
        return column.values, pd.Series(pa.concat_arrays(pieces), dtype="str")
    codes, numbers = _factorized(_comparable(column))
    if np.all(numbers == np.rint(numbers)):
        return codes, pd.Series(numbers.astype(np.int64), dtype="int64[pyarrow]").astype("str")
    return codes, pd.Series(list(map(exact, numbers)), dtype="str")


def _coded(own: Column, other: Column, is_exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the rows' loosened keys and of their spellings: one array if they agree."""
    import pandas as pd

    if own.kind is other.kind and not own.coded:
        codes = _factorized(np.concatenate([_comparable(own), _comparable(other)]))[0]
        return codes, codes
    if any(each.missing.all() for each in (own, other)):  # a blank column's kind says nothing
        sides = [x.values if x.coded else pd.factorize(x.values)[0] for x in (own, other)]
        codes = np.concatenate(sides)
        return codes, codes
    for dated, plain in ((own, other), (other, own)):
        if dated.kind is Kind.DATE:
            raise InputError(
                f"The key {quoted(dated.name)} holds dates, but {quoted(plain.name)} in the other "
                "table does not. Give them the same kind in the import settings."
            )
    (own_places, own_texts), (other_places, other_texts) = _as_texts(own), _as_texts(other)
    texts = pd.concat([own_texts, other_texts], ignore_index=True)
    compared = texts if is_exact else loosened(texts)
    classes, distinct = pd.factorize(compared.mask(compared == ""))

    def by_row(codes: np.ndarray) -> np.ndarray:
        sides = zip(np.split(codes, [len(own_texts)]), (own_places, other_places), strict=True)
        return np.concatenate([np.append(side, NO_KEY)[places] for side, places in sides])

    codes = by_row(classes)
    if compared.equals(texts):
        return codes, codes
    # Only the texts that differ from the first of their class need a second look.
    usual = texts.array.take(first_rows(classes, len(distinct))[classes])
    odd = np.asarray(usual != texts.array) & (classes != NO_KEY)
    if not odd.any():
        return codes, codes
    spellings = classes.copy()
    spellings[odd] = len(distinct) + pd.factorize(texts[odd])[0]
    return codes, by_row(spellings)


def _together(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One code for several. A key with a missing part is missing."""
    import pandas as pd

    codes = parts[0]
    for part in parts[1:]:
        present = (codes != NO_KEY) & (part != NO_KEY)
        pairs = codes[present].astype(np.int64) * (int(part.max(initial=0)) + 1) + part[present]
        codes = np.full(len(part), NO_KEY)
        codes[present] = pd.factorize(pairs)[0]
    return codes


def match_keys(
    own: Sequence[Column],
    other: Sequence[Column],
    is_exact: bool,
    other_may_repeat: bool,
    progress: Progress,
) -> Keys:
    """A missing key matches nothing.

    Look-alikes such as 007 and 7 are different keys if both tables tell them apart, or if one
    does that has a row for each key. They then match only as they are written.
    """
    parts, size = [], len(own[0])
    for pair in zip(own, other, strict=True):
        progress.check()
        parts.append(_coded(*pair, is_exact))
    codes = _together([loose for loose, _ in parts])
    if all(loose is written for loose, written in parts):
        return Keys(codes, codes, size, np.zeros(len(codes), bool))
    spellings = _together([written for _, written in parts])
    count, spelled = int(codes.max(initial=0)) + 1, int(spellings.max(initial=0)) + 1
    class_of = np.full(spelled + 1, NO_KEY)
    class_of[spellings] = codes
    own_rows, other_rows = (tally(side, spelled) for side in np.split(spellings, [size]))
    own_ways, other_ways = (tally(class_of[rows > 0], count) for rows in (own_rows, other_rows))
    apart = (own_ways > 1) & ((other_ways > 1) | (own_rows.max() == 1))
    if not other_may_repeat:
        apart |= other_ways > 1
    is_shared = (own_rows > 0) & (other_rows > 0)
    kept_apart = (apart & (own_ways > 0) & (other_ways > 0))[codes] & ~is_shared[spellings]
    return Keys(np.where(apart[codes], count + spellings, codes), spellings, size, kept_apart)
