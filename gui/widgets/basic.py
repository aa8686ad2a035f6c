"""Everyday controls. Qt guesses at rich text and shortcuts, so users' text is escaped here."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QStackedWidget,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui import theme
from gui.widgets.names import NameDelegate, fitted

STRETCH = None
Widget = TypeVar("Widget", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)


def tip(text: str) -> str:
    """As rich text, which also makes a long tooltip wrap."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def no_shortcut(text: str) -> str:
    return text.replace("&", "&&")


def described(widget: Widget, name: str, help_: str) -> Widget:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(help_))
    return widget


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("look", look)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(40)  # a long unbroken name must not widen the pane
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def field_title(name: str, width: int, among: Sequence[str] = ()) -> QLabel:
    """A column's name beside its field, in no more than `width` pixels."""
    title = label()
    names = among or [name]
    title.setText(fitted(names, title.font(), width)[names.index(name)])
    title.setToolTip(tip(name))
    return title


class NameLabel(QLabel):
    """On one line, in whatever width it is given."""

    def __init__(self, look: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._names = [""]
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_name(self, name: str, beside: Sequence[str] = ()) -> None:
        self._names = [name, *beside]
        self.setText(fitted(self._names, self.font(), self.width())[0])
        self.setToolTip(tip(name))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_name(self._names[0], self._names[1:])


def show_text(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def button(text: str, action: Callable[[], Any], help_: str = "", look: str = "") -> QPushButton:
    widget = QPushButton(no_shortcut(text))
    widget.setToolTip(tip(help_))
    widget.setProperty("look", look)
    widget.clicked.connect(lambda: action())
    return widget


def tool(text: str, action: Callable[[], Any], help_: str = "") -> QToolButton:
    """A button no wider than its text."""
    widget = QToolButton()
    widget.setText(no_shortcut(text))
    widget.setToolTip(tip(help_))
    widget.setAccessibleName(text if len(text) > 1 else help_)
    widget.clicked.connect(lambda: action())
    return widget


def menu_tool(text: str, fill: Callable[[QMenu], Any], help_: str) -> QToolButton:
    """Its menu is filled each time that it opens."""
    widget = tool(text, lambda: None, help_)
    menu = QMenu(widget)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    widget.setMenu(menu)
    widget.setMinimumWidth(widget.sizeHint().width() + 8)  # Qt leaves its arrow no room
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def add_choice(menu: QMenu, text: str, is_chosen: bool, action: Callable[[], Any]) -> None:
    entry = menu.addAction(no_shortcut(text), action)
    entry.setCheckable(True)
    entry.setChecked(is_chosen)


def line_edit(name: str, help_: str = "", placeholder: str = "") -> QLineEdit:
    return described(QLineEdit(placeholderText=placeholder), name, help_)


def name_list(widget: QListWidget, name: str) -> QListWidget:
    """For thousands of one-line names."""
    widget.setAccessibleName(name)
    widget.setUniformItemSizes(True)
    widget.setItemDelegate(NameDelegate(widget))
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


def spin_box(name: str, help_: str, low: int, high: int, value: int = 0) -> QSpinBox:
    """It reports a typed number once that is complete."""
    box = QSpinBox(minimum=low, maximum=high, value=value)
    box.setKeyboardTracking(False)
    return described(box, name, help_)


def check_box(text: str, checked: bool = False, help_: str = "") -> QCheckBox:
    widget = QCheckBox(no_shortcut(text))
    widget.setChecked(checked)
    widget.setToolTip(tip(help_))
    return widget


class Picker(QComboBox):
    """A drop-down of (value, label) pairs that reports only the user's own choices."""

    def __init__(
        self, name: str, chosen: Callable[[Any], Any], characters: int = 12, help_: str = ""
    ) -> None:
        super().__init__()
        described(self, name, help_)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._options: list[tuple[Any, str]] = []
        self._chosen, self._picked = chosen, object()
        self.activated.connect(lambda index: self.pick(self._options[index][0]))

    def pick(self, value: Any) -> None:
        """As the user does."""
        self._picked = value
        self._chosen(value)

    def choice(self, options: Iterable[tuple[Any, str]], default: Any) -> Any:
        """Offers them, and gives the user's last pick for as long as that is among them."""
        options = list(options)
        self.offer(options, value := next((v for v, _ in options if v == self._picked), default))
        return value

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def offer(self, options: Iterable[tuple[Any, str]], current: Any) -> None:
        options = list(options)
        with QSignalBlocker(self):
            if options != self._options:
                self._options = options
                self.clear()
                self.addItems([text for _, text in options])
            self.setCurrentIndex(next((i for i, (v, _) in enumerate(options) if v == current), -1))

    def shown(self, option: Any) -> str:
        """Sets the option up with the text as it will be drawn. Qt would cut a long one off."""
        self.initStyleOption(option)
        part = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        width = self.style().subControlRect(*part, self).width() - 2
        if self._options and self.fontMetrics().horizontalAdvance(option.currentText) > width:
            start = max(self.currentIndex() - 20, 0)
            near = [text for _, text in self._options[start : start + 41]]
            option.currentText = fitted(near, self.font(), width)[self.currentIndex() - start]
        return str(option.currentText)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.shown(option := QStyleOptionComboBox())
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 520))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a drop-down must not edit the project


def _fill(layout: Box, items: Iterable[Any], margin: int, gap: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*items: Any, margin: int = 0, gap: int = theme.GAP) -> QHBoxLayout:
    """Of widgets, layouts, STRETCH, and (item, stretch factor) pairs."""
    return _fill(QHBoxLayout(), items, margin, gap)


def column(*items: Any, margin: int = 0, gap: int = theme.GAP) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, margin, gap)


def form_layout() -> QFormLayout:
    return QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)


def stack(*pages: QWidget) -> QStackedWidget:
    widget = QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget


def popup_menu(owner: QWidget) -> QMenu:
    """For one showing."""
    menu = QMenu(owner)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(panel(layout))
    return area


def tabs(name: str, pages: Mapping[str, QWidget]) -> QTabWidget:
    widget = QTabWidget()
    widget.setAccessibleName(name)
    widget.tabBar().setAccessibleName(name)  # it is the bar that takes the focus
    for title, page in pages.items():
        widget.addTab(page, title)
    return widget


def splitter(orientation: Qt.Orientation, sizes: Mapping[QWidget, int]) -> QSplitter:
    """The first part takes up the room to spare."""
    widget = QSplitter(orientation, childrenCollapsible=False, handleWidth=theme.GAP)
    for part in sizes:
        widget.addWidget(part)
    widget.setStretchFactor(0, 1)
    widget.setSizes(list(sizes.values()))
    return widget


def clear(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
