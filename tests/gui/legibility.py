"""What is on screen and cannot be read: clipped text, and two names shortened alike."""

from collections import Counter

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QHeaderView,
    QLabel,
    QScrollArea,
    QStyleOptionComboBox,
    QStyleOptionViewItem,
    QTabBar,
    QTableView,
    QWidget,
)

from gui.plots.explore.tiles import Tiles
from gui.plots.plot import Plot
from gui.widgets.basic import Picker
from gui.widgets.names import NameDelegate


def shown(window, kind):
    return [each for each in window.findChildren(kind) if each.isVisible()]


def _twins(where, texts):
    counts = Counter(text for text in texts if "…" in text)
    yield from (f"{where} reads {text!r} {n} times" for text, n in counts.items() if n > 1)


def _label_faults(label):
    text, room, metrics = label.text(), label.contentsRect(), label.fontMetrics()
    if label.wordWrap():
        if label.heightForWidth(label.width()) > label.height() + 2:
            yield f"the label {text[:50]!r} is cut short"
    elif max(map(metrics.horizontalAdvance, text.split("\n"))) > room.width() + 1:
        yield f"the label {text[:50]!r} is clipped"


def _cells(view, column):
    """Each one's whole text, and what is drawn of it."""
    model = view.model()
    for row in range(min(model.rowCount(view.rootIndex()), 40)):
        index, option = model.index(row, column), QStyleOptionViewItem()
        option.font, option.fontMetrics = view.font(), view.fontMetrics()
        option.rect, option.widget = view.visualRect(index), view
        if not hasattr(view, "columnWidth"):
            option.rect = option.rect.adjusted(
                0, 0, view.viewport().width() - option.rect.width(), 0
            )
        if not (text := index.data()) or option.rect.isEmpty():
            continue
        if isinstance(delegate := view.itemDelegateForIndex(index), NameDelegate):
            yield text, delegate.shown(option, index)
        else:
            room = option.rect.width() - 6
            yield text, view.fontMetrics().elidedText(text, view.textElideMode(), room)


def _view_faults(view):
    name, is_table = view.accessibleName(), isinstance(view, QTableView)
    if view.wordWrap() and (is_table or name == "Parts of the report"):
        return
    columns = view.model().columnCount(view.rootIndex()) if hasattr(view, "columnWidth") else 1
    for column in range(min(columns, 14)):
        cells = dict(_cells(view, column))
        yield from _twins(name, cells.values())
        cut = [whole for whole, text in cells.items() if text != whole]
        if is_table and not view.isColumnHidden(column):
            if cut and view.cells.fields[column].text:
                yield f"{name} cuts the number {cut[0]}"
            title = view.model().headerData(column, Qt.Orientation.Horizontal)
            widest = max(map(view.fontMetrics().horizontalAdvance, title.split("\n")))
            if view.horizontalHeader().isVisible() and widest + 12 > view.columnWidth(column):
                yield f"{name} clips the header {title!r}"
        for whole in cut:
            if len(cells[whole].replace("…", "")) < 2:
                yield f"{name} leaves {cells[whole]!r} of a name"


def _plot_faults(plot):
    name = plot.accessibleName()
    for side, length in (("left", plot.height()), ("bottom", plot.width())):
        axis = plot.plotItem.getAxis(side)
        if axis.isVisible() and axis.label.isVisible():
            box = axis.label.sceneBoundingRect().adjusted(5, 5, -5, -5)
            start, end = (box.top(), box.bottom()) if side == "left" else (box.left(), box.right())
            if start < 0 or end > length:
                yield f"{name} clips the title {axis.labelText!r}"
        for ticks in plot.plotItem.getAxis(side)._tickLevels or ():
            yield from _twins(f"The {side} axis of {name}", (text for _, text in ticks))
    legend = plot.plotItem.legend
    if legend.items and not plot.sceneRect().adjusted(-4, -4, 4, 4).contains(
        legend.sceneBoundingRect()
    ):
        yield f"{name} clips its legend"
    yield from _twins(f"The legend of {name}", (x.text for _, x in plot.plotItem.legend.items))


def unreadable(window):
    for label in shown(window, QLabel):
        yield from _label_faults(label)
    for button in shown(window, QAbstractButton):
        text = button.text().replace("&&", "&")
        if isinstance(button.parent(), QTabBar):
            yield f"the tabs of {button.parent().accessibleName()} do not fit"
        elif text and button.fontMetrics().horizontalAdvance(text) + 6 > button.width():
            yield f"the button {text!r} is clipped"
    for picker in shown(window, Picker):
        text = picker.shown(QStyleOptionComboBox())
        if text != picker.currentText() and len(text.replace("…", "")) < 4:
            yield f"{picker.accessibleName()} leaves {text!r} of its choice"
    for area in shown(window, QScrollArea):
        if area.widget() and area.widget().width() > area.viewport().width() + 1:
            texts = [each.text() for each in shown(area, QLabel)[:2]]
            yield f"the panel of {texts} lacks {area.widget().width() - area.viewport().width()}"
    for view in shown(window, QAbstractItemView):
        if not isinstance(view, QHeaderView | Tiles):
            yield from _view_faults(view)
    for plot in shown(window, Plot):
        yield from _plot_faults(plot)
    for parent in {label.parentWidget() for label in shown(window, QLabel)}:
        own = (x for x in shown(parent, QLabel) if x.parentWidget() is parent)
        yield from _twins("A form", {(x.toolTip(), x.text()): x.text() for x in own}.values())


def places(window, besides):
    """Of everything that can be clicked, outside those widgets."""
    return {
        each: (each.mapTo(window, QPoint()), each.size())
        for each in shown(window, QWidget)
        if each.focusPolicy() != Qt.FocusPolicy.NoFocus
        and not any(other.isAncestorOf(each) for other in besides)
    }
