"""Tabs whose pages are made when first shown. A page with a plot takes some 20 ms to make."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget, QWidget

Pages = Mapping[str, Callable[[], QWidget]]


def show_tab(tabs: QTabWidget, at: int, is_shown: bool) -> None:
    """Qt forgets to lay out a change if a call that changes nothing follows it."""
    if tabs.isTabVisible(at) != is_shown:
        tabs.setTabVisible(at, is_shown)


class LazyTabs(QTabWidget):
    def __init__(self, name: str, pages: Pages) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.tabBar().setAccessibleName(name)
        self._titles, self._unmade = list(pages), dict(enumerate(pages.values()))
        for title in pages:
            self.addTab(QWidget(), title)
        self._make(0)
        self.currentChanged.connect(self._make)

    def _make(self, index: int) -> None:
        if make := self._unmade.pop(index, None):
            stand_in, page = self.widget(index), make()
            with QSignalBlocker(self):
                self.insertTab(index, page, self._titles[index])
                self.setCurrentIndex(index)
                self.removeTab(index + 1)
            if stand_in:
                stand_in.deleteLater()

    @property
    def current(self) -> str:
        return self._titles[self.currentIndex()]

    def turn_to(self, title: str) -> None:
        self.setCurrentIndex(self._titles.index(title))

    def offer(self, title: str, applies: bool, instead: str) -> None:
        if not applies and self.current == title:
            self.turn_to(instead)
        show_tab(self, self._titles.index(title), applies)
