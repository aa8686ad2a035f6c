"""Takes the columns of a pandas DataFrame as those of a typed file."""

from collections.abc import Hashable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from analysis.core.errors import InputError
from analysis.data.reading import names
from analysis.data.reading.stored import Stored, as_text, labelled

# Objects that Arrow converts faithfully. Among dates, it would drop the time of a datetime.
_UNIFORM = {"string", "boolean", "integer", "floating", "mixed-integer-float", "decimal"}
_UNIFORM |= {"datetime", "timedelta", "bytes"}


def column_name(label: Hashable) -> str:
    """The levels of a MultiIndex are joined as the rows of a file's header are."""
    if not isinstance(label, Hashable):
        raise InputError(f"Give a column by its name, and not as a {type(label).__name__}.")
    parts = label if isinstance(label, tuple) else (label,)
    return names.joined([["" if part is None else str(part)] for part in parts])[0]


def _array(name: str, series: pd.Series) -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = as_text(name, _array(name, dtype.categories.to_series())).to_pylist()
        return labelled(series.cat.codes.to_numpy(), levels, bool(dtype.ordered))
    if isinstance(dtype, pd.SparseDtype):
        return _array(name, pd.Series(series.to_numpy()))
    is_mixed = dtype == "object" and pd.api.types.infer_dtype(series.dropna()) not in _UNIFORM
    if not (is_mixed or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype)):
        with suppress(pa.ArrowException, OverflowError):  # complex numbers, or integers too long
            return pa.table([series], [name])[0].combine_chunks()
    return pa.array([str(cell) for cell in series], pa.string(), mask=series.isna().to_numpy())


def frame_columns(frame: pd.DataFrame) -> list[Stored]:
    """Of copies, since Arrow would share memory that the caller may go on to change."""
    if frame.empty:
        raise InputError(f"The DataFrame has no {'columns' if len(frame) else 'rows'}.")
    named = ((column_name(label), series) for label, series in frame.items())
    return [Stored(name, _array(name, series.copy())) for name, series in named]
