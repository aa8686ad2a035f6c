"""Voting and stacking as code, from their members' own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from analysis.core.errors import InputError
from analysis.families.ensembles.code import size_of
from analysis.families.ensembles.members import members_of
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.ensembles.tree_sums import refuse_if_too_large
from analysis.models.class_code import corrected, likeliest, softmax
from analysis.models.program import Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.expression import Constant, Expression, Ref, call

if TYPE_CHECKING:
    from analysis.families.ensembles.combined import Combined, FittedStacking, FittedVoting

# The second of two shares may be one less the first, which would break a tie by rounding alone.
_TIED = 1e-12


def _members(model: Model) -> Iterator[Model]:
    """Each as a model of its own."""
    fitted = cast("Combined", model.fitted).members
    names = {each.name for each in fitted}  # an automatic member may have been left out
    recipes = [each for each in members_of(model.settings, model.outcome) if each.name in names]
    for recipe, member in zip(recipes, fitted, strict=True):
        yield replace(
            model,
            name=member.name,
            kind=recipe.kind,
            settings=recipe.all_settings,
            outcome=member.outcome,
            predictors=tuple(model.predictors[at] for at in member.columns),
            fitted=member.fitted,
            correction=member.correction,
        )


def _size(model: Model, whole: str) -> float:
    """Of all the ensembles of trees in it. A member that has no code is refused."""
    if (write := family_of(model.kind).code) is None:
        raise InputError(
            f"{whole} cannot be written as code, since its member {model.name} cannot."
        )
    if write in (voting_predictions, stacking_predictions):
        return sum(_size(member, whole) for member in _members(model))
    return size_of(model) if isinstance(model.fitted, TreeEnsemble) else 0


def _of_members(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Iterator[Predictions]:
    advice = "Give its members fewer trees or rounds, or smaller trees."
    refuse_if_too_large(model.name, _size(model, model.name), style, advice)
    value_of = dict(zip((each.name for each in model.predictors), values, strict=True))
    for member in _members(model):
        write = family_of(member.kind).code
        assert write is not None
        own = write(program, member, [value_of[each.name] for each in member.predictors], style)
        predicted = corrected(program, own.values, member.correction)
        yield Predictions([program.assign(member.name, each) for each in predicted], own.chosen)


def _ballot(program: Program, classes: Sequence[str], own: Predictions) -> list[Expression]:
    if own.chosen is None and len(classes) == 2:
        lead = program.assign("lead", call("-", own.values[1], own.values[0]))
        return [call("<=", lead, _TIED), call(">", lead, _TIED)]
    verdict = program.assign("verdict", own.chosen or likeliest(program, classes, own.values))
    return [call("=", verdict, label) for label in classes]


def _weighted(model: Model, of_members: Sequence[Sequence[Expression]]) -> list[Expression]:
    """Per class, the sum over the members."""
    weights = cast("Combined", model.fitted).member_weights.tolist()
    return [
        joined("+", [call("*", *pair) for pair in zip(own, weights, strict=True)])
        for own in zip(*of_members, strict=True)
    ]


def voting_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    fitted = cast("FittedVoting", model.fitted)
    votes = [
        _ballot(program, model.outcome.classes, own) if fitted.hard else own.values
        for own in _of_members(program, model, values, style)
    ]
    return Predictions([call("/", x, float(fitted.weights.sum())) for x in _weighted(model, votes)])


def stacking_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    fitted = cast("FittedStacking", model.fitted)
    blend, floor, correction = fitted.blend, fitted.floor, fitted.correction
    scores = [
        [
            each if floor is None else call("log", call("max", each, floor))
            for each in corrected(program, own.values, correction)
        ]
        for own in _of_members(program, model, values, style)
    ]
    pairs = zip(blend.intercepts.tolist(), _weighted(model, scores), strict=True)
    linear: list[Expression] = [call("+", Constant(start), total) for start, total in pairs]
    if len(linear) == 1:
        return Predictions([call("exp", linear[0])] if blend.logarithmic else linear)
    undone = None if correction is None else 1 / correction
    return Predictions(corrected(program, softmax(program, linear), undone))
