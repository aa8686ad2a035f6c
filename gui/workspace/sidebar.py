"""The list of panes, with an icon each and grouped by the stage of the work."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QListWidget, QListWidgetItem

import resources
from gui import theme
from gui.navigation import STAGES, Pane

ICON_PIXELS, HEADING_HEIGHT, PANE_HEIGHT = 16, 19, 23


def _icon(pane: Pane, color: str) -> QIcon:
    drawing = (resources.FOLDER / "icons" / f"{pane}.svg").read_bytes()
    picture, icon = QPixmap(4 * ICON_PIXELS, 4 * ICON_PIXELS), QIcon()
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        QSvgRenderer(drawing.replace(b"currentColor", color.encode())).render(painter)
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
        icon.addPixmap(picture, mode)
    return icon


class PaneList(QListWidget):
    pane_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[Pane, QListWidgetItem] = {}
        self._headings: list[QListWidgetItem] = []
        self.setAccessibleName("Panes")
        self.setProperty("look", "flat")
        self.setStyleSheet("::item { padding: 0 4px; }")
        self.setIconSize(QSize(ICON_PIXELS, ICON_PIXELS))
        for pane in Pane:
            if pane in STAGES:
                heading = QListWidgetItem(STAGES[pane].upper(), self)
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
                heading.setFont(theme.font(10, bold=True))
                heading.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
                heading.setSizeHint(QSize(0, HEADING_HEIGHT))
                self._headings.append(heading)
            self._items[pane] = QListWidgetItem(pane.label, self)
            self._items[pane].setSizeHint(QSize(0, PANE_HEIGHT))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(len(STAGES) * HEADING_HEIGHT + len(Pane) * PANE_HEIGHT + 4)
        self.currentRowChanged.connect(self.pane_changed)
        self._shades: theme.Colors | None = None
        self.follow_theme()

    def follow_theme(self) -> None:
        if (shades := theme.colors()) is not self._shades:
            self._shades = shades
            for pane, item in self._items.items():
                item.setIcon(_icon(pane, shades.accent))
            for heading in self._headings:
                heading.setForeground(QColor(shades.muted))

    @property
    def pane(self) -> Pane:
        return next(pane for pane, item in self._items.items() if item is self.currentItem())

    def turn_to(self, pane: Pane) -> None:
        self.setCurrentItem(self._items[pane])
