"""Spreading a job's independent parts over the processor's cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from analysis.core.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """LEAFWISE_THREADS, or else the number of cores that this process may use."""
    asked = os.environ.get("LEAFWISE_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_threads(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    progress: Progress,
    watch: Callable[[], None] = lambda: None,
    most_threads: int | None = None,
) -> list[Result]:
    """Results come in the order of `items`. While they run, `watch` is called now and then."""

    def run(item: Item) -> Result:
        progress.check()
        return work(item)

    threads = min(thread_count(), most_threads or thread_count())
    with ThreadPoolExecutor(threads, thread_name_prefix="leafwise-part") as pool:
        futures = [pool.submit(run, item) for item in items]
        try:
            while wait(futures, timeout=0.1).not_done:
                watch()
        except KeyboardInterrupt:
            progress.cancel()
            raise
        return [future.result() for future in futures]
