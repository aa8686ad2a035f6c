"""What the panes share: the state, the next model's settings, and results worked out so far."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Value, Values, complete
from analysis.data.roles import Role
from analysis.evaluate import refitting
from analysis.evaluate.assessment import (
    Assessment,
    Result,
    Scored,
    ScoredPart,
    assess,
    cross_validated,
    score_parts,
    scoring_key,
)
from analysis.evaluate.new_rows import New, NewRows, Rows, result_on
from analysis.evaluate.scoreboard import Scoreboard, by_column
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.tree.family import TREE
from analysis.models.composition import components_named
from analysis.models.fitting import Request
from analysis.models.offers import Offer, variant_of
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.partition import Part
from analysis.project import edits, versions
from analysis.project.combining import add_with_roles, combine
from analysis.project.monitoring import rows_for
from analysis.project.overview import TargetOverview, give_aways, target_overview
from analysis.project.project import Project
from analysis.project.severity import with_severity
from analysis.tuning.first_set import FirstSet
from gui.changes import Change, Effect
from gui.jobs import Job, Lane
from gui.navigation import Pane
from gui.results import Slot
from gui.state import State

Derived = TypeVar("Derived")
_OF_ONE_TARGET = (
    "family",
    "link",
    "loss",
    "objective",
)  # settings that another one does not inherit


def slot_for(what: Hashable, owner: Model | None) -> Slot:
    """A model's results outlast its renaming and pruning."""
    return Slot(what, owner and scoring_key(owner))


def standing(model: Model, *fields: str) -> Callable[[Project], object]:
    """As a change's inputs: that fit, and those fields of it."""

    def inputs(project: Project) -> object:
        same = (each for each in project.models if each.fitted is model.fitted)
        return [[getattr(each, name) for name in fields] for each in same]

    return inputs


class Workbench(QObject):
    changed = Signal()  # the project, or a result that was being waited for
    target_wanted = Signal()  # a pane asks the user to choose one
    leak_suspected = Signal(object, object)  # the Notice that held up a fit, and how to restart it
    pane_wanted = Signal(object)  # a Pane
    gallery_wanted = Signal()
    model_chosen = Signal()  # by the user, in a list
    versions_wanted = Signal()  # Evaluate is to show old against new
    pane_expected = Signal(object)  # it will be wanted when the fit ends

    def __init__(self, state: State, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = state
        self.kind = TREE.kind
        self.drafts: dict[str, dict[str, Value]] = {}  # per kind, the form's settings
        self.shared_loss = edits.shared_loss(state.project) if state.is_open else ""
        self._drafted_for = state.project.choices.target if state.is_open else None
        self.fitting: Job | None = None  # the latest fit, for a pane to watch while it runs
        # What the user has given, by column, so that the case outlasts a change of model.
        self.case: dict[str, str | float | None] = {}
        self.member = 0  # of an ensemble, the tree that the Tree pane shows
        self.explained: object = None  # the fit that the Tree pane explains by a tree of its own
        state.results.changed.connect(self.changed)
        state.changed.connect(self._project_changed)
        state.refit_wanted.connect(self.refit_all)
        if state.is_open and (model := self.model):
            self._adopt_settings(model)

    @property
    def project(self) -> Project:
        return self.state.project

    @property
    def model(self) -> Model | None:
        return self.project.selected_model

    def _project_changed(self) -> None:
        if (target := self.project.choices.target) and self._drafted_for not in (None, target):
            self.drafts = {
                kind: {name: value for name, value in draft.items() if name not in _OF_ONE_TARGET}
                for kind, draft in self.drafts.items()
            }
        self._drafted_for = target
        if (loss := edits.shared_loss(self.project)) != self.shared_loss:
            for kind, draft in self.drafts.items():
                if self.shared_loss and draft.get("loss") == self.shared_loss:
                    self.drafts[kind] = draft | {"loss": loss}
            self.shared_loss = loss
        self.state.results.keep_only({None, *map(scoring_key, self.project.models)})
        self.changed.emit()

    def close(self) -> None:
        self.state.changed.disconnect(self._project_changed)
        self.state.results.changed.disconnect(self.changed)
        self.state.refit_wanted.disconnect(self.refit_all)

    def job(
        self,
        what: Hashable,
        owner: Model | None,
        key: Hashable,
        work: Callable[[Progress], Any],
        title: str = "",
        lane: Lane = Lane.QUICK,
    ) -> Job:
        """The one that works out the result for `key`. The caller shows how it stands.

        With a `title` the status bar shows it, and the user may cancel it.
        """
        start = partial(self.state.jobs.start, Job(title, work, lane=lane))
        return self.state.results.ask(slot_for(what, owner), key, start)

    def derived(
        self, what: str, owner: Model | None, key: Hashable, work: Callable[[Progress], Derived]
    ) -> Derived | None:
        """The result for `key` or, while a job works it out, None. A fault becomes a message."""
        start = partial(self.state.run, "", work)
        return self.state.results.ask(slot_for(what, owner), key, start).value

    def reset_case(self) -> None:
        self.case = {}
        self.changed.emit()

    def show_member(self, index: int) -> None:
        self.member, self.explained = index, None
        self.pane_wanted.emit(Pane.TREE)
        self.changed.emit()

    def explain_as_tree(self) -> None:
        self.explained = self.model and scoring_key(self.model)
        self.pane_wanted.emit(Pane.TREE)
        self.changed.emit()

    def overview(self) -> TargetOverview | None:
        project = self.project
        if project.choices.target is None:
            return None
        target, parts = project.table[project.choices.target], project.parts
        exposed = bool(project.choices.exposure)
        key = (target, project.prepared, exposed)
        return self.derived(
            "overview", None, key, lambda _: target_overview(target, parts, exposed)
        )

    def classes(self) -> tuple[str, ...]:
        overview = self.overview()
        return overview.classes if overview else ()

    def scored(self, model: Model) -> Scored | None:
        """Never there for a model that has lost its table."""
        if (source := model.source) is None:
            return None
        return self.derived("scored", model, None, lambda _: score_parts(model, source))

    def new_rows(self, model: Model) -> Job | None:
        """The job that takes the project's new data through that model, if there is any."""
        project = self.project
        if (new := project.new_data) is None:
            self.state.results.drop(slot_for("new rows", model))
            return None
        key, work = (new, project.table_steps), partial(rows_for, project, model, new)
        return self.job("new rows", model, key, work, f"Scoring {new.file.title}")

    def tested(self, model: Model) -> NewRows | None:
        """Those rows, once they are there and if they have a target."""
        job = self.new_rows(model)
        return job.value if job and job.ready and job.value.scored else None

    def scored_on(self, model: Model, rows: Rows) -> ScoredPart | None:
        if isinstance(rows, Part):
            return (self.scored(model) or {}).get(rows)
        return new.scored if (new := self.tested(model)) else None

    def new_result(self, model: Model) -> Result | None:
        return self._new_result(model, self.project.measure(model).power)

    def _new_result(self, model: Model, power: float | None) -> Result | None:
        if (rows := self.scored_on(model, New.DATA)) is None:
            return None
        key = (rows, model.fitted, model.event)
        return self.derived(f"new {power}", model, key, lambda _: result_on(model, rows, power))

    def scoreboard(self, model: Model, with_new: bool = False) -> Scoreboard:
        """Figures that are still being worked out are absent. Those on new data rank nothing."""

        def results(of: Model, power: float | None) -> dict[str, Result]:
            found = by_column(self._assessment(of, power) or {}, self._cross_validated(of, power))
            new = self._new_result(of, power) if with_new and found else None
            return found | ({New.DATA.label: new} if new else {})

        return self.project.scoreboard(model, results)

    def assessment(self, model: Model) -> Assessment | None:
        return self._assessment(model, self.project.measure(model).power)

    def _assessment(self, model: Model, power: float | None) -> Assessment | None:
        scored = self.scored(model)
        if scored is None:
            return None
        what, key = f"assessment {power}", (model.fitted, model.event)

        def work(_: Progress) -> Assessment:
            return assess(model, scored, power)

        if not model.fitted.cells:
            return self.derived(what, model, key, work)
        # A tree's figures are a look-up by leaf, quick enough to follow a drag.
        return self.state.results.at_once(slot_for(what, model), key, work)

    def _cross_validated(self, model: Model, power: float | None) -> Result | None:
        """None until `cross_validation` has given the model its out-of-fold predictions."""
        scored = self.scored(model)
        if scored is None or model.out_of_fold is None:
            return None
        key = (model.fitted, model.event)
        return self.derived(
            f"cross-validated {power}", model, key, lambda _: cross_validated(model, scored, power)
        )

    def cross_validation(self, model: Model) -> Job:
        """The job that gives the model its out-of-fold predictions."""

        def work(_: Project, progress: Progress) -> object:
            try:
                return refitting.cross_validate(model, model.data, progress)
            except InputError as error:
                raise InputError(f"{model.name} cannot be cross-validated. {error}") from error

        change = Change(
            f"Cross-validating {model.name}",
            work,
            lambda project, predictions: edits.set_out_of_fold(project, model.fitted, predictions),
            standing(model),
            Effect.FINDING,
            asked_for=False,
        )
        slot = slot_for("cross-validation", model)
        return self.state.results.ask(slot, model.fitted, partial(self.state.submit, change))

    def _adopt_settings(self, model: Model) -> None:
        if model.settings and not model.final:
            self.kind, self.drafts[model.kind] = model.kind, dict(model.settings)
            self._drafted_for = model.roles.target

    def select(self, name: str) -> None:
        self.member = 0
        self._adopt_settings(self.project.model(name))
        self.state.view(lambda project: edits.select(project, name))

    def redraft(self, **changes: Value) -> None:
        """In a new draft, which is what makes the form show them."""
        self.drafts[self.kind] = {**self.drafts.get(self.kind, {}), **changes}
        self.changed.emit()

    def choose_offer(self, offer: Offer) -> None:
        self.kind = offer.family.kind
        self.redraft(**offer.variant.settings)

    def fit_offer(self, offer: Offer) -> None:
        self.choose_offer(offer)
        self.fit()

    def assign_role(self, names: list[str], role: Role) -> None:
        self.state.edit("Change role", lambda project: edits.assign_role(project, names, role))

    def fit(self, kind: str | None = None) -> None:
        """A model of that kind, or else of the form's, with the form's settings and roles."""
        if kind not in (None, self.kind):
            self.kind = str(kind)
            self.changed.emit()  # the form follows
        if names := components_named(family_of(self.kind), self.drafts.get(self.kind, {})):
            self.combine(self.kind, names)
        elif request := self.request(self.kind):
            self._fit(self.kind, self.drafts.get(self.kind, {}), request, checks_roles=True)

    def combine(self, kind: str, names: Sequence[str]) -> None:
        """A model that is made of those, as they stand."""
        family = family_of(kind)
        self.fitting = self.state.submit(
            Change(
                f"Fit {family.short_title}",
                lambda project, progress: combine(project, kind, names, progress),
                add_with_roles,
                title=f"Fitting {edits.free_name(self.project, family.short_title)}",
                done=lambda _: self.pane_wanted.emit(Pane(family.pane)),
            )
        )

    def fit_severity(
        self, amount: str, claims: str | None, predictors: Sequence[str] | None
    ) -> None:
        """Its steps, its roles and the model are one step to undo."""

        def done(project: Project) -> None:
            self._adopt_settings(project.model(str(project.selected)))
            self.pane_wanted.emit(Pane.REGRESSION)

        self.state.edit_watched(
            "Fit a severity model",
            lambda project, progress: with_severity(project, amount, claims, predictors, progress),
            done=done,
        )

    def _fit_unless_leaking(self, change: Change, again: Callable[[], None]) -> Job:
        """A predictor that gives the target away is put to the user first."""

        def work(project: Project, progress: Progress) -> object:
            return give_aways(project, progress) or change.work(project, progress)

        def land(project: Project, found: object) -> Project:
            return project if isinstance(found, Notice) else change.land(project, found)

        def done(found: object) -> None:
            if isinstance(found, Notice):
                self.leak_suspected.emit(found, again)
            else:
                change.done(found)

        return self.state.submit(replace(change, work=work, land=land, done=done))

    def request(self, kind: str) -> Callable[[Project], Request] | None:
        """The form's settings as they are now, with the roles of the project that is fitted.

        None, with a message, if the settings are wrong.
        """
        settings = dict(self.drafts.get(kind, {}))
        try:
            complete(family_of(kind).settings, settings)
        except InputError as error:
            self.state.fail(str(error))
            return None
        return lambda project: project.request(kind, settings)

    def start_fit(self, request: Request) -> None:
        self._fit(request.kind, request.settings, lambda _: request)

    def _fit(
        self,
        kind: str,
        settings: Values,
        request: Callable[[Project], Request],
        checks_roles: bool = False,
    ) -> None:
        family = family_of(kind)
        name = variant_of(family, settings).short_title

        def work(project: Project, progress: Progress) -> list[Model]:
            *baseline, model = edits.fit_with_baseline(project, request(project), progress)
            return [*baseline, replace(model, name=name)]

        change = Change(
            f"Fit {name}",
            work,
            edits.add_models,
            title=f"Fitting {edits.free_name(self.project, name)}",
            done=lambda _: self.pane_wanted.emit(Pane(family.pane)),
        )
        if checks_roles and family.uses_predictors:
            self.fitting = self._fit_unless_leaking(change, partial(self.fit, kind))
        else:
            self.fitting = self.state.submit(change)
        self.pane_expected.emit(Pane(family.pane))
        if issubclass(family.fitted_type, TreeEnsemble):
            self.pane_wanted.emit(Pane(family.pane))  # its curves are drawn as it grows

    def fit_first_set(self) -> None:
        self.pane_wanted.emit(Pane.MODELS)
        self._fit_next(None, None, object())

    def _fit_next(self, before: FirstSet | None, basis: Project | None, gesture: object) -> None:
        """A job for each model, so that Cancel keeps those that are finished."""

        def work(now: Project, progress: Progress) -> tuple[FirstSet, Project, Model | None]:
            project = basis or now
            roles, so_far = project.roles(), before or FirstSet.of(project.partition)
            setup = (project.source, project.recipe, project.partition, roles)
            after = so_far.with_next(*setup, project.events.get(roles.target), progress)
            return after, project, edits.best_of(now, after)

        def land(project: Project, found: tuple[FirstSet, Project, Model | None]) -> Project:
            after, _, best = found
            new = after.models[len(before.models) if before else 0 :]
            return edits.add_rival(project, new[0], best is new[0]) if new else project

        def done(found: tuple[FirstSet, Project, Model | None]) -> None:
            after, project, _ = found
            if after.waiting:
                self._fit_next(after, project, gesture)
            elif after.complaint:
                self.state.message.emit(after.complaint, not after.models)

        title = f"Fitting a first set, {before.next_title}" if before else "Fitting a first set"
        change = Change("Fit a first set", work, land, title=title, gesture=gesture, done=done)
        if before is None:
            self._fit_unless_leaking(change, self.fit_first_set)
        else:
            self.state.submit(replace(change, asked_for=False))

    def refit(self, model: Model, changes: Values | None = None) -> None:
        """In place on today's rows or, with other settings, as a new model."""
        if changes:
            self.start_fit(refitting.request_for(model, {**model.settings, **changes}))
            return

        self.fitting = self.state.submit(
            Change(
                f"Refit {model.name}",
                lambda project, progress: versions.refitted(project, model, progress),
                lambda project, new: edits.with_refit(project, project.current(model), new),
                standing(model),
                title=f"Fitting {model.name}",
            )
        )

    def refit_all(self) -> None:
        """Each model that is out of date gets a new version. Cancel keeps the finished ones."""

        def done(refits: versions.Refits) -> None:
            if refits.made:
                self.pane_wanted.emit(Pane.EVALUATE)
                self.versions_wanted.emit()
            said = refits.failures or (() if refits.made else ("Every model is up to date.",))
            self.state.message.emit("\n".join(said), bool(refits.failures))

        land = versions.with_versions
        self.state.submit(
            Change("Refit all", versions.refit_all, land, keeps_partial=True, done=done)
        )

    def refit_on_all_rows(self, model: Model) -> None:
        name = f"{model.name} on all rows"

        def work(_: Project, progress: Progress) -> list[Model]:
            return [replace(refitting.refit_on_all_rows(model, model.data, progress), name=name)]

        self.fitting = self.state.submit(
            Change("Refit on all rows", work, edits.add_models, title=f"Fitting {name}")
        )
