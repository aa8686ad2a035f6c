"""The start screen: open a file, a recent one, or a sample."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from analysis.data.samples import SAMPLES, Sample
from gui import theme
from gui.widgets.basic import STRETCH, button, clear, column, label, panel, row
from gui.widgets.notices import Banner

RECENT_SHOWN = 5


def _card(sample: Sample, action: Callable[[], None]) -> QPushButton:
    card = button("", action, sample.credit, "card")
    card.setAccessibleName(sample.title)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    lines = (label(sample.title, "heading"), label(sample.question, "muted", wrap=True))
    for line in lines:
        line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    card.setLayout(column(*lines, STRETCH, margin=theme.MARGIN))
    card.setMinimumHeight(88)
    return card


class StartScreen(QWidget):
    def __init__(
        self,
        browse: Callable[[], None],
        paste: Callable[[], None],
        open_path: Callable[[Path], None],
        open_sample: Callable[[Sample], None],
    ) -> None:
        super().__init__()
        self._open_path = open_path
        self.messages = Banner(dismissible=True, look="news")
        self.open_button = button("Open a table or a project…", browse, look="primary")
        samples = QGridLayout()
        for at, sample in enumerate(SAMPLES):
            samples.addWidget(_card(sample, partial(open_sample, sample)), at // 2, at % 2)
        self._recent = column(gap=2)
        page = column(
            STRETCH,
            label("Leafwise", "title"),
            label("Open a table, choose what to predict, and press Fit.", "muted"),
            row(
                self.open_button,
                button("Paste a table", paste, "Cells copied from a spreadsheet"),
                label("or drop a file on this window", "muted"),
                STRETCH,
            ),
            self.messages,
            label("Samples", "heading"),
            samples,
            self._recent,
            STRETCH,
            gap=theme.MARGIN,
        )
        centre = panel(page)
        centre.setFixedWidth(680)
        self.setLayout(row(STRETCH, centre, STRETCH))

    def show_recent(self, paths: list[Path]) -> None:
        clear(self._recent)
        if paths:
            self._recent.addWidget(label("Recent", "heading"))
        for path in paths[:RECENT_SHOWN]:
            entry = button(path.name, partial(self._open_path, path), str(path))
            entry.setFlat(True)
            entry.setStyleSheet("text-align: left; padding: 4px 0;")
            entry.setCursor(Qt.CursorShape.PointingHandCursor)
            self._recent.addWidget(entry)
