"""The bar above every pane: the target, its event, the split, and Fit."""

from functools import partial

from analysis.core.wording import counted, percent, shortened
from analysis.data.roles import Role
from analysis.prepare.partition import Part
from analysis.prepare.step import Step
from analysis.project import edits
from analysis.project.overview import ZeroExposures, zero_exposures
from analysis.project.recipe_edits import add_steps
from gui import theme
from gui.widgets.basic import STRETCH, Picker, button, column, label, row, tip
from gui.widgets.notices import Banner
from gui.widgets.view import View
from gui.workbench import Workbench


class TargetBar(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.target = Picker(
            "Target", self._choose_target, 20, help_="The column that the next model predicts."
        )
        self.target.setPlaceholderText("Choose what to predict")
        self.event_class = Picker("Event", self._choose_event, 15)
        self.event_class.setToolTip(tip("The class that a model flags. By default the rarer one."))
        self._event_title, self._rows = label("Event"), label(look="muted")
        self.fit_button = button(
            "Fit", bench.fit, "With the settings of the Models pane", "primary"
        )
        items = (self.target, self._event_title, self.event_class, self.fit_button)
        self.advice = Banner(dismissible=True)
        self.setLayout(
            column(row(label("Target", "heading"), *items, STRETCH, self._rows), self.advice)
        )
        self.layout().setContentsMargins(theme.GAP, theme.GAP, theme.GAP, 0)  # type: ignore[union-attr]

    def _choose_target(self, name: str) -> None:
        if name != self.bench.project.choices.target:
            self.state.edit("Choose target", lambda p: edits.assign_role(p, [name], Role.TARGET))

    def _choose_event(self, event: str) -> None:
        if target := self.bench.project.choices.target:
            self.state.edit("Choose event", lambda p: edits.set_event(p, target, event))

    def _add(self, step: Step) -> None:
        self.state.edit_slowly(step.describe(), lambda project: add_steps(project, [step]))

    def _advise(self) -> None:
        project, found = self.bench.project, None
        if project.choices.exposure:
            found = self.bench.derived(
                "zero exposures", None, project.prepared, lambda _: zero_exposures(project)
            )
        found = found or ZeroExposures()
        if self.is_new("advice", found):  # so that it stays dismissed
            ways = {
                "Remove these rows": found.removal,
                "Give them the least exposure": found.raising,
            }
            self.advice.say(
                found.text,
                [(name, partial(self._add, step)) for name, step in ways.items() if step],
            )

    def refresh(self) -> None:
        self._advise()
        project, overview = self.bench.project, self.bench.overview()
        target = project.choices.target
        self.target.offer([(name, name) for name in project.table.names], target)
        binary = overview is not None and len(overview.classes) == 2
        for widget in (self._event_title, self.event_class):
            widget.setVisible(binary)
        if overview is None or target is None:
            self._rows.setText(counted(project.table.row_count, "row"))
            return
        if binary:
            pairs = zip(overview.classes, overview.shares, strict=True)
            options = [(name, f"{name} ({percent(share)})") for name, share in pairs]
            self.event_class.offer(options, project.events.get(target, overview.default_event))
        names = {part: part.label for part in Part} | {Part.UNUSED: "Left out"}
        parts = [f"{names[part]} {count:,}" for part, count in overview.part_rows.items()]
        kinds = [f"{len(overview.classes):,} classes"] if len(overview.classes) > 2 else []
        uses = {"Exposure": project.choices.exposure, "Weights": project.choices.weights}
        measures = [f"{use}: {shortened(name, 16)}" for use, name in uses.items() if name]
        self._rows.setText("  ·  ".join(kinds + measures + parts))
