"""Forests, boosted models and AdaBoost as code. Each mirrors its model's `predict`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.ensembles.tree_sums import TreeWriter, Valued, refuse_if_too_large
from analysis.models.class_code import softmax
from analysis.models.program import Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.prepare.expression import Bands, Constant, Expression, Ref, call

if TYPE_CHECKING:
    from analysis.families.ensembles.adaboost import FittedAdaBoost
    from analysis.families.ensembles.boosting import FittedBoosting
    from analysis.families.ensembles.forest import FittedForest

MOST_IN_A_MEDIAN = 1000  # each tree of a median takes a column, of the 1,664 that PostgreSQL has


def _written_outputs(model: Model) -> Sequence[int]:
    """Of two shares, the event's is enough."""
    fitted = cast(TreeEnsemble, model.fitted)
    width = fitted.outputs[0].shape[1] if fitted.scale else 1
    return [model.event] if width == 2 else range(width)


def _trees(model: Model, output: int) -> Iterator[Valued]:
    fitted = cast(TreeEnsemble, model.fitted)
    for at, tree in enumerate(fitted.grove.trees):
        if not fitted.scale:
            yield Valued(tree, fitted.objective.estimates(tree.totals))
        elif (values := fitted.outputs[at][:, output]).any():
            yield Valued(tree, values)


def size_of(model: Model) -> float:
    return sum(each.size() for at in _written_outputs(model) for each in _trees(model, at))


def _writer(program: Program, model: Model, values: Sequence[Ref], style: Style) -> TreeWriter:
    size, history = size_of(model), cast(TreeEnsemble, model.fitted).history
    fewer = int(history.kept * (style.most_splits - program.splits) / max(size, 1))
    advice = f"Lower {history.member_name} from {history.kept:,} to about {fewer:,}, or grow"
    program.splits += size
    advice = f"{advice if fewer > 0 else 'Grow'} smaller trees."
    refuse_if_too_large(model.name, program.splits, style, advice)
    return TreeWriter(program, model, values, style)


def _sums(program: Program, model: Model, values: Sequence[Ref], style: Style) -> list[Expression]:
    writer = _writer(program, model, values, style)
    return [writer.total("sum of trees", _trees(model, at)) for at in _written_outputs(model)]


def _on_line(scores: Sequence[Expression], shift: np.ndarray, slope: float = 1) -> list[Expression]:
    scaled = scores if slope == 1 else [call("*", slope, each) for each in scores]
    starts = np.broadcast_to(shift, len(scores)).tolist()
    return [call("+", *pair) for pair in zip(starts, scaled, strict=True)]


def _class_shares(program: Program, scores: list[Expression]) -> Predictions:
    return Predictions(softmax(program, [Constant(0.0), *scores] if len(scores) == 1 else scores))


def forest_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    means, rescaling = (
        _sums(program, model, values, style),
        cast("FittedForest", model.fitted).rescaling,
    )
    if model.outcome.binary:
        means.insert(1 - model.event, call("max", call("-", 1.0, means[0]), 0.0))
    if not rescaling:
        return Predictions([call("min", x, 1.0) for x in means] if model.outcome.classes else means)
    cushioned = zip(means, rescaling.cushion.tolist(), strict=True)
    logs = [call("log", call("+", *pair)) for pair in cushioned]
    scores = [call("-", logs[1], logs[0])] if model.outcome.binary else logs
    line = rescaling.calibration
    return _class_shares(program, _on_line(scores, line.shift, line.slope))


def boosting_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    fitted = cast("FittedBoosting", model.fitted)
    scores = _on_line(_sums(program, model, values, style), fitted.start)
    if fitted.classes:
        return _class_shares(program, scores)
    return Predictions([call("exp", scores[0])] if fitted.link == "log" else scores)


def _median(program: Program, model: Model, values: Sequence[Ref], style: Style) -> Expression:
    """Each tree gives its leaf's rank among all leaves. The median's is found bit by bit."""
    votes = cast("FittedAdaBoost", model.fitted).votes
    if len(votes) > MOST_IN_A_MEDIAN and not style.has_loops:
        raise InputError(
            f"{model.name} takes the median of {counted(len(votes), 'tree')}, and {style.language} "
            f"takes up to {MOST_IN_A_MEDIAN:,}. Lower Rounds.{style.alternative}"
        )
    writer, trees = _writer(program, model, values, style), list(_trees(model, 0))
    means = np.unique(np.concatenate([own[tree.is_leaf] for tree, own in trees]))
    ranked = (Valued(tree, np.searchsorted(means, own).astype(float)) for tree, own in trees)
    ranks = [writer.total("rank of leaf", [each]) for each in ranked]
    found: Expression = Constant(0.0)
    for bit in reversed(range((len(means) - 1).bit_length())):
        tried = program.assign("rank to try", call("+", found, 2.0**bit))
        pairs = zip(ranks, votes.tolist(), strict=True)
        below = joined("+", [call("*", call("<", rank, tried), vote) for rank, vote in pairs])
        too_high = call(">=", below, float(votes.sum()) / 2)
        found = program.assign("rank of median", call("-", tried, call("*", too_high, 2.0**bit)))
    return Bands(found, tuple(map(float, range(len(means) - 1))), tuple(means.tolist()))


def adaboost_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    line = cast("FittedAdaBoost", model.fitted).line
    if model.outcome.classes:
        return _class_shares(program, _on_line(_sums(program, model, values, style), line.shift))
    return Predictions(_on_line([_median(program, model, values, style)], line.shift, line.slope))
