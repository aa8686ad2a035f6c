"""The dialog that makes one row of each group."""

from analysis.combine.guessing import guess_groups, usual_summaries
from analysis.combine.summaries import Summarise, new_columns
from analysis.core.progress import Progress
from analysis.data.table import Table
from gui.panes.data.combining.dialog import StepDialog
from gui.panes.data.combining.summaries import SummaryChoices
from gui.panes.data.lists import TickList


class SummariseDialog(StepDialog):
    title = "Summarise"
    about = "The table becomes one row for each group, with just these columns."
    draft: Summarise

    def guess(self, table: Table, progress: Progress) -> Summarise:
        if self.draft.by:
            return self.draft
        by = guess_groups(table)
        return Summarise(by, new_columns(usual_summaries(table, by), by))

    def build(self) -> None:
        self.by, self.summaries = TickList("Group by"), SummaryChoices()
        self.by.offer(self.table.names, self.draft.by)
        self.summaries.offer(self.table.columns, (each.wanted for each in self.draft.columns))
        for each in (self.by, self.summaries):
            each.edited.connect(self.update_preview)
            self.form.addWidget(each, 1)

    def step(self) -> Summarise:
        by = self.by.ticked
        if set(by) == set(self.draft.by):
            by = self.draft.by
        return Summarise(by, new_columns(self.summaries.ticked, by, earlier=self.draft.columns))
