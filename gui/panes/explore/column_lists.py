"""The lists of columns at the side of a tab."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QListWidget, QToolTip, QWidget

from gui.widgets.basic import STRETCH, column, label, line_edit, name_list, row, tip, tool

SIDE_WIDTH = 180
MOST_WITHOUT_SEARCH = 20


class _Names(QListWidget):
    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (item := self.itemAt(event.pos())):
            QToolTip.showText(event.globalPos(), tip(item.text()), self)
            return True
        return super().viewportEvent(event)


class _ColumnList(QWidget):
    def __init__(self, name: str, changed: Callable[[], None]) -> None:
        super().__init__()
        self._changed = changed
        self._names: Sequence[str] = ()
        self.list = name_list(_Names(), name)
        self.search = line_edit(
            "Find a column", "Shows only the names that hold this text.", "Find a column"
        )
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._narrow)
        self._layout = column(self.search, (self.list, 1), gap=4)
        self.setLayout(self._layout)
        self.setFixedWidth(SIDE_WIDTH)

    def _matches(self) -> set[str]:
        wanted = self.search.text().strip().casefold()
        return {name for name in self._names if wanted in name.casefold()}

    def _narrow(self) -> None:
        matches = self._matches()
        for at, name in enumerate(self._names):
            self.list.setRowHidden(at, name not in matches)

    def _list(self, names: Sequence[str]) -> None:
        self._names = names
        self.list.clear()
        self.list.addItems(list(names))
        self.search.setVisible(len(names) > MOST_WITHOUT_SEARCH or bool(self.search.text()))
        if self.search.text():
            self._narrow()


class ColumnChooser(_ColumnList):
    """One column at a time, so that the arrow keys leaf through them."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__("Column to explore", changed)
        self._chosen: str | None = None
        self.list.currentRowChanged.connect(lambda at: self.choose(self._names[at]))

    def choose(self, name: str) -> None:
        self._chosen = name
        self._changed()

    def offer(self, names: Sequence[str], default: Callable[[], str]) -> str:
        """Gives the chosen one."""
        if self._chosen is None or self._chosen not in names:
            self._chosen = default()
        with QSignalBlocker(self.list):
            if names != self._names:
                self._list(names)
            self.list.setCurrentRow(names.index(self._chosen))
        return self._chosen


class ColumnTicks(_ColumnList):
    """Several columns. Until the user ticks for themselves, the ticks follow the default."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__("Columns to use", changed)
        self._ticked: set[str] = set()
        self._own: set[str] | None = None
        self.list.itemChanged.connect(lambda item: self._set(self._ticked ^ {item.text()}))
        everything = tool(
            "All", lambda: self._set(self._ticked | self._matches()), "Tick all that are listed"
        )
        nothing = tool(
            "None", lambda: self._set(self._ticked - self._matches()), "Untick all that are listed"
        )
        heading = row(label("Columns", "heading"), STRETCH, everything, nothing, gap=2)
        self._layout.insertLayout(0, heading)

    def _set(self, names: set[str]) -> None:
        self._own = names
        self._changed()

    def offer(self, names: Sequence[str], default: Iterable[str]) -> tuple[str, ...]:
        """Gives the ticked ones, in the table's order."""
        wanted = set(default if self._own is None else self._own).intersection(names)
        changed, states = wanted ^ self._ticked, (Qt.CheckState.Unchecked, Qt.CheckState.Checked)
        with QSignalBlocker(self.list):
            if names != self._names:
                self._list(names)
                changed = set(names)
            for at, name in enumerate(names):
                if name in changed:
                    self.list.item(at).setCheckState(states[name in wanted])
        self._ticked = wanted
        return tuple(name for name in names if name in wanted)
