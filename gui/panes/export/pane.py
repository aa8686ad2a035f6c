"""The Export pane."""

from functools import partial

from analysis.core.progress import Progress
from analysis.explain.what_if import case_table, entries
from analysis.export.code.workbook import has_rating_table, write_rating_table
from analysis.export.report.contents import SECTIONS
from gui import theme
from gui.panes.export.code import CodeView
from gui.panes.export.report import ReportWriting
from gui.widgets import file_dialogs
from gui.widgets.basic import STRETCH, button, check_box, column, label, panel, row, scrolling
from gui.widgets.documents import FORMATS
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench


class ExportPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.sections = {each: check_box(each, True) for each in SECTIONS}
        self.pictures, self.code = check_box("With pictures", True), CodeView(bench)
        self._title = label(look="heading", wrap=True)
        self._reports = reports = [
            button(f"{name}…", partial(self._report, name), f"Save the report as {name}")
            for name in FORMATS
        ]
        self._rating = button("Excel rating table…", self._rating_table)
        self._rating_note = label(look="muted", wrap=True)
        left = scrolling(
            column(
                self._title,
                *self.sections.values(),
                self.pictures,
                row(*reports),
                label(),
                label("Rating table", "heading"),
                self._rating_note,
                row(self._rating, STRETCH),
                STRETCH,
            )
        )
        left.setFixedWidth(290)
        layout = row(left, (self.code, 1), margin=theme.MARGIN, gap=2 * theme.MARGIN)
        self._empty = Placeholder(
            "Fit a model to report on it or to take it elsewhere.", "Fit", bench.fit
        )
        self._pages = self.paged(self._empty, panel(layout))

    def _report(self, name: str) -> None:
        project, model = self.bench.project, self.bench.model
        chosen = [section for section, box in self.sections.items() if box.isChecked()]
        if model and (
            path := file_dialogs.ask_to_save(
                self, "Save report", {name: FORMATS[name]}, f"{model.name} report"
            )
        ):
            ReportWriting(self.state, project, path).start(model, chosen, self.pictures.isChecked())

    def _rating_table(self) -> None:
        model, formats = self.bench.model, {"Excel": (".xlsx",)}
        if model and (
            path := file_dialogs.ask_to_save(
                self, "Save rating table", formats, f"{model.name} rating"
            )
        ):

            def work(_: Progress) -> None:
                typical = {each.name: each.typical for each in entries(model, model.source)}
                write_rating_table(model, case_table(model, typical), path)

            self.state.write(path, work)

    def refresh(self) -> None:
        model = self.bench.model
        self._pages.setCurrentIndex(model is not None)
        if model:
            self._title.setText(f"Report on {model.name}")
            for each in self._reports:
                each.setEnabled(model.source is not None)
            self._rating.setEnabled(has_rating_table(model))
            self._rating_note.setText(
                "A workbook with a table for each term, and live formulas that price any case."
                if has_rating_table(model)
                else "Only a regression, an additive model or a scorecard has one."
            )
            self.code.show_model(model)
