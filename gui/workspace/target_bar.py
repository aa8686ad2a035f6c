"""The bar above every pane: the target, its event, the split, and Fit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QSizePolicy

from analysis.core.notices import Notice
from analysis.core.wording import counted, percent, shortened
from analysis.data.identifiers import could_name_subjects
from analysis.data.roles import Role
from analysis.models.offers import variant_of
from analysis.models.registry import family_of
from analysis.prepare.partition import Part, SplitBy
from analysis.prepare.step import Step
from analysis.project import edits
from analysis.project.overview import Advice, advice
from analysis.project.recipe_edits import add_steps
from analysis.project.split_edits import split_by
from gui import theme
from gui.widgets.basic import Picker, button, label, row, tip, tool
from gui.widgets.notices import Banner
from gui.widgets.view import View
from gui.workbench import Workbench

FIT_WIDTH = 160


class TargetBar(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.target = Picker(
            "Target", self._choose_target, 20, help_="The column that the next model predicts."
        )
        self.target.setPlaceholderText("Choose what to predict")
        about = "The class that a model flags. By default the rarer one."
        self.event_class = Picker("Event", self._choose_event, 15, about)
        self._event_title, self._rows = label("Event"), label(look="muted")
        self.fit_button = button("", bench.fit, "With the settings of the Models pane", "primary")
        self.fit_button.setFixedWidth(FIT_WIDTH)
        gallery = tool("Choose a model…", bench.gallery_wanted.emit, "What each kind is good for")
        self._rows.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        items = (self.target, self._event_title, self.event_class, (self._rows, 1), gallery)
        # The workspace lays these over the page.
        self.advice, self.question = Banner(dismissible=True), Banner(dismissible=True)
        bench.leak_suspected.connect(self._ask)
        bench.target_wanted.connect(self.target.showPopup)
        self.setLayout(row(label("Target", "heading"), *items, self.fit_button))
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
        project = self.bench.project
        found = self.bench.derived("advice", None, project.prepared, lambda _: advice(project))
        if self.is_new("advice", found := found or Advice()):  # so that it stays dismissed
            self.advice.say(found.text, [(way, partial(self._add, x)) for way, x in found.ways])
        if self.is_new("question", project.choices, project.prepared):
            self.question.say("")

    def _ask(self, doubt: Notice, fit: Callable[[], None]) -> None:
        """The answer is kept as the columns' roles, so it is asked once."""

        def answer(role: Role) -> None:
            self.bench.assign_role(list(doubt.columns), role)
            fit()

        them = "them" if doubt.columns[1:] else "it"
        ways = {f"Leave {them} out and fit": Role.IGNORED, f"Keep {them} and fit": Role.PREDICTOR}
        actions = [(way, partial(answer, role)) for way, role in ways.items()]
        name, table = doubt.columns[0], self.bench.project.table
        if not doubt.columns[1:] and name in table and could_name_subjects(table[name]):
            actions.insert(
                0, ("It names subjects: split by it", partial(self._group_by, name, fit))
            )
        self.question.say(doubt.text, actions)

    def _group_by(self, name: str, fit: Callable[[], None]) -> None:
        self.state.edit_slowly("Change split", lambda p: split_by(p, SplitBy.GROUP, name))
        fit()

    def refresh(self) -> None:
        self._advise()
        variant = variant_of(family_of(self.bench.kind), self.bench.drafts.get(self.bench.kind, {}))
        self.fit_button.setText(f"Fit {variant.short_title}")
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
            self.event_class.offer(options, overview.event(project.events.get(target)))
        names = {part: part.label for part in Part} | {Part.UNUSED: "Left out"}
        parts = [f"{names[part]} {count:,}" for part, count in overview.part_rows.items()]
        kinds = [f"{len(overview.classes):,} classes"] if len(overview.classes) > 2 else []
        uses = {"Exposure": project.choices.exposure, "Weights": project.choices.weights}
        measures = [f"{use}: {shortened(name, 16)}" for use, name in uses.items() if name]
        self._rows.setText("  ·  ".join(kinds + measures + parts))
        self._rows.setToolTip(tip("\n".join(kinds + measures + parts)))
