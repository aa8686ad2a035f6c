"""The command palette: type a few letters to find any entry of a menu, button or tab."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QDialog,
    QListWidget,
    QMainWindow,
    QMenu,
    QMenuBar,
    QPushButton,
    QTabBar,
    QToolButton,
    QWidget,
)

from gui import theme
from gui.widgets.basic import column, line_edit, name_list


class Command(NamedTuple):
    text: str
    run: Callable[[], Any]
    about: str = ""  # searched too


def _plain(text: str) -> str:
    return "&".join(part.replace("&", "") for part in text.split("&&"))


def in_menu(menu: QWidget, path: str) -> Iterator[Command]:
    for action in (each for each in menu.actions() if each.isEnabled() and each.text()):
        text, key = path + _plain(action.text()), action.shortcut().toString()
        if isinstance(inner := action.menu(), QMenu):
            inner.aboutToShow.emit()  # some are filled only then
            yield from in_menu(inner, f"{text} ▸ ")
        else:
            yield Command(f"{text}  ({key})" if key else text, action.trigger, action.toolTip())


def commands_of(window: QMainWindow) -> Iterator[Command]:
    for widget in (x for x in window.findChildren(QWidget) if x.isVisible() and x.isEnabled()):
        if isinstance(widget, QMenuBar):
            yield from in_menu(widget, "")
        elif isinstance(widget, QTabBar):
            for at in filter(widget.isTabVisible, range(widget.count())):
                yield Command(
                    f"Tab ▸ {_plain(widget.tabText(at))}", partial(widget.setCurrentIndex, at)
                )
        elif isinstance(widget, QAbstractButton):
            name = widget.accessibleName() or _plain(widget.text())
            if isinstance(widget, QToolButton | QPushButton) and (menu := widget.menu()):
                menu.aboutToShow.emit()
                yield from in_menu(menu, f"{name} ▸ ")
            elif name:
                yield Command(name, widget.click)


class Palette(QDialog):
    def __init__(self, window: QMainWindow, more: list[Command]) -> None:
        commands = [*commands_of(window), *more]
        super().__init__(window)
        self._commands, self._found = commands, commands
        self.setWindowTitle("Find a command")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.words = line_edit("Command", "", "Type a few letters of what you want to do")
        self.list = name_list(QListWidget(), "Commands")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.words.textChanged.connect(self._find)
        self.words.returnPressed.connect(self._run)
        self.list.itemClicked.connect(self._run)
        self.setLayout(column(self.words, self.list, margin=theme.GAP))
        self.resize(560, 420)
        self._find("")

    def _find(self, typed: str) -> None:
        words = typed.casefold().split()
        texts = ((x, f"{x.text} {x.about}".casefold()) for x in self._commands)
        found = (each for each, text in texts if all(word in text for word in words))
        phrase = " ".join(words)
        self._found = sorted(
            found, key=lambda x: (phrase not in x.text.casefold(), len(x.text) if words else 0)
        )
        self.list.clear()
        self.list.addItems([each.text for each in self._found])
        self.list.setCurrentRow(0)

    def _run(self) -> None:
        if self._found:
            command = self._found[self.list.currentRow()]
            self.accept()
            command.run()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        by = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if by and self._found:
            self.list.setCurrentRow((self.list.currentRow() + by) % len(self._found))
        else:
            super().keyPressEvent(event)
