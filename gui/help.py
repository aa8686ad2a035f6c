"""The offline help: short pages on the ideas behind the app."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut, QTextBlock, QTextCursor, QTextTable
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

import resources
from gui import theme
from gui.navigation import Pane
from gui.widgets.basic import described, row

# The page that Help opens on, by the start of its file's name.
_PAGE_FOR_PANE = {
    Pane.TREE: "02",
    Pane.REGRESSION: "08",
    Pane.FACTORS: "12",
    Pane.ENSEMBLE: "06",
    Pane.TUNE: "04",
    Pane.EVALUATE: "10",
    Pane.MONITOR: "13",
}


def _space_out(block: QTextBlock) -> None:
    form = block.blockFormat()
    if not QTextCursor(block).currentTable():
        form.setTopMargin(14 if form.headingLevel() > 1 else 4 if block.textList() else 9)
        form.setBottomMargin(4 if block.textList() else 9)
        QTextCursor(block).setBlockFormat(form)


class HelpWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Leafwise help")
        self._paths = sorted((resources.FOLDER / "help").glob("*.md"))
        self._pages = [path.read_text("utf-8") for path in self._paths]
        self.topics = described(QListWidget(), "Topics", "")
        self.topics.setProperty("look", "flat")
        self.topics.setFixedWidth(300)
        self.topics.ensurePolished()
        self.topics.addItems([page.partition("\n")[0].removeprefix("# ") for page in self._pages])
        self.topics.setFont(theme.font(14))
        self.topics.currentRowChanged.connect(self._show)
        self.page = described(QTextBrowser(openLinks=False), "Help page", "")
        self.page.setFont(theme.font(14))
        self.page.document().setDocumentMargin(20)
        self.setLayout(row(self.topics, (self.page, 1), margin=theme.GAP))
        self.resize(980, 640)
        QShortcut(QKeySequence.StandardKey.Cancel, self, self.close)

    def _show(self, number: int) -> None:
        self.page.setMarkdown(self._pages[number])
        document = self.page.document()
        for at in range(document.blockCount()):
            _space_out(document.findBlockByNumber(at))
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                form = table.format()
                form.setCellPadding(5)
                form.setBorderBrush(QColor(theme.colors().line))
                table.setFormat(form)

    def open_for(self, pane: Pane) -> None:
        start = _PAGE_FOR_PANE.get(pane)
        found = (at for at, path in enumerate(self._paths) if start and path.name.startswith(start))
        self.topics.setCurrentRow(next(found, max(self.topics.currentRow(), 0)))
        self.show()
        self.activateWindow()
