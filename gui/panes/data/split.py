"""How the rows are split, and the target's mean in each part."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QMenu, QPushButton, QSpinBox, QWidget

from analysis.core.wording import listed, percent, rounded, shortened
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.ties import ties_in
from analysis.project.overview import PartMeans, part_means
from analysis.project.project import Project
from analysis.project.split_edits import (
    columns_to_split_by,
    likely_column,
    marks_of,
    set_marks,
    split_by,
)
from gui.widgets.basic import (
    Picker,
    check_box,
    column,
    described,
    label,
    no_shortcut,
    panel,
    popup_menu,
    row,
    spin_box,
    tip,
)
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.widgets.view import View
from gui.workbench import Workbench

METHODS = {
    SplitBy.STRATIFIED: "stratified",
    SplitBy.RANDOM: "at random",
    SplitBy.TIME: "by time",
    SplitBy.GROUP: "by group",
    SplitBy.COLUMN: "by a column's values",
}
METHODS_HELP = """Stratified: at random, with the target spread alike over the parts.
By time: the oldest rows train, and the newest test.
By group: rows with the same value, such as one customer's, stay together.
By a column's values: you say which values mark the held-out rows."""
TIES_HELP = "Divided among parts or folds, they would test a model on what it has memorised."
HELP = {
    Part.TEST: "Held out to report how a model does.",
    Part.VALIDATION: "Held out to make choices, such as a tree's size.",
}


class SplitControls(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.method = Picker("Split method", self._choose_method, 14, help_=METHODS_HELP)
        self.column = Picker("Split column", lambda name: self._split(self.method.value, name))
        self.test = self._spin("Test", "test_share", HELP[Part.TEST])
        self.validation = self._spin("Validation", "validation_share", HELP[Part.VALIDATION])
        self.seed = self._spin("Seed", "seed", "The same seed gives the same split and folds.")
        self.marks = {part: self._mark_button(part) for part in HELP}
        self._shares = _titled(Test=self.test, Validation=self.validation)
        self._marking = _titled(**{part.label: each for part, each in self.marks.items()})
        self._marking.hide()
        self.together = check_box("Keep copies of a row together", True, TIES_HELP)
        self.together.clicked.connect(lambda on: self._change("keeps_ties", on))
        self.together.hide()
        self.parts = Grid(self.state, "Parts")
        self.parts.setMinimumHeight(60)
        top = row(label("Split", "heading"), (self.method, 1), (self.column, 1))
        settings = row((self._shares, 2), (self._marking, 2), (_titled(Seed=self.seed), 1))
        self.setLayout(column(top, settings, self.together, (self.parts, 1)))

    def _spin(self, name: str, field: str, help_: str) -> QSpinBox:
        is_share = field != "seed"
        box = spin_box(name, help_, 0, 90 if is_share else 2**31 - 1)
        box.setMinimumWidth(56)
        if is_share:
            box.setSuffix("%")
            box.setSingleStep(5)
        box.valueChanged.connect(lambda x: self._change(field, x / 100 if is_share else x))
        return box

    def _mark_button(self, part: Part) -> QPushButton:
        marks = described(QPushButton(), f"{part.label} values", HELP[part])
        marks.setMinimumWidth(70)
        marks.setMenu(QMenu(marks))
        return marks

    def _change(self, field: str, value: Any) -> None:
        def change(project: Project) -> Project:
            return replace(project, partition=replace(project.partition, **{field: value}))

        self.state.edit("Change split", change, ("split", field))

    def _choose_method(self, by: SplitBy) -> None:
        """It holds as soon as it is shown, so that no fit can go by the earlier split."""
        project = self.bench.project
        if by is project.partition.by:
            return
        names = [each.name for each in columns_to_split_by(project, by)]
        if by is SplitBy.TIME and names and likely_column(project, by) is None:
            self.refresh()
            menu = popup_menu(self)
            menu.addAction("Which column gives the order in time?").setEnabled(False)
            for name in names:
                menu.addAction(no_shortcut(name), partial(self._split, by, name))
            menu.popup(self.method.mapToGlobal(self.method.rect().bottomLeft()))
        else:
            self._split(by, None)

    def _split(self, by: SplitBy, name: str | None) -> None:
        self.state.edit_slowly(
            "Change split", lambda project: split_by(project, by, name), gesture=("split", by)
        )

    def _show_ties(self) -> None:
        project = self.bench.project
        source, split = project.source, project.partition
        ties = self.bench.derived("ties", None, source, lambda _: ties_in(source))
        self.together.setVisible(ties is not None and split.is_random)
        if ties:
            what = f"each {shortened(ties.subject, 24)}" if ties.subject else "copies of a row"
            self.together.setText(no_shortcut(f"Keep {what} together"))
            self.together.setToolTip(tip(f"For {ties.describe()}. {TIES_HELP}"))
            self.together.setChecked(split.keeps_ties)

    def _mark(self, part: Part, values: tuple[str, ...], value: str) -> None:
        new = [x for x in values if x != value] if value in values else [*values, value]
        self.state.edit_slowly("Change split", lambda project: set_marks(project, part, new))

    def _show_marks(self) -> None:
        project = self.bench.project
        split, name = project.partition, str(project.partition.column)
        found = self.bench.derived(
            "marks", None, project.prepared, lambda _: marks_of(project, name)
        )
        for part, each in self.marks.items():
            values = split.test_values if part is Part.TEST else split.validation_values
            text = each.fontMetrics().elidedText(listed(values, 3), Qt.TextElideMode.ElideRight, 70)
            each.setText(no_shortcut(text) or "none")
            each.menu().clear()
            for value in found or ():
                action = each.menu().addAction(no_shortcut(value))
                action.setCheckable(True)
                action.setChecked(value in values)
                action.triggered.connect(partial(self._mark, part, values, value))

    def _show_parts(self, found: PartMeans | None) -> None:
        if found is None:
            self.parts.fill([], 0)
            return
        fields = [texts("Part", [x.label for x in found.parts]), numbers("Rows", found.rows, whole)]
        if found.event is not None:
            help_ = f"The rows of class {found.event}."
            fields.append(
                numbers("Of class", found.events, whole, subtitle=found.event, help=help_)
            )
        if found.title:
            help_ = "Of the target, with the weights, and per unit of exposure if there is one."
            text = rounded if found.event is None else partial(percent, decimals=2)
            fields.append(numbers(found.title, found.means, text, help=help_))
        if found.periods:
            fields.insert(1, texts("Period", found.periods))
        self.parts.fill(fields, len(found.parts))

    def refresh(self) -> None:
        project = self.bench.project
        split, by = project.partition, project.partition.by
        self.method.offer(METHODS.items(), by)
        self.column.setVisible(by not in (SplitBy.STRATIFIED, SplitBy.RANDOM))
        if not self.column.isHidden():
            options = [(each.name, each.name) for each in columns_to_split_by(project, by)]
            self.column.offer(options, split.column)
        self._show_ties()
        self._marking.setVisible(split.by is SplitBy.COLUMN)
        self._shares.setVisible(split.by is not SplitBy.COLUMN)
        if split.by is SplitBy.COLUMN:
            self._show_marks()
        values = (100 * split.test_share, 100 * split.validation_share, split.seed)
        for box, value in zip((self.test, self.validation, self.seed), values, strict=True):
            with QSignalBlocker(box):
                box.setValue(min(round(value), box.maximum()))
        key = (project.prepared, *project.events.items())
        found = self.bench.derived("part means", None, key, lambda _: part_means(project))
        if self.is_new("parts", found):
            self._show_parts(found)


def _titled(**controls: QWidget) -> QWidget:
    return panel(row(*(x for name, each in controls.items() for x in (label(name), (each, 1)))))
