"""The main window: the start screen or a project's workspace, and the wiring around them."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

import resources
from gui import theme
from gui.files import Files, read_project
from gui.menus import Menus, chosen_theme
from gui.recent import recent_files
from gui.recovery import Recovery
from gui.start import StartScreen
from gui.state import State
from gui.widgets.basic import column, panel
from gui.widgets.job_bar import JobBar
from gui.widgets.tab_order import move_focus

if TYPE_CHECKING:
    from gui.workspace.workspace import Workspace

STATUS_HEIGHT = 38  # for two lines


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme.apply(chosen_theme())
        self.state = State(self)
        self.workspace: Workspace | None = None
        # First, so that no other listener uncovers the panes of a project that has gone.
        self.state.opened.connect(self._project_opened)
        self._may_close = False
        self._pages = QStackedWidget(self)
        self.files = files = Files(self._pages, self.state)
        self.recovery = Recovery(self.state, files.leave, read_project)
        self.setCentralWidget(panel(column(self.recovery, (self._pages, 1))))
        self.start = StartScreen(files.browse, files.paste, files.open_path, files.open_sample)
        self._pages.addWidget(self.start)
        self.job_bar = JobBar(self.state.jobs)
        self.statusBar().addWidget(self.job_bar, 1)
        self.statusBar().setFixedHeight(STATUS_HEIGHT)
        self.statusBar().setSizeGripEnabled(False)
        self.menus = Menus(self.state, files, lambda: self.workspace)
        self.menus.theme_changed.connect(self._apply_theme)
        self.setMenuBar(self.menus)
        self.setWindowIcon(QIcon(str(resources.FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        if isinstance(geometry := QSettings().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        self.state.changed.connect(self._show_title)
        self.state.jobs.changed.connect(self._show_title)
        self.state.message.connect(self._show_message)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._project_opened()
        self._show_title()

    def _apply_theme(self) -> None:
        theme.apply(chosen_theme())
        self.state.changed.emit()

    def _project_opened(self) -> None:
        if self.workspace is not None:
            self.workspace.bench.close()
            self._pages.removeWidget(self.workspace)
            self.statusBar().removeWidget(self.workspace.standing)
            self.workspace.standing.deleteLater()
            self.workspace.deleteLater()
            self.workspace = None
        if not self.state.is_open:
            self.start.show_recent(recent_files())
            return
        from gui.workspace.workspace import Workspace

        self.workspace = Workspace(self.state)
        self._pages.setCurrentIndex(self._pages.addWidget(self.workspace))
        self.statusBar().addWidget(self.workspace.standing, 2)
        self.workspace.target_bar.target.setFocus()
        self.menus.list_panes()

    def _show_title(self) -> None:
        state = self.state
        name = state.title if state.is_open else ""
        self.setWindowTitle(f"{name}[*] – Leafwise" if name else "Leafwise[*]")
        self.setWindowModified(state.unsaved)

    def _show_message(self, text: str, is_error: bool) -> None:
        self.start.messages.say("")
        (self.workspace or self.start).messages.say(text, error=is_error)

    def focusNextPrevChild(self, forward: bool) -> bool:
        notices = () if self.workspace is None else (self.workspace.news, self.workspace.standing)
        roots = (self.recovery, self._pages, self.job_bar, *notices)
        return move_focus(roots, forward) or super().focusNextPrevChild(forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        self.files.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not self.state.unsaved:
            QSettings().setValue("layout/window", self.saveGeometry())
            self.state.open(None)
            event.accept()
            return
        event.ignore()

        def close() -> None:
            self._may_close = True
            QTimer.singleShot(0, self, self.close)

        self.files.leave(close)
