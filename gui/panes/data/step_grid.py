"""A numbered list of steps."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut

from gui.state import State
from gui.widgets.grid import Grid


def step_grid(
    state: State, name: str, edit: Callable[[], None], remove: Callable[[], None]
) -> Grid:
    grid = Grid(state, name, stretch=0)
    grid.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
    grid.horizontalHeader().hide()
    grid.verticalHeader().show()
    grid.doubleClicked.connect(edit)
    for key, action in (("Delete", remove), ("Backspace", remove), ("Return", edit)):
        QShortcut(key, grid, action).setContext(Qt.ShortcutContext.WidgetShortcut)
    return grid
