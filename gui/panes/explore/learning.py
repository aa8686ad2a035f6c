"""What the tabs for PCA and clusters share: they learn from rows, and can keep the result."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker

from analysis.core.wording import counted, listed, quoted
from analysis.data.table import Kind
from analysis.explore.scope import Rows, Scope
from analysis.prepare.partition import Partition
from analysis.prepare.steps.multivariate.space import MultivariateStep, Space
from analysis.project import recipe_edits
from analysis.project.project import Project
from gui.panes.explore.column_lists import ColumnTicks
from gui.panes.explore.tab import Tab, sentences
from gui.widgets.basic import button, spin_box
from gui.widgets.notices import Banner
from gui.workbench import Workbench

MOST_TICKED_AT_FIRST = 100


def _kept_steps(scope: Scope) -> list[MultivariateStep]:
    return [step for step in scope.prepared.steps if isinstance(step, MultivariateStep)]


class LearningTab(Tab):
    learns = True

    def __init__(self, bench: Workbench, noun: str, keeping: str, count: int) -> None:
        super().__init__(bench)
        self.step: MultivariateStep | None = None  # that would keep what is on show
        self.columns = ColumnTicks(self.redraw)
        self.scaled = self.check_box(
            "Scale",
            "Divide each column by its standard deviation, so that its unit does not matter.",
            checked=True,
        )
        about = f"How many {noun.lower()} to keep. A drag in a plot sets it too."
        self.count = spin_box(noun, about, 1, count, count)
        self.count.valueChanged.connect(self.redraw)
        self.keep_button = button(
            keeping,
            self._keep,
            "Add a step to the recipe. It is learned from training rows only, again in each fold.",
            "primary",
        )
        self.banner = Banner(dismissible=True)

    def ticked(self, scope: Scope) -> tuple[str, ...]:
        """By default the numeric predictors, but no scores that were kept from here."""
        kept = {name for step in _kept_steps(scope) for name in step.writes}
        numeric = [c.name for c in scope.table.columns if c.kind is Kind.NUMBER]
        usual = [c.name for c in self.predictors() if c.kind is Kind.NUMBER and c.name not in kept]
        return self.columns.offer(numeric, usual[:MOST_TICKED_AT_FIRST])

    def limit_count(self, most: int) -> int:
        with QSignalBlocker(self.count):
            self.count.setMaximum(most)
        return self.count.value()

    def offer_step(self, scope: Scope, step: MultivariateStep | None) -> None:
        self.step = step
        if self.is_new("step", step, scope):
            twins = [s for s in _kept_steps(scope) if step and s.unnamed() == step.unnamed()]
            names = (
                [quoted(name) for name in twins[0].writes]
                if twins and scope.has_original_rows
                else []
            )
            self.keep_button.setEnabled(step is not None and not names)
            self.banner.say(
                f"Kept as {listed(names, 4)}, at the end of the table." if names else ""
            )

    def rows_note(self, scope: Scope, space: Space) -> str:
        noun, filled = "training row" if scope.which is Rows.ORIGINAL else "row", space.filled
        return sentences(
            f"Learned from {counted(len(space.rows), noun)}.",
            space.left_out and f"Left out for missing values: {space.left_out:,}.",
            filled and f"In {filled:,} of them, the mean stands in for a missing value.",
        )

    def _keep(self) -> None:
        """What is kept must be what was seen, so other rows than those on show need consent."""
        scope = self.scope()
        if scope is None or scope.has_original_rows:
            self._add_step()
            return
        actions = [("Keep from training rows", self._keep_from_training_rows)]
        if scope.target is None:
            actions.append(("Hold out none, and keep", lambda: self._add_step(hold_out=False)))
        self.banner.say(
            f"This is learned from all {len(scope.rows):,} rows. A column that is kept learns from "
            f"the {len(scope.prepared.original_rows):,} training rows only, so it would differ.",
            actions,
        )

    def _keep_from_training_rows(self) -> None:
        self._add_step()
        self.chosen_rows[self.learns] = Rows.ORIGINAL
        self.bench.changed.emit()

    def _add_step(self, hold_out: bool = True) -> None:
        if (step := self.step) is None:
            return

        def change(project: Project) -> Project:
            if not hold_out:
                seed = project.partition.seed
                project = replace(project, partition=Partition(test_share=0, seed=seed))
            return recipe_edits.add_steps(project, [step])

        self.banner.say("")
        self.state.edit_slowly(step.describe(), change)
