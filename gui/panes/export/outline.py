"""The report's title and parts, which the user adds, orders and writes between."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QMenu, QPlainTextEdit

from analysis.core.wording import shortened
from analysis.project import snapshots
from analysis.project.project import Project
from analysis.project.report import Report, ReportPart, ReportSection
from gui import theme
from gui.widgets.basic import (
    STRETCH,
    add_choice,
    check_box,
    column,
    described,
    line_edit,
    menu_tool,
    no_shortcut,
    row,
    tip,
    tool,
)
from gui.widgets.view import Section
from gui.workbench import Workbench

OF_EACH_MODEL = (ReportSection.MODEL, ReportSection.RESULTS)


def _name(part: ReportPart, has_several: bool) -> str:
    if part.section:
        return (part.title or part.section) + (f": {part.model}" if has_several else "")
    return part.title or f"Note: {shortened(' '.join(part.text.split()), 40)}".strip(": ")


class Outline(Section):
    chosen = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._gesture = object()  # typing in one field is one step to undo
        self.title = line_edit("Title of the report", "By default, what is predicted.", "Title")
        self.title.textEdited.connect(lambda text: self._change_report("title", title=text))
        about = "Right-click any table or plot to add it here."
        self.parts = described(QListWidget(), "Parts of the report", about)
        self.parts.setWordWrap(True)
        self.parts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.parts.currentRowChanged.connect(self._choose)
        add = menu_tool("Add", self._offer_parts, f"A note or a section. {about}")
        self._tools = (
            tool("Up", partial(self._move, -1)),
            tool("Down", partial(self._move, 1)),
            tool("Remove", self._remove),
        )
        self.heading = line_edit("Heading of the part", "In place of the usual one.", "Heading")
        self.heading.textEdited.connect(lambda text: self._change_part("heading", title=text))
        self.note = described(QPlainTextEdit(tabChangesFocus=True), "Note", "")
        self.note.setPlaceholderText("Your own words, which open this part")
        self.note.setFixedHeight(96)
        self.note.textChanged.connect(
            lambda: self._change_part("note", text=self.note.toPlainText())
        )
        self.pictures = check_box("With the sections' pictures", True)
        self.pictures.clicked.connect(lambda on: self._change_report("pictures", pictures=on))
        about = "Write the sections anew for another model. Your notes stay."
        turn = menu_tool("Model", self._offer_models, about)
        tools = row(add, *self._tools, turn, STRETCH, gap=4)
        self.setLayout(
            column(self.title, (self.parts, 1), tools, self.heading, self.note, self.pictures)
        )

    def _edit(self, change: Callable[[Project], Project], what: str | None = None) -> None:
        self.state.edit("Edit the report", change, what and (self._gesture, what))

    def _change_report(self, what: str, **changes: Any) -> None:
        self._edit(lambda now: replace(now, report=replace(now.report, **changes)), what)

    def _set_parts(self, parts: list[ReportPart], current: int, what: str | None = None) -> None:
        self._edit(lambda project: snapshots.with_parts(project, parts), what)
        self.parts.setCurrentRow(min(current, len(parts) - 1))

    def _change_part(self, what: str, **changes: Any) -> None:
        parts, at = list(self.bench.project.report.parts), self.parts.currentRow()
        parts[at] = replace(parts[at], **changes)
        self._set_parts(parts, at, what)

    def _move(self, by: int) -> None:
        parts, at = list(self.bench.project.report.parts), self.parts.currentRow()
        parts.insert(at + by, parts.pop(at))
        self._set_parts(parts, at + by)

    def _remove(self) -> None:
        parts, at = list(self.bench.project.report.parts), self.parts.currentRow()
        self._set_parts(parts[:at] + parts[at + 1 :], at)

    def _add(self, *new: ReportPart) -> None:
        parts = list(self.bench.project.report.parts)
        at = self.parts.currentRow() + 1 or len(parts)
        self._set_parts([*parts[:at], *new, *parts[at:]], at)
        if not new[0].section:
            self.note.setFocus()

    def _offer_parts(self, menu: QMenu) -> None:
        menu.addAction("Note", partial(self._add, ReportPart()))
        for model in (each for each in self.bench.project.models if each.source):
            own, both = (
                menu.addMenu(no_shortcut(model.name)),
                [ReportPart(x, model.name) for x in OF_EACH_MODEL],
            )
            own.addAction("The model and its results", partial(self._add, *both))
            for section in ReportSection:
                own.addAction(section, partial(self._add, ReportPart(section, model.name)))
        menu.addSeparator()
        menu.addAction(
            "Start afresh", lambda: self._edit(lambda now: replace(now, report=Report()))
        )

    def _offer_models(self, menu: QMenu) -> None:
        project = self.bench.project
        covered = list(dict.fromkeys(each.model for each in project.report.parts if each.section))
        for old in covered:
            own = menu.addMenu(no_shortcut(f"In place of {old}")) if covered[1:] else menu
            for name in (each.name for each in project.models if each.source):
                is_chosen = name == (old or project.selected)
                add_choice(own, name, is_chosen, partial(self._turn_to, old, name))

    def _turn_to(self, old: str, new: str) -> None:
        self._edit(lambda now: replace(now, report=now.report.about(old, new)))

    def _choose(self) -> None:
        self._gesture = object()
        self._show_part()
        self.chosen.emit()

    def _show_part(self) -> None:
        parts, at = self.bench.project.report.parts, self.parts.currentRow()
        part = parts[at] if 0 <= at < len(parts) else None
        usable = (at > 0, at < len(parts) - 1, True, True, True)
        for widget, is_usable in zip((*self._tools, self.heading, self.note), usable, strict=True):
            widget.setEnabled(part is not None and is_usable)
        title, text = (part.title, part.text) if part else ("", "")
        if self.heading.text() != title:
            self.heading.setText(title)
        if self.note.toPlainText() != text:
            with QSignalBlocker(self.note):
                self.note.setPlainText(text)

    def show_report(self) -> None:
        project = self.bench.project
        report, at = project.report, self.parts.currentRow()
        if self.title.text() != report.title:
            self.title.setText(report.title)
        self.pictures.setChecked(report.pictures)
        parts = report.parts
        whys = self.bench.derived(
            "outdating", None, project, lambda _: [snapshots.outdating(project, x) for x in parts]
        )
        if self.is_new("parts", parts, whys):
            has_several = len({each.model for each in parts if each.section}) > 1
            with QSignalBlocker(self.parts):
                while self.parts.count() > len(parts):
                    self.parts.takeItem(len(parts))
                self.parts.addItems([""] * (len(parts) - self.parts.count()))
                for place, part in enumerate(parts):
                    item, why = self.parts.item(place), whys[place] if whys else ""
                    item.setText(_name(part, has_several) + (" (out of date)" if why else ""))
                    item.setToolTip(tip(why))
                    item.setForeground(
                        QColor(theme.colors().warning if why else theme.colors().text)
                    )
                self.parts.setCurrentRow(min(at, len(parts) - 1))
        self._show_part()
