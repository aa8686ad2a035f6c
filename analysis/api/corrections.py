"""Correcting a cell from a program."""

from collections.abc import Hashable, Mapping
from numbers import Integral, Real

import numpy as np
import pandas as pd

from analysis.api.arguments import label
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, exact
from analysis.data.reading.frames import column_name
from analysis.data.reading.typed_cell import decimal_mark
from analysis.data.row_identity import agreeing
from analysis.data.table import Column, Kind
from analysis.project.corrections import correct, underlying
from analysis.project.project import Project as State

Row = int | Mapping[Hashable, object]


def _text(value: object, column: Column, decimal: str = ".") -> str:
    if not pd.api.types.is_scalar(value):
        raise InputError(f"A cell holds one value, not {value!r}.")
    if np.all(pd.isna([value])):
        return ""
    if column.kind is Kind.NUMBER and isinstance(value, Real):
        return exact(float(value)).replace(".", decimal)
    return label(value, column.levels)


def _position(state: State, row: Row) -> int:
    if isinstance(row, Mapping):
        columns = [(underlying(state, column_name(name)), value) for name, value in row.items()]
        rows = agreeing(state.source, {x.name: (_text(value, x),) for x, value in columns})
        if len(rows) != 1:
            raise InputError(
                f"{dict(row)!r} must pick one row, but picks {counted(len(rows), 'row')}."
            )
        return int(rows[0])
    if isinstance(row, bool) or not isinstance(row, Integral):
        raise InputError(f"Give the row's position or cells, such as {{'id': 7}}, not {row!r}.")
    return int(row)


def corrected(
    state: State, row: Row, column: Hashable, value: object, was: object = None
) -> tuple[State, list[Notice]]:
    """`row` is a position from 0, or cells that only it has. Text is read as if it were typed."""
    own = underlying(state, name := column_name(column))
    text = _text(value, own, decimal_mark(own, state.first_file.options))
    try:
        position = _position(state, row)
        if was is not None and position not in agreeing(
            state.source, {own.name: (_text(was, own),)}
        ):
            raise InputError(f"That cell no longer holds {was!r}.")
    except InputError as error:
        if was is None:
            raise
        return state, [Notice("not_corrected", f"A correction is passed over. {error}", (name,))]
    after, news = correct(state, position, name, text, Progress())
    return after, [Notice("corrected", each, (name,)) for each in news]
