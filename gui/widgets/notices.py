"""Messages that sit beside their cause, and the page of a pane that has nothing to show."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from gui import theme
from gui.jobs import Job
from gui.results import Results
from gui.widgets.basic import STRETCH, button, clear, column, label, no_shortcut, row, tip, tool

Actions = Sequence[tuple[str, Callable[[], Any]]]


def first_few(remarks: Sequence[str], most: int) -> Sequence[str]:
    return [*remarks[:most], f"And {len(remarks) - most} more."] if remarks[most:] else remarks


class Banner(QFrame):
    def __init__(self, dismissible: bool = False, look: str = "notice") -> None:
        super().__init__()
        self._look = look
        self.text = label(wrap=True)
        self._buttons = row()
        self._shown: tuple[object, ...] = ()
        self._actions: Actions = ()
        layout = row((self.text, 1), self._buttons, margin=theme.GAP - 2)
        if dismissible:
            dismiss = tool("×", self.hide, "Dismiss")
            dismiss.setAutoRaise(True)
            layout.addWidget(dismiss, 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, actions: Actions = (), error: bool = False) -> None:
        self._actions = actions
        shown = (text, [name for name, _ in actions], error)
        if shown != self._shown:
            self._shown = shown
            self.text.setText(text)
            self.setToolTip(tip(text))
            clear(self._buttons)
            for index, (name, _) in enumerate(actions):
                self._buttons.addWidget(button(name, lambda at=index: self._actions[at][1]()))  # type: ignore[misc]
            self.setProperty("look", "error" if error else self._look)
            for widget in (self, self.text):
                widget.style().polish(widget)
        self.setVisible(bool(text))


class Placeholder(QWidget):
    """Says what to do next, and has the button for it."""

    def __init__(self, text: str = "", name: str = "", action: Callable[[], Any] = lambda: None):
        super().__init__()
        self.text = label(look="muted", wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.button = button("", lambda: self._action(), look="primary")
        centred = row(STRETCH, self.button, STRETCH)
        self.setLayout(column(STRETCH, self.text, centred, STRETCH, margin=theme.MARGIN))
        self.say(text, name, action)

    def say(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        self.text.setText(text)
        self.button.setText(no_shortcut(name))
        self.button.setVisible(bool(name))
        self._action = action

    def account_for(self, job: Job, results: Results) -> None:
        """Why its result is not there."""
        if job.pending:
            self.say(f"{job.title}…" if job.title else "")
        else:
            why = job.fault or "This was stopped before it had finished."
            self.say(why, "Start again", partial(results.retry, job))
