"""The kind of model, and its fit as a Poisson and a Gamma GLM where no two models are named."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.core.document import Block, Paragraph
from analysis.core.errors import InputError
from analysis.core.notices import Notice, in_words
from analysis.core.progress import Progress
from analysis.core.settings import Structured, Values
from analysis.core.wording import counted, listed, quoted
from analysis.data.roles import Roles
from analysis.data.table import Kind, Table, number_column
from analysis.families.pricing.adjustments import adjusted, product_notices
from analysis.families.pricing.code import description, product_predictions
from analysis.families.pricing.combining import combine, cross_validate
from analysis.families.pricing.fitted import KIND, SIDES, FittedProduct, Side, decoded, product_of
from analysis.models.claims import SEVERITY_SETTINGS, mismatch_notices
from analysis.models.composition import Component
from analysis.models.fitting import Request, fit_model
from analysis.models.many_levels import MANY_LEVELS
from analysis.models.protocol import Combining, Family, Fit, Model
from analysis.models.registry import family_of
from analysis.models.training import Task, TrainingData
from analysis.prepare.partition import Partition, SplitBy

_ALL_ROWS = Partition(0, by=SplitBy.RANDOM, keeps_ties=False)
CLAIMS = Structured(
    "claims",
    "Claim count",
    "",
    "The file's column of counts, for two new GLMs. Without it, an amount is one claim.",
)


def _counts(data: TrainingData, name: str) -> np.ndarray:
    if not name:
        return (data.target.response > 0).astype(float)
    if name in data.roles.predictors:
        raise InputError(
            f"{quoted(name)} is the claim count, so it cannot be a predictor. Choose the "
            "predictors without it."
        )
    column = data.source[name].take(data.rows)
    if (
        column.kind is not Kind.NUMBER
        or name == data.roles.target
        or not np.all(column.values >= 0)
    ):
        raise InputError(f"{quoted(name)} must hold a claim count, from 0 up, in every row.")
    return column.values


def _glm(name: str, table: Table, roles: Roles, settings: Values, progress: Progress) -> Side:
    request = Request("glm", roles, {**settings, MANY_LEVELS.name: "keep"}, Task.NUMBER)
    try:
        model = fit_model(table, (), _ALL_ROWS, request, progress)
    except InputError as error:
        raise InputError(f"The {name} could not be fitted. {error}") from error
    return Side(replace(model, name=f"{name.capitalize()} GLM", source=None))


def fit_two_glms(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    if any(settings[name] for name in SIDES):
        raise InputError("Fitted models can be multiplied only as they stand, in their project.")
    (amounts, weight, exposure), roles, claims = data.target, data.roles, settings[CLAIMS.name]
    counts = _counts(data, claims)
    if not (paid := (counts > 0) & (amounts > 0)).any():
        raise InputError(f"No training row has both a claim and a positive {quoted(roles.target)}.")
    table = decoded(data.predictors, values := data.values())
    names = table.names
    count, average = claims or f"claims in {roles.target}", f"{roles.target} per claim"
    own = {count: counts, roles.weights: weight, roles.exposure: exposure}
    for name, numbers in own.items():
        table = table.with_column(number_column(name, numbers)) if name else table
    of_counts = Roles(count, names, roles.weights, roles.exposure)
    frequency = _glm(SIDES[0], table, of_counts, {"family": "poisson"}, progress)
    table = table.take(np.flatnonzero(paid))
    for name, numbers in {
        average: amounts[paid] / counts[paid],
        count: (counts * weight)[paid],
    }.items():
        table = table.with_column(number_column(name, numbers))
    severity = _glm(SIDES[1], table, Roles(average, names, count), SEVERITY_SETTINGS, progress)
    plain = FittedProduct(data.predictors, frequency, severity)
    fitted = adjusted(plain, values, data.target._replace(response=counts), amounts <= 0)
    notices = [*mismatch_notices(roles.target, amounts, counts), *product_notices(fitted)]
    if not claims:
        text = "With no claim count given, each row with an amount has one claim."
        notices.append(Notice("one_claim_a_row", text))
    for side in (frequency, severity):
        notices += (
            Notice(SIDES[side is severity], f"{side.model.name}: {x.text}", advice=x.advice)
            for x in side.model.notices
        )
    return Fit(fitted, data.rows, tuple(notices))


def _report(model: Model) -> Iterator[Block]:
    yield Paragraph(f"{description(model)}.")
    for name, side in product_of(model).sides.items():
        part, family = side.model, family_of(side.model.kind)
        opening = f"The {name} is {part.name}, fitted to {counted(len(part.rows), 'row')}."
        steps = listed([quoted(step.describe()) for step in part.recipe], len(part.recipe))
        yield Paragraph(
            in_words(
                [opening, steps and f"Its steps are {steps}.", *(x.text for x in part.notices)]
            )
        )
        yield from family.report(part) if family.report else [Paragraph(f"{family.title}.")]


FREQUENCY_SEVERITY = Family(
    KIND,
    "Frequency × severity",
    "Freq × sev",
    "The cost of claims, as a model of how many there are times a model of the average claim.",
    (
        Component("frequency", "Frequency model", "", "A fitted model of the claim count."),
        Component("severity", "Severity model", "", "A fitted model of the average claim."),
        CLAIMS,
    ),
    fit_two_glms,
    FittedProduct,
    task=lambda _settings: Task.COUNT,
    suits=lambda outcome: outcome.counts,
    warm_up=lambda progress: family_of("glm").warm_up(progress),
    code=product_predictions,
    has_ratings=True,
    report=_report,
    combining=Combining(combine, cross_validate),
)
