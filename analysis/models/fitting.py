"""Fitting one model of any family."""

import time
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values, complete
from analysis.core.wording import quoted
from analysis.data.roles import Roles
from analysis.data.table import ColumnType, Table
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import TrainingData, prepare_training, rarer_class, target_of
from analysis.prepare.partition import Part, Partition
from analysis.prepare.recipe import Recipe, apply_recipe, trace_back


@dataclass(frozen=True)
class Request:
    kind: str
    roles: Roles
    settings: Values
    as_count: bool = False  # take a two-valued target as a number whatever the settings say


def _rarer_class(data: TrainingData) -> int:
    response = target_of(data.table, data.roles, data.outcome).response[data.parts != Part.UNUSED]
    return rarer_class(float(np.mean(response)))


def with_event(model: Model, label: str | None) -> Model:
    """Flag that class. The cutoff mirrors, so that the same rows stay on each side of it."""
    if not model.outcome.binary or label != model.outcome.classes[1 - model.event]:
        return model
    return replace(model, event=1 - model.event, cutoff=max(round(1 - model.cutoff, 15), 0.0))


def fit_model(
    source: Table, recipe: Recipe, partition: Partition, request: Request, progress: Progress
) -> Model:
    started = time.perf_counter()
    family = family_of(request.kind)
    settings = complete(family.settings, request.settings)
    roles = request.roles if family.uses_predictors else replace(request.roles, predictors=())
    recipe = trace_back(recipe, roles.columns)[0]
    as_count = request.as_count or family.models_counts(settings)
    data = prepare_training(apply_recipe(recipe, source), roles, partition, as_count)
    if family.uses_predictors and not roles.predictors:
        raise InputError(f"There is no predictor for {quoted(roles.target)}. Choose at least one.")
    fit = family.fit(data, settings, progress)
    model = Model(
        name=family.short_title,
        kind=family.kind,
        settings=settings,
        roles=roles,
        recipe=recipe,
        partition=partition,
        parts=data.parts,
        outcome=data.outcome,
        predictors=data.predictors,
        fitted=fit.fitted,
        rows_used=fit.rows_used,
        notices=data.notices + fit.notices,
        fit_seconds=time.perf_counter() - started,
    )
    needed = trace_back(recipe, model.scoring_columns)[1]
    inputs = {c.name: ColumnType(c.kind, c.levels) for c in source.columns if c.name in needed}
    if not data.outcome.binary:
        return replace(model, inputs=inputs)
    event = _rarer_class(data)
    return replace(model, inputs=inputs, event=event, cutoff=fit.fitted.default_cutoff(event))
