"""The Monitor pane."""

from analysis.core.wording import counted
from analysis.evaluate.drift import Drift, date_columns, drift
from analysis.evaluate.new_rows import NewRows
from analysis.evaluate.verdict import Standing
from analysis.models.protocol import Model
from gui import theme
from gui.panes.monitor.pages import ByLeaf, ByPeriod, Columns
from gui.widgets.basic import column, label, panel, row, stack
from gui.widgets.new_data import TITLE, NewDataButtons
from gui.widgets.notices import Banner, Placeholder
from gui.widgets.tabs import LazyTabs
from gui.widgets.view import Showing, View
from gui.workbench import Workbench

COLUMNS, PERIODS, LEAVES = "What moved", "By month", "Leaves"
_HEADLINES = {
    Standing.HOLDS: "The model still holds",
    Standing.FAILS: "The model no longer holds",
    Standing.UNCLEAR: "It is not clear whether the model holds",
    Standing.UNTESTED: "No target to test on",
}


class MonitorPane(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.buttons, self.notices = NewDataButtons(bench), Banner()
        self.title = label(look="muted", wrap=True)
        self.headline, self.sentence = label(look="heading", wrap=True), label(wrap=True)
        pages = {
            COLUMNS: lambda: Columns(bench),
            PERIODS: lambda: ByPeriod(bench),
            LEAVES: lambda: ByLeaf(bench),
        }
        self.tabs = LazyTabs("Views of the drift", pages)
        self.tabs.currentChanged.connect(lambda _: self.redraw())
        self._found = panel(column(self.sentence, self.notices, (self.tabs, 1)))
        self._waiting, self._empty = Placeholder(), Placeholder()
        self._body = stack(self._waiting, self._found)
        top = row((self.headline, 1), (self.title, 1), self.buttons)
        self._content = panel(column(top, (self._body, 1), margin=theme.GAP))
        self._pages = self.paged(self._empty, self._content)

    def showing(self) -> Showing:
        return super().showing()._replace(remark=self.title.text())

    def refresh(self) -> None:
        model, given = self.bench.model, self.bench.project.new_data
        self._pages.setCurrentWidget(
            self._content if model and model.source and given else self._empty
        )
        if model is None:
            self._empty.say("Fit a model, and then test it on later data.", "Fit", self.bench.fit)
        elif model.source is None:
            self._empty.say("Without its rows, there is nothing to compare new data with.")
        elif given is None:
            text = (
                f"Choose a later file, to see what has moved since {model.name} was fitted. "
                "If the file has the target, you also learn whether the model still holds."
            )
            self._empty.say(text, TITLE, self.buttons.browse)
        else:
            self.title.setText(f"{given.file.title}, {counted(given.file.table.row_count, 'row')}")
            self.buttons.refresh()
            self._show_model(model)

    def _show_model(self, model: Model) -> None:
        job, scored = self.bench.new_rows(model), self.bench.scored(model)
        assert job is not None
        new, found = job.value, None
        if new and scored:
            key = (new, model.fitted, model.event, model.name)
            job = self.bench.job(
                "drift",
                model,
                key,
                lambda progress: drift(model, scored, new, progress),
                "Looking for drift",
            )
            found = job.value
        self._body.setCurrentWidget(self._found if found else self._waiting)
        self.headline.setText(_HEADLINES[found.verdict.standing] if found else "")
        if found:
            self._show_drift(model, new, found)
        elif job.ready:
            self._waiting.say(f"Scoring the rows with {model.name}…")
        else:
            self._waiting.account_for(job, self.state.results)

    def _show_drift(self, model: Model, new: NewRows, found: Drift) -> None:
        self.sentence.setText(found.sentence)
        self.buttons.remark(self.notices, new)
        self.tabs.offer(PERIODS, bool(new.scored and date_columns(model, new)), COLUMNS)
        self.tabs.offer(LEAVES, found.leaves is not None, COLUMNS)
        if isinstance(page := self.tabs.currentWidget(), Columns | ByPeriod | ByLeaf):
            page.show_drift(model, new, found)
