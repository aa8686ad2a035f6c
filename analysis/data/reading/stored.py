"""Columns whose type the file itself records, as in Parquet, SPSS or R."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.reading.column_reading import ColumnReading, ColumnTask
from analysis.data.reading.distinct import Distinct, among, slices, to_list
from analysis.data.reading.grid import Cells, as_numpy, text_array
from analysis.data.reading.kinds import read_cells
from analysis.data.reading.levels import text_column
from analysis.data.reading.numerals import LARGEST_EXACT_INTEGER
from analysis.data.reading.options import MISSING_MARKERS
from analysis.data.reading.outcome import ColumnDecision
from analysis.data.table import DATE_TYPE, MISSING_CODE, Column, Kind


@dataclass(frozen=True)
class Stored:
    """A column as an Arrow array. A dictionary array is a category with its order of levels."""

    name: str
    array: pa.Array
    codes: np.ndarray | None = None  # the numbers behind value labels


def labelled(codes: np.ndarray, levels: list[str], ordered: bool = False) -> pa.Array:
    """A category of positions in `levels`, negative for missing."""
    indices = pa.array(codes.astype(np.int32), mask=codes < 0)
    return pa.DictionaryArray.from_arrays(indices, text_array(levels), ordered=ordered)


def read_stored(task: ColumnTask, stored: Stored) -> ColumnReading:
    wanted = task.wanted
    if wanted.kind is Kind.NUMBER and stored.codes is not None:
        stored = Stored(stored.name, pa.array(stored.codes))
    column = _typed(task.name, stored.array)
    if column is not None and wanted.kind in (None, column.kind) and not task.known_levels:
        has_na = "NA" in column.levels
        if column.coded:
            marked = set(task.options.markers) - set(MISSING_MARKERS)
            column = _without_levels(column, marked | ({"NA"} if wanted.na_is_missing else set()))
        na_is_missing = bool(wanted.na_is_missing) if has_na else None
        return ColumnReading(column, ColumnDecision(task.name, column.kind, na_is_missing))
    numbers = column.values if column is not None and column.kind is Kind.NUMBER else None
    cells = Cells(pa.chunked_array([as_text(task.name, stored.array)]), numbers)
    if wanted.kind is None and _is_long_integer(stored.array):
        task = replace(
            task, options=task.options.with_column(task.name, replace(wanted, kind=Kind.TEXT))
        )
    return read_cells(task, cells)


def original_of(name: str, stored: Stored) -> Column:
    column = _typed(name, stored.array)
    if column is not None:
        return column
    distinct = Distinct.of(as_text(name, stored.array))
    return text_column(name, distinct, ~among(distinct.values, [""]))


def as_text(name: str, array: pa.Array) -> pa.Array:
    if pa.types.is_boolean(array.type):
        array = pc.if_else(array, "TRUE", "FALSE")
    elif pa.types.is_floating(array.type):
        array = pa.array(as_numpy(pc.cast(array, pa.float64())), from_pandas=True)
        whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 1e16))
        # Arrow would write a policy number of eleven digits with an exponent.
        figures = pc.cast(pc.cast(pc.if_else(whole, array, None), pa.int64()), pa.string())
        array = pc.coalesce(figures, pc.cast(array, pa.string()))
    elif pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        array = pa.concat_arrays(
            text_array([None if cell is None else str(cell) for cell in piece.to_pylist()])
            for piece in slices(array)
        )
    try:
        return pc.cast(array, pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"Column {quoted(name)} holds {array.type} values, which are no numbers, dates or "
            "text. Save the table without it."
        ) from error


def _is_long_integer(array: pa.Array) -> bool:
    whole = pa.types.is_integer(array.type) or (
        pa.types.is_decimal(array.type) and array.type.scale == 0
    )
    ends = pc.min_max(array).as_py().values() if whole else ()
    return any(abs(end or 0) > LARGEST_EXACT_INTEGER for end in ends)


def _typed(name: str, array: pa.Array) -> Column | None:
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
