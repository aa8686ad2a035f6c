"""The code that can be written for a model, with a view of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.progress import Progress
from analysis.core.wording import rounded
from analysis.export.code.dialects import DIALECTS, Dialect
from analysis.export.code.python import as_python
from analysis.export.code.sources import with_sources
from analysis.export.code.sql import as_sql
from analysis.export.script import as_script
from analysis.models.protocol import Model
from analysis.project.project import Project
from gui import theme
from gui.widgets import file_dialogs
from gui.widgets.basic import button, column, described, label, row
from gui.widgets.notices import Banner
from gui.widgets.view import Section
from gui.workbench import Workbench

MOST_SHOWN = 60_000  # characters


@dataclass(frozen=True)
class Language:
    title: str
    about: str
    suffix: str
    writer: Callable[[Project, Model, Progress], str]

    def write(self, project: Project, model: Model, progress: Progress | None = None) -> str:
        return self.writer(project, model, progress or Progress())


def _sql(dialect: Dialect, project: Project, model: Model, progress: Progress) -> str:
    return with_sources(as_sql(model, dialect, progress), "--", project, model)


def _python(project: Project, model: Model, progress: Progress) -> str:
    return with_sources(as_python(model, progress), "#", project, model)


SCRIPT = Language(
    "Python script of the analysis",
    "Fits every model of the present table again, where Leafwise is installed.",
    ".py",
    lambda project, *_: as_script(project),
)
LANGUAGES = (
    *(
        Language(
            f"SQL for {each.name}",
            "One query that scores raw rows, recipe included.",
            ".sql",
            partial(_sql, each),
        )
        for each in DIALECTS
    ),
    Language(
        "Python function",
        "Scores a raw row, recipe included. It needs only Python.",
        ".py",
        _python,
    ),
    SCRIPT,
)


class CodeView(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.code, self._stem = "", ""
        self.language = self.picker("Language", "Where the code is to run.", 24)
        self.language.offer([(each, each.title) for each in LANGUAGES], LANGUAGES[0])
        self._about, self.refusal = label(look="muted", wrap=True), Banner()
        self.text = described(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Code", "")
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(12)
        self.text.setFont(font)
        self._buttons = (
            button("Copy", lambda: QApplication.clipboard().setText(self.code)),
            button("Save code…", self._save),
        )
        self.extent = label(look="muted")
        top = row(self.language, (self._about, 1), *self._buttons)
        self.setLayout(column(top, self.refusal, (self.text, 1), self.extent, margin=theme.GAP))

    def _save(self) -> None:
        language, code = self.language.value, self.code
        formats = {language.title: (language.suffix,)}
        if path := file_dialogs.ask_to_save(self, "Save code", formats, self._stem):

            def work(_: Progress) -> None:
                with replacing(path) as file:
                    file.write(code.encode())

            self.state.write(path, work)

    def show_model(self, model: Model) -> None:
        project, language = self.bench.project, self.language.value

        def work(progress: Progress) -> tuple[str, str]:
            try:
                return language.write(project, model, progress), ""
            except InputError as error:
                return "", str(error)

        key = (language, project if language is SCRIPT else (model, project.table_steps))
        self.code, refusal = self.bench.derived("code", None, key, work) or ("", "")
        self._stem = (
            "repeat_analysis" if language is SCRIPT else "_".join(model.name.lower().split())
        )
        self._about.setText(language.about)
        self.refusal.say(refusal)
        for each in self._buttons:
            each.setEnabled(bool(self.code))
        self.text.setPlaceholderText("" if refusal else "Writing the code…")
        if self.is_new("code", self.code):
            self._show_start()

    def _show_start(self) -> None:
        """The view would take seconds to lay out megabytes."""
        start, extent = self.code[:MOST_SHOWN], ""
        if len(start) < len(self.code):
            start += "\n…"
            extent = (
                f"This is the start of {rounded(len(self.code) / 1e6, 2)} MB of code. "
                "Copying and saving give all of it."
            )
        self.text.setPlainText(start)
        self.extent.setText(extent)
