"""The product as a program: each model's own code, after its own steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.export.code.scoring import after_steps, predictor_values
from analysis.families.pricing.fitted import SIDES, Credit, decoded, product_of
from analysis.families.pricing.tariff import as_tariff, looked_up, multiplies
from analysis.models.program import Predictions, Program, Rated, Rating, Style, joined
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.expression import Constant, Expression, Lookup, Ref, call, mapped


def description(model: Model) -> str:
    fitted, roles = product_of(model), model.roles
    per = f" per unit of {quoted(roles.exposure)}" if roles.exposure else ""
    names = " × ".join(side.model.name for side in fitted.sides.values())
    return f"Frequency × severity ({names}), for {quoted(roles.target)}{per}"


def _mark(program: Program, start: int, side: str) -> None:
    """Both models have a base, and may have terms of the same name."""
    ratings: dict[Rating, Rating] = {}

    def marked(node: Expression) -> Expression:
        node = mapped(node, marked)
        if not isinstance(node, Rated):
            return node
        own = replace(node.rating, title=f"{node.rating.title} ({side})")
        return replace(node, rating=ratings.setdefault(node.rating, own))

    program.assignments[start:] = [
        replace(each, title=f"{each.title} ({side})", expression=marked(each.expression))
        for each in program.assignments[start:]
    ]


def _credit(model: Model, values: Sequence[Ref], credit: Credit) -> Expression:
    case = model.predictors[credit.predictor].levels[credit.level], credit.factor
    return call("coalesce", Lookup(values[credit.predictor], (case,), Constant(1.0)), 1.0)


def product_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    fitted, found = product_of(model), dict[str, Predictions]()
    columns = decoded(model.predictors, np.empty((len(values), 0))).columns
    types = {each.name: each.type for each in columns}
    for name, side in fitted.sides.items():
        if (write := family_of(side.model.kind).code) is None:
            raise InputError(
                f"{model.name} cannot be written as code, since its {name}, {side.model.name}, "
                "cannot. Trees, regressions and their ensembles can."
            )
        start = len(program.assignments)
        prepared = after_steps(program, side.steps, types, dict(zip(types, values, strict=True)))
        own = write(program, side.model, predictor_values(program, side.model, prepared)[1], style)
        found[name] = own._replace(values=[program.assign("mean", own.values[0])])
        _mark(program, start, name)
    credits = [program.assign("Credit", _credit(model, values, each)) for each in fitted.credits]
    factors = [*(own.values[0] for own in found.values()), *credits]
    by_side = {name: list(own.effects) for name, own in found.items()}
    by_side[SIDES[0]] += credits
    effects = [effect for own in by_side.values() for effect in own]
    if style.as_relativities and all(multiplies(program, own) for own in found.values()):
        effects = as_tariff(program, dict(zip(values, model.predictors, strict=True)), by_side)
        factors = list(effects)
    if fitted.paid_share < 1:
        title = "Share of claims with an amount"
        rating = Rating(title, ("",), (("All rows",),), (fitted.paid_share,), True)
        effects.append(program.assign(title, looked_up(rating, Constant(1.0))))
        factors.append(effects[-1])
    return Predictions([joined("*", factors)], effects=effects, description=description(model))
