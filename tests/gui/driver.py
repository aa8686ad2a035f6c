"""Works the real window with mouse and key events, as a person would."""

import time

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QMenu, QTabWidget, QWidget

from gui.navigation import Pane

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window):
        self.window, self.state = window, window.state
        self.held = set()  # jobs that a test keeps running

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def project(self):
        return self.state.project

    @property
    def model(self):
        return self.project.selected_model

    @property
    def tree(self):
        return self.workspace.pane(Pane.TREE)

    @property
    def message(self):
        banner = (self.workspace or self.window.start).messages
        return banner.text.text() if banner.isVisible() else ""

    def until(self, condition):
        deadline = time.monotonic() + 120  # against a hang; compiling may come first
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.001)
            QApplication.processEvents()

    def settle(self):
        for _ in range(3):
            QApplication.processEvents()
            self.until(lambda: self.held.issuperset(self.state.jobs.running))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def click(self, widget, at=None, modifier=PLAIN):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, modifier, _point(at) if at else widget.rect().center())
        self.settle()

    def button(self, name, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        return next(b for b in buttons if b.isVisible() and name in (b.text(), b.accessibleName()))

    def press(self, name, within=None):
        self.click(self.button(name, within))

    def open(self, path):
        self.window.files.open_path(path)
        self.settle()

    def go(self, name):
        panes = self.workspace.navigation
        item = panes.findItems(name, Qt.MatchFlag.MatchExactly)[0]
        self.click(panes.viewport(), panes.visualItemRect(item).center())
        return self.workspace.pane(self.workspace.current)

    def tab(self, title):
        for tabs in self.window.findChildren(QTabWidget):
            for index in range(tabs.count()):
                if tabs.isVisible() and tabs.tabText(index) == title:
                    self.click(tabs.tabBar(), tabs.tabBar().tabRect(index).center())
                    return tabs.widget(index)
        raise LookupError(title)

    def visit_every_tab(self, panes):
        """None may complain."""
        for name in panes:
            self.state.message.emit("", False)
            for tabs in self.go(name).findChildren(QTabWidget):
                for index in reversed(range(tabs.count())):
                    if tabs.isVisible() and tabs.isTabVisible(index):
                        tabs.setCurrentIndex(index)
                        self.settle()
            assert not self.message

    def pick(self, picker, text):
        """Open a drop-down and choose the entry that starts with `text`."""
        assert picker.isVisible() and picker.isEnabled()
        exact = picker.findText(text)
        index = exact if exact >= 0 else picker.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0, text
        picker.showPopup()
        picker.view().setCurrentIndex(picker.model().index(index, 0))
        QTest.keyClick(picker.view(), Qt.Key.Key_Return)
        self.settle()

    def type(self, field, text):
        assert field.isVisible() and field.isEnabled()
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def key(self, widget, key, modifier=PLAIN):
        QTest.keyClick(widget, key, modifier)
        self.settle()

    def field(self, name):
        widgets = self.window.findChildren(QWidget)
        return next(w for w in widgets if w.isVisible() and w.accessibleName() == name)

    def menu(self, *titles):
        """Follow menu entries by the start of their text."""
        owner = self.window.menuBar()
        for title in titles:
            action = _entry(owner, title)
            owner = action.menu()
            if owner:
                owner.aboutToShow.emit()
        action.trigger()
        self.settle()

    def context(self, widget, at, title):
        point = _point(at)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        QApplication.sendEvent(widget, event)
        menu = next(m for m in self.window.findChildren(QMenu) if m.isVisible())
        action = _entry(menu, title)
        menu.hide()
        action.trigger()
        menu.close()
        self.settle()

    def choose(self, tool, *titles):
        """From the menu of the button of that name."""
        menu = self.button(tool).menu()
        for title in titles:
            menu.aboutToShow.emit()
            action = _entry(menu, title)
            menu = action.menu()
        action.trigger()
        self.settle()

    def drag(self, widget, *points, each=lambda: None):
        QTest.mousePress(widget, LEFT, PLAIN, _point(points[0]))
        for point in points[1:]:
            spot = QPointF(point)
            move = QEvent.Type.MouseMove
            event = QMouseEvent(
                move, spot, widget.mapToGlobal(spot), Qt.MouseButton.NoButton, LEFT, PLAIN
            )
            QApplication.sendEvent(widget, event)
            each()
        QTest.mouseRelease(widget, LEFT, PLAIN, _point(points[-1]))
        self.settle()

    def drag_plot(self, plot, *values, each=lambda: None):
        self.drag(plot.viewport(), *(plot.pixel_of(*value) for value in values), each=each)

    def click_row(self, grid, row, modifier=PLAIN):
        """`row` is a position, or the start of the text in the first column."""
        if isinstance(row, str):
            firsts = [line[0] for line in self.cells(grid)]
            row = (
                firsts.index(row)
                if row in firsts
                else next(at for at, text in enumerate(firsts) if text.startswith(row))
            )
        index = grid.model().index(row, 0)
        grid.scrollTo(index)
        self.click(grid.viewport(), grid.visualRect(index).center(), modifier)

    def click_item(self, items, text):
        item = items.findItems(text, Qt.MatchFlag.MatchStartsWith)[0]
        items.scrollToItem(item)
        self.click(items.viewport(), items.visualItemRect(item).center())

    def cells(self, grid):
        model = grid.model()
        columns = range(model.columnCount())
        return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]

    def node_box(self, number):
        canvas = self.tree.diagram.canvas
        return canvas.box(self.model.fitted.grown.tree.find(number))

    def click_node(self, number):
        self.click(self.tree.diagram.canvas, self.node_box(number).center())

    def select_model(self, name):
        models = self.workspace.models.list
        item = models.findItems(name, Qt.MatchFlag.MatchExactly)[0]
        models.scrollToItem(item)
        self.click(models.viewport(), models.visualItemRect(item).center())

    def model_menu(self, title):
        """From the selected model's menu in the list."""
        self.workspace.models.list.customContextMenuRequested.emit(QPoint())
        menu = QApplication.activePopupWidget()
        action = next(each for each in menu.actions() if each.text() == title)
        menu.close()
        action.trigger()
        self.settle()

    def tick(self, *names):
        """Make these the predictors."""
        predictors = self.go("Models").predictors.list
        self.press("None")
        for at in range(predictors.count()):
            if predictors.item(at).text().split("  (")[0] in names:
                predictors.scrollToItem(predictors.item(at))
                box = predictors.visualItemRect(predictors.item(at))
                self.click(predictors.viewport(), QPoint(box.left() + 10, box.center().y()))

    def fit(self, target=None):
        if target:
            self.pick(self.workspace.target_bar.target, target)
        self.click(self.workspace.target_bar.fit_button)

    def answering(self, *answers):
        """Have each function deal with the next modal dialog."""

        def answer():
            if dialog := QApplication.activeModalWidget():
                answers[0](dialog)
                if answers[1:]:
                    self.answering(*answers[1:])
            else:
                QTimer.singleShot(5, self.window, answer)

        QTimer.singleShot(5, self.window, answer)


def choosing(path):
    def answer(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


def clicking(standard_button):
    return lambda box: box.button(standard_button).click()


def _entry(menu, title):
    action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(title))
    assert action.isEnabled(), title
    return action


def _point(at):
    return at.toPoint() if isinstance(at, QPointF) else at
