"""The Export pane."""

from functools import cached_property

from analysis.core.progress import Progress
from analysis.explain.what_if import case_table, entries
from analysis.export.code.workbook import has_rating_table, write_rating_table
from gui import theme
from gui.panes.export.code import CodeView
from gui.panes.export.preview import ReportView
from gui.widgets import file_dialogs
from gui.widgets.basic import column, panel, tip, tool
from gui.widgets.notices import Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import View
from gui.workbench import Workbench


class ExportPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.report = ReportView(bench)
        self._tabs = LazyTabs(
            "What to export", {"Report": lambda: self.report, "Code": lambda: self.code}
        )
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._rating = tool("Excel rating table…", self._rating_table)
        self._tabs.setCornerWidget(self._rating)
        self._empty = Placeholder(
            "Fit a model to report on it or to take it elsewhere.", "Fit", bench.fit
        )
        self._pages = self.paged(self._empty, panel(column(self._tabs, margin=theme.GAP)))

    @cached_property
    def code(self) -> CodeView:
        return CodeView(self.bench)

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
        has_own_parts = any(not each.section for each in self.bench.project.report.parts)
        self._pages.setCurrentIndex(model is not None or has_own_parts)
        self._tabs.offer("Code", model is not None, "Report")
        has_table = model is not None and has_rating_table(model)
        self._rating.setEnabled(has_table)
        about = "A workbook with a table for each term, and live formulas that price any case."
        why = "Only a regression, an additive model, a scorecard or a product of those has one."
        self._rating.setToolTip(tip(about if has_table else why))
        if model and self._tabs.current == "Code":
            self.code.show_model(model)
        elif self._pages.currentIndex():
            self.report.show_report()
