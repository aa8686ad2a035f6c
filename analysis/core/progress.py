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
