"""Keeps an error in a method that Qt calls, such as paintEvent, from ending the process.

Python 3.11 makes the object of some built-in exceptions, such as that of `[][0]`, only when
something catches it, and PySide6 6.12 reads that object without checking. So every override
catches, and raises again. Python 3.12 and 3.13 make it at once, do not crash, and are left alone.
"""

import sys
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from PySide6.QtCore import QObject


def _catching(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def override(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except BaseException:
            raise

    return override


def _guard(subclass: type) -> None:
    if subclass.__module__.startswith("PySide6"):
        return
    from_qt = [base for base in subclass.__mro__ if base.__module__.startswith("PySide6")]
    for name, method in list(vars(subclass).items()):
        is_own = isinstance(method, FunctionType) and not name.startswith("_")
        if is_own and any(hasattr(base, name) for base in from_qt):
            setattr(subclass, name, _catching(method))


def guard_overrides() -> None:
    """In every class that is derived from QObject from now on."""
    if sys.version_info < (3, 12):
        setattr(QObject, "__init_subclass__", classmethod(_guard))  # noqa: B010
