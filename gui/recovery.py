"""The offer to recover work that a crash left unsaved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.core.progress import Progress
from analysis.core.wording import quoted
from gui.autosave import Autosave, Orphan, find_orphan
from gui.jobs import Job
from gui.state import State
from gui.widgets.notices import Banner

if TYPE_CHECKING:
    from analysis.project.project import Project


class Recovery(Banner):
    """Left unanswered, it is made again at the next start."""

    def __init__(
        self,
        state: State,
        leave: Callable[[Callable[[], Any]], None],
        read: Callable[[Path, Progress], "Project"],
    ) -> None:
        super().__init__(dismissible=True)
        self._state, self._leave, self._read = state, leave, read
        self._job: Job | None = None
        self.autosave = Autosave(state)
        self._offer_next()

    def _offer_next(self) -> None:
        if orphan := find_orphan():
            self.say(
                f"Leafwise closed with unsaved work on {quoted(orphan.title)}. "
                f"There is a copy from {orphan.written:%Y-%m-%d %H:%M}.",
                [
                    ("Recover", partial(self._recover, orphan)),
                    ("Discard", partial(self._discard, orphan)),
                ],
            )
        else:
            self.say("")

    def _discard(self, orphan: Orphan) -> None:
        self._state.jobs.cancel(self._job)
        orphan.copy.delete()
        self._offer_next()

    def _recover(self, orphan: Orphan) -> None:
        def show(project: "Project") -> None:
            self.autosave.adopt(orphan, project)
            self._offer_next()

        def finish(project: "Project") -> None:
            self._leave(lambda: show(project))

        if not (self._job and self._job.pending):
            self._job = self._state.run(
                f"Recovering {orphan.title}", partial(self._read, orphan.copy.file), finish
            )
