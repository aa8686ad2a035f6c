"""The banner that says when a file of the project has changed on disk."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from analysis.core.wording import listed
from analysis.data.sources import TableFile
from gui.jobs import Job
from gui.state import State
from gui.widgets.notices import Banner


class FileWatch(Banner):
    """It looks when the files become the project's, and whenever the user comes back to the app."""

    def __init__(self, state: State) -> None:
        super().__init__(dismissible=True)
        self._state = state
        self._watched: list[TableFile] = []
        self._changed: list[str] = []
        self._job: Job | None = None
        state.changed.connect(self._follow_project)
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            application.applicationStateChanged.connect(self._come_back)
        self._follow_project()

    def _follow_project(self) -> None:
        files: list[TableFile] = []
        if self._state.is_open:
            project = self._state.project
            files = [*project.files, *([project.new_data.file] if project.new_data else [])]
        if (watched := [each for each in files if each.path]) != self._watched:
            self._watched = watched
            self._announce([])
            self.look()

    def _come_back(self, now: Qt.ApplicationState) -> None:
        if now is Qt.ApplicationState.ApplicationActive:
            self.look()

    def look(self) -> None:
        self._state.jobs.cancel(self._job)
        if files := self._watched:
            self._job = self._state.run(
                "", lambda _: [each.title for each in files if each.has_changed()], self._announce
            )

    def _announce(self, titles: list[str]) -> None:
        """Once dismissed, it stays away until there is more to say."""
        if titles != self._changed:
            self._changed, has = titles, "has" if len(titles) == 1 else "have"
            text = f"{listed(titles, 3)} {has} changed on disk since the last reading."
            self.say(text if titles else "", [("Refresh…", self._state.refresh_wanted.emit)])
