"""The report as it will read, beside its outline."""

from dataclasses import fields
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTextBrowser

from analysis.core.document import PAGE_WIDTH, Document
from gui import theme
from gui.panes.export.outline import Outline
from gui.panes.export.report import ReportWriting
from gui.widgets import file_dialogs
from gui.widgets.basic import STRETCH, button, column, described, panel, row
from gui.widgets.documents import FORMATS
from gui.widgets.pdf import lay_out, set_report
from gui.widgets.view import Section
from gui.workbench import Workbench

PAGE_MARGIN, TYPING_PAUSE = 36, 400  # pixels, and milliseconds


class ReportView(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.outline, self._writing = Outline(bench), ReportWriting(self.state, bench.project)
        self.page = described(QTextBrowser(openLinks=False), "Preview of the report", "")
        self.page.setStyleSheet(f"QTextBrowser {{ background: white; color: {theme.LIGHT.text}; }}")
        self.page.setLineWrapMode(QTextBrowser.LineWrapMode.FixedPixelWidth)
        self.page.setLineWrapColumnOrWidth(PAGE_WIDTH + 2 * PAGE_MARGIN)
        self.page.setFixedWidth(PAGE_WIDTH + 2 * PAGE_MARGIN + 20)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE)
        self._pause.timeout.connect(self._write)
        self.outline.chosen.connect(self._turn_to_part)
        saves = [
            button(f"{name}…", partial(self._save, name), f"Save the report as {name}")
            for name in FORMATS
        ]
        side = panel(column((self.outline, 1), row(*saves)))
        side.setMaximumWidth(420)
        self.setLayout(row((side, 100), self.page, STRETCH, margin=theme.GAP))

    def _save(self, name: str) -> None:
        project = self.bench.project
        stem = project.report.title or f"{project.selected or project.title} report"
        if path := file_dialogs.ask_to_save(self, "Save report", {name: FORMATS[name]}, stem):
            self._writing.save(project, path)

    def _turn_to_part(self) -> None:
        self.page.scrollToAnchor(f"part-{self.outline.parts.currentRow()}")

    def _show(self, document: Document) -> None:
        place = self.page.verticalScrollBar().value()
        set_report(self.page.document(), document)
        self.page.document().setDocumentMargin(PAGE_MARGIN)
        lay_out(self.page.document())
        self.page.verticalScrollBar().setValue(place)

    def _write(self) -> None:
        self.state.jobs.cancel(self._writing.job)
        if self.state.is_open:
            self._writing.preview(self.bench.project, self._show, self.page.setPlainText)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._pause.isActive() or (self._writing.job and self._writing.job.pending):
            self._seen.pop("report", None)
        self._pause.stop()
        self.state.jobs.cancel(self._writing.job)

    def show_report(self) -> None:
        project = self.bench.project
        self.outline.show_report()
        if not self.isVisible():
            return
        basis = (getattr(project, x.name) for x in fields(project) if x.name != "report")
        if self.is_new("basis", *basis):
            self.state.jobs.cancel(self._writing.job)
            self._writing = ReportWriting(self.state, project)
            self.page.setPlainText("Writing the report…")
        if self.is_new("report", project.report, self._writing):
            outline = self.outline
            is_typing = any(
                each.hasFocus() for each in (outline.title, outline.heading, outline.note)
            )
            (self._pause.start if is_typing else self._write)()
