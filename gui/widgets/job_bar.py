"""The status bar's account of running jobs, with Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from gui.jobs import Jobs
from gui.widgets.basic import STRETCH, label, row, tool

STEPS = 1000


class JobBar(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.text, self._bar = label(), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(110)
        self.text.setMinimumWidth(40)
        self.cancel = tool("Cancel", jobs.cancel_latest)
        self.setLayout(row(self._bar, self.cancel, self.text, STRETCH))
        self.setFixedHeight(self.cancel.sizeHint().height())
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show)
        jobs.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        jobs = self._jobs.titled
        for widget in (self.text, self._bar, self.cancel):
            widget.setVisible(bool(jobs))
        if not jobs:
            self._timer.stop()
            return
        self._timer.start()
        progress = jobs[-1].progress
        detail = "waiting for a free core" if self._jobs.is_queued(jobs[-1]) else progress.detail
        others = f" (and {len(jobs) - 1} more)" if len(jobs) > 1 else ""
        self.text.setText(f"{jobs[-1].title}{': ' if detail else ''}{detail}{others}")
        share = progress.share
        self._bar.setRange(0, 0 if share is None else STEPS)
        self._bar.setValue(round((share or 0) * STEPS))
