"""The part of a tab that waits for a job."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QStackedWidget

from analysis.core.progress import Progress
from gui.jobs import Job, Status
from gui.results import Slot
from gui.state import State
from gui.widgets.basic import panel
from gui.widgets.notices import Placeholder

Result = TypeVar("Result")
BLINK_MILLISECONDS = 120  # a result that comes sooner replaces the last without a blank between


class Answer(QStackedWidget):
    """Shows its content only while that is current. Else: that it is working, or why not."""

    replaced = Signal()  # what it showed no longer holds

    def __init__(self, state: State, title: str, content: QLayout):
        super().__init__()
        self._state, self._title, self._slot = state, title, Slot(object())
        self.placeholder, self._content = Placeholder(), panel(content)
        self.addWidget(self.placeholder)
        self.addWidget(self._content)
        self._shown: tuple[Job, Status] | None = None
        self._blink = QTimer(self, singleShot=True, interval=BLINK_MILLISECONDS)
        self._blink.timeout.connect(lambda: self.explain(f"{title}…"))

    def hasHeightForWidth(self) -> bool:
        return False  # or a wrapping label within would claim more than its share of the height

    def say(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        """Instead of any result."""
        self._shown = None
        self._state.results.drop(self._slot)
        self.explain(text, name, action)

    def explain(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        self._blink.stop()
        self.placeholder.say(text, name, action)
        self.setCurrentWidget(self.placeholder)
        for inner in self._content.findChildren(Answer):
            inner.say("")

    def of(self, key: Hashable, work: Callable[[Progress], Result]) -> Result | None:
        state = self._state
        job = state.results.ask(self._slot, key, lambda: state.jobs.start(Job(self._title, work)))
        before, self._shown = self._shown, (job, job.status)
        if before != self._shown:
            self._show(job)
        if before is None or before[0] is not job:
            self.replaced.emit()
        return job.value

    def _show(self, job: Job) -> None:
        if job.ready:
            self._blink.stop()
            self.setCurrentWidget(self._content)
        elif not (job.pending and self._content.isVisible()):
            self.explain("")
            self.placeholder.account_for(job, self._state.results)
        elif not self._blink.isActive():
            self._blink.start()
