"""Fitting a model again as it now stands: in folds, on other rows, or on all of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.core.wording import quoted
from analysis.data.table import Table
from analysis.models.fitting import Request, fit_model, for_event, training_data, with_event
from analysis.models.hand_edits import Edit
from analysis.models.out_of_fold import FOLDS, out_of_fold
from analysis.models.protocol import Combining, Model, Splits, Splitting
from analysis.models.registry import family_of
from analysis.models.training import TrainingData
from analysis.prepare.encoding import Predictor
from analysis.prepare.partition import Partition
from analysis.prepare.recipe import Recipe
from analysis.tree.profile import Division


def has_folds(model: Model) -> bool:
    """Not if no fold can repeat it, as when its splits or terms were chosen by hand."""
    repeats = family_of(model.kind).repeats_in_folds(model.settings)
    return repeats and not (model.fitted.by_hand or model.outdated)


def fixed_settings(model: Model) -> Values:
    """Its settings, with what was chosen during or after the fit (a size, a lambda) held fixed."""
    chosen = model.fitted.chosen_settings()
    return {name: chosen.get(name, value) for name, value in model.settings.items()}


def request_for(model: Model, settings: Values | None = None) -> Request:
    return Request(model.kind, model.roles, settings or model.settings, model.outcome.task)


def data_of(model: Model, source: Table) -> TrainingData:
    """What it was fitted to."""
    return training_data(source, model.recipe, model.partition, request_for(model), model.parts)


def fold_settings(model: Model) -> Values:
    """Each fold chooses its own size, lambda or rounds, unless the user has chosen them."""
    return model.settings if model.fitted.is_chosen_by(model.settings) else fixed_settings(model)


def _combining(kind: str) -> Combining:
    combining = family_of(kind).combining
    assert combining is not None
    return combining


def combined(kind: str, components: Sequence[Model]) -> Model:
    return _combining(kind).combine(components)


def cross_validate(model: Model, source: Table, progress: Progress) -> np.ndarray:
    if model.fitted.components:
        return _combining(model.kind).cross_validate(model, source, progress)
    data, settings = data_of(model, source), fold_settings(model)
    return out_of_fold(data, family_of(model.kind), settings, data.folds(FOLDS), progress)


def with_out_of_fold(model: Model, progress: Progress) -> Model:
    if model.out_of_fold is not None or not has_folds(model):
        return model
    return replace(model, out_of_fold=cross_validate(model, model.data, progress))


def _translated(division: Division, old: Predictor, now: tuple[Predictor, ...]) -> Division:
    """Columns and levels are numbered anew in each fit."""
    column = next((at for at, each in enumerate(now) if each.name == old.name), None)
    if column is None or (now[column].kind, now[column].ordered) != (old.kind, old.ordered):
        raise InputError(
            f"The split on {quoted(old.name)} cannot be repeated, as that column has changed."
        )
    codes = {level: code for code, level in enumerate(now[column].levels)}
    if not division.groups:
        return replace(division, column=column)
    groups = [[codes[x] for at in own if (x := old.levels[at]) in codes] for own in division.groups]
    if not all(groups):
        raise InputError(
            f"The split on {quoted(old.name)} cannot be repeated, as one branch has no level left."
        )
    return Division.into(column, groups, division.missing)


def splitting_of(model: Model) -> Splitting:
    if (splitting := family_of(model.kind).splitting) is None:
        raise InputError(f"{model.name} has no nodes to split or to name. A tree has.")
    return splitting


def with_splits(
    model: Model, source: Table, splits: Splits, progress: Progress, like: Model | None = None
) -> Model:
    """A tree on the model's rows with just these splits. Further ones keep to `like`'s limits."""
    splitting = splitting_of(model)
    model = splitting.cleared(model, like or model)
    for done, (number, division) in enumerate(splits):
        stage = progress.stage(done, len(splits), "repeating the splits")
        model = splitting.split(model, source, number, division, stage)
    return model


def with_edits(model: Model, edits: Sequence[Edit], progress: Progress) -> Model:
    if not edits:
        return model
    if (editing := family_of(model.kind).editing) is None:
        raise InputError(f"{model.name} has no factors to edit. A GLM or an additive model has.")
    return replace(model, fitted=editing.apply(model, edits, progress), out_of_fold=None)


def refit(
    model: Model,
    source: Table,
    recipe: Recipe,
    partition: Partition,
    settings: Values,
    progress: Progress,
) -> Model:
    """It keeps its event, cutoff and costs, and its edits or any splits that the user has made."""
    if parts := model.fitted.components:
        setup = (source, recipe, partition)
        new = [replace(refit(x, *setup, x.settings, progress), name=x.name) for x in parts]
        return combined(model.kind, [replace(x, final=model.final) for x in new])
    if model.fitted.keeps_splits:
        splitting = splitting_of(model)
        request = request_for(model, {**settings, **splitting.bare})
        bare = fit_model(source, recipe, partition, request, progress)
        splits = [
            (number, _translated(division, model.predictors[division.column], bare.predictors))
            for number, division in splitting.splits_of(model)
        ]
        again = with_splits(replace(bare, settings=model.settings), source, splits, progress, model)
    else:
        edits, event = model.fitted.edits, None
        if model.outcome.binary:  # edits speak of the class that they were made for
            event = model.outcome.classes[int(model.fitted.event or 0) if edits else model.event]
        request = for_event(request_for(model, settings), event)
        again = with_edits(fit_model(source, recipe, partition, request, progress), edits, progress)
    if not (model.outcome.binary and again.outcome == model.outcome):
        return again
    again = with_event(again, model.outcome.classes[model.event])
    return replace(again, cutoff=model.cutoff, costs=model.costs)


def refit_on_all_rows(model: Model, source: Table, progress: Progress) -> Model:
    if parts := model.fitted.components:
        new = [replace(refit_on_all_rows(x, source, progress), name=x.name) for x in parts]
        return combined(model.kind, new)
    setup = (source, model.recipe, model.partition.with_none_held_out)
    return replace(refit(model, *setup, fixed_settings(model), progress), final=True)
