"""Lets Cancel work during a library call that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from analysis.core.progress import Progress

_Result = TypeVar("_Result")
_POLL_SECONDS = 0.05


def wait_for(call: Callable[[], _Result], progress: Progress) -> _Result:
    """On Cancel the call is left to finish unheeded, on a thread that does not delay exit."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([future], _POLL_SECONDS).done:
        progress.check()
    return future.result()
