"""From what is natural to write in Python to the exact types that a project holds."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted
from analysis.data.reading.frames import column_name

Value = TypeVar("Value")


def several(given: Any) -> list[Any]:
    """One text is one item, and not its letters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def column_names(given: Iterable[Hashable] | Hashable) -> list[str]:
    return list(dict.fromkeys(map(column_name, several(given))))


def label(value: object, levels: Sequence[str] = ()) -> str:
    """The text of a level that is given as a number or a truth."""
    if isinstance(value, bool | np.bool_):
        return next((x for x in levels if x.lower() == str(value).lower()), str(value).upper())
    return exact(float(value)) if isinstance(value, float | np.floating) else str(value)


def _as_declared(value: Any, hint: Any, name: str) -> Any:
    if type(None) in get_args(hint):
        return None if value is None else _as_declared(value, get_args(hint)[0], name)
    if get_origin(hint) is tuple:
        return tuple(_as_declared(each, get_args(hint)[0], name) for each in several(value))
    if isinstance(hint, type) and issubclass(hint, Enum):
        if value not in (options := [each.value for each in hint]):
            expected = listed(options, len(options), "or")
            raise InputError(f"{name} must be {expected}, not {quoted(str(value))}.")
        return hint(value)
    if hint in (int, float, bool):
        is_number = isinstance(value, int | float | np.number | np.bool_)
        if not is_number or (
            hint is not float and not (np.isfinite(value) and hint(value) == value)
        ):
            expected = {int: "a whole number", float: "a number", bool: "True or False"}[hint]
            raise InputError(f"{name} must be {expected}, not {value!r}.")
        return hint(value)
    return label(value) if hint is str else typed(value) if is_dataclass(value) else value


def typed(value: Value) -> Value:
    """A copy of a dataclass in which each field that a user gives has its declared type."""
    given: Any = value
    hints, names = get_type_hints(type(given)), [f.name for f in fields(given) if f.compare]
    return replace(given, **{x: _as_declared(getattr(given, x), hints[x], x) for x in names})
