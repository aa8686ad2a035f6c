"""Choosing, matching and removing the project's new data, from any pane."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMenu

from analysis.core.notices import in_words
from analysis.core.progress import Progress
from analysis.data.differences import Differences
from analysis.data.reading import Reading, ReadOptions
from analysis.data.sources import Relabelling, TableFile
from analysis.evaluate.new_rows import NewRows
from analysis.project.monitoring import expected_columns, new_differences, with_new_data
from gui import theme
from gui.widgets import file_dialogs
from gui.widgets.basic import STRETCH, button, column, menu_tool, row
from gui.widgets.differences import DifferencesView
from gui.widgets.import_preview.origin import Origin
from gui.widgets.notices import Banner, first_few
from gui.widgets.view import Section
from gui.workbench import Workbench

TITLE = "Test on new data…"
MOST_NOTICES = 4


class MatchingDialog(QDialog):
    def __init__(self, parent: Section, title: str) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"What differs in {title}")
        self.view = DifferencesView(parent.state)
        use = button("Use this file", self.accept, look="primary")
        use.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), use)
        self.setLayout(column((self.view, 1), buttons, margin=theme.MARGIN))
        self.resize(860, 440)
        parent.state.opened.connect(self.reject)


class NewDataButtons(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        about = "A later file with the same columns. No model learns from it."
        self.choose = button(TITLE, self.browse, about)
        self.more = menu_tool("Options", self._fill, "Match, read again or remove the new data")
        self.setLayout(row(self.choose, self.more))

    def refresh(self) -> None:
        self.more.setVisible(self.bench.project.new_data is not None)

    def _fill(self, menu: QMenu) -> None:
        if new := self.bench.project.new_data:
            menu.addAction("Match renamed levels…", self.match)
            again = menu.addAction("Read it again, with import settings…", self._read_again)
            again.setEnabled(new.file.path is not None and not new.file.is_lost)
            menu.addAction("Remove the new data", lambda: self._use("Remove new data", None, {}))

    def browse(self) -> None:
        if path := file_dialogs.ask_for_table(self, "Choose a file of new data", {}):
            self._preview(Origin(path, ReadOptions()))

    def _read_again(self) -> None:
        if (new := self.bench.project.new_data) and new.file.path:
            self._preview(Origin(new.file.path, new.file.options))

    def _preview(self, origin: Origin) -> None:
        project = self.bench.project
        options = replace(origin.options, expected=expected_columns(project, project.models))
        self.state.preview_wanted.emit(replace(origin, options=options), None, self.take)

    def take(self, origin: Origin, reading: Reading) -> None:
        self._compare("Test on new data", origin.file(reading), is_fresh=True)

    def match(self) -> None:
        if new := self.bench.project.new_data:
            self._compare("Match levels", new.file, is_fresh=False)

    def _compare(self, label: str, file: TableFile, is_fresh: bool) -> None:
        project, model = self.bench.project, self.bench.model
        earlier = project.new_data.labels if project.new_data else {}

        def work(_: Progress) -> Differences:
            return new_differences(project, model, file.table)

        def done(found: Differences) -> None:
            labels = found.carrying(earlier) if is_fresh else earlier
            if is_fresh and not (labels or any(x.new and x.vanished for x in found.levels)):
                self._use(label, file, {})
                return
            dialog = MatchingDialog(self, file.title)
            dialog.view.show_differences(found, labels)
            dialog.accepted.connect(lambda: self._use(label, file, dialog.view.labels))
            dialog.open()

        self.state.run(f"Comparing {file.title}", work, done)

    def _use(self, label: str, file: TableFile | None, labels: Relabelling) -> None:
        self.state.edit(label, lambda project: with_new_data(project, file, labels))

    def remark(self, banner: Banner, new: NewRows) -> None:
        """What the user should know of those rows, with the way to match a renamed level."""
        is_unknown = any(each.code in ("unknown_levels", "unknown_class") for each in new.notices)
        text = in_words(first_few([each.text for each in new.notices], MOST_NOTICES))
        banner.say(text, [("Match levels…", self.match)] if is_unknown else [])
