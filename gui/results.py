"""The one cache of what jobs have worked out for the panes."""

from collections.abc import Callable, Container, Hashable
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from analysis.core.progress import Progress
from gui.jobs import Job, Jobs, Status


class Slot(NamedTuple):
    what: Hashable
    owner: Hashable = None  # the slot goes when its owner does


class Results(QObject):
    """A slot holds one job, and so is pending, ready, failed or cancelled.

    It is kept under a key made of its inputs, and is never given out for another key.
    """

    changed = Signal()  # a slot's job has ended, or is to be tried again

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._slots: dict[Slot, tuple[Hashable, Job]] = {}
        jobs.ended.connect(self._ended)

    def _ended(self, job: Job) -> None:
        if any(job is held for _, held in self._slots.values()):
            self.changed.emit()

    def known(self, slot: Slot, key: Hashable) -> Job | None:
        held = self._slots.get(slot)
        return held[1] if held and held[0] == key else None

    def ask(self, slot: Slot, key: Hashable, start: Callable[[], Job]) -> Job:
        """`start` is called only if the slot holds nothing for that key."""
        if (job := self.known(slot, key)) is None:
            self.drop(slot)
            job = start()
            self._slots[slot] = (key, job)
        return job

    def at_once(self, slot: Slot, key: Hashable, work: Callable[[Progress], Any]) -> Any:
        """For what is quick enough to work out on the window's thread."""
        return self.ask(
            slot, key, lambda: Job("", work, status=Status.READY, value=work(Progress()))
        ).value

    def drop(self, slot: Slot) -> None:
        if held := self._slots.pop(slot, None):
            self._jobs.cancel(held[1])

    def retry(self, *jobs: Job) -> None:
        """Whoever wants their results asks again on hearing of it."""
        for slot in [slot for slot, (_, job) in self._slots.items() if job in jobs]:
            self.drop(slot)
        self.changed.emit()

    def keep_only(self, owners: Container[Hashable]) -> None:
        for slot in [slot for slot in self._slots if slot.owner not in owners]:
            self.drop(slot)
