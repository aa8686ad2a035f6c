"""Every change to a project, as a function from one value to the next."""

import itertools
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.roles import Role, RoleChoices
from analysis.metrics.cutoffs import Costs
from analysis.models.baseline import BASELINE
from analysis.models.decision_tree import FittedTree
from analysis.models.fitting import Request, fit_model, for_event, with_event
from analysis.models.protocol import Fitted, Model
from analysis.project.project import Project


def assign_role(project: Project, names: list[str], role: Role) -> Project:
    choices = project.choices
    for name in names:
        choices = choices.assign(project.table[name].name, role)
    return replace(project, choices=choices)


def clear_role(project: Project, role: Role) -> Project:
    """Have no target, no weights or no exposure. Its column gets its earlier role back."""
    return replace(project, choices=replace(project.choices, **{str(role): None}))  # type: ignore[arg-type]


def _comparable(one: Model, other: Model) -> bool:
    return replace(one.roles, predictors=()) == replace(other.roles, predictors=()) and (
        one.outcome == other.outcome
    )


def baseline_for(project: Project, model: Model) -> Model | None:
    """The baseline on the same target, weights and exposure."""
    matches = (
        m
        for m in project.models
        if m.kind == BASELINE.kind and not m.final and _comparable(m, model)
    )
    return next(matches, None)


def fit_with_baseline(project: Project, request: Request, progress: Progress) -> list[Model]:
    """The model last, after a baseline if the project has no current one to compare it with."""
    request = for_event(request, project.events.get(request.roles.target))
    model = fit_model(project.source, project.recipe, project.partition, request, progress)
    return with_baseline(project, model, progress)


def with_baseline(project: Project, model: Model, progress: Progress) -> list[Model]:
    setup, baseline = (
        (project.source, project.recipe, project.partition),
        baseline_for(project, model),
    )
    if model.final or model.kind == BASELINE.kind or (baseline and not project.staleness(baseline)):
        return [model]
    request = Request(BASELINE.kind, model.roles, {}, model.outcome.task)
    return [fit_model(*setup, request, progress), model]


def free_name(project: Project, stem: str, always_numbered: bool = True) -> str:
    taken = {model.name for model in project.models}
    numbered = (f"{stem} {number}" for number in itertools.count(1 if always_numbered else 2))
    names = itertools.chain([] if always_numbered else [stem], numbered)
    return next(name for name in names if name not in taken)


def put_model(project: Project, model: Model) -> Project:
    """In place of the model of that name, or else at the end."""
    by_name = {each.name: each for each in project.models} | {model.name: model}
    return replace(project, models=tuple(by_name.values()))


def add_models(project: Project, models: list[Model], replacing: str | None = None) -> Project:
    """Name and add new fits, and select the last. It may take the place of an earlier model."""
    for model in models:
        target = model.roles.target
        if model.outcome.binary:
            events = {target: model.outcome.classes[model.event], **project.events}
            project, model = replace(project, events=events), with_event(model, events[target])
            peers = (each.costs for each in project.models if each.roles.target == target)
            model = replace(model, costs=next(peers, model.costs))
        if model.final:
            name = replacing or free_name(project, model.name, False)
        elif model.kind == BASELINE.kind:
            earlier = baseline_for(project, model)
            name = earlier.name if earlier else free_name(project, model.name, False)
        else:
            name = replacing or free_name(project, model.name)
        project = replace(put_model(project, replace(model, name=name)), selected=name)
    return project


def add_rival(project: Project, model: Model, is_best: bool) -> Project:
    """One of several that are fitted in turn, of which the best so far stays selected."""
    added = add_models(project, [model])
    return added if is_best or not project.selected else replace(added, selected=project.selected)


def remove_model(project: Project, name: str) -> Project:
    """A baseline goes with the last model that it was there to be compared with."""
    gone = project.model(name)
    kept = [model for model in project.models if model is not gone]
    peers = [model for model in kept if _comparable(model, gone)]
    if gone.kind == BASELINE.kind and peers:
        raise InputError(f"{name} stays for as long as there is a model to compare with it.")
    if [model.kind for model in peers] == [BASELINE.kind]:
        kept.remove(peers[0])
    names = [model.name for model in kept]
    selected = project.selected if project.selected in names else names[-1] if names else None
    return replace(project, models=tuple(kept), selected=selected)


def rename_model(project: Project, name: str, new_name: str) -> Project:
    new_name = new_name.strip()
    if not new_name:
        raise InputError("A model needs a name.")
    if new_name != name and any(model.name == new_name for model in project.models):
        raise InputError(f"There is already a model {quoted(new_name)}.")
    models = tuple(replace(m, name=new_name) if m.name == name else m for m in project.models)
    selected = new_name if project.selected == name else project.selected
    return replace(project, models=models, selected=selected)


def set_fitted(project: Project, name: str, fitted: Fitted) -> Project:
    return put_model(project, replace(project.model(name), fitted=fitted, out_of_fold=None))


def set_hand_made(project: Project, name: str, fitted: FittedTree) -> Project:
    """The first change by hand goes to a copy, so the automatic tree is there to compare with."""
    model = project.model(name)
    if isinstance(model.fitted, FittedTree) and not model.fitted.grown.by_hand:
        model = replace(model, name=free_name(project, f"{name} by hand", False))
    return replace(
        put_model(project, replace(model, fitted=fitted, out_of_fold=None)), selected=model.name
    )


def set_cutoff(project: Project, name: str, cutoff: float) -> Project:
    return put_model(project, replace(project.model(name), cutoff=cutoff))


def set_costs(project: Project, target: str, costs: Costs) -> Project:
    models = (replace(m, costs=costs) if m.roles.target == target else m for m in project.models)
    return replace(project, models=tuple(models))


def set_out_of_fold(project: Project, fitted: Fitted, predictions: np.ndarray) -> Project:
    models = (
        replace(m, out_of_fold=predictions) if m.fitted is fitted else m for m in project.models
    )
    return replace(project, models=tuple(models))


def set_event(project: Project, target: str, label: str) -> Project:
    models = tuple(with_event(m, label) if m.roles.target == target else m for m in project.models)
    return replace(project, events={**project.events, target: label}, models=models)


def select(project: Project, name: str) -> Project:
    """A model of another target brings its roles along, so that the next fit is one like it."""
    roles, choices = project.model(name).roles, project.choices
    if roles.target != choices.target and all(column in project.table for column in roles.columns):
        predicts = {column: column in roles.predictors for column in project.table.names}
        predicts = predicts if roles.predictors else {}
        choices = RoleChoices(roles.target, roles.weights, roles.exposure, predicts)
    return replace(project, selected=name, choices=choices)


def reset_predictors(project: Project) -> Project:
    return replace(project, choices=replace(project.choices, predicts={}))
