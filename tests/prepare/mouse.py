"""Working the Data pane by mouse, with the window's driver."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.navigation import Pane
from gui.panes.data.lists import NAME
from tests.gui.driver import PLAIN

CONTROL = Qt.KeyboardModifier.ControlModifier


def select(app, *names):
    grid = app.go("Data").columns.grid
    for at, name in enumerate(names):
        app.click_row(grid, name, CONTROL if at else PLAIN)


def choose(app, opener, entry):
    """From the menu of a button."""
    menu = app.button(opener).menu()
    action = next(each for each in menu.actions() if each.text().startswith(entry))
    menu.popup(app.window.pos())
    app.click(menu, menu.actionGeometry(action).center())


def start(app, menu, entry, *names):
    select(app, *names)
    choose(app, menu, entry)
    return app.workspace.pane(Pane.DATA).editor


def click_items(app, title, *names):
    widget = app.field(title)
    items = {widget.item(at).data(NAME): widget.item(at) for at in range(widget.count())}
    for name in names:
        widget.scrollToItem(items[name])
        app.click(widget.viewport(), widget.visualItemRect(items[name]).center())


def write_in(app, title, text):
    """Without Return, which would add the step."""
    field = app.field(title)
    field.selectAll()
    for character in text:
        QTest.sendKeyEvent(QTest.KeyAction.Click, field, Qt.Key.Key_unknown, character, PLAIN)
    app.settle()
