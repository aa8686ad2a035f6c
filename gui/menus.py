"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings, QUrl, Signal
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from analysis import VERSION
from analysis.data.samples import SAMPLES
from gui.files import Files
from gui.help import HelpWindow
from gui.navigation import Pane
from gui.recent import recent_files
from gui.state import State
from gui.user_folder import user_folder
from gui.widgets.basic import no_shortcut

if TYPE_CHECKING:
    from gui.workspace.workspace import Workspace

Key = QKeySequence.StandardKey
THEMES = {"system": "As the &system", "light": "&Light", "dark": "Dar&k"}
ABOUT = f"Leafwise {VERSION}: point-and-click predictive modelling, all on your computer."


def _add(menu: QMenu, text: str, run: Callable[[], Any], key: Any = None) -> QAction:
    action = menu.addAction(text, run)
    if key is not None:
        action.setShortcuts(QKeySequence.keyBindings(key) if isinstance(key, Key) else [key])
    return action


def chosen_theme() -> str:
    return str(QSettings().value("theme", "system"))


class Menus(QMenuBar):
    theme_changed = Signal()

    def __init__(
        self, state: State, files: Files, workspace: "Callable[[], Workspace | None]"
    ) -> None:
        super().__init__()
        self._state, self._files, self._workspace = state, files, workspace
        self.help: HelpWindow | None = None
        self._for_projects: list[QAction] = []
        self._has_panes = False
        self._add_file_menu()
        self._add_edit_menu()
        self._add_view_menu()
        self._add_table_menu()
        self._add_model_menu()
        menu = self.addMenu("&Help")
        _add(menu, "&Help topics", self._show_help, "F1")
        _add(menu, "Find a &command…", self._show_palette, "Ctrl+K")
        _add(
            menu,
            "Show the &log folder",
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(user_folder())),
        )
        _add(menu, "&About", lambda: state.message.emit(ABOUT, False))
        state.changed.connect(self._update)
        state.jobs.changed.connect(self._update)
        self._update()

    def _within(self, run: "Callable[[Workspace], Any]") -> Callable[[], Any]:
        return lambda: (workspace := self._workspace()) and run(workspace)

    def _add_file_menu(self) -> None:
        files, menu = self._files, self.addMenu("&File")
        _add(menu, "&Open…", files.browse, Key.Open)
        _add(menu, "Open &with import settings…", files.browse_with_settings, "Ctrl+Shift+O")
        self._recent = menu.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        samples = menu.addMenu("Open sa&mple")
        for sample in SAMPLES:
            _add(samples, sample.title, partial(files.open_sample, sample))
        menu.addSeparator()
        self._for_projects += [
            _add(menu, "&Import settings…", files.read_again),
            _add(menu, "&Save", lambda: files.save(), Key.Save),
            _add(menu, "Save &as…", lambda: files.save(choose_path=True), "Ctrl+Shift+S"),
            _add(menu, "&Export…", self._within(lambda w: w.go_to(Pane.EXPORT))),
            _add(
                menu,
                "&Close project",
                lambda: files.leave(lambda: self._state.open(None)),
                Key.Close,
            ),
        ]
        menu.addSeparator()
        _add(menu, "&Quit", lambda: self.window().close(), "Ctrl+Q")

    def _add_edit_menu(self) -> None:
        menu = self.addMenu("&Edit")
        self._undo = _add(menu, "", self._state.undo, Key.Undo)
        self._redo = _add(menu, "", self._state.redo, Key.Redo)
        menu.addSeparator()
        _add(menu, "&Paste a table", self._files.paste, Key.Paste)

    def _add_view_menu(self) -> None:
        self._view, group = self.addMenu("&View"), QActionGroup(self)
        self._before_themes = self._view.addSeparator()
        for choice, text in THEMES.items():
            action = group.addAction(_add(self._view, text, partial(self._set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == chosen_theme())

    def _add_table_menu(self) -> None:
        menu = self.addMenu("&Table")
        self._for_projects += [
            _add(menu, "&Join a file…", partial(self._combine, "join")),
            _add(menu, "&Append a file…", partial(self._combine, "append")),
            _add(menu, "&Summarise by group…", partial(self._combine, "summarise")),
            _add(menu, "&Refresh…", self._files.refresh, Key.Refresh),
        ]

    def _combine(self, tag: str) -> None:
        from gui.panes.data.combining.opening import add_step

        if workspace := self._workspace():
            workspace.go_to(Pane.DATA)
            add_step(workspace, self._state, tag)

    def _add_model_menu(self) -> None:
        menu, within = self.addMenu("&Model"), self._within
        self._for_projects += [
            _add(menu, "&Fit", within(lambda w: w.bench.fit()), "Ctrl+Return"),
            _add(menu, "Choose a &model…", within(lambda w: w.bench.gallery_wanted.emit())),
            _add(menu, "Fit a first &set", within(lambda w: w.bench.fit_first_set())),
            _add(menu, "Find the &best model", within(lambda w: w.bench.find_best_model())),
        ]
        self._for_models = [
            _add(menu, "&Refit", within(lambda w: w.models.refit())),
            _add(menu, "Refit &all, as new versions", self._state.refit_wanted.emit),
            _add(menu, "Re&name", within(lambda w: w.models.rename()), "F2"),
            _add(menu, "&Delete", within(lambda w: w.models.delete())),
        ]
        menu.addSeparator()
        _add(menu, "&Cancel the running job", self._state.jobs.cancel_latest, "Ctrl+.")

    def list_panes(self) -> None:
        """Once a project is open, since the panes' libraries load only then."""
        for number, name in enumerate(() if self._has_panes else Pane, 1):
            go = self._within(partial(lambda to, workspace: workspace.visit(to), name))
            key = f"Ctrl+{number % 10}" if number <= 10 else f"Ctrl+{name.label[0]}"
            self._for_projects.append(_add(self._view, name.label, go, key))
            self._view.insertAction(self._before_themes, self._for_projects[-1])
        self._has_panes = True

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            _add(self._recent, no_shortcut(path.name), partial(self._files.open_path, path))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _set_theme(self, choice: str) -> None:
        QSettings().setValue("theme", choice)
        self.theme_changed.emit()

    def _show_palette(self) -> None:
        from gui.commands import Command, Palette

        window, more = self.window(), []
        if workspace := self._workspace():
            from analysis.models.offers import offers
            from gui.workspace.places import places

            more = [
                Command(f"Fit ▸ {x.variant.title}", partial(workspace.bench.fit_offer, x))
                for x in offers()
            ]
            more += places(workspace)
        assert isinstance(window, QMainWindow)
        Palette(window, more).open()

    def _show_help(self) -> None:
        self.help, workspace = self.help or HelpWindow(self.window()), self._workspace()
        self.help.open_for(workspace.current if workspace else Pane.DATA)

    def _update(self) -> None:
        state = self._state
        for action in self._for_projects:
            action.setEnabled(state.is_open)
        for action in self._for_models:
            action.setEnabled(state.is_open and state.project.selected is not None)
        travels = ((self._undo, "&Undo", state.undo_label), (self._redo, "&Redo", state.redo_label))
        for action, verb, what in travels:
            action.setText(f"{verb}: {no_shortcut(what)}" if what else verb)
            action.setEnabled(bool(what))
