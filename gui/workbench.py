"""What the panes share: the state, the next model's settings, and results worked out so far."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values
from analysis.evaluate.assessment import Assessment, Scored, assess, score_parts, scoring_key
from analysis.models.decision_tree import FittedTree
from analysis.models.fitting import Request
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.tree_fitting import TREE
from analysis.project import edits
from analysis.project.overview import TargetOverview, target_overview
from analysis.project.project import Project
from gui.jobs import Job
from gui.state import State

Result = TypeVar("Result")


@dataclass
class _Slot:
    key: Hashable
    value: Any = None
    job: Job | None = None


class Workbench(QObject):
    changed = Signal()  # the project, or a result that was being waited for
    pane_wanted = Signal(str)

    def __init__(self, state: State, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = state
        self.kind = TREE.kind
        self.drafts: dict[str, dict[str, Value]] = {}  # per kind, the form's settings
        self.fitting: Job | None = None  # the latest fit, for a pane to watch while it runs
        self._slots: dict[tuple[str, str | None], _Slot] = {}
        state.changed.connect(self._project_changed)
        if state.is_open and (model := self.model):
            self._adopt_settings(model)

    @property
    def project(self) -> Project:
        return self.state.project

    @property
    def model(self) -> Model | None:
        return self.project.selected_model

    def _project_changed(self) -> None:
        owners = {None, *(model.name for model in self.project.models)}
        for name in [name for name in self._slots if name[1] not in owners]:
            self._stop(self._slots.pop(name))
        self.changed.emit()

    def close(self) -> None:
        self.state.changed.disconnect(self._project_changed)
        self._slots.clear()

    def _stop(self, slot: _Slot | None) -> None:
        if slot and slot.job:
            self.state.jobs.cancel(slot.job)

    def derived(
        self, what: str, owner: Model | None, key: Hashable, work: Callable[[Progress], Result]
    ) -> Result | None:
        """The result for `key` or, while a job works it out, None. Never that of an older key."""
        name = (what, owner.name if owner else None)
        slot = self._slots.get(name)
        if slot is not None and slot.key == key:
            return slot.value
        self._stop(slot)
        self._slots[name] = slot = _Slot(key)

        def finish(value: Result) -> None:
            slot.value, slot.job = value, None
            self.changed.emit()

        slot.job = self.state.run("", work, finish)
        return None

    def overview(self) -> TargetOverview | None:
        project = self.project
        if project.choices.target is None:
            return None
        target, parts, exposed = (
            project.table[project.choices.target],
            project.parts,
            bool(project.choices.exposure),
        )
        key = (target, project.prepared, exposed)
        return self.derived(
            "overview", None, key, lambda _: target_overview(target, parts, exposed)
        )

    def classes(self) -> tuple[str, ...]:
        overview = self.overview()
        return overview.classes if overview else ()

    def scored(self, model: Model) -> Scored | None:
        source = self.project.source
        return self.derived(
            "scored", model, scoring_key(model), lambda _: score_parts(model, source)
        )

    def assessment(self, model: Model) -> Assessment | None:
        scored = self.scored(model)
        if scored is None:
            return None
        key = (model.fitted, model.event)
        if not isinstance(model.fitted, FittedTree):
            return self.derived("assessment", model, key, lambda _: assess(model, scored))
        # A tree's figures are a look-up by leaf, quick enough to follow a drag.
        slot = self._slots.get(("assessment", model.name))
        if slot is None or slot.key != key:
            slot = self._slots["assessment", model.name] = _Slot(key, assess(model, scored))
        return slot.value

    def _adopt_settings(self, model: Model) -> None:
        if model.settings:
            self.kind, self.drafts[model.kind] = model.kind, dict(model.settings)

    def select(self, name: str) -> None:
        self._adopt_settings(self.project.model(name))
        self.state.view(lambda project: edits.select(project, name))

    def fit(self, kind: str | None = None) -> None:
        """A model of that kind, or else of the form's, with the form's settings and roles."""
        self.kind = kind = kind or self.kind
        settings = dict(self.drafts.get(kind, {}))

        def start() -> None:
            try:
                request = Request(kind, self.project.roles(), settings)
            except InputError as error:
                self.state.fail(str(error))
            else:
                self.start_fit(request)

        self.state.when_prepared(start)

    def refit(self, model: Model, changes: Values | None = None) -> None:
        """In place, unless that would lose its settings or hand-made splits."""
        request = edits.refit_request(model)
        request = replace(request, settings={**request.settings, **(changes or {})})
        by_hand = isinstance(model.fitted, FittedTree) and model.fitted.grown.by_hand
        self.start_fit(request, None if changes or by_hand else model.name)

    def start_fit(self, request: Request, replacing: str | None = None) -> None:
        project, title = self.project, family_of(request.kind).short_title

        def finish(models: list[Model]) -> None:
            label = f"Refit {replacing}" if replacing else f"Fit {title}"
            self._adopt_settings(models[-1])
            self.state.edit(label, lambda now: edits.add_models(now, models, replacing))
            if not replacing:
                self.pane_wanted.emit(family_of(request.kind).pane)

        self.state.message.emit("", False)
        self.fitting = self.state.run(
            f"Fitting {replacing or edits.free_name(project, title)}",
            lambda progress: edits.fit_with_baseline(project, request, progress),
            finish,
        )
