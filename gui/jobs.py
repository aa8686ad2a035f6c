"""The only place where the window starts threads."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from gui.user_folder import log, log_path


@dataclass(eq=False)
class Job:
    title: str  # empty for work that the status bar does not show
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[str], None]
    essential: bool = False  # it writes a file, so closing waits for it rather than stopping it
    progress: Progress = field(default_factory=Progress)
    started: float = field(default_factory=time.monotonic)


def explain(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    log.error("Unexpected error", exc_info=error)
    cause = (
        "There is not enough memory for that"
        if isinstance(error, MemoryError)
        else "Leafwise met an error that it did not expect"
    )
    return f"{cause}. Your project is unchanged. The details are in {log_path()}"


class Jobs(QObject):
    """Results arrive on the window's thread. Those of a cancelled job are dropped."""

    changed = Signal()
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._threads: dict[Job, threading.Thread] = {}
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, job: Job) -> Job:
        self._threads[job] = threading.Thread(target=self._run, args=(job,), name="leafwise-job")
        self.running.append(job)
        self._threads[job].start()
        self.changed.emit()
        return job

    def _run(self, job: Job) -> None:
        result = failure = None
        try:
            result = job.work(job.progress)
        except Cancelled:
            pass
        except Exception as error:
            failure = explain(error)
        self._ended.emit(job, result, failure)

    def _deliver(self, job: Job, result: object, failure: str | None) -> None:
        self._threads.pop(job).join()
        if job not in self.running:
            return
        self.running.remove(job)
        try:
            if failure is None:
                job.done(result)
            else:
                job.failed(failure)
        finally:
            self.changed.emit()

    def cancel(self, job: Job) -> None:
        job.progress.cancel()
        if job in self.running:
            self.running.remove(job)
            self.changed.emit()

    @property
    def titled(self) -> list[Job]:
        return [job for job in self.running if job.title]

    def cancel_latest(self) -> None:
        for job in self.titled[-1:]:
            self.cancel(job)

    def cancel_all(self) -> None:
        for job in [job for job in self.running if not job.essential]:
            self.cancel(job)

    def wait(self, seconds: float) -> bool:
        """Whether every thread ended in time. One that is compiling cannot be interrupted."""
        deadline = time.monotonic() + seconds
        for job, thread in self._threads.items():
            thread.join(None if job.essential else max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads.values())
