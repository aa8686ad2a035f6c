"""Remembering what is worked out about a column or a table, for as long as that lives."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")


def weak_cache(work: Callable[[Any], Result]) -> Callable[[Any], Result]:
    known: WeakKeyDictionary[Any, Result] = WeakKeyDictionary()

    @wraps(work)
    def cached(key: Any) -> Result:
        if key not in known:
            known[key] = work(key)
        return known[key]

    return cached
