"""Opening tables and projects. The libraries that read files load in the jobs that use them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QApplication, QStackedWidget

from analysis.core.progress import Progress
from analysis.data.samples import Sample
from gui.jobs import Job
from gui.recent import remember
from gui.saving import PROJECT_SUFFIX, PROJECTS, Saving
from gui.state import SavedFile, State, with_summaries
from gui.widgets import file_dialogs
from gui.widgets.notices import first_few

if TYPE_CHECKING:
    from analysis.data.reading import Reading
    from analysis.data.table import Table
    from analysis.project.project import Project
    from gui.refresh import RefreshPage
    from gui.widgets.import_preview.origin import Origin
    from gui.widgets.import_preview.page import ImportPreview

MOST_NOTICES = 4

Accepted = Callable[["Origin", "Reading"], Any]


def read_project(path: Path, progress: Progress) -> "Project":
    from analysis.models.warm_up import warm_up
    from analysis.project.storage import load_project

    project = load_project(path, progress)
    warm_up(*(model.kind for model in project.models))
    return with_summaries(project, progress)


def _project_of(origin: "Origin", reading: "Reading", progress: Progress) -> "Project":
    from analysis.project.project import Project

    return with_summaries(Project.of(origin.file(reading)), progress)


class Files:
    """The open project stays until the new one has been read, so a bad file loses nothing."""

    def __init__(self, pages: QStackedWidget, state: State) -> None:
        self._pages, self._window, self._state = pages, pages.window(), state
        self.preview: ImportPreview | None = None
        self.refreshing: RefreshPage | None = None
        self._pasted: WeakKeyDictionary[Table, Path | str] = WeakKeyDictionary()
        self._opening: Job | None = None
        saving = Saving(self._window, state)
        self.save, self.leave = saving.save, saving.leave
        state.opened.connect(self._close_preview)
        state.preview_wanted.connect(self._lend_preview)
        state.import_wanted.connect(self.read_again)
        state.refresh_wanted.connect(self.refresh)
        state.opened.connect(self._close_refresh)

    def browse(self) -> None:
        if path := file_dialogs.ask_for_table(self._window, "Open", PROJECTS):
            self.open_path(path)

    def browse_with_settings(self) -> None:
        from gui.widgets.import_preview.origin import Origin

        if path := file_dialogs.ask_for_table(self._window, "Open with import settings", {}):
            self._show_preview(Origin(path), None, "Open", self._open_previewed)

    def open_path(self, path: Path) -> None:
        if path.suffix.lower() != PROJECT_SUFFIX:
            self._import(path)
            return

        def work(progress: Progress) -> "tuple[Project, SavedFile]":
            from analysis.project.storage import fingerprint

            # First, so that a save by another window in between counts as a change.
            found, project = fingerprint(path), read_project(path, progress)
            return project, SavedFile(path, found, project.first_file.table)

        self._start(path.name, work, lambda found: self._show(found[0], path, file=found[1]))

    def open_sample(self, sample: Sample) -> None:
        def make(progress: Progress) -> "Project":
            from analysis.project.project import Project

            return with_summaries(
                Project(sample.title, sample.make(), choices=sample.roles), progress
            )

        self._start(sample.title, make, self._show)

    def paste(self) -> None:
        """Copied cells, or a copied file. A stray Ctrl+V must not replace a project unasked."""
        copied = QApplication.clipboard().mimeData()
        files = [
            url.toLocalFile() for url in (copied.urls() if copied else ()) if url.isLocalFile()
        ]
        if files:
            self.open_path(Path(files[0]))
        else:
            self._import(QApplication.clipboard().text(), previewed=self._state.is_open)

    def read_again(self) -> None:
        """With other settings, and the recipe kept."""
        from gui.widgets.import_preview.origin import Origin

        project, file = self._state.project, self._state.project.first_file
        known = None if file.is_lost else file.path or self._pasted.get(file.table)
        source = known or file_dialogs.ask_for_table(self._window, "Choose the table's file", {})
        if source:
            origin = Origin(source, project.read_options)
            self._show_preview(origin, None, "Apply", self._replace_table)

    def refresh(self) -> None:
        from gui.refresh import RefreshPage

        self._stop_opening()
        self._close_refresh()
        self.refreshing = RefreshPage(self._state)
        self.refreshing.closed.connect(self._close_refresh)
        self._pages.setCurrentIndex(self._pages.addWidget(self.refreshing))

    def _close_refresh(self) -> None:
        page, self.refreshing = self.refreshing, None
        self._close(page)

    def _lend_preview(self, origin: "Origin", reading: "Reading | None", then: Accepted) -> None:
        def accept(accepted: "Origin", read: "Reading") -> None:
            self._close_preview()
            then(accepted, read)

        self._show_preview(origin, reading, "Use", accept)

    def _start(
        self, name: str, work: Callable[[Progress], Any], done: Callable[[Any], Any]
    ) -> None:
        self._stop_opening()
        self._opening = self._state.run(f"Opening {name}", work, done)

    def _stop_opening(self) -> None:
        self._close_preview()
        self._state.jobs.cancel(self._opening)

    def _import(self, source: Path | str, previewed: bool = False) -> None:
        from gui.widgets.import_preview.origin import Origin

        origin = Origin(source)

        def work(progress: Progress) -> "Reading | tuple[Project, tuple[str, ...]]":
            reading = origin.read(progress)
            if previewed or reading.doubts:
                return reading
            return _project_of(origin, reading, progress), reading.notices

        def done(found: "Reading | tuple[Project, tuple[str, ...]]") -> None:
            if isinstance(found, tuple):
                self._show_imported(origin, *found)
            else:
                self._show_preview(origin, found, "Open", self._open_previewed)

        self._start(origin.title, work, done)

    def _show_imported(self, origin: "Origin", project: "Project", remarks: Sequence[str]) -> None:
        self._pasted[project.source] = origin.source
        self._show(project, origin.path, remarks)

    def _show(
        self,
        project: "Project",
        path: Path | None = None,
        remarks: Sequence[str] = (),
        file: SavedFile | None = None,
    ) -> None:
        def show() -> None:
            from analysis.project.storage import fingerprint

            if file and fingerprint(file.path) != file.fingerprint:  # leaving has just saved it
                self.open_path(file.path)
                return
            if path is not None:
                remember(path)
            self._state.open(project, file)
            self._say(remarks)

        self.leave(show)

    def _say(self, remarks: Sequence[str]) -> None:
        self._state.message.emit("\n".join(first_few(remarks, MOST_NOTICES)), False)

    def _show_preview(
        self, origin: "Origin", reading: "Reading | None", verb: str, then: Accepted
    ) -> None:
        from gui.widgets.import_preview.page import ImportPreview

        self._stop_opening()
        self.preview = ImportPreview(self._state, origin, reading, verb)
        self.preview.cancelled.connect(self._close_preview)
        self.preview.accepted.connect(then)
        self._pages.setCurrentIndex(self._pages.addWidget(self.preview))
        self.preview.accept.setFocus()

    def _close_preview(self) -> None:
        page, self.preview = self.preview, None
        self._close(page)

    def _close(self, page: "ImportPreview | RefreshPage | None") -> None:
        if page:
            page.stop()
            self._pages.removeWidget(page)
            self._pages.setCurrentIndex(self._pages.count() - 1)
            page.deleteLater()

    def _open_previewed(self, origin: "Origin", reading: "Reading") -> None:
        """The preview stays until the project opens, in case the user keeps the earlier one."""
        if not (self._opening and self._opening.pending):
            self._opening = self._state.run(
                f"Opening {origin.title}",
                partial(_project_of, origin, reading),
                lambda project: self._show_imported(origin, project, ()),
            )

    def _replace_table(self, origin: "Origin", reading: "Reading") -> None:
        from analysis.project.table_edits import with_first_file

        state, lost = self._state, list[str]()
        self._pasted[reading.table] = origin.source

        def change(project: "Project", progress: Progress) -> "Project":
            new, lost[:] = with_first_file(project, origin.file(reading), progress)
            return new

        self._close_preview()
        state.edit_watched("Import settings", change, done=lambda _: self._say(lost))
