"""Every change to a project, as a function from one value to the next."""

import itertools
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import ClassMatrix
from analysis.core.wording import quoted
from analysis.data.roles import Role, RoleChoices
from analysis.evaluate.scoreboard import Ranking, same_rows
from analysis.metrics.cutoffs import Costs
from analysis.models.fitting import Request, fit_model, for_event, with_event
from analysis.models.protocol import Fitted, Model
from analysis.models.registry import BASELINE_KIND, family_of
from analysis.models.warm_up import warm_up
from analysis.project.project import Project
from analysis.tuning.first_set import FirstSet
from analysis.tuning.runs import Run


def assign_role(project: Project, names: list[str], role: Role) -> Project:
    choices = project.choices
    for name in names:
        choices = choices.assign(project.table[name].name, role)
    return _with_choices(project, choices)


def _with_choices(project: Project, choices: RoleChoices) -> Project:
    """On a return to an earlier target, its weights, exposure and predictors come back."""
    old = project.choices
    if choices.target == old.target:
        return replace(project, choices=choices)
    earlier = {each.target: each for each in (*project.earlier_choices, old) if each.target}
    back = earlier.pop(choices.target, None) if choices.target else None
    if back and all(
        name is None or name in project.table for name in (back.weights, back.exposure)
    ):
        choices = back
    return replace(project, choices=choices, earlier_choices=tuple(earlier.values()))


def clear_role(project: Project, role: Role) -> Project:
    """Have no target, no weights or no exposure. Its column gets its earlier role back."""
    return replace(project, choices=replace(project.choices, **{str(role): None}))  # type: ignore[arg-type]


def baseline_for(project: Project, model: Model) -> Model | None:
    """The baseline of the same target on the same rows."""
    baselines = (each for each in project.models if each.kind == BASELINE_KIND)
    return next((each for each in baselines if same_rows(each, model)), None)


def fit_with_baseline(project: Project, request: Request, progress: Progress) -> list[Model]:
    """The model last, after a baseline if the project has none on its rows."""
    warm_up(request.kind)
    request = for_event(request, project.events.get(request.roles.target))
    model = fit_model(project.source, project.recipe, project.partition, request, progress)
    return with_baseline(project, model, progress)


def with_baseline(project: Project, model: Model, progress: Progress) -> list[Model]:
    if model.final or model.kind == BASELINE_KIND or baseline_for(project, model):
        return [model]
    request = Request(BASELINE_KIND, model.roles, {}, model.outcome.task)
    return [fit_model(project.source, project.recipe, project.partition, request, progress), model]


def free_name(project: Project, stem: str, always_numbered: bool = True) -> str:
    taken = {model.name for model in project.models}
    numbered = (f"{stem} {number}" for number in itertools.count(1 if always_numbered else 2))
    names = itertools.chain([] if always_numbered else [stem], numbered)
    return next(name for name in names if name not in taken)


def put_model(project: Project, model: Model) -> Project:
    """In place of the model of that name, or else at the end."""
    by_name = {each.name: each for each in project.models} | {model.name: model}
    return replace(project, models=tuple(by_name.values()))


def _with_decisions(project: Project, model: Model) -> tuple[Project, Model]:
    """The first model settles how the rows are dealt, and a target's first its event and costs."""
    if model.source is project.source and model.partition == project.partition:
        split = project.partition.dealt_for_target(model.roles.target, model.recipe)
        project = replace(project, partition=split)
    if not model.outcome.binary:
        return project, model
    target = model.roles.target
    event, classes = project.events.get(target), model.outcome.classes
    events = {**project.events, target: event if event in classes else classes[model.event]}
    model = with_event(model, events[target])
    peers = (each.costs for each in project.models if each.roles.target == target)
    costs, declared = next(peers, model.costs), family_of(model.kind).settings
    losses = (model.settings.get(each.name) for each in declared if isinstance(each, ClassMatrix))
    if costs == Costs() and (loss := next(filter(None, losses), None)):
        project = set_costs(project, target, costs := Costs.of_loss(str(loss), model.event))
    return replace(project, events=events), replace(model, costs=costs)


def shared_loss(project: Project) -> str:
    """The target's costs as a loss matrix, if it has two classes and costs of its own."""
    own = (x for x in project.models if x.roles.target == project.choices.target)
    model = next((each for each in own if each.outcome.binary), None)
    return model.costs.as_loss(model.event) if model and model.costs != Costs() else ""


def add_models(project: Project, models: list[Model]) -> Project:
    """Name and add new fits, and select the last. The same rows never get a second baseline."""
    for model in models:
        project, model = _with_decisions(project, model)
        is_baseline = model.kind == BASELINE_KIND
        if is_baseline and (twin := baseline_for(project, model)):
            if twin.out_of_fold is None and np.array_equal(twin.parts, model.parts):
                twin = replace(twin, out_of_fold=model.out_of_fold)
            model = twin
        else:
            model = replace(
                model, name=free_name(project, model.name, not (is_baseline or model.final))
            )
        project = replace(put_model(project, model), selected=model.name)
    return project


def with_refit(project: Project, old: Model, models: list[Model]) -> Project:
    """The last of `models` takes the place, the name and the cutoff of `old`.

    If a baseline comes before it, that takes the place of one which only `old` was judged by.
    """
    *baselines, new = models
    earlier = baseline_for(project, old)
    needed = any(same_rows(each, old) for each in project.models if each not in (old, earlier))
    for baseline in baselines:
        if earlier and not needed and not baseline_for(project, baseline):
            project = in_place_of(project, earlier, baseline)
        else:
            project = replace(add_models(project, [baseline]), selected=project.selected)
    return in_place_of(project, old, new)


def in_place_of(project: Project, old: Model, new: Model) -> Project:
    """With its name and its cutoff."""
    project, new = _with_decisions(project, new)
    cutoff = old.cutoff if new.outcome.classes == old.outcome.classes else new.cutoff
    return put_model(project, replace(new, name=old.name, cutoff=cutoff))


def best_of(project: Project, first_set: FirstSet) -> Model | None:
    """As the lists will rank them, with the target's event, costs and measure."""
    if not first_set.models:
        return None
    joined = tuple(_with_decisions(project, model)[1] for model in first_set.models)
    measure = replace(project, models=project.models + joined).measure(joined[-1])
    return first_set.models[replace(first_set, models=joined).best(measure)]


def add_rival(project: Project, model: Model, is_best: bool) -> Project:
    """One of several that are fitted in turn, of which the best so far stays selected."""
    added = add_models(project, [model])
    return added if is_best or not project.selected else replace(added, selected=project.selected)


def remove_model(project: Project, name: str) -> Project:
    kept = [model for model in project.models if model is not project.model(name)]
    names = [model.name for model in kept]
    selected = project.selected if project.selected in names else names[-1] if names else None
    before = project.versions.get(name)
    links = ((new, before if old == name else old) for new, old in project.versions.items())
    versions = {new: old for new, old in links if old and new != name}
    return replace(project, models=tuple(kept), selected=selected, versions=versions)


def rename_model(project: Project, name: str, new_name: str) -> Project:
    new_name = new_name.strip()
    if not new_name:
        raise InputError("A model needs a name.")
    if new_name != name and any(model.name == new_name for model in project.models):
        raise InputError(f"There is already a model {quoted(new_name)}.")
    models = tuple(replace(m, name=new_name) if m.name == name else m for m in project.models)
    selected = new_name if project.selected == name else project.selected
    now = {model.name: model.name for model in project.models} | {name: new_name}
    versions = {now[new]: now[old] for new, old in project.versions.items()}
    report = project.report.renamed(name, new_name)
    return replace(project, models=models, selected=selected, versions=versions, report=report)


def set_fitted(project: Project, name: str, fitted: Fitted) -> Project:
    return put_model(project, replace(project.model(name), fitted=fitted, out_of_fold=None))


def set_labels(project: Project, name: str, fitted: Fitted) -> Project:
    """As `set_fitted`, for a change that moves no prediction."""
    return put_model(project, replace(project.model(name), fitted=fitted))


def set_hand_made(project: Project, name: str, fitted: Fitted) -> Project:
    """The first change by hand goes to a copy, so the automatic tree is there to compare with."""
    model = project.model(name)
    if not model.fitted.by_hand:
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


def set_measure(project: Project, target: str, ranking: Ranking) -> Project:
    return replace(project, measures={**project.measures, target: ranking})


def keep_run(project: Project, run: Run) -> Project:
    return replace(project, tuning=(*project.tuning, run))


def set_event(project: Project, target: str, label: str) -> Project:
    models = tuple(with_event(m, label) if m.roles.target == target else m for m in project.models)
    return replace(project, events={**project.events, target: label}, models=models)


def select(project: Project, name: str) -> Project:
    """A model of another target brings its roles along, so that the next fit is one like it."""
    roles, choices = project.model(name).roles, project.choices
    if roles.target != choices.target and all(column in project.table for column in roles.columns):
        choices = RoleChoices.of(roles, project.table.names if roles.predictors else ())
    return replace(_with_choices(project, choices), selected=name, choices=choices)


def reset_predictors(project: Project) -> Project:
    return replace(project, choices=replace(project.choices, predicts={}))
