"""Fields by class: a row of them, or a square of actual against predicted."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from gui.widgets.basic import field_title, label

_TITLE_WIDTH = 70


def class_grid(
    classes: Sequence[str], field: Callable[[int, int], QWidget], is_square: bool = True
) -> QGridLayout:
    """`field` makes the one for a row and a column."""
    grid, count = QGridLayout(), len(classes)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(3)
    if is_square:
        grid.addWidget(label("Predicted", "muted"), 0, 1, 1, count, Qt.AlignmentFlag.AlignHCenter)
        grid.addWidget(label("Actual", "muted"), 1, 0)
    for at, name in enumerate(classes):
        title = field_title(name, _TITLE_WIDTH, classes)
        grid.addWidget(title, 1, at + 1, Qt.AlignmentFlag.AlignRight)
    for line in range(count if is_square else 1):
        if is_square:
            grid.addWidget(field_title(classes[line], _TITLE_WIDTH, classes), line + 2, 0)
        for at in range(count):
            grid.addWidget(field(line, at), line + 2, at + 1)
    return grid
