"""The main window: menus and wiring."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QIcon,
    QKeySequence,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget

import resources
from analysis import VERSION
from analysis.data.samples import SAMPLES
from gui import theme
from gui.files import Files, recent_files
from gui.start import StartScreen
from gui.state import State
from gui.widgets.basic import no_shortcut
from gui.widgets.job_bar import JobBar

if TYPE_CHECKING:
    from gui.workspace.workspace import Workspace

Key = QKeySequence.StandardKey


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._theme = str(QSettings().value("theme", "system"))
        theme.apply(self._theme)
        self.state = State(self)
        self._pages = QStackedWidget()
        self.setCentralWidget(self._pages)
        self.files = files = Files(self._pages, self.state)
        self.workspace: Workspace | None = None
        self._may_close = False
        self.start = StartScreen(files.browse, files.paste, files.open_path, files.open_sample)
        self._pages.addWidget(self.start)
        self.job_bar = JobBar(self.state.jobs)
        self.statusBar().addWidget(self.job_bar, 1)
        self._project_actions: list[QAction] = []
        self._build_menus()
        self.setWindowIcon(QIcon(str(resources.FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        self.state.opened.connect(self._project_opened)
        self.state.changed.connect(self._project_changed)
        self.state.message.connect(self._show_message)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._project_opened()
        self._project_changed()

    def _add(self, menu: QMenu, text: str, run: Callable[[], Any], key: Any = None) -> QAction:
        action = menu.addAction(text, run)
        if key is not None:
            action.setShortcuts(QKeySequence.keyBindings(key) if isinstance(key, Key) else [key])
        return action

    def _in_workspace(self, run: "Callable[[Workspace], Any]") -> Callable[[], Any]:
        return lambda: self.workspace and run(self.workspace)

    def _build_menus(self) -> None:
        files, add, within = self.files, self._add, self._in_workspace
        file = self.menuBar().addMenu("&File")
        add(file, "&Open…", files.browse, Key.Open)
        add(file, "Open &with import settings…", files.browse_with_settings, "Ctrl+Shift+O")
        self._recent = file.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        samples = file.addMenu("Open sa&mple")
        for sample in SAMPLES:
            add(samples, sample.title, partial(files.open_sample, sample))
        file.addSeparator()
        self._project_actions += [
            add(file, "&Import settings…", files.read_again),
            add(file, "&Save", lambda: files.save(), Key.Save),
            add(file, "Save &as…", lambda: files.save(choose_path=True), "Ctrl+Shift+S"),
            add(
                file,
                "&Close project",
                lambda: files.leave(lambda: self.state.open(None)),
                Key.Close,
            ),
        ]
        file.addSeparator()
        add(file, "&Quit", self.close, "Ctrl+Q")
        edit = self.menuBar().addMenu("&Edit")
        self._undo = add(edit, "", self.state.undo, Key.Undo)
        self._redo = add(edit, "", self.state.redo, Key.Redo)
        edit.addSeparator()
        add(edit, "&Paste a table", files.paste, Key.Paste)
        self._view = self.menuBar().addMenu("&View")
        self._pane_actions: list[QAction] = []
        self._before_themes = self._view.addSeparator()
        group = QActionGroup(self)
        for choice, text in (("system", "As the &system"), ("light", "&Light"), ("dark", "Dar&k")):
            action = group.addAction(add(self._view, text, partial(self.set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == self._theme)
        model = self.menuBar().addMenu("&Model")
        self._project_actions.append(
            add(model, "&Fit", within(lambda w: w.bench.fit()), "Ctrl+Return")
        )
        self._model_actions = [
            add(model, "&Refit", within(lambda w: w.models.refit())),
            add(model, "Re&name", within(lambda w: w.models.rename()), "F2"),
            add(model, "&Delete", within(lambda w: w.models.delete())),
        ]
        about = f"Leafwise {VERSION}: point-and-click predictive modelling, all on your computer."
        add(
            self.menuBar().addMenu("&Help"), "&About", lambda: self.state.message.emit(about, False)
        )

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            self._add(self._recent, no_shortcut(path.name), partial(self.files.open_path, path))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def set_theme(self, choice: str) -> None:
        self._theme = choice
        QSettings().setValue("theme", choice)
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self._theme)
        self.state.changed.emit()

    def _project_opened(self) -> None:
        if self.workspace is not None:
            self.workspace.bench.close()
            self._pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
            self.workspace = None
        if not self.state.is_open:
            self.start.show_recent(recent_files())
            return
        from gui.workspace.workspace import PANES, Workspace

        self.workspace = Workspace(self.state)
        self._pages.setCurrentIndex(self._pages.addWidget(self.workspace))
        self.workspace.target_bar.target.setFocus()
        for number, name in enumerate(() if self._pane_actions else PANES, 1):
            go = self._in_workspace(partial(lambda to, workspace: workspace.go_to(to), name))
            self._pane_actions.append(self._add(self._view, f"&{name}", go, f"Ctrl+{number % 10}"))
            self._view.insertAction(self._before_themes, self._pane_actions[-1])

    def _project_changed(self) -> None:
        state = self.state
        for action in self._project_actions + self._pane_actions:
            action.setEnabled(state.is_open)
        for action in self._model_actions:
            action.setEnabled(state.is_open and state.project.selected is not None)
        travels = ((self._undo, "&Undo", state.undo_label), (self._redo, "&Redo", state.redo_label))
        for action, verb, what in travels:
            action.setText(f"{verb}: {no_shortcut(what)}" if what else verb)
            action.setEnabled(bool(what))
        name = state.path.name if state.path else state.project.title if state.is_open else ""
        self.setWindowTitle(f"{name}[*] – Leafwise" if name else "Leafwise[*]")
        self.setWindowModified(state.unsaved)

    def _show_message(self, text: str, is_error: bool) -> None:
        self.start.messages.say("")
        (self.workspace or self.start).messages.say(text, error=is_error)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        self.files.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not self.state.unsaved:
            self.state.open(None)
            event.accept()
            return
        event.ignore()

        def close() -> None:
            self._may_close = True
            QTimer.singleShot(0, self, self.close)

        self.files.leave(close)
