"""The Evaluate pane."""

from functools import cached_property, partial

from analysis.core.wording import rounded
from analysis.evaluate.assessment import Assessment, Result
from analysis.evaluate.decision import rows_of
from analysis.evaluate.new_rows import New, Rows, rows_label
from analysis.models.protocol import Model
from analysis.project.project import NewData
from gui import theme
from gui.panes.evaluate.compare import Compare
from gui.panes.evaluate.results import Results
from gui.panes.evaluate.versions import VERSIONS, OldAgainstNew
from gui.widgets.basic import column, label, panel, row
from gui.widgets.new_data import NewDataButtons
from gui.widgets.notices import Banner, Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import Showing, View
from gui.workbench import Workbench


class EvaluatePane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.results = Results(bench)
        self._given: NewData | None = None  # the rows turn to any other
        self.part_picker = self.picker(
            "Rows to evaluate", "Training rows flatter a model. Held-out rows do not.", 9
        )
        self._tabs = LazyTabs(
            "Ways to evaluate",
            {
                "This model": lambda: self.results,
                "Compare": lambda: self.compare,
                VERSIONS: lambda: self.versions,
            },
        )
        self.buttons, self.notices = NewDataButtons(bench), Banner()
        self._tabs.setCornerWidget(panel(row(self.buttons, label("Rows"), self.part_picker)))
        self._tabs.currentChanged.connect(lambda _: self.refresh())
        self._content = panel(column((self._tabs, 1), self.notices, margin=theme.GAP))
        bench.versions_wanted.connect(lambda: self._tabs.turn_to(VERSIONS))
        self._empty = Placeholder()
        self._pages = self.paged(self._empty, self._content)

    @cached_property
    def compare(self) -> Compare:
        return Compare(self.bench)

    @cached_property
    def versions(self) -> OldAgainstNew:
        return OldAgainstNew(self.bench)

    def showing(self) -> Showing:
        if (model := self.bench.model) is None:
            return Showing([])
        rows = f"On the {rows_of(self.part_picker.value)}"
        if self._tabs.currentIndex():
            rivals = [x for x in self.bench.project.models if x.roles.target == model.roles.target]
            return Showing(rivals, "" if self._tabs.current == VERSIONS else f"{rows}.", True)
        cutoff = f", at a cutoff of {rounded(model.cutoff)}" if model.outcome.binary else ""
        return Showing([model], f"{rows}{cutoff}.", True)

    def refresh(self) -> None:
        model = self.bench.model
        assessment = self.bench.assessment(model) if model else None
        self._pages.setCurrentWidget(self._content if assessment else self._empty)
        if model is None:
            self._empty.say("Fit a model to see how well it does.", "Fit", self.bench.fit)
        elif model.source is None:
            self._empty.say("Without its rows, it has no figures.")
        elif assessment is None:
            self._empty.say(f"Scoring the rows with {model.name}…")
        else:
            self._show_model(model, assessment)

    def _show_model(self, model: Model, assessment: Assessment) -> None:
        shown: dict[Rows, Result] = dict(assessment.items())
        if result := self.bench.new_result(model):
            shown[New.DATA] = result
        given = self.bench.project.new_data
        if given is not self._given:
            self._given = given
            if given:
                self.part_picker.pick(New.DATA)
        part = self.part_picker.choice([(x, rows_label(model, x)) for x in shown], max(assessment))
        self.buttons.refresh()
        self._remark(model, part)
        self.part_picker.setEnabled(self._tabs.current != VERSIONS)
        if self._tabs.current == VERSIONS:
            self.versions.show_model(model)
        elif self._tabs.currentIndex():
            self.compare.show_part(model, assessment, part)
        else:
            self.results.show_part(model, assessment, shown, part)

    def _remark(self, model: Model, part: Rows) -> None:
        """On the new rows while they are on show, or on why they cannot be."""
        job = self.bench.new_rows(model)
        if job and job.ready and (part is New.DATA or not job.value.scored):
            self.buttons.remark(self.notices, job.value)
        elif job and not (job.ready or job.pending):
            again = [] if job.fault else [("Start again", partial(self.state.results.retry, job))]
            why = job.fault or "The scoring was cancelled."
            self.notices.say(f"There are no figures on the new data. {why}", again)
        else:
            self.notices.say("")
