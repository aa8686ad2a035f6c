"""The only place where the window starts threads."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.core.threads import thread_count
from gui.user_folder import log, log_path


class Status(Enum):
    PENDING = auto()
    READY = auto()
    FAILED = auto()
    CANCELLED = auto()


class Lane(Enum):
    """Each runs as many jobs as there are cores, so that no view or save waits for a fit."""

    QUICK = auto()
    LONG = auto()
    WRITING = auto()  # closing waits for these, and Cancel takes effect only if they heed it


def _nothing(_: object) -> None:
    pass


@dataclass(eq=False)
class Job:
    title: str  # empty for work that the status bar does not show
    work: Callable[[Progress], Any]
    then: Callable[["Job"], Any] = _nothing  # called once, however it ends
    lane: Lane = Lane.QUICK
    is_work: bool = False  # the user would miss its result
    progress: Progress = field(default_factory=Progress)
    status: Status = Status.PENDING
    value: Any = None  # once it is ready
    fault: str = ""  # once it has failed

    @property
    def pending(self) -> bool:
        return self.status is Status.PENDING

    @property
    def ready(self) -> bool:
        return self.status is Status.READY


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


def _attempt(work: Callable[[Progress], Any], progress: Progress) -> tuple[Status, Any, str]:
    try:
        progress.check()
        return Status.READY, work(progress), ""
    except Cancelled:
        return Status.CANCELLED, None, ""
    except Exception as error:
        return Status.FAILED, None, explain(error)


class Jobs(QObject):
    """Every job ends on the window's thread. A cancelled one ends at once, without a result."""

    changed = Signal()
    ended = Signal(object)
    _returned = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []  # with those that wait for a core
        self._threads: dict[Job, threading.Thread] = {}
        self._returned.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, job: Job) -> Job:
        self.running.append(job)
        self._fill_lanes()
        self.changed.emit()
        return job

    def _fill_lanes(self) -> None:
        """A cancelled job holds its core until its thread stops."""
        for job in [each for each in self.running if each not in self._threads]:
            if sum(each.lane is job.lane for each in self._threads) < thread_count():
                thread = threading.Thread(
                    target=self._run, args=(job, job.work), name="leafwise-job"
                )
                self._threads[job] = thread
                thread.start()

    def _run(self, job: Job, work: Callable[[Progress], Any]) -> None:
        self._returned.emit(job, _attempt(work, job.progress))

    def _deliver(self, job: Job, outcome: tuple[Status, Any, str]) -> None:
        self._threads.pop(job).join()
        if job.pending:
            self._end(job, *outcome)
        else:
            self._fill_lanes()

    def _end(self, job: Job, status: Status, value: Any = None, fault: str = "") -> None:
        job.status, job.value, job.fault = status, value, fault
        then, job.then, job.work = job.then, _nothing, _nothing  # they hold on to its inputs
        if job in self.running:
            self.running.remove(job)
        self._fill_lanes()
        try:
            then(job)
        finally:
            self.ended.emit(job)
            self.changed.emit()

    def cancel(self, job: Job | None) -> None:
        if job and job.pending:
            job.progress.cancel()
            # A file may be in place already, and only its thread knows.
            if job.lane is not Lane.WRITING or job not in self._threads:
                self._end(job, Status.CANCELLED)

    @property
    def titled(self) -> list[Job]:
        return [job for job in self.running if job.title]

    def is_queued(self, job: Job) -> bool:
        return job.pending and job not in self._threads

    def cancel_latest(self) -> None:
        for job in self.titled[-1:]:
            self.cancel(job)

    def cancel_all(self) -> None:
        for job in [job for job in reversed(self.running) if job.lane is not Lane.WRITING]:
            self.cancel(job)

    def wait(self, seconds: float) -> bool:
        """Whether every thread ended in time. One that is compiling cannot be interrupted."""
        deadline = time.monotonic() + seconds
        for job, thread in self._threads.items():
            writes = job.lane is Lane.WRITING
            thread.join(None if writes else max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads.values())
