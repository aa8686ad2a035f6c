"""The charts for counts and amounts: the lift, and actual against expected by a column."""

from analysis.evaluate.new_rows import Rows
from analysis.models.protocol import Model
from gui.plots.experience import ExperienceByColumn, ExperiencePlot, experience_for
from gui.widgets.basic import STRETCH, column, label, panel, row
from gui.widgets.view import Section
from gui.workbench import Workbench


class Totals(Section):
    """Most rows have no claim, so only the totals of many say anything."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.lift = ExperiencePlot(self.state, "Lift")
        self.by_column = ExperienceByColumn(bench, row)
        self.title = label(look="heading", wrap=True)
        self.setLayout(column(self.title, (self.lift, 100), STRETCH, gap=0))
        heading = row(label("Actual against expected, by", "heading"), self.by_column.by, STRETCH)
        self.below = panel(column(heading, (self.by_column, 1), gap=2))

    def show_part(self, model: Model, part: Rows) -> None:
        found = experience_for(self.bench, model, part, None)
        self.lift.setVisible(found is not None)
        if found and self.is_new("lift", found):
            self.title.setText(f"Lift, in bands of equal {found.volume_name or 'size'}")
            self.lift.show_experience(found)
        self.by_column.show_part(model, part, next(iter(model.roles.predictors), None))
