"""The dialog that puts the rows of other files under the table's."""

from dataclasses import replace

from PySide6.QtWidgets import QListWidget

from analysis.combine.append import Append
from analysis.combine.guessing import place_to_append
from analysis.core.wording import counted
from analysis.data.sources import TableFile
from gui.panes.data.combining.dialog import StepDialog
from gui.widgets.basic import STRETCH, check_box, label, line_edit, name_list, row, tool


class AppendDialog(StepDialog):
    title = "Append"
    about = "The rows of these files go under the table's. Columns are matched by their names."
    draft: Append

    def first_place(self) -> int:
        self._early = place_to_append(self.state.project.table_steps, self.draft.others[0].table)
        return self._early

    def _move(self, is_early: bool) -> None:
        self.place = self._early if is_early else super().first_place()
        self.restart(self.step())

    def build(self) -> None:
        self.files = name_list(QListWidget(), "Files to append")
        for each in self.draft.others:
            self.files.addItem(f"{each.title}  ({counted(each.table.row_count, 'row')})")
        self.files.setCurrentRow(self.files.count() - 1)
        self._remove_button = tool("Remove", self._remove, "Do not append the selected file.")
        self._remove_button.setEnabled(self.files.count() > 1)
        self.is_named = check_box("Name each row's file in", self.draft.file_column is not None)
        self.name = line_edit("Column for the file's name", placeholder="file")
        self.name.setText(self.draft.file_column or "")
        self.is_named.clicked.connect(self.update_preview)
        self.name.textEdited.connect(self._name_typed)
        buttons = (
            tool("Add a file…", self._add),
            tool("Import settings…", self._read_again, "Change how the selected file is read."),
            self._remove_button,
        )
        self.form.addLayout(row(label("Files"), STRETCH, *buttons))
        self.form.addWidget(self.files, 1)
        self.form.addLayout(row(self.is_named, (self.name, 1)))
        if self.position is None and self._early < super().first_place():
            text = "Append before joining, so that the new rows are joined too"
            is_early = check_box(text, self.place == self._early)
            is_early.clicked.connect(self._move)
            self.form.addWidget(is_early)

    def _name_typed(self) -> None:
        self.is_named.setChecked(True)
        self.update_preview()

    def _with(self, at: int, *files: TableFile) -> Append:
        others = self.draft.others
        return replace(self.step(), others=(*others[:at], *files, *others[at + 1 :]))

    def _add(self) -> None:
        self.with_file(lambda file: self._with(len(self.draft.others), file))

    def _read_again(self) -> None:
        at = self.files.currentRow()
        self.with_file(lambda file: self._with(at, file), self.draft.others[at])

    def _remove(self) -> None:
        self.draft = self._with(at := self.files.currentRow())
        self.files.takeItem(at)
        self._remove_button.setEnabled(self.files.count() > 1)
        self.update_preview()

    def step(self) -> Append:
        name = self.name.text().strip() or self.name.placeholderText()
        return replace(self.draft, file_column=name if self.is_named.isChecked() else None)
