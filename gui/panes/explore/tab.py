"""What the tabs share: their rows, a result that a job works out, and ways to choose columns."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLayout, QListWidget, QStackedWidget, QWidget

from analysis.core.progress import Progress
from analysis.core.wording import counted
from analysis.data.roles import Role, unsuitability
from analysis.data.table import Column, Kind
from analysis.explore.distributions import Scatter
from analysis.explore.scope import Rows, Scope
from gui.jobs import Job
from gui.plots.explore.base import ExplorePlot
from gui.state import State
from gui.widgets.basic import STRETCH, Picker, column, label, panel, row, tip, tool
from gui.widgets.notices import Placeholder
from gui.widgets.view import View
from gui.workbench import Workbench

Result = TypeVar("Result")
SIDE_WIDTH = 180
FEW_VALUES = 20


class Answer(QStackedWidget):
    """Shows its content only while that is current. Else: that it is working, or what went wrong.

    Unlike the workbench's derived results, its jobs show their progress and can be cancelled.
    """

    replaced = Signal()  # what it showed no longer holds

    def __init__(self, state: State, title: str, content: QLayout, redraw: Callable[[], None]):
        super().__init__()
        self._state, self._title, self._redraw = state, title, redraw
        self.placeholder, self._content = Placeholder(), panel(content)
        self.addWidget(self.placeholder)
        self.addWidget(self._content)
        self._key: Hashable = None
        self._value: Any = None
        self._job: Job | None = None
        state.jobs.changed.connect(self._notice_cancel)

    def hasHeightForWidth(self) -> bool:
        return False  # or a wrapping label within would claim more than its share of the height

    def say(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        """Instead of any result."""
        job, self._job, self._key, self._value = self._job, None, None, None
        if job:
            self._state.jobs.cancel(job)
        self.explain(text, name, action)

    def explain(self, text: str, name: str = "", action: Callable[[], Any] = lambda: None) -> None:
        self.placeholder.say(text, name, action)
        self.setCurrentWidget(self.placeholder)

    def of(self, key: Hashable, work: Callable[[Progress], Result]) -> Result | None:
        if key != self._key:
            self.say(f"{self._title}…")
            self._key, self._job = key, Job(self._title, work, self._finish, self._fail)
            self._state.jobs.start(self._job)
            self.replaced.emit()
        return self._value

    def _finish(self, value: object) -> None:
        self._value, self._job = value, None
        self.setCurrentWidget(self._content)
        self._redraw()

    def _fail(self, text: str) -> None:
        self._job = None
        self.explain(text)

    def _notice_cancel(self) -> None:
        if self._job and self._job.progress.cancelled:
            self._job = None
            self.explain("Cancelled.", "Start again", self._start_again)

    def _start_again(self) -> None:
        self._key = None
        self._redraw()


class Tab(View):
    selected = Signal(object)  # a Selection, or None

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.chosen_rows: Rows | None = None
        self._scope: Scope | None = None
        self._choices: dict[QWidget, Any] = {}

    @property
    def row_options(self) -> tuple[Rows, ...]:
        """The default first."""
        return Rows.ALL, Rows.TRAINING

    def scope(self) -> Scope | None:
        """None until the target has been looked at."""
        project, overview = self.bench.project, self.bench.overview()
        target, classes, event = project.choices.target, self.bench.classes(), None
        if target is not None and overview is None:
            return None
        if target is not None and overview is not None and len(classes) == 2:
            event = int(project.events.get(target, overview.default_event) == classes[1])
        which = self.chosen_rows if self.chosen_rows in self.row_options else None
        scope = Scope(
            project.prepared,
            project.parts,
            which or self.row_options[0],
            project.partition.seed,
            target,
            classes,
            event,
            project.choices.weights,
            project.choices.exposure,
        )
        if scope != self._scope:  # the one at hand has already found its rows
            self._scope = scope
        return self._scope

    def refresh(self) -> None:
        if scope := self.scope():
            self.show_scope(scope)
        else:
            for answer in self.findChildren(Answer):
                answer.say("Reading the target…")

    def show_scope(self, scope: Scope) -> None:
        raise NotImplementedError

    def answer(self, title: str, content: QLayout) -> Answer:
        answer = Answer(self.state, title, content, self.redraw)
        answer.replaced.connect(self._deselect)
        return answer

    def _deselect(self) -> None:
        self.selected.emit(None)

    def picker(self, name: str, help_: str, characters: int = 14) -> Picker:
        """Its choice is remembered, and `choice` gives it for as long as it is on offer."""
        picker: Picker = Picker(name, lambda value: self.choose(picker, value), characters)
        picker.setToolTip(tip(help_))
        return picker

    def choose(self, picker: Picker, value: Any) -> None:
        self._choices[picker] = value
        self.redraw()

    def choice(self, picker: Picker, options: Iterable[tuple[Any, str]], default: Any) -> Any:
        options, chosen = list(options), self._choices.get(picker, default)
        chosen = chosen if any(value == chosen for value, _ in options) else default
        picker.offer(options, chosen)
        return chosen

    def column_choice(self, picker: Picker, scope: Scope, default: str) -> str:
        return str(self.choice(picker, ((name, name) for name in scope.table.names), default))

    def split_choice(self, picker: Picker, scope: Scope) -> str | None:
        options = [(None, "nothing"), *((name, name) for name in scope.table.names)]
        return self.choice(picker, options, scope.target)

    def check_box(self, text: str, help_: str, checked: bool = False) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(checked)
        box.setToolTip(tip(help_))
        box.clicked.connect(self.redraw)
        return box

    def selecting(self, *plots: ExplorePlot) -> None:
        for plot in plots:
            plot.selected.connect(self.selected)

    def unmark(self) -> None:
        for plot in self.findChildren(ExplorePlot):
            plot.unmark()

    def predictors(self) -> list[Column]:
        project = self.bench.project
        return [c for c in project.table.columns if project.role(c.name)[0] is Role.PREDICTOR]

    def likely_pair(self, kind: Kind) -> list[str]:
        """Two columns to begin with: predictors, and of that kind, if there are such."""
        columns = [*self.predictors(), *self.bench.project.table.columns]

        def drawbacks(of: Column) -> tuple[bool, ...]:
            few_values = of.distinct_count <= FEW_VALUES
            return bool(unsuitability(of)), of.kind != kind, few_values == (kind is Kind.NUMBER)

        return (list(dict.fromkeys(each.name for each in sorted(columns, key=drawbacks))) * 2)[:2]


def scatter_note(scatter: Scatter) -> str:
    notes = []
    if len(scatter.shown) < scatter.plottable:
        notes.append(
            f"A random {len(scatter.shown):,} of {scatter.plottable:,} rows are drawn; "
            "a selection takes from all."
        )
    return " ".join([*notes, undrawn_note(scatter.undrawn)]).strip()


def undrawn_note(count: int) -> str:
    return f"Not drawn: {counted(count, 'row')} with a missing or infinite value." * (count > 0)


class ColumnChooser(QListWidget):
    """One column at a time, so that the arrow keys leaf through them."""

    def __init__(self, chosen: Callable[[], None]) -> None:
        super().__init__()
        self._names: Sequence[str] = ()
        self.setAccessibleName("Column to explore")
        self.setFixedWidth(SIDE_WIDTH)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(lambda _: chosen())

    def offer(self, names: Sequence[str], default: str) -> str:
        """Gives the chosen one."""
        if names != self._names:
            current = self._names[self.currentRow()] if self._names else default
            self._names = names
            with QSignalBlocker(self):
                _list_names(self, names)
                self.setCurrentRow(names.index(current if current in names else default))
        return names[self.currentRow()]


def _list_names(view: QListWidget, names: Sequence[str]) -> None:
    view.clear()
    view.addItems(list(names))
    for at, name in enumerate(names):
        view.item(at).setToolTip(tip(name))


class ColumnTicks(QWidget):
    """Several columns. Until the user ticks for themselves, the ticks follow the default."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self._changed = changed
        self._names: list[str] = []
        self._ticked: tuple[str, ...] = ()
        self._own: set[str] | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("Columns to use")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(
            lambda item: self._set({*self._ticked} ^ {self._names[self.list.row(item)]})
        )
        everything = tool("All", lambda: self._set({*self._names}), "Tick all")
        nothing = tool("None", lambda: self._set(set()), "Untick all")
        heading = row(label("Columns", "heading"), STRETCH, everything, nothing)
        heading.setSpacing(2)
        self.setLayout(column(heading, (self.list, 1)))
        self.setFixedWidth(SIDE_WIDTH)

    def _set(self, names: set[str]) -> None:
        self._own = names
        self._changed()

    def offer(self, names: list[str], default: Iterable[str]) -> tuple[str, ...]:
        """Gives the ticked ones, in the table's order."""
        wanted = {*default} if self._own is None else self._own
        ticked, states = tuple(name for name in names if name in wanted), Qt.CheckState
        with QSignalBlocker(self.list):
            if names != self._names:
                _list_names(self.list, names)
            for at, name in enumerate(names):
                self.list.item(at).setCheckState(
                    states.Checked if name in wanted else states.Unchecked
                )
        self._names, self._ticked = names, ticked
        return ticked
