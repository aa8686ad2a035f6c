"""Correcting a cell from a program."""

from collections.abc import Hashable
from numbers import Integral, Real

import pandas as pd

from analysis.api.arguments import label
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import exact
from analysis.data.reading.frames import column_name
from analysis.data.reading.typed_cell import decimal_mark
from analysis.data.table import Kind
from analysis.project.corrections import correct, underlying
from analysis.project.project import Project as State


def corrected(
    state: State, row: int, column: Hashable, value: object
) -> tuple[State, list[Notice]]:
    """`row` is a position from 0. Text is read as if it were typed, and None is missing."""
    if isinstance(row, bool) or not isinstance(row, Integral):
        raise InputError(f"The row must be a position from 0, not {row!r}.")
    if not pd.api.types.is_scalar(value):
        raise InputError(f"A cell takes one value, not {value!r}.")
    name = column_name(column)
    own = underlying(state, name)
    if pd.isna(value):  # type: ignore[call-overload]
        text = ""
    elif own.kind is Kind.NUMBER and isinstance(value, Real):
        text = exact(float(value)).replace(".", decimal_mark(own, state.first_file.options))
    else:
        text = label(value, own.levels)
    after, news = correct(state, int(row), name, text, Progress())
    return after, [Notice("corrected", each, (name,)) for each in news]
