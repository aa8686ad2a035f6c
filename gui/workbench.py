"""What the panes share: the state, the next model's settings, and results worked out so far."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values, complete
from analysis.data.roles import Roles
from analysis.evaluate import refitting
from analysis.evaluate.assessment import (
    Assessment,
    Result,
    Scored,
    assess,
    cross_validated,
    deviance_power,
    score_parts,
    scoring_key,
)
from analysis.evaluate.tuning.first_set import FirstSet
from analysis.models.baseline import BASELINE
from analysis.models.decision_tree import FittedTree
from analysis.models.ensembles.tree_ensemble import TreeEnsemble
from analysis.models.fitting import Request, for_event
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.tree_fitting import TREE
from analysis.project import edits
from analysis.project.overview import TargetOverview, target_overview
from analysis.project.project import Project
from gui.jobs import Job
from gui.state import State

Derived = TypeVar("Derived")


@dataclass
class _Slot:
    key: Hashable
    value: Any = None
    job: Job | None = None


class Workbench(QObject):
    changed = Signal()  # the project, or a result that was being waited for
    pane_wanted = Signal(str)
    pane_expected = Signal(str)  # it will be wanted when the fit ends

    def __init__(self, state: State, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = state
        self.kind = TREE.kind
        self.drafts: dict[str, dict[str, Value]] = {}  # per kind, the form's settings
        self.fitting: Job | None = None  # the latest fit, for a pane to watch while it runs
        self.member = 0  # of an ensemble, the tree that the Tree pane shows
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
        self,
        what: str,
        owner: Model | None,
        key: Hashable,
        work: Callable[[Progress], Derived],
        title: str = "",
    ) -> Derived | None:
        """The result for `key` or, while a job works it out, None. Never that of an older key.

        With a `title` the status bar shows the job, and the user may cancel it.
        """
        name = (what, owner.name if owner else None)
        slot = self._slots.get(name)
        if slot is not None and slot.key == key:
            return slot.value
        self._stop(slot)
        self._slots[name] = slot = _Slot(key)

        def finish(value: Derived) -> None:
            slot.value, slot.job = value, None
            self.changed.emit()

        slot.job = self.state.run(title, work, finish)
        return None

    def has_stopped(self, what: str, owner: Model | None) -> bool:
        """Whether that result's job was cancelled, or failed. It runs again after `forget`."""
        slot = self._slots.get((what, owner.name if owner else None))
        return bool(slot and slot.job and slot.job not in self.state.jobs.running)

    def forget(self, what: str, owner: Model | None) -> None:
        self._stop(self._slots.pop((what, owner.name if owner else None), None))
        self.changed.emit()

    def show_member(self, index: int) -> None:
        self.member = index
        self.pane_wanted.emit("Tree")
        self.changed.emit()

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

    def assessment(self, model: Model, power: float | None = None) -> Assessment | None:
        """`power` asks for that Tweedie deviance in place of the model's own."""
        scored = self.scored(model)
        if scored is None:
            return None
        power = None if power == deviance_power(model) else power
        what, key = f"assessment {power}", (model.fitted, model.event)
        if not isinstance(model.fitted, FittedTree):
            return self.derived(what, model, key, lambda _: assess(model, scored, power))
        # A tree's figures are a look-up by leaf, quick enough to follow a drag.
        slot = self._slots.get((what, model.name))
        if slot is None or slot.key != key:
            slot = self._slots[what, model.name] = _Slot(key, assess(model, scored, power))
        return slot.value

    def cross_validated(self, model: Model, power: float | None = None) -> Result | None:
        """None until `cross_validate` has given the model its out-of-fold predictions."""
        scored = self.scored(model)
        if scored is None or model.out_of_fold is None:
            return None
        key = (model.fitted, model.event, power)
        return self.derived(
            "cross-validated", model, key, lambda _: cross_validated(model, scored, power)
        )

    def cross_validate(self, model: Model, then: Callable[[Model], Any] = lambda _: None) -> None:
        """`then` gets the model with its out-of-fold predictions, if it can have any."""
        if model.out_of_fold is not None or refitting.is_hand_made(model):
            then(model)
        else:
            self.start_cross_validation(model, self.state.fail, then)

    def start_cross_validation(
        self,
        model: Model,
        failed: Callable[[str], None],
        then: Callable[[Model], Any] = lambda _: None,
    ) -> Job:
        work = partial(refitting.cross_validate, model, self.project.source)

        def finish(predictions: np.ndarray) -> None:
            self.state.view(
                lambda project: edits.set_out_of_fold(project, model.fitted, predictions)
            )
            then(replace(model, out_of_fold=predictions))

        return self.state.jobs.start(Job(f"Cross-validating {model.name}", work, finish, failed))

    def _adopt_settings(self, model: Model) -> None:
        if model.settings and not model.final:
            self.kind, self.drafts[model.kind] = model.kind, dict(model.settings)

    def select(self, name: str) -> None:
        self.member = 0
        self._adopt_settings(self.project.model(name))
        self.state.view(lambda project: edits.select(project, name))

    def fit(self, kind: str | None = None) -> None:
        """A model of that kind, or else of the form's, with the form's settings and roles."""
        if kind not in (None, self.kind):
            self.kind = str(kind)
            self.changed.emit()  # the form follows
        kind = self.kind
        self.with_request(kind, self.start_fit)

    def request(self, kind: str) -> Request:
        """With the form's settings, which are checked, and today's roles."""
        settings, roles = dict(self.drafts.get(kind, {})), self.project.roles()
        complete(family_of(kind).settings, settings)
        return for_event(Request(kind, roles, settings), self.project.events.get(roles.target))

    def with_request(self, kind: str, then: Callable[[Request], Any]) -> None:
        """Once the edits that are under way have ended."""

        def start() -> None:
            try:
                then(self.request(kind))
            except InputError as error:
                self.state.fail(str(error))

        self.state.when_prepared(start)

    def fit_first_set(self) -> None:
        def start(request: Request) -> None:
            self.state.message.emit("", False)
            self.pane_wanted.emit("Models")
            self._fit_next(
                FirstSet.of(self.project.partition), self.project, request.roles, object()
            )

        self.with_request(BASELINE.kind, start)

    def _fit_next(self, before: FirstSet, project: Project, roles: Roles, gesture: object) -> None:
        """A job for each model, so that Cancel keeps those that are finished."""

        def work(progress: Progress) -> FirstSet:
            setup = (project.source, project.recipe, project.partition)
            return before.with_next(*setup, roles, project.events.get(roles.target), progress)

        def finish(after: FirstSet) -> None:
            if new := list(after.models[len(before.models) :]):
                is_best = after.best is new[0]
                self.state.edit(
                    "Fit a first set", lambda now: edits.add_rival(now, new[0], is_best), gesture
                )
            if after.waiting:
                self._fit_next(after, project, roles, gesture)
            else:
                self.state.message.emit(after.complaint, not after.models)

        self.state.run(f"Fitting a first set, {before.next_title}", work, finish)

    def refit(self, model: Model, changes: Values | None = None) -> None:
        """In place on today's rows or, with other settings, as a new model."""
        project = self.project
        if changes:
            self.start_fit(refitting.request_for(model, {**model.settings, **changes}))
            return

        def work(progress: Progress) -> list[Model]:
            partition = model.partition if model.final else project.partition
            again = refitting.refit(
                model, project.source, project.recipe, partition, model.settings, progress
            )
            return edits.with_baseline(project, replace(again, final=model.final), progress)

        self._start(f"Refit {model.name}", f"Fitting {model.name}", work, model.name)

    def refit_on_all_rows(self, model: Model) -> None:
        source, name = self.project.source, f"{model.name} on all rows"

        def work(progress: Progress) -> list[Model]:
            return [replace(refitting.refit_on_all_rows(model, source, progress), name=name)]

        self._start("Refit on all rows", f"Fitting {name}", work)

    def start_fit(self, request: Request) -> None:
        project, family = self.project, family_of(request.kind)
        self._start(
            f"Fit {family.short_title}",
            f"Fitting {edits.free_name(project, family.short_title)}",
            lambda progress: edits.fit_with_baseline(project, request, progress),
            pane=family.pane,
        )
        if issubclass(family.fitted_type, TreeEnsemble):
            self.pane_wanted.emit(family.pane)  # its curves are drawn as it grows

    def _start(
        self,
        label: str,
        title: str,
        work: Callable[[Progress], list[Model]],
        replacing: str | None = None,
        pane: str = "",
    ) -> None:
        def finish(models: list[Model]) -> None:
            self.state.edit(label, lambda now: edits.add_models(now, models, replacing))
            if pane:
                self.pane_wanted.emit(pane)

        self.state.message.emit("", False)
        self.fitting = self.state.run(title, work, finish)
        if pane:
            self.pane_expected.emit(pane)
