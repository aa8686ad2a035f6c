"""Shows that a picture has the keyboard, since it has no frame for the style to colour."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from gui import theme


def outline_if_focused(widget: QWidget, surface: QWidget) -> None:
    """At the end of a paint event of `surface`, which is the widget or its viewport."""
    if widget.hasFocus() and widget.window().testAttribute(
        Qt.WidgetAttribute.WA_KeyboardFocusChange
    ):
        with QPainter(surface) as painter:
            painter.setPen(QColor(theme.colors().accent))
            painter.drawRect(surface.rect().adjusted(0, 0, -1, -1))
