"""Running the steps of a job so that it ends within a time limit."""

import time
from collections.abc import Callable
from typing import TypeVar

from analysis.core.errors import Cancelled
from analysis.core.progress import Progress
from analysis.core.threads import map_on_threads

USUAL_SECONDS = 60
Result = TypeVar("Result")


class TimeLimit:
    """It starts when it is made. A step is stopped just as Cancel would stop it."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.seconds, self._clock, self._started = seconds, clock, clock()

    @property
    def used(self) -> float:
        return self._clock() - self._started

    @property
    def left(self) -> float:
        return self.seconds - self.used

    def run(
        self, title: str, seconds: float, work: Callable[[Progress], Result], progress: Progress
    ) -> Result | None:
        """None if `work` did not end in that many seconds. The job's own Cancel is raised."""
        own, end = Progress(), self.used + seconds

        def watch() -> None:
            progress.share = min(self.used / self.seconds, 1)
            progress.detail = f"{title}, {max(self.left, 0):,.0f} s left"
            if progress.cancelled or self.used >= end:
                own.cancel()

        watch()
        try:
            return map_on_threads(work, [own], own, watch)[0]
        except Cancelled:
            progress.check()
            return None
