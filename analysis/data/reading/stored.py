"""Columns whose type the file itself records, as in Parquet, SPSS or R."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.wording import exact, quoted
from analysis.data.reading.distinct import Distinct, slices, to_list
from analysis.data.reading.grid import Cells, as_numpy, text_array
from analysis.data.reading.kinds import read_cells
from analysis.data.reading.names import tidy
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER
from analysis.data.reading.options import MISSING_MARKERS
from analysis.data.reading.outcome import ColumnDecision, Topic
from analysis.data.reading.task import ColumnReading, ColumnTask, shown_cell
from analysis.data.table import DATE_TYPE, MISSING_CODE, Column, Kind

_MOST_UNLABELLED = 10


@dataclass(frozen=True)
class Stored:
    """A column as an Arrow array. A dictionary array is a category with its order of levels."""

    name: str
    array: pa.Array
    description: str = ""
    labels: Mapping[Any, str] = field(default_factory=dict)  # of its values
    ordered: bool = False
    is_words: bool = False  # declared to be, even if they look like numbers


def labelled(codes: np.ndarray, levels: list[str], ordered: bool = False) -> pa.Array:
    """A category of positions in `levels`, negative for missing."""
    indices = pa.array(codes.astype(np.int32), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, text_array(levels), ordered=ordered)


def read_stored(task: ColumnTask, stored: Stored) -> ColumnReading:
    wanted, array, codes = task.wanted, stored.array, _levels_of_codes(task, stored)
    if getattr(array.type, "tz", None) not in (None, "UTC", "GMT"):
        task.notice("times were moved to UTC.")
    if pa.types.is_duration(array.type):
        task.notice("durations are in seconds.")
    if codes:
        positions = pc.index_in(array, pa.array(list(codes), array.type)).fill_null(-1)
        array = labelled(as_numpy(positions), list(codes.values()), stored.ordered)
    column = typed(task.name, array)
    if column is None or wanted.kind not in (None, column.kind) or task.trained.levels:
        if wanted.kind is None and _is_long_integer(array):
            task.options = task.options.with_column(task.name, kind=Kind.TEXT)
        numbers = column.values if column is not None and column.kind is Kind.NUMBER else None
        cells = Cells(pa.chunked_array([as_text(task.name, array)]), numbers)
        reading = read_cells(task, cells, stored.is_words)
    else:
        marked = set(task.options.markers) - set(MISSING_MARKERS)
        na_is_missing = bool(wanted.na_is_missing) if "NA" in column.levels else None
        column = _without_levels(column, marked | ({"NA"} if na_is_missing else set()))
        reading = ColumnReading(column, ColumnDecision(task.name, column.kind, na_is_missing))
    spelling = replace(reading.column.spelling, codes=tuple((_spelled(x), codes[x]) for x in codes))
    return replace(reading, column=replace(reading.column, spelling=spelling))


def _spelled(code: float | str) -> str:
    return code if isinstance(code, str) else exact(code)


def _levels_of_codes(task: ColumnTask, stored: Stored) -> dict[Any, str]:
    """Empty unless the labels describe the column: an age with 99 as "refused" stays a number."""
    if not stored.labels or task.wanted.kind is Kind.NUMBER:
        return {}
    found, known = sorted(stored.array.unique().drop_null().to_pylist()), task.trained.levels
    uses = Counter(map(tidy, stored.labels.values()))
    labels = {code: tidy(stored.labels.get(code, "")) for code in found}
    # The middle points of a scale often have a mere dot.
    labels = {x: text for x, text in labels.items() if text.strip(". -" if uses[text] > 1 else "")}
    if known and set(known).isdisjoint(labels.values()) and not task.trained.spelling.codes:
        return {}
    if not known and len({*found} - {*labels, ""}) > min(_MOST_UNLABELLED, len(labels)):
        task.notice("few values have labels, so the values were kept.")
        return {}
    shared = {x: text for x, text in labels.items() if uses[text] > 1 and text not in known}
    if shared and task.wanted.kind is None:
        label = shown_cell(min(shared.values()))
        task.doubt(Topic.KIND, f"several codes have the label {label}. They were kept apart.")
    labels |= {code: f"{text} ({_spelled(code)})" for code, text in shared.items()}
    return {code: labels.get(code) or _spelled(code) for code in found}


def _with_offsets(times: pa.Array) -> pa.Array:
    """As Arrow writes them, but by Python's zones: on Windows, Arrow may not find the system's."""
    zoned = times.to_pandas().dt
    local = zoned.tz_localize(None)
    codes, offsets = (local - zoned.tz_convert(None)).dt.total_seconds().fillna(0).factorize()
    written = (f"{'-+'[x > 0]}{abs(x) // 3600:02.0f}{abs(x) // 60 % 60:02.0f}" for x in offsets)
    endings = text_array([each.replace("-0000", "Z") for each in written])
    return pc.binary_join_element_wise(pa.array(local).cast(pa.string()), endings.take(codes), "")


def as_text(name: str, array: pa.Array) -> pa.Array:
    if pa.types.is_boolean(array.type):
        array = pc.if_else(array, "TRUE", "FALSE")
    elif pa.types.is_floating(array.type):
        array = pa.array(as_numpy(pc.cast(array, pa.float64())), from_pandas=True)
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 1e16))
        # Arrow would write a policy number of eleven digits with an exponent.
        figures = pc.cast(pc.cast(pc.if_else(whole, array, None), pa.int64()), pa.string())
        array = pc.coalesce(figures, pc.cast(array, pa.string()))
    elif pa.types.is_timestamp(array.type) and array.type.tz:
        array = _with_offsets(array)
    elif pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        array = pa.concat_arrays(
            text_array([None if cell is None else str(cell) for cell in piece.to_pylist()])
            for piece in slices(array)
        )
    try:
        return pc.cast(array, pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        unfit = f"Column {quoted(name)} holds {array.type} values, not numbers, dates or text."
        raise InputError(f"{unfit} Save the table without it.") from error


def _is_long_integer(array: pa.Array) -> bool:
    whole = pa.types.is_integer(array.type) or (
        pa.types.is_decimal(array.type) and array.type.scale == 0
    )
    ends = pc.min_max(array).as_py().values() if whole else ()
    return any(abs(end or 0) > LARGEST_EXACT_INTEGER for end in ends)


def typed(name: str, array: pa.Array) -> Column | None:
    """None for what has to be read from its text."""
    type_ = array.type
    if pa.types.is_dictionary(type_):
        labels = Distinct.of(as_text(name, array.dictionary)).tidied()
        positions = as_numpy(pc.cast(array.indices, pa.int32()).fill_null(MISSING_CODE))
        codes = np.append(labels.codes, MISSING_CODE).astype(np.int32)[positions]
        column = Column(name, Kind.CATEGORY, codes, tuple(to_list(labels.values)), type_.ordered)
        return _without_levels(column, {""})
    if pa.types.is_timestamp(type_) or pa.types.is_date(type_):
        return Column(name, Kind.DATE, as_numpy(array).astype(DATE_TYPE))
    if pa.types.is_duration(type_):
        return Column(name, Kind.NUMBER, as_numpy(array) / np.timedelta64(1, "s"))
    if _is_long_integer(array):
        return None
    if pa.types.is_decimal(type_) or pa.types.is_float32(type_):
        # By way of the digits, so that 0.1 stays 0.1 and does not become 0.10000000149.
        array = pc.cast(array, pa.string())
    elif not (pa.types.is_integer(type_) or pa.types.is_floating(type_)):
        return None
    return Column(name, Kind.NUMBER, as_numpy(pc.cast(array, pa.float64())))


def _without_levels(column: Column, dropped: set[str]) -> Column:
    kept = np.array([level not in dropped for level in column.levels], bool)
    if kept.all():
        return column
    codes = np.append(np.where(kept, np.cumsum(kept) - 1, MISSING_CODE), MISSING_CODE)
    levels = tuple(level for level in column.levels if level not in dropped)
    return replace(column, values=codes.astype(np.int32)[column.values], levels=levels)
