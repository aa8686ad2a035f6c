"""Scoring a file: its own columns and order, with the predictions added."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox

from analysis.core.errors import InputError
from analysis.core.files import refuse_to_overwrite
from analysis.core.progress import Progress
from analysis.core.wording import counted, rounded
from analysis.data.reading import FILE_FILTERS, Reading, ReadOptions, read_table
from analysis.data.table import Table
from analysis.export.tables import beside, table_rows, write_rows
from analysis.models.protocol import Model
from analysis.models.scoring import FLAG_COLUMN, score
from gui import theme
from gui.jobs import Job
from gui.widgets import file_dialogs
from gui.widgets.basic import Picker, button, column, label, row
from gui.widgets.grid import Grid, column_field
from gui.widgets.notices import Banner
from gui.widgets.view import Section
from gui.workbench import Workbench

MOST_NOTICES = 5


@dataclass(frozen=True, eq=False)
class Scores:
    reading: Reading | None = None
    table: Table | None = None  # the file's columns, then those that scoring adds
    added: int = 0
    remarks: tuple[str, ...] = ()


def _score_file(model: Model, path: Path, options: ReadOptions, progress: Progress) -> Scores:
    reading = None
    try:
        reading = read_table(path, replace(options, expected=model.inputs), progress)
        added, notices = score(model, reading.table)
    except InputError as error:
        return Scores(reading, remarks=(str(error),))
    doubts = (each.message for each in reading.doubts if each.column in (None, *model.inputs))
    remarks = (*doubts, *notices, *reading.notices)
    return Scores(reading, beside(reading.original, added), len(added.columns), remarks)


class FileScoring(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._path: Path | None = None
        self._options = ReadOptions()
        self._job: Job | None = None
        self._key: object = None  # of the model that the scores are from
        self.scores = Scores()
        self.status, self.notices = label(look="muted", wrap=True), Banner()
        self.sheet = Picker("Sheet", self._choose_sheet)
        self.flagged_only = QCheckBox("Only rows with a flag")
        self.flagged_only.toggled.connect(lambda _: bench.changed.emit())
        about = "A table with the columns that the model reads. The target need not be there."
        self._save_button = button("Save predictions…", self._save, "As CSV or xlsx", "primary")
        self.grid = Grid(self.state, "Predictions")
        self.grid.verticalHeader().show()
        top = row(
            button("Choose a file…", self._browse, about),
            self.sheet,
            (self.status, 1),
            self.flagged_only,
            self._save_button,
        )
        self.setLayout(column(top, self.notices, (self.grid, 1), margin=theme.MARGIN))

    def _browse(self) -> None:
        every = {"Tables": [suffix for each in FILE_FILTERS.values() for suffix in each]}
        if path := file_dialogs.ask_to_open(
            self, "Choose a file to score", {**every, **FILE_FILTERS}
        ):
            self._path, self._options, self._key = path, ReadOptions(), None
            self.bench.changed.emit()

    def _choose_sheet(self, sheet: str) -> None:
        self._options, self._key = ReadOptions(sheet=sheet), None
        self.bench.changed.emit()

    def _save(self) -> None:
        table, source, formats = (
            self.scores.table,
            self._path,
            {"CSV": (".csv",), "Excel": (".xlsx",)},
        )
        if (
            table
            and source
            and (
                path := file_dialogs.ask_to_save(
                    self, "Save predictions", formats, f"{source.stem} scored"
                )
            )
        ):

            def work(progress: Progress) -> None:
                refuse_to_overwrite(path, source)
                write_rows(table_rows(table, progress), path)

            self.state.run(f"Saving {path.name}", work, essential=True)

    def _start(self, model: Model, path: Path) -> None:
        def finish(scores: Scores) -> None:
            self.scores = scores
            self.bench.changed.emit()

        if self._job:
            self.state.jobs.cancel(self._job)
        self.scores, options = Scores(), self._options
        self._job = self.state.run(
            f"Scoring {path.name}", lambda p: _score_file(model, path, options, p), finish
        )

    def _fill(self) -> None:
        table, count = self.scores.table, self.scores.added
        if table is None:
            self.grid.fill([], 0)
            return
        added, flags = table.columns[-count:], table.columns[-1]
        rows = np.arange(table.row_count)
        if self.flagged_only.isChecked() and flags.name == FLAG_COLUMN:
            rows = rows[~flags.missing]
        shown = [column_field(each, rows, color=lambda _: theme.colors().accent) for each in added]
        shown = [
            replace(each, text=lambda value: rounded(value, 6)) if each.text else each
            for each in shown
        ]
        self.grid.cells.row_title = lambda at: f"{rows[at] + 1:,}" if at < len(rows) else ""
        self.grid.fill(
            shown + [column_field(each, rows) for each in table.columns[:-count]], len(rows)
        )

    def show_model(self, model: Model) -> None:
        key = (model.fitted, model.event, model.cutoff)
        if self._path and key != self._key:
            self._key = key
            self._start(model, self._path)
        scores, table = self.scores, self.scores.table
        if self.is_new("grid", scores, self.flagged_only.isChecked()):
            self._fill()
        decisions = scores.reading.decisions if scores.reading else None
        if decisions:
            self.sheet.offer([(each, each) for each in decisions.sheets], decisions.sheet)
        self.sheet.setVisible(bool(decisions and len(decisions.sheets) > 1))
        self.flagged_only.setVisible(bool(table and table.columns[-1].name == FLAG_COLUMN))
        self._save_button.setEnabled(table is not None)
        hidden = len(scores.remarks) - MOST_NOTICES
        more = [f"And {hidden} more."] * (hidden > 0)
        self.notices.say(" ".join([*scores.remarks[:MOST_NOTICES], *more]), error=table is None)
        if self._path is None:
            self.status.setText(f"{model.name} will add its predictions to each row.")
        else:
            rows = f": {counted(table.row_count, 'row')} scored by {model.name}" if table else ""
            self.status.setText(self._path.name + rows)
