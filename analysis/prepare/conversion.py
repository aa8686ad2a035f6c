"""Turning a column of one kind into another."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted
from analysis.data.table import MISSING_CODE, Column, Kind, date_text


def as_category(column: Column) -> Column:
    """Numbers and dates become levels in their own order."""
    if column.coded:
        return replace(column, kind=Kind.CATEGORY)
    missing = column.missing
    distinct = np.unique(column.values[~missing])
    codes = np.where(missing, MISSING_CODE, np.searchsorted(distinct, column.values))
    levels = map(exact if column.kind is Kind.NUMBER else date_text, distinct)
    return Column(column.name, Kind.CATEGORY, codes.astype(np.int32), tuple(levels))


def _number_in(level: str) -> float | None:
    try:
        return float(level)
    except ValueError:
        return None


def numbers_or_missing(column: Column) -> Column:
    """A label that is no number becomes missing."""
    if column.kind is Kind.NUMBER:
        return column
    if not column.coded:
        raise InputError(f"{quoted(column.name)} holds dates, which cannot become numbers.")
    numbers = np.array([*map(_number_in, column.levels), None], float)
    return Column(column.name, Kind.NUMBER, numbers[column.values])


def as_number(column: Column) -> Column:
    if refused := [quoted(level) for level in column.levels if _number_in(level) is None]:
        raise InputError(
            f"{quoted(column.name)} cannot become a number: it holds {listed(refused, 4)}."
        )
    return numbers_or_missing(column)


def recoded(column: Column, levels: tuple[str, ...]) -> np.ndarray:
    """The rows' positions in `levels`; MISSING_CODE where missing or not among them."""
    column = as_category(column)
    if column.levels == levels:
        return column.values
    position = {level: code for code, level in enumerate(levels)}
    look_up = [*(position.get(level, MISSING_CODE) for level in column.levels), MISSING_CODE]
    return np.array(look_up, np.int32)[column.values]


def relabelled(column: Column, labels: Mapping[str, str]) -> Column:
    """With some values read as others. Codes that are numbers stay numbers."""
    labelled = as_category(column)
    new = [labels.get(level, level) for level in labelled.levels]
    position = {level: code for code, level in enumerate(dict.fromkeys(new))}
    codes = np.array([*map(position.get, new), MISSING_CODE], np.int32)[labelled.values]
    changed = replace(labelled, values=codes, levels=tuple(position))
    return as_number(changed) if column.kind is Kind.NUMBER else replace(changed, kind=column.kind)
