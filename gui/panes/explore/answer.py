"""The part of a tab that waits for a job."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QStackedWidget

from analysis.core.progress import Progress
from gui.jobs import Job
from gui.state import State
from gui.widgets.basic import panel
from gui.widgets.notices import Placeholder

Result = TypeVar("Result")
BLINK_MILLISECONDS = 120  # a result that comes sooner replaces the last without a blank between


class Answer(QStackedWidget):
    """Shows its content only while that is current. Else: that it is working, or what went wrong.

    Unlike the workbench's derived results, its jobs show their progress and can be cancelled.
    """

    replaced = Signal()  # what it showed no longer holds

    def __init__(self, state: State, title: str, content: QLayout, redraw: Callable[[], None]):
        super().__init__()
        self._state, self._title, self._redraw = state, title, redraw
        self.placeholder, self._content = Placeholder(), panel(content)
        self.addWidget(self.placeholder)
        self.addWidget(self._content)
        self._key: Hashable = None
        self._value: Any = None
        self._job: Job | None = None
        self._blink = QTimer(self, singleShot=True, interval=BLINK_MILLISECONDS)
        self._blink.timeout.connect(self._say_working)
        state.jobs.changed.connect(self._notice_cancel)

    def hasHeightForWidth(self) -> bool:
        return False  # or a wrapping label within would claim more than its share of the height

    def _forget(self) -> None:
        job, self._job, self._key, self._value = self._job, None, None, None
        if job:
            self._state.jobs.cancel(job)

    def say(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        """Instead of any result."""
        self._forget()
        self.explain(text, name, action)

    def explain(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        self._blink.stop()
        self.placeholder.say(text, name, action)
        self.setCurrentWidget(self.placeholder)
        for inner in self._content.findChildren(Answer):
            inner.say("")

    def _say_working(self) -> None:
        self.explain(f"{self._title}…")

    def of(self, key: Hashable, work: Callable[[Progress], Result]) -> Result | None:
        if key != self._key:
            self._forget()
            if not self._content.isVisible():
                self._say_working()
            elif not self._blink.isActive():
                self._blink.start()
            self._key, self._job = key, Job(self._title, work, self._finish, self._fail)
            self._state.jobs.start(self._job)
            self.replaced.emit()
        return self._value

    def _finish(self, value: object) -> None:
        self._blink.stop()
        self._value, self._job = value, None
        self.setCurrentWidget(self._content)
        self._redraw()

    def _fail(self, text: str) -> None:
        self._job = None
        self.explain(text)

    def _notice_cancel(self) -> None:
        if self._job and self._job.progress.cancelled:
            self._job = None
            self.explain("Cancelled.", "Start again", self._start_again)

    def _start_again(self) -> None:
        self._key = None
        self._redraw()
