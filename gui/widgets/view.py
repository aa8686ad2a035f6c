"""The base of every view that redraws from the project."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from analysis.models.protocol import Model
from gui import theme
from gui.widgets.basic import Picker
from gui.workbench import Workbench


class Showing(NamedTuple):
    """What a view's tables and plots are of, for one that is added to the report."""

    models: Sequence[Model]
    remark: str = ""
    at_cutoff: bool = False


class Section(QWidget):
    """A part of a view, which that view tells what to show."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.state = bench, bench.state
        self._seen: dict[str, tuple[object, ...]] = {}

    def redraw(self) -> None:
        self.bench.changed.emit()

    def picker(self, name: str, help_: str, characters: int = 14) -> Picker:
        """One that only changes what is shown."""
        return Picker(name, lambda _: self.redraw(), characters, help_)

    def paged(self, *pages: QWidget) -> QStackedLayout:
        """Fills it with one of them at a time."""
        layout = QStackedLayout(self)
        for page in pages:
            layout.addWidget(page)
        return layout

    def is_new(self, part: str, *inputs: object) -> bool:
        """Whether that part's inputs, or the theme, differ from when it was last drawn."""
        key = (theme.colors(), *inputs)
        is_new, self._seen[part] = self._seen.get(part) != key, key
        return is_new


class View(Section):
    """Redraws after each change while it is on screen, and otherwise when it is next shown."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        bench.changed.connect(self.redraw)

    def redraw(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def showing(self) -> Showing:
        return Showing([self.bench.model] if self.bench.model else [])
