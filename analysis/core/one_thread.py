"""Threads add up their shares in varying order, which changes a sum's last digits."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _blas_limit = threading.Lock(), ExitStack()
_holders = 0


@cache
def _pools(api: str) -> Any:
    """Only libraries that are loaded can be controlled."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    if api == "openmp":
        import sklearn.cluster  # noqa: F401
    return ThreadpoolController().select(user_api=api)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so of overlapping jobs the last one lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _blas_limit.enter_context(_pools("blas").limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _blas_limit.close()


@contextmanager
def one_thread() -> Iterator[None]:
    """For scikit-learn, which uses OpenMP too. That limit is the calling thread's own."""
    with one_blas_thread(), _pools("openmp").limit(limits=1):
        yield
