"""Refitting the models that are out of date, as new versions beside the old."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.evaluate import refitting
from analysis.models.composition import is_same_fit
from analysis.models.protocol import Model
from analysis.models.registry import BASELINE_KIND
from analysis.models.warm_up import warm_up
from analysis.prepare.recipe import followed
from analysis.project import edits
from analysis.project.combining import with_its_baseline
from analysis.project.project import Project


@dataclass(frozen=True)
class Refits:
    # Each earlier model, with any new baseline and then its new version.
    made: tuple[tuple[Model, tuple[Model, ...]], ...] = ()
    failures: tuple[str, ...] = ()


def due(project: Project) -> list[Model]:
    """Those that are out of date and have no later version. Products come after their parts."""
    replaced = set(project.versions.values())
    found = (x for x in project.models if x.kind != BASELINE_KIND and x.name not in replaced)
    return sorted(filter(project.staleness, found), key=lambda x: bool(x.fitted.components))


def _without_lost_predictors(project: Project, model: Model) -> Model:
    roles = followed(model.roles, project.recipe)
    kept = tuple(name for name in roles.predictors if name in project.table)
    is_whole = len(kept) in (0, len(roles.predictors))
    return model if is_whole else replace(model, roles=replace(roles, predictors=kept))


def refitted(project: Project, model: Model, progress: Progress) -> list[Model]:
    """On the project's present table, recipe and split; after a baseline, if it needs one."""
    warm_up(model.kind)
    partition = model.partition if model.final else project.partition
    setup = (project.source, project.recipe, partition)
    settings = refitting.fold_settings(replace(model, fitted=model.fitted.automatic))
    try:
        again = _of_later_parts(project, model) or refitting.refit(
            _without_lost_predictors(project, model),
            *setup,
            model.settings if model.fitted.keeps_splits else settings,
            progress,
        )
    except InputError as error:
        raise InputError(
            f"{model.name} cannot be refitted to {project.title}, and is unchanged. {error}"
        ) from error
    return with_its_baseline(project, replace(again, final=model.final), progress)


def _of_later_parts(project: Project, model: Model) -> Model | None:
    """The product of its parts' new versions, if each has one that is up to date."""
    later = [
        (project.model(old), project.model(new))
        for new, old in project.versions.items()
        if not project.staleness(project.model(new))
    ]
    parts = [
        next((new for old, new in later if is_same_fit(old, part)), None)
        for part in model.fitted.components
    ]
    if not parts or None in parts:
        return None
    return refitting.combined(model.kind, list(filter(None, parts)))


def _version_names(name: str) -> Iterator[str]:
    found = re.fullmatch(r"(.+) v([0-9]{1,4})", name)
    stem, number = (found[1], int(found[2])) if found else (name, 1)
    return (f"{stem} v{each}" for each in itertools.count(number + 1))


def with_versions(project: Project, refits: Refits) -> Project:
    """A model that has been deleted or changed meanwhile gets none."""
    selected, added = project.selected, {}
    for then, (*baselines, new) in refits.made:
        if old := next((each for each in project.models if each.fitted is then.fitted), None):
            project, taken = edits.add_models(project, baselines), {x.name for x in project.models}
            name = added[old.name] = next(x for x in _version_names(old.name) if x not in taken)
            project = edits.in_place_of(project, replace(old, name=name), new)
            project = replace(project, versions={**project.versions, name: old.name})
    if not added:
        return project
    return edits.select(project, added.get(str(selected)) or [*added.values()][-1])


def refit_all(project: Project, progress: Progress) -> Refits:
    """One that fails is passed over. What is finished is also the progress's partial result."""
    models, refits = due(project), Refits()
    for done, model in enumerate(models):
        try:
            new = refitted(project, model, progress.stage(done, len(models), model.name))
        except InputError as error:
            refits = replace(refits, failures=(*refits.failures, str(error)))
            continue
        project = with_versions(project, Refits(((model, tuple(new)),)))
        progress.partial = refits = replace(refits, made=(*refits.made, (model, tuple(new))))
    return refits
