"""Fitting one model of any family, and cross-validating it."""

import time
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values, complete
from analysis.core.wording import quoted
from analysis.data.roles import Roles
from analysis.data.table import Table
from analysis.models.many_levels import pooling_for, pooling_notices
from analysis.models.protocol import EVENT_SETTING, Model, on_true_scale
from analysis.models.registry import family_of
from analysis.models.training import Task, TrainingData, prepare_training, rarer_class
from analysis.prepare.partition import Part, Partition
from analysis.prepare.recipe import Recipe, trace_back


@dataclass(frozen=True)
class Request:
    kind: str
    roles: Roles
    settings: Values
    task: Task = Task.AUTO  # AUTO leaves it to the family and its settings


def with_event(model: Model, label: str | None) -> Model:
    """Flag that class. The cutoff mirrors, so that the same rows stay on each side of it."""
    if not model.outcome.binary or label != model.outcome.classes[1 - model.event]:
        return model
    cutoff = max(round(1 - model.cutoff, 15), 0.0)
    event, fitted = 1 - model.event, model.fitted.for_event(1 - model.event)
    return replace(model, fitted=fitted, event=event, cutoff=cutoff, costs=model.costs.mirrored())


def for_event(request: Request, label: str | None) -> Request:
    """Tell a family which class is the event, if its fit depends on that, as a cloglog's does."""
    if all(each.name != EVENT_SETTING for each in family_of(request.kind).settings):
        return request
    return replace(request, settings={**request.settings, EVENT_SETTING: label or ""})


def training_data(
    source: Table,
    recipe: Recipe,
    partition: Partition,
    request: Request,
    parts: np.ndarray | None = None,
) -> TrainingData:
    family = family_of(request.kind)
    settings = complete(family.settings, request.settings)
    asked = family.task(settings)
    roles = request.roles if family.uses_predictors else replace(request.roles, predictors=())
    data = prepare_training(
        source, recipe, roles, partition, request.task if asked is Task.AUTO else asked, parts
    )
    pooling = pooling_for(settings, family.named_levels(settings), data.roles.predictors)
    data = replace(data, pooling=pooling)
    if not family.suits(data.outcome):
        raise InputError(
            f"{family.title} cannot model {quoted(roles.target)}, which holds {data.outcome.holds}."
        )
    if family.uses_predictors and not data.predictors:
        raise InputError(f"There is no predictor for {quoted(roles.target)}. Choose at least one.")
    return data


def fit_on(data: TrainingData, kind: str, given: Values, progress: Progress) -> Model:
    started, family = time.perf_counter(), family_of(kind)
    settings = complete(family.settings, given)
    fit = family.fit(data, settings, progress)
    fitted, correction = on_true_scale(fit.fitted, data)
    model = Model(
        name=family.short_title,
        kind=family.kind,
        settings=settings,
        roles=data.roles,
        recipe=data.prepared.steps,
        partition=data.partition,
        parts=data.parts,
        outcome=data.outcome,
        predictors=data.predictors,
        fitted=fitted,
        rows=fit.rows.astype(np.int32),
        notices=data.notices + pooling_notices(data.predictors) + fit.notices,
        fit_seconds=time.perf_counter() - started,
        correction=correction,
        source=data.source,
    )
    needed = trace_back(model.recipe, model.scoring_columns)[1]
    inputs = {c.name: c.type for c in data.source.columns if c.name in needed}
    if not data.outcome.binary:
        return replace(model, inputs=inputs)
    response = data.target_at(np.flatnonzero(data.parts != Part.UNUSED)).response
    event = rarer_class(float(np.mean(response))) if fitted.event is None else fitted.event
    return replace(model, inputs=inputs, event=event, cutoff=fit.fitted.default_cutoff(event))


def fit_model(
    source: Table, recipe: Recipe, partition: Partition, request: Request, progress: Progress
) -> Model:
    progress.check()
    started = time.perf_counter()
    data = training_data(source, recipe, partition, request)
    model = fit_on(data, request.kind, request.settings, progress)
    return replace(model, fit_seconds=time.perf_counter() - started)
