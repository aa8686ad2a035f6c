"""Making the product of two fitted models, and cross-validating it."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import complete
from analysis.core.wording import counted, named, quoted
from analysis.data.roles import Roles
from analysis.data.table import Kind, Table
from analysis.evaluate.refitting import data_of, fold_settings
from analysis.families.pricing.adjustments import adjusted, product_notices
from analysis.families.pricing.columns import needs, shared_predictor, shared_steps, unprepared
from analysis.families.pricing.fitted import KIND, SIDES, FittedProduct, Side
from analysis.models.claims import mismatch_notices
from analysis.models.fitting import fit_on
from analysis.models.out_of_fold import FOLDS
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.training import Task, prepare_training
from analysis.prepare.encoding import encode
from analysis.prepare.formula import reference
from analysis.prepare.partition import Part
from analysis.prepare.recipe import Recipe, apply_recipe, trace_back
from analysis.prepare.steps.columns import AddFormula


def is_frequency(model: Model) -> bool:
    return model.outcome.counts and not model.outcome.amounts and model.kind != KIND


def is_severity_for(model: Model, frequency: Model) -> bool:
    """Of a number with no exposure, or of an amount whose exposure is the claim count."""
    claims, roles = frequency.roles.target, model.roles
    is_per_claim = roles.exposure == claims if model.outcome.counts else not model.outcome.classes
    return is_per_claim and roles.target != claims and model.kind != KIND


def likely_products(models: Sequence[Model]) -> list[tuple[Model, Model]]:
    """The pairs worth offering, the latest first."""
    latest = [each for each in reversed(models) if each.predictors]
    return [
        (frequency, severity)
        for frequency in filter(is_frequency, latest)
        for severity in latest
        if is_severity_for(severity, frequency)
        and (severity.source, severity.final) == (frequency.source, frequency.final)
        and (
            frequency.roles.target in severity.roles.columns
            or len(severity.rows) < len(frequency.rows) / 2
        )
    ]


def _check_pair(frequency: Model, severity: Model) -> None:
    if not is_frequency(frequency):
        raise InputError(f"{frequency.name} is not a model of counts, so it is no frequency.")
    if not is_severity_for(severity, frequency):
        raise InputError(f"{severity.name} is not a model of an amount per claim.")
    if frequency.data is not severity.data:
        raise InputError(
            f"{frequency.name} and {severity.name} were fitted to different tables. Both need one "
            "table, with a row's claim count beside its total amount."
        )
    both = (frequency.parts != Part.UNUSED) & (severity.parts != Part.UNUSED)
    if np.any((frequency.parts != severity.parts)[both]):
        raise InputError(
            f"{frequency.name} and {severity.name} hold out different rows, so no figure of their "
            "product would be fair. Refit both on the present split, or both on all rows."
        )


def _amount_column(severity: Model, table: Table, claims: str, counts: np.ndarray) -> str:
    """The one that holds a row's total, of which the severity's target is the average."""
    target = severity.roles.target
    rows = severity.rows[counts[severity.rows] > 0]
    if len(rows) < 0.8 * len(severity.rows):
        raise InputError(
            f"{severity.name} was fitted to rows without a claim too, so it is no model of the "
            "average claim. Choose “Severity model” on the frequency model."
        )
    if severity.roles.exposure:
        return target
    making = trace_back(severity.recipe, [target])[0][-1:]
    sources = [name for step in making if claims in step.reads for name in step.reads]
    if len(sources) == 2:
        return sources[sources[0] == claims]
    totals = table[target].values[rows] * counts[rows]
    for column in sorted(table.columns, key=lambda each: each.name == target):
        if column.kind is Kind.NUMBER and np.allclose(column.values[rows], totals, 1e-3):
            return column.name
    raise InputError(
        f"No column holds {quoted(target)} × {quoted(claims)}, so {severity.name} is not of the "
        "average claim, or the total is missing. Choose “Severity model” on the frequency model."
    )


def _sides_and_recipe(
    frequency: Model, severity: Model, amount: str, fills: bool
) -> tuple[Recipe, list[Side]]:
    """The recipe makes the amount, the exposure and whatever else the sides have in common."""
    roles, claims = frequency.roles, frequency.roles.target
    uses = filter(None, (claims, roles.weights, roles.exposure, frequency.partition.column))
    first = trace_back(frequency.recipe, uses)[0] + trace_back(severity.recipe, [amount])[0]
    if fills:
        total, count = reference(amount), reference(claims)
        first += (AddFormula(f"if({count} > 0, {total}, coalesce({total}, 0))", amount),)
    sides = [unprepared(frequency), unprepared(severity)]
    recipe, sides = shared_steps(sides, first)
    for side in sides:
        if known := {amount, claims}.intersection(needs(side)):
            raise InputError(
                f"{side.model.name} predicts from {named(sorted(known))}, which is not known "
                "before the claims are. Fit it without."
            )
    if not set(first) <= set(recipe):
        raise InputError(
            f"{frequency.name} and {severity.name} were fitted with steps that do not go "
            "together. Refit both."
        )
    return recipe, sides


def combine(models: Sequence[Model]) -> Model:
    """On the frequency's rows and parts, with its exposure, for the total amount."""
    started, (frequency, severity) = time.perf_counter(), models
    _check_pair(frequency, severity)
    source, claims = frequency.data, frequency.roles.target
    counts = apply_recipe(trace_back(frequency.recipe, [claims])[0], source)[claims].values
    table = apply_recipe(severity.recipe, source)
    amount = _amount_column(severity, table, claims, counts)
    blanks = int(np.sum(table[amount].missing & (counts == 0)))
    recipe, sides = _sides_and_recipe(frequency, severity, amount, blanks > 0)
    if not (names := tuple(dict.fromkeys(name for side in sides for name in needs(side)))):
        raise InputError(f"Neither {frequency.name} nor {severity.name} has a predictor.")
    split = frequency.partition.dealt_for_target(claims, frequency.recipe)
    roles = Roles(amount, (), frequency.roles.weights, frequency.roles.exposure)
    data = prepare_training(source, recipe, roles, split, Task.COUNT, frequency.parts)
    table, rows = apply_recipe(recipe, source), data.rows
    trained = np.flatnonzero((frequency.parts == Part.TRAIN) | (severity.parts == Part.TRAIN))
    predictors = tuple(shared_predictor(table[name], trained, sides) for name in names)
    amounts, unused = table[amount].values, severity.parts == Part.UNUSED
    if not np.any(counts[rows] * amounts[rows] > 0):
        raise InputError(f"No training row of {frequency.name} has a claim with an amount.")
    of_claims, is_nil = data.target._replace(response=counts[rows]), (amounts <= 0) & unused
    plain = FittedProduct(predictors, sides[0], sides[1])
    fitted = adjusted(plain, encode(predictors, table, rows), of_claims, is_nil[rows])
    notices = [*data.notices, *product_notices(fitted)]
    notices += mismatch_notices(amount, amounts[rows][counts[rows] == 0], np.zeros(1))
    if blanks:
        text = f"A blank {quoted(amount)} is taken as 0 in {counted(blanks, 'row')} with no claim."
        notices.append(Notice("blank_amounts", text, (amount,)))
    family = family_of(KIND)
    needed = trace_back(recipe, filter(None, (*names, roles.exposure)))[1]
    return Model(
        name=family.short_title,
        kind=KIND,
        settings=complete(family.settings, {s: m.name for s, m in zip(SIDES, models, strict=True)}),
        roles=replace(roles, predictors=names),
        recipe=recipe,
        partition=split,
        parts=data.parts,
        outcome=data.outcome,
        predictors=predictors,
        fitted=fitted,
        rows=rows.astype(np.int32),
        notices=tuple(notices),
        fit_seconds=frequency.fit_seconds + severity.fit_seconds + time.perf_counter() - started,
        final=frequency.final and severity.final,
        inputs={each.name: each.type for each in source.columns if each.name in needed},
        source=source,
    )


def cross_validate(model: Model, source: Table, progress: Progress) -> np.ndarray:
    """Both models are fitted again in each of the product's folds, with their own recipes."""
    data, parts = data_of(model, source), model.fitted.components
    folds, datas = data.folds(FOLDS), [data_of(part, source) for part in parts]
    predicted = np.full(len(data.pool), np.nan)
    for fold in range(len(folds)):
        stage = progress.stage(fold, len(folds), f"fold {fold + 1} of {len(folds)}")
        train, held = folds.split(fold)
        trains, again = np.isin(np.arange(source.row_count), data.pool[train]), []
        for part, own in zip(parts, datas, strict=True):
            inside, is_held = (
                own.on(own.pool[trains[own.pool]]),
                (own.parts == Part.TRAIN) & ~trains,
            )
            inside = replace(
                inside, parts=np.where(is_held, Part.UNUSED, own.parts).astype(np.int8)
            )
            again.append(fit_on(inside, part.kind, fold_settings(part), stage))
        product = combine(again)
        predicted[held] = product.predict(product.values(source.take(data.pool[held])))
    return predicted
