"""Messages that lie over the foot of the page, so that nothing moves when one comes or goes."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.widgets.basic import column
from gui.widgets.notices import Actions, Banner

WIDEST = 760
_LEAST_SECONDS, _LETTERS_A_SECOND = 6, 10


class Toast(Banner):
    """News goes once there has been time to read it. An error stays until it is dismissed."""

    def __init__(self) -> None:
        super().__init__(dismissible=True, look="news")
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(lambda: self.timer.start() if self.underMouse() else self.hide())

    def say(self, text: str, actions: Actions = (), error: bool = False) -> None:
        super().say(text, actions, error)
        self.timer.stop()
        if text and not error:
            self.timer.start(1000 * (_LEAST_SECONDS + len(text) // _LETTERS_A_SECOND))


class Floating(QWidget):
    def __init__(self, page: QWidget, *banners: Banner) -> None:
        super().__init__(page)
        self._page = page
        self._layout = column(*banners, gap=4)
        self.setLayout(self._layout)
        for each in (page, *banners):
            each.installEventFilter(self)
        for each in banners:
            each.setProperty("floats", True)
        self._place()

    def _place(self) -> None:
        self._layout.invalidate()
        width = min(WIDEST, self._page.width() - 4 * theme.MARGIN)
        height = min(max(self._layout.totalHeightForWidth(width), 0), self._page.height())
        top = self._page.height() - height - 2 * theme.MARGIN
        self.setGeometry((self._page.width() - width) // 2, max(top, 0), width, height)
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.ShowToParent, kinds.HideToParent, kinds.LayoutRequest) or (
            watched is self._page and event.type() is kinds.Resize
        ):
            self._place()
        return False
