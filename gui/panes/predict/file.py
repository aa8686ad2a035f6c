"""Scoring a file: its own columns and order, with the predictions added."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.wording import counted, rounded
from analysis.data.reading import Reading
from analysis.data.table import Table
from analysis.export.tables import ScoredFile
from analysis.families.tree.fitted import FittedTree
from analysis.models.protocol import Model
from analysis.models.scoring import (
    FLAG_COLUMN,
    BlankColumnsError,
    LevelMap,
    UnknownLevels,
    score,
    unknown_levels,
)
from analysis.project.new_data import completed_for
from analysis.project.project import Project
from gui import theme
from gui.panes.predict.levels import LevelMatching
from gui.widgets import file_dialogs
from gui.widgets.basic import button, check_box, column, label, row
from gui.widgets.grid import Field, RowsGrid, column_field
from gui.widgets.import_preview.origin import Origin
from gui.widgets.notices import Banner, first_few
from gui.widgets.table_saving import save_table
from gui.widgets.view import Section
from gui.workbench import Workbench

MOST_NOTICES = 5


@dataclass(frozen=True, eq=False)
class Scores:
    reading: Reading | None = None
    file: ScoredFile | None = None
    added: int = 0  # how many of its columns, at the end, come from scoring
    remarks: tuple[str, ...] = ()
    unknown: tuple[UnknownLevels, ...] = ()  # before any was matched by hand
    blank: tuple[str, ...] = ()  # the columns that stopped the scoring

    @property
    def table(self) -> Table | None:
        return self.file.table if self.file else None


def _score_file(
    project: Project,
    model: Model,
    origin: Origin,
    levels: LevelMap,
    blank: tuple[str, ...],
    with_leaf: bool,
    progress: Progress,
) -> Scores:
    reading, joins = None, list[Notice]()
    try:
        reading = origin.read(progress)
        table, joins = completed_for(project, model, reading.table, progress)
        added, notices = score(model, table, levels, blank, with_leaf)
    except BlankColumnsError as error:
        return Scores(reading, remarks=(str(error), *map(str, joins)), blank=tuple(error.columns))
    except InputError as error:
        return Scores(reading, remarks=(str(error),))
    unknown = [each for each in notices if isinstance(each, UnknownLevels)]  # those have a list
    others = [each.text for each in notices if each not in unknown]
    if levels:
        unknown = unknown_levels(model, table)
    doubts = (each.message for each in reading.doubts if each.column in (None, *model.inputs))
    remarks = (*doubts, *map(str, joins), *others, *reading.notices)
    file = ScoredFile.of(reading, added)
    return Scores(reading, file, len(added.columns), remarks, tuple(unknown))


def _own_field(file: ScoredFile, position: int, rows: np.ndarray) -> Field:
    """It shows the file's spelling, and copies and saves the value."""
    field = column_field(file.table.columns[position], rows)
    return replace(
        field,
        value=lambda at: file.cells(position, rows[at], rows[at] + 1)[0],
        brief=field.value,
    )


class FileScoring(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._origin: Origin | None = None
        self._choice = object()  # new each time, since the file may have changed
        self.scores = Scores()
        self._levels: LevelMap = {}
        self._blank: tuple[str, ...] = ()  # the columns that the user lets be blank
        self._inputs: object = None  # of the model that those two were chosen for
        self.matching = LevelMatching(self.state)
        self.matching.edited.connect(self._match)
        self.status, self.notices = label(look="muted", wrap=True), Banner()
        self._settings = button(
            "Import settings…",
            self._ask_for_settings,
            "The sheet, the header, and how numbers and dates are spelled",
        )
        self.flagged_only = QCheckBox("Only rows with a flag")
        self.flagged_only.toggled.connect(lambda _: bench.changed.emit())
        self.with_leaf = check_box(
            "Add the leaf", False, "Its name or number, with any segment and action"
        )
        self.with_leaf.clicked.connect(self.redraw)
        about = "A table with the columns that the model reads. The target need not be there."
        self._save_button = button("Save predictions…", self._save, "As CSV or xlsx", "primary")
        self.grid = RowsGrid(self.state, "Predictions", "")
        top = row(
            button("Choose a file…", self._browse, about),
            self._settings,
            (self.status, 1),
            self.with_leaf,
            self.flagged_only,
            self._save_button,
        )
        self.setLayout(
            column(top, self.notices, (row((self.grid, 1), self.matching), 1), margin=theme.MARGIN)
        )

    def _browse(self) -> None:
        if path := file_dialogs.ask_for_table(self, "Choose a file to score", {}):
            self.choose(Origin(path))

    def choose(self, origin: Origin, _reading: Reading | None = None) -> None:
        self._origin, self._choice, self._inputs = origin, object(), None
        self.bench.changed.emit()

    def _match(self, levels: LevelMap) -> None:
        self._levels, self._choice = levels, object()
        self.bench.changed.emit()

    def _allow_blank(self) -> None:
        self._blank, self._choice = self.scores.blank, object()
        self.bench.changed.emit()

    def _ask_for_settings(self) -> None:
        self.state.preview_wanted.emit(self._origin, self.scores.reading, self.choose)

    def _save(self) -> None:
        file, source = self.scores.file, self._origin and self._origin.path
        if file and source:
            name = f"{source.stem} scored"
            save_table(self, self.state, "Save predictions", name, file.rows, source)

    def _score(self, model: Model, origin: Origin) -> Scores:
        self._origin = replace(origin, options=replace(origin.options, expected=model.inputs))
        if model.inputs is not self._inputs:
            self._inputs, self._levels, self._blank = model.inputs, {}, ()
        with_leaf = bool(model.fitted.cells) and self.with_leaf.isChecked()
        project = self.bench.project
        key = (
            self._choice,
            model.fitted,
            model.event,
            model.cutoff,
            with_leaf,
            project.table_steps,
        )
        work = partial(
            _score_file, project, model, self._origin, self._levels, self._blank, with_leaf
        )
        job = self.bench.job("scored file", None, key, work, f"Scoring {origin.title}")
        why = job.fault or "The scoring was cancelled. Choose the file again."
        if job.pending:  # the list stays in its place while a match is tried
            return Scores(unknown=self.scores.unknown if self._levels else ())
        return job.value or Scores(remarks=(why,))

    def _fill(self) -> None:
        file, count = self.scores.file, self.scores.added
        if file is None:
            self.grid.fill([], 0)
            return
        table = file.table
        added, flags = table.columns[-count:], table.columns[-1]
        rows = np.arange(table.row_count)
        if self.flagged_only.isChecked() and flags.name == FLAG_COLUMN:
            rows = rows[~flags.missing]
        shown = [column_field(each, rows, color=lambda _: theme.colors().accent) for each in added]
        shown = [
            replace(each, text=lambda value: rounded(value, 6)) if each.text else each
            for each in shown
        ]
        own = [_own_field(file, at, rows) for at in range(len(table.columns) - count)]
        self.grid.show_rows(shown + own, rows)

    def show_model(self, model: Model) -> None:
        is_named = isinstance(model.fitted, FittedTree) and bool(model.fitted.labels)
        if self.is_new("leaf", is_named):
            self.with_leaf.setChecked(is_named)
        self.with_leaf.setVisible(bool(model.fitted.cells))
        if self._origin:
            self.scores = self._score(model, self._origin)
        scores, table = self.scores, self.scores.table
        if self.is_new("grid", table, self.flagged_only.isChecked()):
            self._fill()
        if self.is_new("levels", scores.unknown, self._choice):
            self.matching.show_levels(scores.unknown, self._levels)
        self._settings.setVisible(self._origin is not None)
        self.flagged_only.setVisible(bool(table and table.columns[-1].name == FLAG_COLUMN))
        self._save_button.setEnabled(table is not None)
        actions = [("Score anyway", self._allow_blank)] if scores.blank else []
        self.notices.say(" ".join(first_few(scores.remarks, MOST_NOTICES)), actions, table is None)
        if self._origin is None:
            self.status.setText(f"{model.name} will add its predictions to each row.")
        else:
            rows = f": {counted(table.row_count, 'row')} scored by {model.name}" if table else ""
            self.status.setText(self._origin.title + rows)
