"""The handle through which a job reports progress and learns that it should stop."""

import numpy as np

from analysis.core.errors import Cancelled


class Progress:
    """Written by the worker and polled by whoever watches it, so it needs no callbacks."""

    def __init__(self) -> None:
        # An array, so that compiled kernels can read it without the GIL.
        self.stop_flag = np.zeros(1, np.uint8)
        self.share: float | None = None
        self.detail = ""
        self.partial: object = None  # an immutable result so far, for a watcher to draw

    @property
    def cancelled(self) -> bool:
        return bool(self.stop_flag[0])

    def cancel(self) -> None:
        self.stop_flag[0] = 1

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def report(self, share: float | None, detail: str = "") -> None:
        """Record how much is done (None if unknown), and stop here if cancelled."""
        self.share, self.detail = share, detail
        self.check()

    def stage(self, index: int, count: int, detail: str) -> "Progress":
        """A handle for one of `count` equal stages of this job."""
        self.report(index / count, detail)
        return _Stage(self, index, count)


class _Stage(Progress):
    def __init__(self, whole: Progress, index: int, count: int) -> None:
        super().__init__()
        self.stop_flag = whole.stop_flag
        self._whole, self._index, self._count = whole, index, count

    def report(self, share: float | None, detail: str = "") -> None:
        self._whole.report((self._index + (share or 0)) / self._count, self._whole.detail)
