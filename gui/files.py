"""Opening, saving and closing. The libraries that read files load in the jobs that use them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.samples import Sample
from gui.jobs import Job
from gui.state import State
from gui.widgets import file_dialogs

if TYPE_CHECKING:
    from analysis.project.project import Project

PROJECT_SUFFIX = ".leafwise"
PROJECTS = {"Leafwise project": (PROJECT_SUFFIX,)}
MOST_RECENT = 10
MOST_NOTICES = 4

Opened = tuple["Project", list[str]]


def recent_files() -> list[Path]:
    stored: Any = QSettings().value("recent", [], list)
    return [Path(path) for path in stored]


def _remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    QSettings().setValue("recent", [str(each) for each in paths][:MOST_RECENT])


def _read(path: Path, progress: Progress) -> Opened:
    from analysis.data.reading import read_table
    from analysis.project.project import Project
    from analysis.project.storage import load_project

    if path.suffix.lower() == PROJECT_SUFFIX:
        return load_project(path, progress), []
    reading = read_table(path, progress=progress)
    remarks = [*(doubt.message for doubt in reading.doubts), *reading.notices]
    return Project(path.name, reading.table), remarks


def _make(sample: Sample) -> Opened:
    from analysis.project.project import Project

    return Project(sample.title, sample.make(), choices=sample.roles), []


class Files:
    def __init__(self, window: QWidget, state: State) -> None:
        self._window, self._state = window, state
        self._opening: Job | None = None
        self._saving: Job | None = None

    def browse(self) -> None:
        from analysis.data.reading import FILE_FILTERS

        formats = {**PROJECTS, **FILE_FILTERS}
        every = {"Tables and projects": [suffix for each in formats.values() for suffix in each]}
        if path := file_dialogs.ask_to_open(self._window, "Open", every | formats):
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        self._open(path.name, lambda progress: _read(path, progress), path)

    def open_sample(self, sample: Sample) -> None:
        self._open(sample.title, lambda _: _make(sample), None)

    def _open(self, name: str, load: Callable[[Progress], Opened], path: Path | None) -> None:
        """The open project stays until the new one has been read, so a bad file loses nothing."""

        def work(progress: Progress) -> Opened:
            from analysis.project.recipe_edits import summarised

            project, remarks = load(progress)
            return summarised(project), remarks

        def show(project: "Project", remarks: list[str]) -> None:
            if path is not None:
                _remember(path)
            is_project = path is not None and path.suffix.lower() == PROJECT_SUFFIX
            self._state.open(project, path if is_project else None)
            more = [f"And {len(remarks) - MOST_NOTICES} more."] * (len(remarks) > MOST_NOTICES)
            self._state.message.emit("\n".join(remarks[:MOST_NOTICES] + more), False)

        if self._opening:
            self._state.jobs.cancel(self._opening)
        self._opening = self._state.run(
            f"Opening {name}", work, lambda opened: self.leave(lambda: show(*opened))
        )

    def save(self, then: Callable[[], Any] = lambda: None, choose_path: bool = False) -> None:
        from analysis.project.storage import save_project

        state, path = self._state, self._state.path
        if path is None or choose_path:
            name = (path or Path(state.project.title)).stem
            path = file_dialogs.ask_to_save(self._window, "Save project", PROJECTS, name)
        if path is None:
            return
        if path.suffix.lower() != PROJECT_SUFFIX:  # a name such as claims.csv must not replace it
            path = path.with_name(path.name + PROJECT_SUFFIX)
            if path.exists():
                state.fail(f"{quoted(path.name)} exists. To replace it, choose it by that name.")
                return
        if self._saving:
            state.jobs.cancel(self._saving)  # or the older state could reach the disk last
        project, identity = state.project, state.identity

        def finish(_: None) -> None:
            _remember(path)
            if state.is_open and state.project.source is project.source:
                state.mark_saved(path, identity)
            then()

        self._saving = state.run(
            f"Saving {path.name}",
            lambda progress: save_project(project, path, progress),
            finish,
            True,
        )

    def leave(self, then: Callable[[], Any]) -> None:
        """Go on once nothing would be lost, or the user has said to drop it."""
        if not self._state.unsaved:
            then()
            return
        buttons = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.Question, "Unsaved work", "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Save your work on {quoted(self._state.project.title)}?")
        box.setStandardButtons(buttons.Save | buttons.Discard | buttons.Cancel)
        answer = box.exec()
        box.deleteLater()
        if answer == buttons.Save:
            self.save(lambda: self.leave(then))  # there may be new work by the time it is saved
        elif answer == buttons.Discard:
            then()
